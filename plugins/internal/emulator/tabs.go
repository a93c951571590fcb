package emulator

const tabInterval = 8

// tabStops has a bit set for each column that differs from the default of one stop every 8 columns.
type tabStops [MaxColumns/64 + 1]uint64

func (t *tabStops) hasStop(col int) bool {
	return (col%tabInterval == 0) != (t[col/64]>>(col%64)&1 == 1)
}

func (t *tabStops) setStop(col int, on bool) {
	if t.hasStop(col) != on {
		t[col/64] ^= 1 << (col % 64)
	}
}

func (t *tabStops) clearStops() {
	for i := range t {
		t[i] = 0x0101010101010101
	}
}

// nextStop returns the column n stops away, in the direction of step.
func (s *screen) nextStop(n, step int) int {
	col := s.cursorColumn()
	for n > 0 && col+step >= 0 && col+step < s.columns {
		col += step
		if s.tabs.hasStop(col) {
			n--
		}
	}
	return col
}

// advanceTab handles a tab. It stores the tab as text if it extends a line of the main screen, even
// past the right margin; otherwise it only moves the cursor.
func (s *screen) advanceTab() {
	if s.alternate || s.cursor.col < s.cursorRow().width || s.modes&autoWrap == 0 || s.tabs != (tabStops{}) {
		s.cursor.col = max(s.cursor.col, s.nextStop(1, 1))
		return
	}
	if s.cursor.col == s.columns {
		s.wrapLine(1)
	}
	r, col := s.cursorRow(), s.cursor.col
	width := tabWidth(col, s.columns)
	if col >= r.width {
		if width != widthAt(col, '\t') {
			r.beginEdit()
		}
		r.putRune(col, '\t', width, r.fill)
	}
	s.cursor.col += width
}

// tabWidth returns the width of a tab at col. It stops at the last column, but is at least 1.
func tabWidth(col, columns int) int { return max(1, min(widthAt(col, '\t'), columns-1-col)) }
