package sidebar

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/internal/tuitest"
)

func TestSidebarFillsItsHeightAtAnyScrollOffset(t *testing.T) {
	renderer := tuitest.NewRenderer()
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		env := Env{WindowWidth: rapid.IntRange(20, 250).Draw(t, "width"), HasFocus: rapid.Bool().Draw(t, "focus"), Renderer: renderer}
		for _, rowCount := range rapid.SliceOfN(rapid.IntRange(1, 30), 1, 5).Draw(t, "panels") {
			env.Panels = append(env.Panels, sdk.KeyedView{View: view.NewText(view.RoleMuted, strings.Repeat("row\n", rowCount))})
		}
		width, summaries := m.Width(env), m.DrawSummaries(env, env.WindowWidth)
		if (width == 0) != (len(summaries) > 0) || width > env.WindowWidth {
			t.Fatalf("Width() = %d with %d summary lines", width, len(summaries))
		}
		m.Scroll(rapid.IntRange(-200, 200).Draw(t, "scroll"))
		if height := rapid.IntRange(0, 50).Draw(t, "height"); width > 0 && len(m.Draw(env, height)) != height {
			t.Fatalf("Draw() did not return %d lines", height)
		}
	})
}

func TestFocusTabWrapsAroundBetweenPaints(t *testing.T) {
	var focus Focus
	focus.Activate()
	line := styled.Line{{Text: "a", Action: &view.Action{Command: "/a"}}, {Text: "b", Action: &view.Action{Command: "/b"}}}
	focus.Highlight([]styled.Line{line}, nil, themes.Style{})
	for range 3 {
		focus.Update(tuitest.NewKey("tab"), 10)
	}
	if actual := focus.Update(tuitest.NewKey("enter"), 10).CommandLine; actual != "/b" || focus.IsActive() {
		t.Errorf("CommandLine = %q, IsActive() = %v; expected /b and false", actual, focus.IsActive())
	}
}
