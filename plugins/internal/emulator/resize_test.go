package emulator

import "testing"

func TestResizeReflowsText(t *testing.T) {
	for name, c := range map[string]struct {
		before          string
		columns, rows   int
		after, expected string
	}{
		"narrower":              {"abcdef\ng", 4, 3, "h", "abcd|ef|gh"},
		"wider":                 {"abcdefgh\ni", 9, 3, "j", "abcdefgh|ij|"},
		"shorter":               {"a\nb\nc", 6, 2, "d", "b|cd"},
		"empty rows go first":   {"a", 6, 1, "b", "ab"},
		"nothing comes back":    {"a\nb\nc\nd", 6, 4, "", "b|c|d|"},
		"exactly full":          {"abcd", 4, 3, "e", "abcd|e|"},
		"cursor in a line":      {"abcdef\x1b[5G", 3, 3, "X", "abc|dXf|"},
		"cursor beyond a line":  {"a\x1b[3G", 4, 3, "b", "a b||"},
		"saved cursor":          {"abcde\x1b7f\n", 2, 4, "\x1b8X", "ab|cd|eX|"},
		"wide":                  {"a日本", 2, 3, "", "a|日|本"},
		"too narrow for wide":   {"日a", 1, 3, "", "|a|"},
		"region":                {"\x1b[1;2r", 6, 4, "a\nb\nc", "a|b|c|"},
		"full screen is cut":    {"\x1b[?1049habc日\nb\nc", 4, 2, "d", "abc|bd"},
		"full screen is padded": {"\x1b[?1049habcdefg", 8, 4, "", "abcdef|g||"},
		"behind a full screen":  {"abcde\x1b[?1049h", 3, 3, "\x1b[?1049lf", "abc|def|"},
		"full screen afterward": {"\x1b[?1049h\x1b[?1049l", 3, 4, "\x1b[?1049h\x1b[9Ha", "|||a"},
	} {
		term := newFedTerminal(6, 3, c.before)
		term.Resize(c.columns, c.rows)
		term.Feed([]byte(c.after))
		if actual := toPlainText(term.Screen()); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestSizeIsClamped(t *testing.T) {
	term := New(Options{})
	if columns, rows := term.Size(); columns != 1 || rows != 1 {
		t.Errorf("got %d by %d", columns, rows)
	}
	term.Resize(1<<30, 1<<30)
	if columns, rows := term.Size(); columns != MaxColumns || rows != MaxRows {
		t.Errorf("got %d by %d", columns, rows)
	}
}
