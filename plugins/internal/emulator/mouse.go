package emulator

import (
	"bytes"
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk"
)

// The buttons as xterm numbers them.
const (
	leftButton = iota
	middleButton
	rightButton
	buttonRelease
	wheelUp   = 64
	wheelDown = 65
)

// wheelRows is the number of arrow keys sent for one wheel event.
const wheelRows = 3

// Mouse returns the bytes that xterm sends for a button press and release, or nil if mouse tracking is
// off. Without tracking, the wheel sends arrow keys on the alternate screen.
func (t *Terminal) Mouse(m sdk.Mouse) []byte {
	var button byte
	var arrow string
	switch m.Button {
	case "left":
		button = leftButton
	case "middle":
		button = middleButton
	case "right":
		button = rightButton
	case "wheelup":
		button, arrow = wheelUp, "up"
	case "wheeldown":
		button, arrow = wheelDown, "down"
	default:
		return nil
	}
	wheel := arrow != ""
	switch {
	case wheel && t.modes&anyMouse&^mousePresses == 0:
		if t.alternate && t.modes&alternateScroll != 0 {
			return bytes.Repeat(t.encodeFunctionKey(arrow, 0), wheelRows)
		}
		return nil
	case t.modes&anyMouse == 0, m.X < 0, m.Y < 0, m.X >= t.columns, m.Y >= len(t.rows):
		return nil
	default:
		return t.encodeMouseButton(button, m.X+1, m.Y+1, !wheel && t.modes&mousePresses == 0)
	}
}

func (t *Terminal) encodeMouseButton(button byte, x, y int, release bool) []byte {
	if t.modes&mouseSGR != 0 {
		out := fmt.Appendf(nil, "\x1b[<%d;%d;%dM", button, x, y)
		if release {
			out = fmt.Appendf(out, "\x1b[<%d;%d;%dm", button, x, y)
		}
		return out
	}
	// The older encoding has one byte for each number.
	if max(x, y) > 0xff-' ' {
		return nil
	}
	out := []byte{ansi.ESC, '[', 'M', ' ' + button, ' ' + byte(x), ' ' + byte(y)}
	if release {
		out = append(out, ansi.ESC, '[', 'M', ' '+buttonRelease, ' '+byte(x), ' '+byte(y))
	}
	return out
}
