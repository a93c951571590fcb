package view

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// escapeSequence matches a complete escape sequence. An unterminated one loses only its escape character, so that
// it cannot hide the text after it.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B])`)
})

// StripControls makes text safe for a terminal. It drops escape sequences, control
// characters other than line feeds and tabs, and the marks that reorder text.
func StripControls(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || r == utf8.RuneError }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, escapeSequence().ReplaceAllLiteralString(text, ""))
}

// EscapeControls is the alternative to [StripControls] for text that the user must approve: it replaces control
// characters and invisible format characters with visible symbols.
func EscapeControls(text string) string {
	const controlPictures, joiner, firstEmoji = 0x2400, 0x200d, 0x2600
	var escaped strings.Builder
	previous := rune(0)
	for _, r := range text {
		switch {
		case isControl(r) && r < ' ':
			escaped.WriteRune(controlPictures + r)
		case r == joiner && previous >= firstEmoji && (unicode.IsSymbol(previous) || unicode.IsMark(previous)):
			escaped.WriteRune(r) // a zero-width joiner inside an emoji sequence
		case isControl(r), unicode.Is(unicode.Cf, r):
			fmt.Fprintf(&escaped, "‹%U›", r)
		default:
			escaped.WriteRune(r)
		}
		previous = r
	}
	return escaped.String()
}

func isControl(r rune) bool {
	if r < 0xa0 {
		return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f
	}
	return r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}
