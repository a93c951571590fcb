package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk/view"
)

// These sequences save and restore the previous title on the terminal's title stack.
const (
	pushTitle = "\x1b[22;0t"
	popTitle  = "\x1b[23;0t"
)

// sanitizeSequenceText truncates text, and removes characters that would end or split a control sequence.
func sanitizeSequenceText(text string) string {
	const maxBytes = 200
	text = strings.Join(strings.Fields(view.StripControls(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""))), " ")
	return strings.ReplaceAll(text, ";", ",")
}

// SetTitle sets the window title with the next paint.
func (t *Terminal) SetTitle(title string) {
	if title != t.title {
		t.title = title
		t.pending.WriteString(ansi.SetWindowTitle(sanitizeSequenceText(title)))
	}
}

// Notify sends a desktop notification if the terminal is known to support one, and otherwise rings the bell.
func (t *Terminal) Notify(text string) {
	text = sanitizeSequenceText(text)
	switch program := t.env.Get("TERM_PROGRAM") + " " + t.env.Get("TERM"); {
	case t.env.Get("TMUX") != "":
		t.RingBell()
	case strings.Contains(program, "kitty"):
		t.pending.WriteString("\x1b]99;;weft: " + text + "\x1b\\")
	case strings.Contains(program, "iTerm"), strings.Contains(program, "ghostty"), strings.Contains(program, "WezTerm"):
		t.pending.WriteString(ansi.Notify("weft: " + text))
	case strings.Contains(program, "foot"), strings.Contains(program, "rxvt"):
		t.pending.WriteString("\x1b]777;notify;weft;" + text + "\x1b\\")
	default:
		t.RingBell()
	}
}

// RingBell rings the bell with the next paint.
func (t *Terminal) RingBell() { t.pending.WriteByte(ansi.BEL) }
