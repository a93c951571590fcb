package statusline

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/tui/internal/tuitest"
)

func TestMessageReplacesStatusUntilItExpires(t *testing.T) {
	var m Model
	env := Env{State: &sdk.State{}, Renderer: tuitest.NewRenderer(), Now: time.Unix(1000, 0)}
	env.State.Config.Model = "vendor/small"
	m.ShowMessage("copied", env.Now)
	for _, expected := range []string{" copied ", " small "} {
		if actual := m.Draw(env, 80).String(); !strings.HasPrefix(actual, expected) {
			t.Errorf("Draw() = %q, expected the prefix %q", actual, expected)
		}
		env.Now = env.Now.Add(messageDuration)
	}
}

func TestLinesDoNotExceedWidth(t *testing.T) {
	renderer := tuitest.NewRenderer()
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		env := Env{
			State: &sdk.State{}, Renderer: renderer, Now: time.Unix(1000, 0), PaletteKey: "ctrl+p",
			Mode:         Mode(rapid.IntRange(int(ModeNormal), int(ModeFocus)).Draw(t, "mode")),
			IsScrolledUp: rapid.Bool().Draw(t, "scrolled"), IsCommandRunning: rapid.Bool().Draw(t, "running"),
		}
		m.ShowMessage(rapid.StringMatching("[a語 ]{0,80}").Draw(t, "message"), env.Now)
		width := rapid.IntRange(4, 120).Draw(t, "width")
		for _, line := range []styled.Line{m.Draw(env, width), DrawActivity(env, width)} {
			if line.Width() > width {
				t.Fatalf("%q exceeds %d columns", line.String(), width)
			}
		}
	})
}
