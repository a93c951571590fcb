package emulator

import "unicode/utf8"

// lineDrawing is what the DEC special graphics set shows from '_' to '~'.
var lineDrawing = [...]rune{
	'\u00a0', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼',
	'⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func (s *screen) printASCII(text []byte) {
	if !s.cursor.lineDrawing[s.cursor.charset] {
		s.printUnmapped(text)
		return
	}
	for i, b := range text {
		if b >= '_' {
			s.printRune(lineDrawing[b-'_'])
		} else {
			s.printUnmapped(text[i : i+1])
		}
	}
}

func (s *screen) printUnmapped(text []byte) {
	s.lastRune = rune(text[len(text)-1])
	for len(text) > 0 {
		if s.cursor.col == s.columns {
			if s.modes&autoWrap == 0 {
				// Without autowrap only the last byte remains visible; the one before it is needed to make it an
				// overwrite.
				text = text[max(0, len(text)-2):]
			}
			s.wrapLine(1)
		}
		n := min(len(text), s.columns-s.cursor.col)
		if s.modes&insertMode != 0 {
			s.cursorRow().insertCells(s.cursor.col, n, s.columns, s.cursorRow().fill)
		}
		s.cursorRow().putASCII(s.cursor.col, text[:n], s.cursor.style)
		s.cursor.col += n
		text = text[n:]
	}
}

// printRune prints a non-ASCII character.
func (s *screen) printRune(char rune) {
	const lastControl = 0x9f
	if char <= lastControl {
		return
	}
	width := runeWidth(char)
	if width == 0 {
		s.cursorRow().addCombiningMark(s.cursor.col, char)
		return
	}
	if s.cursor.col+width > s.columns {
		clampedWidth := min(width, s.columns)
		if s.cursor.col > 0 {
			s.wrapLine(clampedWidth)
		}
		if clampedWidth < width {
			s.cursorRow().beginEdit() // only formCells can store a width other than the character's natural width
		}
		width = clampedWidth
	}
	if s.modes&insertMode != 0 {
		s.cursorRow().insertCells(s.cursor.col, width, s.columns, s.cursorRow().fill)
	}
	s.cursorRow().putRune(s.cursor.col, char, width, s.cursor.style)
	s.cursor.col += width
	s.lastRune = char
}

// wrapLine moves the cursor so that a character of the given width fits: to the next row, or left if
// autowrap is off.
func (s *screen) wrapLine(width int) {
	if s.modes&autoWrap == 0 {
		s.cursor.col = s.columns - width
		return
	}
	s.cursorRow().wrapped = true
	s.cursor.col = 0
	s.lineFeed()
}

func (s *screen) repeatLastRune(n int) {
	n = min(n, MaxColumns)
	if s.lastRune >= utf8.RuneSelf {
		for range n {
			s.printRune(s.lastRune)
		}
	} else if s.lastRune != 0 {
		var text [MaxColumns]byte
		for i := range n {
			text[i] = byte(s.lastRune)
		}
		s.printUnmapped(text[:n])
	}
}
