package search

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/tools/internal/charset"
)

// A matcher finds a pattern in text. It is safe for concurrent use.
type matcher struct {
	re        *regexp.Regexp
	program   *syntax.Prog
	prefilter prefilter
	multiline bool
	// keepCR is set if the pattern contains a CR. Otherwise line endings are normalized to LF.
	keepCR bool
	// isASCII is set if the pattern names no character outside ASCII.
	isASCII bool
}

// nonASCIIEscapePattern matches the hexadecimal, octal and Unicode class escapes.
var nonASCIIEscapePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\[xpP2-7]`) })

// A region is the byte range of consecutive lines, excluding the last line feed.
type region struct{ start, end int }

func newMatcher(pattern string, ignoreCase, multiline bool) (*matcher, error) {
	flags, prefix := syntax.Perl, ""
	if ignoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	if multiline {
		flags, prefix = flags&^syntax.OneLine|syntax.DotNL, prefix+"(?ms)"
	}
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, sdk.WithHint(
			err,
			`The syntax is RE2: escape ( ) [ { . * + ? with \ to match them. There is no look-around and no back-reference.`,
		)
	}
	re, err := regexp.Compile(prefix + pattern)
	if err != nil {
		return nil, fmt.Errorf("compile pattern %q: %w", pattern, err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, fmt.Errorf("compile pattern %q: %w", pattern, err)
	}
	return &matcher{
		re: re, program: program, prefilter: newPrefilter(tree), multiline: multiline,
		isASCII: charset.IsASCII([]byte(pattern)) && !nonASCIIEscapePattern().MatchString(pattern),
		keepCR:  strings.Contains(pattern, `\r`) || strings.Contains(pattern, "\r"),
	}, nil
}

// A finder is a matcher with a DFA cache that is reused across files. It is not safe for concurrent use.
type finder struct {
	*matcher
	dfa *lazyDFA
}

func (m *matcher) newFinder() *finder {
	return &finder{matcher: m, dfa: newLazyDFA(m.program, m.multiline)}
}

// findRegions yields the matching lines of text in order. It stops when ctx is done.
func (f *finder) findRegions(ctx context.Context, text []byte) iter.Seq[region] {
	filtered := f.prefilter.appliesTo(text)
	if f.multiline {
		if len(text) > 0 && (!filtered || f.prefilter.index(text) >= 0) && f.dfa.findMatch(text) >= 0 {
			return f.findMultilineRegions(text)
		}
		return func(func(region) bool) {}
	}
	return func(yield func(region) bool) {
		// A final line feed does not start another line.
		last := len(bytes.TrimSuffix(text, []byte("\n")))
		for from := 0; from < len(text) && ctx.Err() == nil; {
			span := region{from, last}
			if filtered {
				offset := f.prefilter.index(text[from:])
				if offset < 0 {
					return
				}
				span = findEnclosingLine(text, from+offset)
			}
			if offset := f.dfa.findMatch(text[span.start:span.end]); offset >= 0 {
				span = findEnclosingLine(text, span.start+offset)
				if (!f.dfa.isFull || f.re.Match(text[span.start:span.end])) && !yield(span) {
					return
				}
			}
			from = span.end + 1
		}
	}
}

// findMultilineRegions yields the lines of each match, and merges matches that share a line.
func (m *matcher) findMultilineRegions(text []byte) iter.Seq[region] {
	// maxSpans bounds memory, and exceeds the largest offset that a page can have.
	const maxSpans = 1 << 20
	return func(yield func(region) bool) {
		pending := region{end: -1}
		for _, bounds := range m.re.FindAllIndex(text, maxSpans) {
			if bounds[0] == len(text) && text[len(text)-1] == '\n' {
				break // no line starts here
			}
			if bounds[0] > pending.end {
				if pending.end >= 0 && !yield(pending) {
					return
				}
				pending.start = lineStart(text, bounds[0])
			}
			if last := max(bounds[0], bounds[1]-1); last > pending.end {
				pending.end = lineEnd(text, last)
			}
		}
		if pending.end >= 0 {
			yield(pending)
		}
	}
}

func findEnclosingLine(text []byte, offset int) region {
	return region{lineStart(text, offset), lineEnd(text, offset)}
}

func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

func lineEnd(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i
	}
	return len(text)
}
