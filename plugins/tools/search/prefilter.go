package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLiterals keeps the hash table of a multiLiteralMatcher sparse.
const maxLiterals = 200

// A prefilter is a set of literals, at least one of which occurs in every match. Searching for them is many
// times faster than running the pattern on every line.
type prefilter struct {
	literals [][]byte // nil if the pattern requires no literal
	foldCase bool     // their ASCII letters match in either case
	// index returns an offset within the first literal in text, or -1. It is nil if no fast search applies to
	// the literals.
	index func(text []byte) int
	// foldedVariants are the non-ASCII characters that case-fold to a letter of the literals, which index would
	// miss.
	foldedVariants [][]byte
}

func newPrefilter(re *syntax.Regexp) prefilter {
	p := findRequiredLiterals(re)
	switch {
	case p.minLiteralLength() >= minMultiLiteralBytes:
		p.index = newMultiLiteralMatcher(p).findIndex
	case len(p.literals) == 1 && !p.foldCase:
		p.index = func(text []byte) int { return bytes.Index(text, p.literals[0]) }
	}
	// The Kelvin sign and the long s are the two letters that fold to ASCII.
	for letters, alias := range map[string]string{"kK": "\u212a", "sS": "\u017f"} {
		if p.foldCase && bytes.ContainsAny(bytes.Join(p.literals, nil), letters) {
			p.foldedVariants = append(p.foldedVariants, []byte(alias))
		}
	}
	return p
}

func findRequiredLiterals(re *syntax.Regexp) prefilter {
	var p prefilter
	switch re.Op {
	case syntax.OpLiteral:
		p.foldCase = re.Flags&syntax.FoldCase != 0
		// U+FFFD also matches invalid bytes, and only ASCII is folded.
		runs := strings.FieldsFunc(
			string(re.Rune),
			func(r rune) bool { return r == utf8.RuneError || p.foldCase && r >= utf8.RuneSelf },
		)
		if len(runs) > 0 {
			p.literals = [][]byte{[]byte(slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) }))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return findRequiredLiterals(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return findRequiredLiterals(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if next := findRequiredLiterals(sub); next.minLiteralLength() > p.minLiteralLength() {
				p = next
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			next := findRequiredLiterals(sub)
			if next.literals == nil || len(p.literals)+len(next.literals) > maxLiterals {
				return prefilter{}
			}
			p.literals, p.foldCase = append(p.literals, next.literals...), p.foldCase || next.foldCase
		}
	}
	return p
}

func (p prefilter) minLiteralLength() int {
	if p.literals == nil {
		return 0
	}
	return len(slices.MinFunc(p.literals, func(a, b []byte) int { return len(a) - len(b) }))
}

// appliesTo reports whether index finds every line of this text that may match.
func (p prefilter) appliesTo(text []byte) bool {
	return p.index != nil &&
		!slices.ContainsFunc(p.foldedVariants, func(alias []byte) bool { return bytes.Contains(text, alias) })
}
