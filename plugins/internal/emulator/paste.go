package emulator

import (
	"bytes"
	"strings"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// Paste returns the bytes that xterm sends for pasted text: line breaks become CR, and in bracketed
// paste mode the text is enclosed in pasteStart and pasteEnd.
func (t *Terminal) Paste(text string) []byte {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\r"), "\n", "\r")
	if t.modes&bracketedPaste == 0 {
		return []byte(text)
	}
	out := append(make([]byte, 0, len(pasteStart)+len(text)+len(pasteEnd)), pasteStart...)
	for i := range len(text) {
		// Check after each byte, because removing one pasteEnd can join the halves of another.
		out = bytes.TrimSuffix(append(out, text[i]), []byte(pasteEnd))
	}
	return append(out, pasteEnd...)
}
