package emulator

import (
	"slices"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// maxMarkBytes limits the bytes of combining marks on one character.
const maxMarkBytes = 32

// A row is one line of the screen. While it is only appended to, it is stored as styled text, which
// makes line output fast. The first edit converts it to cells.
type row struct {
	styledText
	cells     []cell
	width     int
	fill      style // the style of the columns at and after width
	form      rowForm
	markBytes uint8 // bytes of zero-width characters at the end of text
	wrapped   bool  // the line continues in the next row
}

// A rowForm is the representation of a row's content.
type rowForm uint8

const (
	formText   rowForm = iota // in text
	formCells                 // in cells
	formPacked                // in text, with a zero byte for a blank cell; see [row.clone]
)

// A cell is one column. It is blank if it has no char.
type cell struct {
	char  rune
	style style
	marks string
}

// continuationCell is the char of the second and later columns of a wide character or a tab.
const continuationCell rune = -1

func (c cell) isBlank() bool { return c.char == 0 && c.marks == "" }

func runeWidth(char rune) int {
	if char < utf8.RuneSelf {
		return 1
	}
	return displaywidth.Rune(char)
}

// widthAt returns the width of char at column col, ignoring the right margin.
func widthAt(col int, char rune) int {
	if char == '\t' {
		return tabInterval - col%tabInterval
	}
	return runeWidth(char)
}

func (r *row) clear(fill style) {
	r.text, r.runs, r.cells = r.text[:0], r.runs[:0], r.cells[:0]
	r.width, r.fill, r.form, r.markBytes, r.wrapped = 0, fill, formText, 0, false
}

func (r *row) canAppendAt(col int) bool { return r.form == formText && col == r.width }

// putASCII writes printable ASCII text starting at column col.
func (r *row) putASCII(col int, text []byte, textStyle style) {
	if r.canAppendAt(col) {
		r.setStyle(textStyle)
		r.text = append(r.text, text...)
		r.width, r.markBytes = r.width+len(text), 0
		return
	}
	previousWidth := r.width
	cells := r.prepareRange(col, col+len(text))
	for i, b := range text {
		// Progress lines erase text by overwriting it with spaces, so store those as blank cells.
		if b == ' ' && col+i < previousWidth {
			b = 0
		}
		cells[i] = cell{char: rune(b), style: textStyle}
	}
}

func (r *row) putRune(col int, char rune, width int, textStyle style) {
	if r.canAppendAt(col) {
		r.setStyle(textStyle)
		r.text = utf8.AppendRune(r.text, char)
		r.width, r.markBytes = r.width+width, 0
		return
	}
	cells := r.prepareRange(col, col+width)
	for i := range cells {
		cells[i] = cell{char: char, style: textStyle}
		char = continuationCell
	}
}

// addCombiningMark attaches the zero-width char to the character before column col.
func (r *row) addCombiningMark(col int, char rune) {
	size := utf8.RuneLen(char)
	switch {
	case col == 0 || col > r.width:
	case !r.canAppendAt(col):
		r.beginEdit()
		if c := &r.cells[r.findCellStart(col-1)]; len(c.marks)+size <= maxMarkBytes {
			c.marks += string(char)
		}
	case int(r.markBytes)+size <= maxMarkBytes:
		r.text = utf8.AppendRune(r.text, char)
		r.markBytes += uint8(size)
	}
}

func (r *row) beginEdit() {
	if r.form != formCells {
		r.cells, r.form = r.decodeCells(r.cells), formCells
	}
}

// readCells returns the cells without changing the row's form.
func (r *row) readCells() []cell {
	if r.form == formCells {
		return r.cells
	}
	return r.decodeCells(nil)
}

func (r *row) decodeCells(cells []cell) []cell {
	cells = slices.Grow(cells, r.width)
	textStyle, remainingRuns, last := style(0), r.runs, 0
	for offset, char := range string(r.text) {
		if len(remainingRuns) > 0 && remainingRuns[0].offset == offset {
			textStyle, remainingRuns = remainingRuns[0].style, remainingRuns[1:]
		}
		width := widthAt(len(cells), char)
		if width == 0 {
			cells[last].marks += string(char)
			continue
		}
		last = len(cells)
		for range width {
			cells = append(cells, cell{char: char, style: textStyle})
			char = continuationCell
		}
	}
	return cells
}

// prepareRange returns the cells [from, to) for the caller to overwrite, extending the row if
// necessary.
func (r *row) prepareRange(from, to int) []cell {
	r.beginEdit()
	r.splitWideCell(from)
	r.splitWideCell(to)
	for ; r.width < to; r.width++ {
		r.cells = append(r.cells, cell{style: r.fill})
	}
	return r.cells[from:to]
}

// findCellStart returns the column at which the character over col begins.
func (r *row) findCellStart(col int) int {
	for r.cells[col].char == continuationCell {
		col--
	}
	return col
}

// firstCharWidth returns the number of cells that the first character of cells occupies.
func firstCharWidth(cells []cell) int {
	n := 1
	for n < len(cells) && cells[n].char == continuationCell {
		n++
	}
	return n
}

// splitWideCell blanks a character that lies on both sides of col.
func (r *row) splitWideCell(col int) {
	if col < r.width && r.cells[col].char == continuationCell {
		cells := r.cells[r.findCellStart(col):]
		eraseCells(cells[:firstCharWidth(cells)], cells[0].style.eraseStyle())
	}
}

func eraseCells(cells []cell, fill style) {
	for i := range cells {
		cells[i] = cell{style: fill}
	}
}

func (r *row) eraseRange(from, to int, fill style) {
	if fill == r.fill {
		from, to = min(from, r.width), min(to, r.width)
	}
	eraseCells(r.prepareRange(from, to), fill)
}

// truncateAt erases the row from column col to its end.
func (r *row) truncateAt(col int, fill style) {
	switch {
	case col == 0:
		r.clear(fill)
	case col < r.width, col > r.width && fill != r.fill:
		r.prepareRange(col, col)
		r.cells, r.width = r.cells[:col], col
	}
	r.fill, r.wrapped = fill, false
}

// insertCells inserts n blank cells at col, and drops the cells shifted beyond columns.
func (r *row) insertCells(col, n, columns int, fill style) {
	if col >= r.width && fill == r.fill {
		return
	}
	r.prepareRange(col, col)
	r.splitWideCell(columns - n)
	end := min(r.width+n, columns)
	r.prepareRange(r.width, end)
	copy(r.cells[col+n:], r.cells[col:])
	eraseCells(r.cells[col:col+n], fill)
}

func (r *row) deleteCells(col, n, columns int, fill style) {
	if fill != r.fill {
		r.prepareRange(r.width, columns)
	}
	if end := min(col+n, r.width); col < end {
		r.prepareRange(col, end)
		r.cells = slices.Delete(r.cells, col, end)
		r.width = len(r.cells)
	}
	r.fill = fill
}

// contentCells returns the cells without the blank ones that end a line.
func (r *row) contentCells() []cell {
	cells := r.readCells()
	for !r.wrapped && len(cells) > 0 && cells[len(cells)-1].isBlank() {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r *row) isEmpty() bool {
	return r.width == 0 || r.form != formText && len(r.contentCells()) == 0
}

// appendTo appends the row's text to out, and a line feed unless the row is wrapped.
func (r *row) appendTo(out *styledText) {
	if r.form == formText {
		out.appendStyled(&r.styledText)
	} else {
		encodeCells(out, r.contentCells(), ' ')
	}
	if !r.wrapped {
		out.text = append(out.text, '\n')
	}
}

func encodeCells(out *styledText, cells []cell, blank rune) {
	for _, c := range cells {
		switch c.char {
		case continuationCell:
			continue
		case 0:
			c.char = blank
		}
		out.setStyle(c.style)
		out.text = append(utf8.AppendRune(out.text, c.char), c.marks...)
	}
}
