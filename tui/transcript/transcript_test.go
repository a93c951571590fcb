package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/internal/tuitest"
)

func newTestSession(rounds int) (*sdk.State, *View) {
	state := &sdk.State{}
	for i := range rounds {
		state.Apply(sdk.Frame{Prompt: &sdk.Prompt{Text: fmt.Sprint("question ", i)}})
		state.Apply(sdk.Frame{ContextMessage: &sdk.ContextMessage{Text: "hidden"}})
		state.Apply(sdk.Frame{Reply: &sdk.Reply{Blocks: []sdk.ContentBlock{
			{Kind: sdk.BlockText, Text: fmt.Sprintf("Answer **%d**\n\n- a\n- b\n\n```go\nreturn %[1]d\n```", i)},
			{Kind: sdk.BlockCall, CallID: "c", Tool: "Look"},
		}}})
	}
	return state, New(state, adapters.NewRenderer(themes.LoadBuiltin(themes.Dark), nil), func(int) []styled.Line { return nil })
}

func drawText(v *View, height int) (rows []string) {
	for _, line := range v.Draw(40, height, time.Time{}) {
		rows = append(rows, line.String())
	}
	return rows
}

func TestScrollingVisitsEveryRowOnce(t *testing.T) {
	_, v := newTestSession(5)
	allRows := drawText(v, 1000)
	const height = 7
	drawText(v, height)
	last := len(allRows) - height
	for step := range 2*last + 1 {
		top := max(last-step, step-last)
		if actual := drawText(v, height); !slices.Equal(actual, allRows[top:top+height]) {
			t.Fatalf("visible rows at offset %d = %q", top, actual)
		}
		if step < last {
			v.Scroll(-1)
		} else {
			v.Scroll(1)
		}
	}
	drawText(v, height)
	if !v.IsFollowing() {
		t.Error("IsFollowing() = false after scrolling to the end")
	}
}

func TestLayoutIsStableWhenReplyCompletes(t *testing.T) {
	state, v := newTestSession(1)
	const text = "One\n\n```go\nx := 1\n```\n\n- two\n- three"
	for delta := range strings.SplitSeq(text, "") {
		state.Apply(sdk.Frame{Delta: &sdk.Delta{Kind: sdk.BlockText, Text: delta}})
		drawText(v, 100)
	}
	streaming := drawText(v, 100)[9:]
	state.Apply(sdk.Frame{Reply: &sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}}})
	if complete := drawText(v, 100); !slices.Equal(streaming[len(streaming)-6:], complete[len(complete)-6:]) {
		t.Errorf("%q became %q", streaming, complete)
	}
}

func TestVisibleRowsAreContiguousAfterRandomScrolling(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		_, v := newTestSession(3)
		allRows, height := drawText(v, 1000), rapid.IntRange(1, 10).Draw(t, "height")
		drawText(v, height)
		top := len(allRows) - height
		for _, rows := range rapid.SliceOfN(rapid.IntRange(-15, 15), 1, 10).Draw(t, "scrolls") {
			v.Scroll(rows)
			top = max(0, min(top+rows, len(allRows)-height))
			if actual := drawText(v, height); !slices.Equal(actual, allRows[top:top+height]) {
				t.Fatalf("visible rows at offset %d = %q", top, actual)
			}
		}
	})
}

func BenchmarkResize(b *testing.B) {
	for _, rounds := range []int{30, 300, 3000} {
		b.Run(fmt.Sprint(rounds), func(b *testing.B) {
			_, v := newTestSession(rounds)
			for width := 0; b.Loop(); width++ {
				v.Draw(80+width%40, 40, time.Time{})
			}
		})
	}
}

// BenchmarkSearch measures the first search, including indexing, of 3,000 rounds
// with 4 kB of output each.
func BenchmarkSearch(b *testing.B) {
	state, _ := newTestSession(3000)
	for i := range 3000 {
		output := strings.Repeat(fmt.Sprintf("Line %d of what a program has printed here\n", i), 100)
		state.Items = append(state.Items, sdk.Item{Call: &sdk.CallItem{Tool: "Run", Result: &sdk.ToolResult{Text: output}}})
	}
	for b.Loop() {
		if matches := new(SearchIndex).Find(b.Context(), state.Items, "line 7 of"); len(matches) != 100 {
			b.Fatal(len(matches))
		}
	}
}
