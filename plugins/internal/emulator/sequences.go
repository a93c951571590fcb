package emulator

import "github.com/charmbracelet/x/ansi"

func (t *Terminal) handleControl(b byte) {
	switch b {
	case '\r':
		t.cursor.col = 0
	case '\n', '\v', '\f':
		if t.piped || t.modes&newlineMode != 0 {
			t.cursor.col = 0
		}
		t.lineFeed()
	case '\t':
		t.advanceTab()
	case '\b':
		t.cursor.col = max(t.cursor.col-1, 0)
	case ansi.SI:
		t.cursor.charset = 0
	case ansi.SO:
		t.cursor.charset = 1
	}
}

func (t *Terminal) handleEscape(cmd command) {
	switch cmd {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case 'D':
		t.lineFeed()
	case 'E':
		t.cursor.col = 0
		t.lineFeed()
	case 'H':
		t.tabs.setStop(t.cursorColumn(), true)
	case 'M':
		t.reverseLineFeed()
	case 'c':
		t.reset()
	}
	if set := cmd / intermediate; set == '(' || set == ')' {
		t.cursor.lineDrawing[set-'('] = byte(cmd) == '0'
	}
}

func (t *Terminal) handleCSI(cmd command, p *params) {
	switch cmd {
	case 'm':
		t.cursor.style = t.cursor.style.applySGR(p)
	case 'h', 'l':
		for i := range p.count {
			t.modes.setMode(lookupANSIMode(p.valueAt(i, 0)), cmd == 'h')
		}
	case private | 'h', private | 'l':
		for i := range p.count {
			t.setPrivateMode(p.valueAt(i, 0), cmd == private|'h')
		}
	case '!'*intermediate | 'p':
		t.softReset()
	default:
		if !t.handleEditCSI(cmd, p) && !t.handleCursorCSI(cmd, p) {
			t.respondToCSI(cmd, p)
		}
	}
}

func (t *Terminal) handleCursorCSI(cmd command, p *params) (known bool) {
	n, row, col := p.valueAt(0, 1), t.cursor.row, t.cursorColumn()
	switch cmd {
	case 'A':
		t.moveBy(-n, col)
	case 'B', 'e':
		t.moveBy(n, col)
	case 'C', 'a':
		t.moveTo(row, col+n)
	case 'D':
		t.moveTo(row, col-n)
	case 'E':
		t.moveBy(n, 0)
	case 'F':
		t.moveBy(-n, 0)
	case 'G', '`':
		t.moveTo(row, n-1)
	case 'H', 'f':
		t.moveToAddress(n-1, p.valueAt(1, 1)-1)
	case 'I':
		t.moveTo(row, t.nextStop(n, 1))
	case 'Z':
		t.moveTo(row, t.nextStop(n, -1))
	case 'd':
		t.moveToAddress(n-1, col)
	case 'r':
		t.setRegion(n, p.valueAt(1, len(t.rows)))
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	default:
		return false
	}
	return true
}

func (t *Terminal) handleEditCSI(cmd command, p *params) (known bool) {
	n, row, col := p.valueAt(0, 1), t.cursor.row, t.cursor.col
	cells := min(n, t.columns-col)
	switch cmd {
	case 'J', private | 'J':
		t.eraseScreen(p.valueAt(0, eraseToEnd))
	case 'K', private | 'K':
		t.eraseLine(p.valueAt(0, eraseToEnd))
	case 'X':
		t.cursorRow().eraseRange(col, col+cells, t.fillStyle())
	case '@':
		t.cursorRow().insertCells(col, cells, t.columns, t.fillStyle())
	case 'P':
		t.cursorRow().deleteCells(col, cells, t.columns, t.fillStyle())
	case 'L':
		if t.inRegion(row) {
			t.insertRows(row, n)
			t.cursor.col = 0
		}
	case 'M':
		if t.inRegion(row) {
			t.removeRows(row, n)
			t.cursor.col = 0
		}
	case 'S':
		t.scrollUp(n)
	case 'T':
		t.insertRows(t.top, n)
	case 'b':
		t.repeatLastRune(n)
	case 'g':
		switch p.valueAt(0, 0) {
		case 0:
			t.tabs.setStop(t.cursorColumn(), false)
		case 3:
			t.tabs.clearStops()
		}
	default:
		return false
	}
	return true
}
