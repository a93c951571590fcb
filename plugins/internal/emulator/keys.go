package emulator

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk"
)

// modifiers is a bit set with xterm's modifier values.
type modifiers uint8

const (
	shift modifiers = 1 << iota
	alt
	ctrl
	meta
)

// Key returns the bytes that xterm sends for key, or nil if it sends none.
func (t *Terminal) Key(key sdk.Key) []byte {
	name, mods := splitKey(key.Name)
	text := key.Text
	if text == "" || mods&ctrl != 0 {
		if sequence := t.encodeFunctionKey(name, mods); sequence != nil {
			return sequence
		}
		text = t.encodeTextKey(name, mods)
	}
	switch {
	case text == "":
		return nil
	case mods&(alt|meta) != 0:
		return []byte("\x1b" + text)
	}
	return []byte(text)
}

func splitKey(name string) (string, modifiers) {
	var mods modifiers
	for {
		modifier, rest, _ := strings.Cut(name, "+")
		switch {
		case rest == "":
			return name, mods
		case modifier == "shift":
			mods |= shift
		case modifier == "alt":
			mods |= alt
		case modifier == "ctrl":
			mods |= ctrl
		case modifier == "meta":
			mods |= meta
		default:
			return name, mods
		}
		name = rest
	}
}

// encodeFunctionKey returns the escape sequence of the key name, or nil if it has none.
func (t *Terminal) encodeFunctionKey(name string, mods modifiers) []byte {
	if name == "tab" && mods&shift != 0 {
		return []byte("\x1b[Z")
	}
	number, final := lookupKeyCode(name)
	switch {
	case final == 0:
		return nil
	case mods != 0:
		return fmt.Appendf(nil, "\x1b[%d;%d%c", number, mods+1, final)
	case final == '~':
		return fmt.Appendf(nil, "\x1b[%d~", number)
	case final >= 'P' || t.modes&cursorKeys != 0:
		return []byte{ansi.ESC, 'O', final}
	}
	return []byte{ansi.ESC, '[', final}
}

func lookupKeyCode(name string) (number int, final byte) {
	switch name {
	case "up":
		return 1, 'A'
	case "down":
		return 1, 'B'
	case "right":
		return 1, 'C'
	case "left":
		return 1, 'D'
	case "begin":
		return 1, 'E'
	case "end":
		return 1, 'F'
	case "home":
		return 1, 'H'
	case "insert":
		return 2, '~'
	case "delete":
		return 3, '~'
	case "pgup":
		return 5, '~'
	case "pgdown":
		return 6, '~'
	}
	fromF5 := [...]int{15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34}
	digits, function := strings.CutPrefix(name, "f")
	n, err := strconv.Atoi(digits)
	switch {
	case !function || err != nil || n < 1 || n >= 5+len(fromF5):
		return 0, 0
	case n < 5:
		return 1, 'P' + byte(n-1)
	default:
		return fromF5[n-5], '~'
	}
}

// encodeTextKey returns the text that the key name produces.
func (t *Terminal) encodeTextKey(name string, mods modifiers) string {
	switch name {
	case "enter":
		if t.modes&newlineMode != 0 {
			return "\r\n"
		}
		return "\r"
	case "tab":
		return "\t"
	case "esc":
		return "\x1b"
	case "backspace":
		if mods&ctrl != 0 {
			return "\b"
		}
		return "\x7f"
	case "space":
		name = " "
	}
	char, size := utf8.DecodeRuneInString(name)
	switch {
	case size == len(name) && size > 0:
	case strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) && !strings.Contains(name, "+"):
		return name // one character of several code points
	default:
		return "" // such as "capslock" or "super+c"
	}
	switch {
	case mods&ctrl != 0:
		char = toControlChar(char)
	case mods&shift != 0:
		char = unicode.ToUpper(char)
	}
	return string(char)
}

func toControlChar(char rune) rune {
	switch {
	case char >= '@' && char <= '~', char == ' ':
		return char & 0x1f
	case char == '2':
		return ansi.NUL
	case char >= '3' && char <= '7':
		return char - '3' + ansi.ESC
	case char == '/', char == '-':
		return ansi.US
	case char == '8', char == '?':
		return ansi.DEL
	}
	return char
}
