package highlight

import (
	"cmp"
	"path"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"weft/adapters/styled"
	"weft/themes"
)

// A snippet is sanitized code that is lexed as one source text.
type snippet struct {
	theme            *themes.Theme
	language, source string
}

// lexerKey is equal for all paths with the same extension.
func (s snippet) lexerKey() string {
	name := path.Base(s.language)
	return cmp.Or(path.Ext(name), name)
}

func (s snippet) findLexer() chroma.Lexer { return lexers.Get(path.Base(s.language)) }

// highlightWith returns plain lines if lexer is nil or fails.
func (s snippet) highlightWith(lexer chroma.Lexer) (lines []styled.Line) {
	rows := strings.Split(s.source, "\n")
	lines = plainLines(rows, s.theme)
	if lexer == nil {
		return lines
	}
	tokens, err := lexer.Tokenise(s.source + "\n")
	if err != nil {
		return lines
	}
	var line styled.Line
	rowIndex := 0
	defer func() { _ = recover() }() // a lexer panics on failure; the remaining rows stay plain
	for token := range tokens {
		style := tokenStyle(token.Type, s.theme)
		for text := range strings.Lines(token.Value) {
			text, endsRow := strings.CutSuffix(text, "\n")
			line = styled.AppendSpan(line, styled.Span{Text: text, Style: style})
			if !endsRow {
				continue
			}
			// Some lexers drop or add text. Such a row stays plain.
			if rowIndex < len(rows) && line.String() == rows[rowIndex] {
				lines[rowIndex] = line
			}
			line, rowIndex = nil, rowIndex+1
		}
	}
	return lines
}

func plainLines(rows []string, theme *themes.Theme) []styled.Line {
	lines := make([]styled.Line, len(rows))
	for i, row := range rows {
		lines[i] = styled.Line{{Text: row, Style: theme.Text}}
	}
	return lines
}

func tokenStyle(token chroma.TokenType, t *themes.Theme) themes.Style {
	switch token {
	case chroma.KeywordType, chroma.NameClass, chroma.NameNamespace, chroma.NameAttribute, chroma.NameException:
		return t.Type
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameBuiltin, chroma.NameDecorator, chroma.NameTag:
		return t.Function
	case chroma.KeywordConstant, chroma.NameConstant:
		return t.Number
	case chroma.OperatorWord, chroma.CommentPreproc:
		return t.Keyword
	case chroma.GenericInserted:
		return t.DiffAdded
	case chroma.GenericDeleted:
		return t.DiffRemoved
	case chroma.GenericSubheading:
		return t.DiffHunk
	case chroma.GenericHeading:
		return t.Heading
	}
	switch {
	case token.InCategory(chroma.Keyword):
		return t.Keyword
	case token.InCategory(chroma.Comment):
		return t.Comment
	case token.InCategory(chroma.Operator):
		return t.Operator
	case token.InSubCategory(chroma.LiteralString):
		return t.String
	case token.InSubCategory(chroma.LiteralNumber):
		return t.Number
	}
	return t.Text
}
