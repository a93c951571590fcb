// Package widget contains the menu, key and text helpers that several TUI components share.
package widget

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// WheelRows is the number of rows that one step of the mouse wheel scrolls.
const WheelRows = 3

// ScrollRows returns the number of rows by which the named key or wheel button
// scrolls a viewport of the given height. It is negative for up, and 0 for any other input.
func ScrollRows(name string, height int) int {
	switch name {
	case "up":
		return -1
	case "down":
		return 1
	case "wheelup":
		return -WheelRows
	case "wheeldown":
		return WheelRows
	case "pgup":
		return -max(1, height-2)
	case "pgdown":
		return max(1, height-2)
	}
	return 0
}

// KeyName returns the name by which a [view.Action] refers to key: its text if it
// is printable, and otherwise its keystroke.
func KeyName(key tea.KeyPressMsg) string {
	if key.Text != "" && key.Text != " " && key.Mod&(tea.ModCtrl|tea.ModAlt) == 0 {
		return key.Text
	}
	return key.Keystroke()
}

// FindClickedAction returns the action in lines under a left click, or nil.
func FindClickedAction(lines []styled.Line, mouse tea.Mouse) *view.Action {
	if mouse.Button != tea.MouseLeft || mouse.Y < 0 || mouse.Y >= len(lines) {
		return nil
	}
	x := mouse.X
	for _, span := range lines[mouse.Y] {
		x -= styled.Width(span.Text)
		if x < 0 {
			return span.Action
		}
	}
	return nil
}

// RenderKeyHints renders pairs, which alternates between a key and its label.
func RenderKeyHints(theme *themes.Theme, pairs ...string) (line styled.Line) {
	for i := 0; i+1 < len(pairs); i += 2 {
		if i > 0 {
			line = append(line, styled.Text(theme.Muted, " · ")...)
		}
		key, label := styled.Text(theme.Accent.With(themes.Bold), pairs[i]), styled.Text(theme.Muted, " "+pairs[i+1])
		line = styled.Join(line, key, label)
	}
	return line
}

// FirstLine returns the first non-blank line of text, truncated to 300 bytes.
func FirstLine(text string) string {
	const maxBytes = 300
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ToValidUTF8(line[:min(len(line), maxBytes)], "")
}

// SlotName returns the render slot of a plugin's view in a lane such as "panel".
func SlotName(lane string, keyed sdk.KeyedView) string {
	return lane + " " + keyed.Plugin + "/" + keyed.Key
}
