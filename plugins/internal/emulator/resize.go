package emulator

// The maximum terminal size. Sizes are clamped to between 1×1 and these limits.
const (
	MaxColumns = 1000
	MaxRows    = 500
)

func clampSize(columns, rows int) (int, int) {
	return max(1, min(columns, MaxColumns)), max(1, min(rows, MaxRows))
}

// Size returns the size of the screen.
func (t *Terminal) Size() (columns, rows int) { return t.columns, len(t.rows) }

// Resize reflows the main screen, and crops or pads the alternate screen. Rows that no longer fit
// scroll off and are never restored, because Options.Scrolled has already received them.
func (t *Terminal) Resize(columns, rows int) {
	columns, rows = clampSize(columns, rows)
	if columns == t.columns && rows == len(t.rows) {
		return
	}
	if t.alternate {
		t.cropTo(columns, rows)
		t.cursor.position = t.cursor.clampTo(columns, rows)
		t.inactivePage.reflowLines(columns, rows, &t.history, &t.inactivePage.saved.position)
	} else {
		t.reflowLines(columns, rows, &t.history, &t.cursor.position, &t.saved.position)
	}
	t.columns, t.top, t.bottom = columns, 0, rows-1
	t.history.flush()
}

func (p position) clampTo(columns, rows int) position {
	return position{row: min(p.row, rows-1), col: min(p.col, columns-1)}
}

// setRows replaces the rows of p with rows, truncated or padded to height.
func (p *page) setRows(rows []*row, height int) {
	p.storage = make([]*row, 2*height)
	p.rows = p.storage[:height]
	for i := copy(p.rows, rows); i < height; i++ {
		p.rows[i] = new(row)
	}
}

func (p *page) cropTo(columns, rows int) {
	p.setRows(p.rows, rows)
	for _, r := range p.rows {
		r.truncateAt(columns, r.fill)
	}
	p.saved.position = p.saved.clampTo(columns, rows)
}

// reflowLines rewraps the page, and moves each of points with the character at it. points[0] is the
// cursor, whose row is treated as used.
func (p *page) reflowLines(columns, height int, h *history, points ...*position) {
	old := p.rows[:max(len(p.usedRows()), points[0].row+1)]
	w := lineWrapper{columns: columns, height: height, history: h}
	moved := make([]position, len(points))
	for i, r := range old {
		if i == 0 || !old[i-1].wrapped {
			w.newRow()
		}
		cells := r.contentCells()
		for col := 0; col < len(cells); {
			pos, end := w.putCell(cells[col]), col+firstCharWidth(cells[col:])
			for j, point := range points {
				if point.row == i && point.col >= col {
					moved[j] = pos
				}
			}
			col = end
		}
		// A point after the text keeps its distance from the end of the text.
		for j, point := range points {
			if point.row > i {
				moved[j] = position{w.endPosition().row + point.row - i, min(point.col, columns-1)}
			} else if point.row == i && point.col >= len(cells) {
				moved[j] = position{w.endPosition().row, min(w.endPosition().col+point.col-len(cells), columns)}
			}
		}
		w.last.fill = r.fill
	}
	for j, point := range points {
		*point = position{max(0, min(moved[j].row-w.scrolledRows, height-1)), moved[j].col}
	}
	p.setRows(w.rows, height)
}

// A lineWrapper lays characters out in rows, and scrolls off those beyond a height.
type lineWrapper struct {
	columns, height int
	history         *history
	rows            []*row
	last            *row
	scrolledRows    int // how many rows have scrolled off
}

// endPosition returns the position after the last character. Its row includes the rows that scrolled
// off.
func (w *lineWrapper) endPosition() position {
	return position{w.scrolledRows + len(w.rows) - 1, w.last.width}
}

func (w *lineWrapper) newRow() {
	if len(w.rows) < w.height {
		w.last = new(row)
	} else {
		w.last, w.rows = w.rows[0], w.rows[1:]
		w.history.pushRow(w.last)
		w.last.clear(0)
		w.scrolledRows++
	}
	w.rows = append(w.rows, w.last)
}

// putCell appends c and returns its position.
func (w *lineWrapper) putCell(c cell) position {
	width := min(runeWidth(c.char), w.columns)
	if w.last.width+width > w.columns {
		w.last.wrapped = true
		w.newRow()
	}
	pos := w.endPosition()
	if c.char == '\t' {
		width = tabWidth(pos.col, w.columns)
	}
	if c.char == 0 || width != widthAt(pos.col, c.char) {
		w.last.beginEdit()
	}
	w.last.putRune(pos.col, c.char, width, c.style)
	for _, mark := range c.marks {
		w.last.addCombiningMark(w.last.width, mark)
	}
	return pos
}
