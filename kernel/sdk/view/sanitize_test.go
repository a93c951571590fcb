package view_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"weft/kernel/sdk/view"
)

func TestControlCharactersAreStrippedOrEscaped(t *testing.T) {
	for text, expected := range map[string]string{
		"a\x1b[31mb\x1b]0;title\ac\r\n\td": "abc\n\td",
		"a\x1b]52;c;never ends":            "a]52;c;never ends",
		"a\u202eb\u009b2J":                 "ab2J",
	} {
		if actual := view.StripControls(text); actual != expected {
			t.Errorf("StripControls(%q) = %q, expected %q", text, actual, expected)
		}
	}
	if actual := view.EscapeControls("rm\r\x1b[Kls\u200b👩\u200d👧"); actual != "rm␍␛[Kls‹U+200B›👩\u200d👧" {
		t.Errorf("EscapeControls = %q", actual)
	}
}

func FuzzSanitizedTextHasNoControls(f *testing.F) {
	f.Add("\x1b\x1b[0m[2J\xc2\x1b[m\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range []string{view.StripControls(text), view.EscapeControls(text)} {
			if !utf8.ValidString(safe) ||
				strings.ContainsFunc(safe, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("sanitized %q = %q, expected valid UTF-8 without control characters", text, safe)
			}
		}
	})
}
