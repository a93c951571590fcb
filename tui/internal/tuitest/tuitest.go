// Package tuitest contains helpers for testing TUI components without a terminal.
package tuitest

import (
	"flag"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/themes"
)

// CheckProperty runs property with a fixed seed, unless -rapid.seed is set.
func CheckProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// NewKey returns the message for a keystroke such as "a", "enter" or "ctrl+c".
func NewKey(keystroke string) tea.KeyPressMsg {
	if name, hasCtrl := strings.CutPrefix(keystroke, "ctrl+"); hasCtrl {
		return tea.KeyPressMsg{Code: NewKey(name).Code, Mod: tea.ModCtrl}
	}
	codes := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
		"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "f1": tea.KeyF1,
	}
	if code, isNamed := codes[keystroke]; isNamed {
		return tea.KeyPressMsg{Code: code}
	}
	return tea.KeyPressMsg{Code: []rune(keystroke)[0], Text: keystroke}
}

// DrawKey generates the message for one of the space-separated keystrokes.
func DrawKey(t *rapid.T, keystrokes string) tea.KeyPressMsg {
	return NewKey(rapid.SampledFrom(strings.Fields(keystrokes)).Draw(t, "keystroke"))
}

// NewRenderer returns a renderer with the dark theme and no plugin adapters.
func NewRenderer() *adapters.Renderer {
	renderer := adapters.NewRenderer(themes.LoadBuiltin(themes.Dark), nil)
	renderer.Chooser = adapters.NewChooser(nil)
	return renderer
}

// JoinLines returns the text of lines without styles.
func JoinLines(lines ...styled.Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}
