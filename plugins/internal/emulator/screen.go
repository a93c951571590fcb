package emulator

// A position is zero-based. Its column is one past the last when the next
// character will wrap.
type position struct{ row, col int }

// A cursor is the state that DECSC saves.
type cursor struct {
	position
	style       style
	originMode  bool    // rows count from the top of the scroll region
	lineDrawing [2]bool // whether G0 and G1 are the line drawing character set
	charset     uint8   // the active character set: 0 for G0, 1 for G1
}

// A screen is the rows that a program can still change.
type screen struct {
	page              // the active page
	inactivePage page // the main page while the alternate one is active; otherwise cached for reuse
	alternate    bool
	columns      int
	cursor       cursor
	top, bottom  int // the rows that scroll, inclusive
	modes        modes
	tabs         tabStops
	lastRune     rune // the character that REP repeats
	history      history
	clearCount   int // see [Terminal.ClearCount]
}

func (s *screen) cursorRow() *row { return s.rows[s.cursor.row] }

// cursorColumn returns the cursor's column, clamped to the last column.
func (s *screen) cursorColumn() int { return min(s.cursor.col, s.columns-1) }

func (s *screen) fillStyle() style { return s.cursor.style.eraseStyle() }

func (s *screen) lineFeed() {
	s.cursor.col = s.cursorColumn()
	if s.cursor.row == s.bottom {
		s.scrollUp(1)
	} else {
		s.cursor.row = min(s.cursor.row+1, len(s.rows)-1)
	}
}

func (s *screen) reverseLineFeed() {
	s.cursor.col = s.cursorColumn()
	if s.cursor.row == s.top {
		s.insertRows(s.top, 1)
	} else {
		s.cursor.row = max(s.cursor.row-1, 0)
	}
}

func (s *screen) scrollUp(n int) {
	rows := s.rows[s.top : s.bottom+1]
	n = min(n, len(rows))
	for _, r := range rows[:n] {
		if s.top == 0 && !s.alternate {
			s.history.pushRow(r)
		}
		r.clear(s.fillStyle())
	}
	if n == 1 && len(rows) == len(s.rows) {
		s.rotateFirstRow()
	} else {
		rotateRows(rows, n)
	}
}

func (s *screen) inRegion(row int) bool { return row >= s.top && row <= s.bottom }

func (s *screen) removeRows(index, n int) {
	rows := s.rows[index : s.bottom+1]
	n = min(n, len(rows))
	s.endLineAbove(index)
	clearRows(rows[:n], s.fillStyle())
	rotateRows(rows, n)
}

func (s *screen) insertRows(index, n int) {
	rows := s.rows[index : s.bottom+1]
	retainedCount := max(0, len(rows)-n)
	s.endLineAbove(index)
	clearRows(rows[retainedCount:], s.fillStyle())
	rotateRows(rows, retainedCount)
}

// endLineAbove clears the wrap flag of the line above row, so that it is not joined with the row's new
// content.
func (s *screen) endLineAbove(row int) {
	if row > 0 {
		s.rows[row-1].wrapped = false
	} else if !s.alternate {
		s.history.endLine()
	}
}

func (s *screen) moveTo(row, col int) {
	s.cursor.position = position{row: max(0, min(row, len(s.rows)-1)), col: max(0, min(col, s.columns-1))}
}

// moveBy stops at an edge of the scroll region, unless it starts beyond that edge.
func (s *screen) moveBy(rows, col int) {
	row := s.cursor.row + rows
	if s.cursor.row >= s.top {
		row = max(row, s.top)
	}
	if s.cursor.row <= s.bottom {
		row = min(row, s.bottom)
	}
	s.moveTo(row, col)
}

// moveToAddress is moveTo, with row relative to the scroll region in origin mode.
func (s *screen) moveToAddress(row, col int) {
	if s.cursor.originMode {
		row = min(row+s.top, s.bottom)
	}
	s.moveTo(row, col)
}

func (s *screen) saveCursor()    { s.saved = s.cursor }
func (s *screen) restoreCursor() { s.cursor = s.saved }

// setRegion sets the scroll region. top and bottom are one-based.
func (s *screen) setRegion(top, bottom int) {
	bottom = min(bottom, len(s.rows))
	if top < bottom {
		s.top, s.bottom = top-1, bottom-1
		s.moveToAddress(0, 0)
	}
}

// The parameter values of the ED and EL erase sequences.
const (
	eraseToEnd = iota
	eraseFromStart
	eraseAll
	eraseScrollback
)

func (s *screen) eraseLine(part int) {
	switch part {
	case eraseToEnd:
		s.cursorRow().truncateAt(s.cursor.col, s.fillStyle())
	case eraseFromStart:
		s.cursorRow().eraseRange(0, s.cursorColumn()+1, s.fillStyle())
	case eraseAll:
		s.cursorRow().clear(s.fillStyle())
	}
}

func (s *screen) eraseScreen(part int) {
	erasesAll := part == eraseAll || part == eraseToEnd && s.cursor.position == position{}
	if erasesAll && !s.alternate && len(s.usedRows()) > 0 {
		s.clearCount++
	}
	s.eraseLine(part)
	switch part {
	case eraseToEnd:
		clearRows(s.rows[s.cursor.row+1:], s.fillStyle())
	case eraseFromStart:
		clearRows(s.rows[:s.cursor.row], s.fillStyle())
	case eraseAll:
		s.endLineAbove(0)
		clearRows(s.rows, s.fillStyle())
	case eraseScrollback:
		s.history.clear()
	}
}

func (s *screen) showAlternate(on bool) {
	if on == s.alternate {
		return
	}
	s.page, s.inactivePage, s.alternate = s.inactivePage, s.page, on
	if on {
		if len(s.rows) != len(s.inactivePage.rows) {
			s.page = newPage(len(s.inactivePage.rows))
		}
		s.saved = cursor{}
		clearRows(s.rows, s.fillStyle())
	} else {
		s.clearCount++
	}
}

func (s *screen) softReset() {
	s.cursor, s.saved = cursor{position: s.cursor.position}, cursor{}
	s.top, s.bottom = 0, len(s.rows)-1
	s.modes = s.modes&^(insertMode|cursorKeys) | autoWrap | showCursor
}

func (s *screen) reset() {
	s.showAlternate(false)
	s.softReset()
	s.cursor, s.modes, s.tabs, s.lastRune = cursor{}, initialModes, tabStops{}, 0
	s.eraseScreen(eraseAll)
}
