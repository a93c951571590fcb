package markdown

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// blockParser parses GitHub Flavored Markdown, except that punctuation remains
// literal where it is more likely to be code than markup. Link reference
// definitions remain text, because blocks are parsed independently.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(strictLinkParser{parser.NewLinkParser()}, 200),
			util.Prioritized(webAutoLinkParser{parser.NewAutoLinkParser()}, 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
			util.Prioritized(strictDelimiterParser{parser.NewEmphasisParser()}, 500),
			util.Prioritized(strictDelimiterParser{extension.NewStrikethroughParser()}, 500),
			util.Prioritized(extension.NewLinkifyParser(), 999),
		),
	)
})

// strictLinkParser starts no link directly after an identifier or a subscript, as
// in handlers[name](event).
type strictLinkParser struct{ parser.InlineParser }

func (p strictLinkParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	if reader.Peek() != ']' && (isASCIIAlphanumeric(before) || before == ']') {
		return nil
	}
	return p.InlineParser.Parse(parent, reader, pc)
}

func (p strictLinkParser) CloseBlock(parent ast.Node, reader text.Reader, pc parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(parent, reader, pc)
}

// webAutoLinkParser accepts <https://example.com>, but not <std::string>.
type webAutoLinkParser struct{ parser.InlineParser }

func (p webAutoLinkParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	if !hasWebScheme(string(line[1:min(len(line), len("<https://"))])) {
		return nil
	}
	return p.InlineParser.Parse(parent, reader, pc)
}

// strictDelimiterParser restricts where a run of *, _ or ~ opens or closes a span.
type strictDelimiterParser struct{ parser.InlineParser }

func (p strictDelimiterParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	line, _ := reader.PeekLine()
	node := p.InlineParser.Parse(parent, reader, pc)
	if delimiter, ok := node.(*parser.Delimiter); ok {
		run := delimiterRun{char: delimiter.Char, length: delimiter.OriginalLength, before: before, rest: line[delimiter.OriginalLength:]}
		run.after, _ = utf8.DecodeRune(run.rest)
		delimiter.CanOpen = delimiter.CanOpen && !run.isLiteral() && run.canOpen()
		delimiter.CanClose = delimiter.CanClose && !run.isLiteral() && run.canClose()
	}
	return node
}

type delimiterRun struct {
	char          byte
	length        int
	before, after rune
	rest          []byte // the line after the run
}

var (
	dunderNameRest = lazyRegexp(`^\w+__`)
	globstarRest   = lazyRegexp(`^/(\*|\S*/\*\*)`)
)

// isLiteral is true in HEAD~3, a/**/b and "*".
func (r delimiterRun) isLiteral() bool {
	return r.char == '~' && r.length != 2 || r.before == r.after && strings.ContainsRune(`/"'`, r.before)
}

func (r delimiterRun) canOpen() bool {
	switch {
	case isASCIIAlphanumeric(r.before), isSentinel(r.before): // a*b, x**2, C:\*
		return false
	case strings.ContainsRune(")]},;", r.after): // count(*)
		return false
	case r.length == 1: // .*a, src/*a, *.go, */bin
		return !strings.ContainsRune("./)]}=$^", r.before) && !strings.ContainsRune("./", r.after)
	case r.char == '_': // __init__
		return !dunderNameRest().Match(r.rest)
	case r.before == '/': // src/**.go, but not **yes**/**no**
		return unicode.IsLetter(r.after)
	}
	return !strings.ContainsRune(")]", r.before) && !globstarRest().Match(r.rest) // f(x)**y, **/*.go
}

func (r delimiterRun) canClose() bool {
	if r.length > 1 {
		return !unicode.IsDigit(r.after) // x**2
	}
	precedesExtension := len(r.rest) > 1 && r.after == '.' && isASCIIAlphanumeric(rune(r.rest[1]))
	return !isASCIIAlphanumeric(r.after) && r.after != '(' && !precedesExtension && !strings.ContainsRune("/(", r.before)
}

// maskLiterals masks the characters of source that the parser would consume
// although they are part of a path, a regular expression or a code span.
func maskLiterals(source string) string {
	if !strings.ContainsAny(source, `\|`) {
		return source
	}
	var masked strings.Builder
	for line := range strings.Lines(source) {
		for word := range strings.SplitAfterSeq(maskCodeSpanPipes(line), " ") {
			if hasLiteralBackslash(word) {
				// Keep \| so that it still escapes a table's column separator.
				word = strings.ReplaceAll(strings.ReplaceAll(word, `\`, backslashMask), backslashMask+"|", `\|`)
			}
			masked.WriteString(word)
		}
	}
	return masked.String()
}

// hasLiteralBackslash reports whether word contains a backslash that escapes no
// Markdown syntax, as in C:\src\_build, ^\.git and a shell's line continuation.
func hasLiteralBackslash(word string) bool {
	const escapable = "\\`*_[]<>#|~&$!+-"
	for i := 0; i < len(word); i++ {
		if word[i] != '\\' {
			continue
		}
		if i+1 == len(word) {
			return true
		}
		isListNumber := i > 0 && strings.Trim(word[:i], "0123456789") == "" && strings.TrimSpace(word[i+1:]) == "."
		if !isListNumber && strings.IndexByte(escapable, word[i+1]) < 0 {
			return true
		}
		i++
	}
	return false
}

// maskCodeSpanPipes masks unescaped pipes in the code spans of line, at which a
// table row would otherwise be split.
func maskCodeSpanPipes(line string) string {
	if !strings.Contains(line, "|") {
		return line
	}
	var masked strings.Builder
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			return masked.String() + line
		}
		rest := strings.TrimLeft(line[start:], "`")
		backticks := line[start : len(line)-len(rest)]
		masked.WriteString(line[:start] + backticks)
		line = rest
		if code, after, isClosed := strings.Cut(rest, backticks); isClosed {
			masked.WriteString(strings.ReplaceAll(strings.ReplaceAll(code, "|", pipeMask), `\`+pipeMask, `\|`) + backticks)
			line = after
		}
	}
}

func isASCIIAlphanumeric(r rune) bool { return r < utf8.RuneSelf && util.IsAlphaNumeric(byte(r)) }

// lazyRegexp compiles pattern on first use instead of at program start.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
