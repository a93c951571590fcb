package shellscan

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Word is one argument after expansion.
type Word struct {
	Text string
	// Unknown is set if Text is only a prefix, and the word may expand to several.
	Unknown bool

	sourceText       string // set only on the first word of an expansion
	isExpanded       bool   // the word results from an expansion
	isGlobMatch      bool
	isSingleArgument bool // the word is exactly one argument, even if Unknown
	mayBeSecret      bool // the word contains an environment variable, which may be a secret
}

func areKnown(words []Word) bool {
	return !slices.ContainsFunc(words, func(w Word) bool { return w.Unknown })
}

// expandWords expands braces, tildes, known variables and globs.
func (s *scanner) expandWords(syntaxWords []*syntax.Word, current shellState) []Word {
	words := make([]Word, 0, len(syntaxWords))
	for _, word := range syntaxWords {
		firstIndex, split := len(words), *word
		choices := [][]syntax.WordPart{word.Parts}
		if syntax.SplitBraces(&split) {
			choices = s.expandBraces(split.Parts)
		}
		for _, parts := range choices {
			b := s.buildWord(parts, current)
			b.isExpanded = b.isExpanded || len(choices) > 1
			b.Unknown = b.Unknown || len(choices) > 1 && b.Text == "" // bash drops it unless it was quoted
			words = append(words, s.expandGlob(b, current)...)
		}
		words[firstIndex].sourceText = s.getSourceText(word)
		words[firstIndex].isSingleArgument = expandsToOneArgument(word, words[firstIndex].sourceText)
	}
	return words
}

func expandsToOneArgument(word *syntax.Word, sourceText string) bool {
	_, quoted := word.Parts[0].(*syntax.DblQuoted)
	return sourceText == "$?" || quoted && len(word.Parts) == 1 && !strings.Contains(sourceText, "@")
}

// expandSingleWord expands a word where the shell neither splits nor globs.
func (s *scanner) expandSingleWord(word *syntax.Word, current shellState) Word {
	if word == nil {
		return Word{}
	}
	return s.buildWord(word.Parts, current).Word
}

func (s *scanner) expandBraces(parts []syntax.WordPart) [][]syntax.WordPart {
	for i, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok || brace.Sequence {
			continue
		}
		var choices [][]syntax.WordPart
		for _, choice := range brace.Elems {
			if !s.consumeSteps(len(parts)) {
				return [][]syntax.WordPart{parts}
			}
			choices = append(choices, s.expandBraces(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
		}
		return choices
	}
	return [][]syntax.WordPart{parts}
}

// A wordBuilder is a word before its globs are expanded.
type wordBuilder struct {
	Word
	wildcardIndexes []int // the indexes in Text of each unquoted "*", "?" and "["
}

func (b *wordBuilder) appendLiteral(text string) {
	b.Unknown = b.Unknown || len(b.Text)+len(text) > maxScriptBytes
	if !b.Unknown {
		b.Text += text
	}
}

func (s *scanner) buildWord(parts []syntax.WordPart, current shellState) wordBuilder {
	var b wordBuilder
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text := p.Value
			if b.Text == "" && strings.HasPrefix(text, "~") {
				b.Unknown = b.Unknown || i > 0 || !strings.HasPrefix(text, "~/") && (text != "~" || len(parts) > 1)
				b.appendLiteral(s.env.Get("HOME"))
				text = text[1:]
			}
			b.appendUnquoted(text)
		case *syntax.SglQuoted:
			s.appendSingleQuoted(&b, p)
		case *syntax.DblQuoted:
			b.Unknown = b.Unknown || p.Dollar
			s.appendQuoted(&b, p.Parts, "$`\"\\", current)
		case *syntax.ProcSubst:
			s.scanStatements(p.Stmts, current)
			b.isExpanded, b.Unknown = true, b.Unknown || len(parts) > 1
			if p.Op == syntax.CmdIn {
				b.appendLiteral(stdinPath)
			} else {
				b.appendLiteral(stdoutPath)
			}
		default:
			s.expandPart(&b, part, false, current)
		}
	}
	s.detectQuotedCode(b.Text)
	return b
}

// detectQuotedCode sets hasQuotedCode if text contains the start of a command substitution.
func (s *scanner) detectQuotedCode(text string) {
	s.hasQuotedCode = s.hasQuotedCode || strings.Contains(text, "$(") || strings.Contains(text, "`")
}

// appendUnquoted adds text that is outside quotes.
func (b *wordBuilder) appendUnquoted(text string) {
	if b.Unknown || !strings.ContainsAny(text, `\*?[`) {
		b.appendLiteral(text)
		return
	}
	out := []byte(b.Text)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
		case c == '*' || c == '?' || c == '[':
			b.wildcardIndexes = append(b.wildcardIndexes, len(out))
		}
		out = append(out, text[i])
	}
	b.Text = string(out)
}

func (s *scanner) appendSingleQuoted(b *wordBuilder, p *syntax.SglQuoted) {
	s.detectQuotedCode(p.Value)
	text := p.Value
	if p.Dollar {
		// The escapes that Go accepts have the same meaning in bash.
		var err error
		text, err = strconv.Unquote(`"` + text + `"`)
		if err != nil || strings.ContainsRune(text, 0) {
			b.Unknown = true
		}
	}
	b.appendLiteral(text)
}

// appendQuoted appends the content of double quotes or of a here-document, in which a backslash
// escapes only escapableChars.
func (s *scanner) appendQuoted(b *wordBuilder, parts []syntax.WordPart, escapableChars string, current shellState) {
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			s.expandPart(b, part, true, current)
			continue
		}
		out := make([]byte, 0, len(lit.Value))
		for i := 0; i < len(lit.Value); i++ {
			if lit.Value[i] == '\\' && i+1 < len(lit.Value) && strings.IndexByte(escapableChars, lit.Value[i+1]) >= 0 {
				i++
			}
			out = append(out, lit.Value[i])
		}
		b.appendLiteral(string(out))
	}
}
