package emulator

import "slices"

// A page is the main screen or the alternate one.
type page struct {
	// rows is a sliding window over storage, so that scrolling takes amortized constant time.
	rows, storage []*row
	saved         cursor
}

func newPage(height int) page {
	rows, store := make([]row, height), make([]*row, 2*height)
	for i := range rows {
		store[i] = &rows[i]
	}
	return page{rows: store[:height], storage: store}
}

// rotateFirstRow moves the first row to the end.
func (p *page) rotateFirstRow() {
	if len(p.rows) == cap(p.rows) {
		p.rows = p.storage[:copy(p.storage, p.rows)]
	}
	p.rows = append(p.rows[1:], p.rows[0])
}

// rotateRows moves the first n rows to the end.
func rotateRows(rows []*row, n int) {
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

func clearRows(rows []*row, fill style) {
	for _, r := range rows {
		r.clear(fill)
	}
}

// usedRows returns the rows without the empty ones at the end.
func (p *page) usedRows() []*row {
	rows := p.rows
	for len(rows) > 0 && rows[len(rows)-1].isEmpty() {
		rows = rows[:len(rows)-1]
	}
	return rows
}

func (p *page) appendTo(out *styledText) {
	for _, r := range p.usedRows() {
		r.appendTo(out)
	}
}
