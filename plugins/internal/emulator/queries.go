package emulator

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The terminal reports light gray on black, with cells of 8 by 16 pixels.
const (
	foreground = "rgb:c0c0/c0c0/c0c0"
	background = "rgb:0000/0000/0000"
	cellWidth  = 8
	cellHeight = 16
)

func (t *Terminal) writeResponse(format string, args ...any) {
	t.responses = fmt.Appendf(t.responses, format, args...)
}

func (t *Terminal) respondToCSI(cmd command, p *params) {
	// A response that is echoed back must not be treated as a query.
	if p.count > 1 {
		return
	}
	n, row, col := p.valueAt(0, 0), t.cursor.row+1, t.cursorColumn()+1
	if t.cursor.originMode {
		row = max(1, row-t.top)
	}
	switch {
	case cmd == 'n' && n == 5:
		t.writeResponse("\x1b[0n")
	case cmd == 'n' && n == 6:
		t.writeResponse("\x1b[%d;%dR", row, col)
	case cmd == private|'n' && n == 6:
		t.writeResponse("\x1b[?%d;%d;1R", row, col)
	case cmd == 'c' && n == 0:
		t.writeResponse("\x1b[?62;22c") // a VT220 with color
	case cmd == '>'*prefix|'c' && n == 0:
		t.writeResponse("\x1b[>1;10;0c")
	case cmd == '='*prefix|'c' && n == 0:
		t.writeResponse("\x1bP!|00000000\x1b\\")
	case cmd == '>'*prefix|'q' && n == 0:
		t.writeResponse("\x1bP>|weft\x1b\\")
	case cmd == private|'$'*intermediate|'p':
		t.writeResponse("\x1b[?%d;%d$y", n, t.modes.reportState(lookupPrivateMode(n)))
	case cmd == '$'*intermediate|'p':
		t.writeResponse("\x1b[%d;%d$y", n, t.modes.reportState(lookupANSIMode(n)))
	case cmd == 't':
		t.respondToSizeQuery(n)
	}
}

// reportState returns the DECRPM value of mode: 0 for unknown, 1 for set, 2 for reset.
func (m modes) reportState(mode modes) int {
	switch {
	case mode == 0:
		return 0
	case m&mode != 0:
		return 1
	}
	return 2
}

func (t *Terminal) respondToSizeQuery(query int) {
	switch query {
	case 14:
		t.writeResponse("\x1b[4;%d;%dt", len(t.rows)*cellHeight, t.columns*cellWidth)
	case 16:
		t.writeResponse("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18:
		t.writeResponse("\x1b[8;%d;%dt", len(t.rows), t.columns)
	}
}

func (t *Terminal) respondToControlString(data []byte, terminator byte) {
	switch {
	case t.introducer == ']' && bytes.HasSuffix(data, []byte(";?")):
		// A program that reads up to the terminator expects the one that it sent.
		end := "\x1b\\"
		if terminator == ansi.BEL {
			end = "\a"
		}
		t.respondToColorQuery(string(data[:len(data)-2]), end)
	case t.introducer == 'P' && (bytes.HasPrefix(data, []byte("$q")) || bytes.HasPrefix(data, []byte("+q"))):
		t.writeResponse("\x1bP0%cr\x1b\\", data[0]) // the setting or the capability is not known
	}
}

func (t *Terminal) respondToColorQuery(selector, end string) {
	entry, inPalette := strings.CutPrefix(selector, "4;")
	switch {
	case selector == "10", selector == "12":
		t.writeResponse("\x1b]%s;%s%s", selector, foreground, end)
	case selector == "11":
		t.writeResponse("\x1b]11;%s%s", background, end)
	case inPalette:
		if index, err := strconv.ParseUint(entry, 10, 8); err == nil {
			r, g, b, _ := ansi.IndexedColor(index).RGBA()
			t.writeResponse("\x1b]4;%d;rgb:%04x/%04x/%04x%s", index, r, g, b, end)
		}
	}
}
