package search

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setDefaultSeed(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		requireNoError(t, seed.Value.Set("1"))
	}
}

func newTextGenerator(low, high int, fragments ...string) *rapid.Generator[string] {
	return rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom(fragments), low, high),
		func(s []string) string { return strings.Join(s, "") },
	)
}

func TestFinderAgreesWithRegexp(t *testing.T) {
	setDefaultSeed(t)
	patterns := newTextGenerator(
		1,
		4,
		"a",
		"Z",
		"k",
		"s",
		"é",
		"@",
		`\[`,
		"|",
		"(az|K)",
		"a*",
		"z+",
		"(ak)?",
		"z{0,2}",
		"[aA]",
		"(?i:z)",
		"^",
		"$",
		".",
		`\x{fffd}`,
		`\b`,
		`\B`,
		`\A`,
		`\z`,
		`\n`,
		`\s`,
		"[^a]",
		`\pL`,
		"(?m:^)",
		"(?s:.)",
		"(a|)*",
		"aka",
		"ssa",
	)
	texts := newTextGenerator(
		0,
		60,
		"\n",
		"a",
		"A",
		"z",
		"Z",
		"\n",
		"k",
		"K",
		"S",
		"é",
		"É",
		"@",
		"[",
		"\xff",
		"\u212a",
		"\u017f",
		"A\u212aa",
		"aka",
	)
	rapid.Check(t, func(rt *rapid.T) {
		m, err := newMatcher(patterns.Draw(rt, "pattern"), rapid.Bool().Draw(rt, "fold"), rapid.Bool().Draw(rt, "multiline"))
		if err != nil {
			rt.Fatal(err)
		}
		f := m.newFinder()
		for _, text := range rapid.SliceOfN(texts, 1, 5).Draw(rt, "texts") {
			if m.multiline {
				if found := f.dfa.findMatch([]byte(text)) >= 0; found != m.re.MatchString(text) {
					rt.Fatalf("in %q, found = %v", text, found)
				}
			} else if actual, expected := findLinesBothWays(t, f, text); !slices.Equal(actual, expected) {
				rt.Fatalf("actual %q, expected %q", actual, expected)
			}
		}
	})
}

// findLinesBothWays returns the lines that f finds, and those that package regexp alone finds.
func findLinesBothWays(t *testing.T, f *finder, text string) (actual, expected []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if f.re.MatchString(line) {
			expected = append(expected, line)
		}
	}
	for r := range f.findRegions(t.Context(), []byte(text)) {
		actual = append(actual, text[r.start:r.end])
	}
	return actual, expected
}

func TestFinderFallsBackWhenDFAIsFull(t *testing.T) {
	m, err := newMatcher(`[13][01]{14}$`, false, false)
	requireNoError(t, err)
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "%016b\n", i)
	}
	f := m.newFinder()
	actual, expected := findLinesBothWays(t, f, text.String())
	if !f.dfa.isFull || len(expected) == 0 ||
		!slices.Equal(actual, expected) {
		t.Errorf("actual %d of %d lines, and full = %v", len(actual), len(expected), f.dfa.isFull)
	}
}

func TestMultiLiteralMatcherFindsEveryLine(t *testing.T) {
	setDefaultSeed(t)
	words := rapid.SliceOfN(newTextGenerator(3, 9, "a", "b", "K", "é", "@"), 1, 4)
	rapid.Check(t, func(rt *rapid.T) {
		literals := words.Draw(rt, "literals")
		m, err := newMatcher(strings.Join(literals, "|"), rapid.Bool().Draw(rt, "fold"), false)
		if err != nil {
			rt.Fatal(err)
		}
		text := newTextGenerator(
			0,
			30,
			append(literals, strings.ToUpper(literals[0]), "a", "b", "k", "`", "\n", "\n")...).Draw(rt, "text")
		if actual, expected := findLinesBothWays(t, m.newFinder(), text); !slices.Equal(actual, expected) {
			rt.Fatalf("actual %q, expected %q", actual, expected)
		}
	})
}
