package styled_test

import (
	"slices"
	"testing"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

func plainLine(text string) styled.Line { return styled.Text(themes.Style{}, text) }

func TestBoxFitsContentAndPreservesSpans(t *testing.T) {
	clickable := styled.Span{Text: "語 #1z", Action: &view.Action{ID: "open"}, Link: "https://example.com", Cursor: true}
	borderStyle := themes.Style{Attrs: themes.Faint}
	lines := styled.Box(borderStyle, plainLine("Title"), plainLine("1/2"), []styled.Line{{clickable}, nil, plainLine("a line that is too long")}, 20)
	expected := []string{
		"╭─ Title ──── 1/2 ─╮",
		"│ 語 #1z           │",
		"│                  │",
		"│ a line that is … │",
		"╰──────────────────╯",
	}
	if actual := lineTexts(lines); !slices.Equal(actual, expected) {
		t.Errorf("box = %q, expected %q", actual, expected)
	}
	if !slices.Contains(lines[1], clickable) || lines[1][0].Style != borderStyle {
		t.Errorf("content row = %+v", lines[1])
	}
}

func TestJoinColumnsPadsShortColumns(t *testing.T) {
	columns := [][]styled.Line{nil, {plainLine("a")}, {plainLine("b"), plainLine("too long")}}
	expected := []string{"  |a  |b", "  |   |too…"}
	if actual := lineTexts(styled.JoinColumns(columns, []int{2, 3, 4}, plainLine("|"))); !slices.Equal(actual, expected) {
		t.Errorf("rows = %q, expected %q", actual, expected)
	}
}

func TestAlignEndsTruncatesLeftFirst(t *testing.T) {
	for width, expected := range map[int]string{20: "left side      right", 14: "left s…  right", 10: "left side"} {
		if actual := styled.AlignEnds(plainLine("left side"), plainLine("right"), width).String(); actual != expected {
			t.Errorf("width %d: line = %q, expected %q", width, actual, expected)
		}
	}
}

func BenchmarkBox(b *testing.B) {
	content := slices.Repeat([]styled.Line{plainLine("a row of a dialog or of a picker")}, 25)
	for b.Loop() {
		styled.Box(themes.Style{}, plainLine("Title"), nil, content, 100)
	}
}

func BenchmarkAlignEnds(b *testing.B) {
	for b.Loop() {
		styled.AlignEnds(plainLine("left side"), plainLine("right"), 120)
	}
}

func BenchmarkJoinColumns(b *testing.B) {
	column := slices.Repeat([]styled.Line{plainLine("a row of the transcript or of the sidebar")}, 40)
	for b.Loop() {
		styled.JoinColumns([][]styled.Line{column, column}, []int{100, 40}, nil)
	}
}
