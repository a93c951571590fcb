package styled_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/adapters/styled"
	"weft/themes"
)

func lineTexts(lines []styled.Line) (rows []string) {
	for _, l := range lines {
		rows = append(rows, l.String())
	}
	return rows
}

func TestWrapBreaksAtWordBoundaries(t *testing.T) {
	for text, expected := range map[string][]string{
		"one two three":   {"one two", "three"},
		"a unbreakable b": {"a", "unbreak", "able b"},
		"日本語のテキスト":        {"日本語", "のテキ", "スト"},
		"a\tb":            {"a   b"},
	} {
		if actual := lineTexts(styled.Wrap(styled.Lines(themes.Style{}, text), 7)); !slices.Equal(actual, expected) {
			t.Errorf("%q wraps to %q", text, actual)
		}
	}
}

func TestWrapFitsWidthAndPreservesText(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var line styled.Line
		for i, token := range rapid.SliceOf(rapid.SampledFrom([]string{" ", "a", "word", "語", "👩‍👩‍👧", "e\u0301", "   "})).Draw(t, "tokens") {
			line = append(line, styled.Span{Text: token, Style: themes.Style{Attrs: themes.Attrs(i)}})
		}
		width := rapid.IntRange(2, 12).Draw(t, "width")
		wrapped, hardWrapped := styled.Wrap([]styled.Line{line}, width), styled.HardWrap([]styled.Line{line}, width)
		for _, row := range slices.Concat(wrapped, hardWrapped, []styled.Line{line.Truncate(width)}) {
			if row.Width() > width {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
		removeSpaces := func(text string) string { return strings.ReplaceAll(text, " ", "") }
		if styled.Join(hardWrapped...).String() != line.String() || removeSpaces(styled.Join(wrapped...).String()) != removeSpaces(line.String()) {
			t.Fatalf("%q became %q and %q", line, lineTexts(wrapped), lineTexts(hardWrapped))
		}
	})
}
