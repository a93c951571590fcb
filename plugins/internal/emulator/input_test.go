package emulator

import (
	"testing"

	"weft/kernel/sdk"
)

func TestKeyEncodesSequences(t *testing.T) {
	for _, c := range []struct{ modes, name, text, expected string }{
		{"", "a", "a", "a"}, {"", "A", "", "A"}, {"", "+", "+", "+"}, {"", "👩‍👧", "", "👩‍👧"}, {"", "up", "up", "up"},
		{"", "enter", "", "\r"}, {"\x1b[20h", "enter", "", "\r\n"}, {"", "alt+enter", "", "\x1b\r"},
		{"", "space", " ", " "}, {"", "space", "", " "}, {"", "ctrl+space", "", "\x00"},
		{"", "backspace", "", "\x7f"}, {"", "ctrl+backspace", "", "\b"}, {"", "esc", "", "\x1b"},
		{"", "tab", "", "\t"}, {"", "shift+tab", "", "\x1b[Z"},
		{"", "ctrl+c", "", "\x03"}, {"", "ctrl+\\", "", "\x1c"}, {"", "ctrl+/", "", "\x1f"}, {"", "ctrl+6", "", "\x1e"},
		{"", "alt+x", "", "\x1bx"}, {"", "alt++", "", "\x1b+"}, {"", "alt+shift+x", "", "\x1bX"}, {"", "ctrl+alt+a", "", "\x1b\x01"},
		{"", "up", "", "\x1b[A"}, {"\x1b[?1h", "up", "", "\x1bOA"}, {"\x1b[?1h", "end", "", "\x1bOF"},
		{"\x1b[?1h", "ctrl+shift+up", "", "\x1b[1;6A"}, {"", "pgup", "", "\x1b[5~"}, {"", "alt+delete", "", "\x1b[3;3~"},
		{"", "f", "", "f"}, {"", "f1", "", "\x1bOP"}, {"", "shift+f4", "", "\x1b[1;2S"}, {"", "f5", "", "\x1b[15~"}, {"", "f12", "", "\x1b[24~"},
		{"", "f63", "", ""}, {"", "capslock", "", ""}, {"", "super+c", "", ""}, {"", "", "", ""},
	} {
		if actual := newFedTerminal(9, 9, c.modes).Key(sdk.Key{Name: c.name, Text: c.text}); string(actual) != c.expected {
			t.Errorf("%q after %q: got %q, expected %q", c.name, c.modes, actual, c.expected)
		}
	}
}

func TestPasteEncodesText(t *testing.T) {
	for _, c := range []struct{ modes, text, expected string }{
		{"", "a\r\nb\n", "a\rb\r"},
		{"\x1b[?2004h", "a\nb", "\x1b[200~a\rb\x1b[201~"},
		{"\x1b[?2004h", "a\x1b[20\x1b[201~1~b", "\x1b[200~ab\x1b[201~"},
		{"\x1b[?2004h\x1b[?2004l", "a", "a"},
	} {
		if actual := newFedTerminal(9, 9, c.modes).Paste(c.text); string(actual) != c.expected {
			t.Errorf("%q after %q: got %q, expected %q", c.text, c.modes, actual, c.expected)
		}
	}
}

func TestMouseEncodesEvents(t *testing.T) {
	for _, c := range []struct {
		modes, button string
		x             int
		expected      string
	}{
		{"", "left", 0, ""},
		{"", "wheelup", 0, ""},
		{"\x1b[?1006h", "left", 0, ""},
		{"\x1b[?1000;1006h", "left", 299, "\x1b[<0;300;3M\x1b[<0;300;3m"},
		{"\x1b[?1000;1006h", "left", 300, ""},
		{"\x1b[?1002;1006h", "wheeldown", 0, "\x1b[<65;1;3M"},
		{"\x1b[?1000;1002h\x1b[?1002l", "left", 0, ""},
		{"\x1b[?1000h", "right", 0, "\x1b[M\"!#\x1b[M#!#"},
		{"\x1b[?1000h", "right", 223, ""},
		{"\x1b[?1000h", "backward", 0, ""},
		{"\x1b[?9h", "middle", 0, "\x1b[M!!#"},
		{"\x1b[?1049;1h", "wheelup", 0, "\x1bOA\x1bOA\x1bOA"},
		{"\x1b[?1049h\x1b[?1007l", "wheelup", 0, ""},
	} {
		actual := newFedTerminal(300, 9, c.modes).Mouse(sdk.Mouse{X: c.x, Y: 2, Button: c.button})
		if string(actual) != c.expected || c.expected == "" && actual != nil {
			t.Errorf("%s at %d after %q: got %q, expected %q", c.button, c.x, c.modes, actual, c.expected)
		}
	}
}
