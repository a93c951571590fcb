package emulator

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"weft/kernel/sdk/view"
)

// Screen returns the exact grid: every row, without the blanks at its end that
// cannot be seen.
func (t *Terminal) Screen() view.Terminal {
	screen := view.Terminal{Rows: t.renderGrid()}
	if t.modes&showCursor != 0 {
		screen.Cursor = &view.Point{X: t.cursorColumn(), Y: t.cursor.row}
	}
	return screen
}

// Lines returns the last n whole lines of the scrollback and the screen, without
// the blank ones at the end, and with only the last few KB of a very long one.
// On the alternate screen it returns all the used rows, as a grid.
func (t *Terminal) Lines(n int) view.Terminal {
	if t.alternate {
		rows := t.renderGrid()
		for len(rows) > 0 && len(rows[len(rows)-1]) == 0 {
			rows = rows[:len(rows)-1]
		}
		return view.Terminal{Rows: rows}
	}
	h := &t.history
	// A line that is partly on the screen starts after the last complete line of the history.
	completeEnd := h.findStartOffset(0)
	var visible styledText
	visible.copyFrom(h.styledText, h.nextRuneStart(max(completeEnd, len(h.text)-maxLineBytes)))
	t.appendTo(&visible)
	rows := visible.appendLinesReversed(nil, 0, len(visible.text), n)
	if len(rows) < n {
		rows = h.appendLinesReversed(rows, h.findStartOffset(h.maxLines), completeEnd, n)
	}
	slices.Reverse(rows)
	return view.Terminal{Rows: rows, Reflow: true}
}

func (t *Terminal) renderGrid() []view.Row {
	rows := make([]view.Row, len(t.rows))
	var line styledText
	for i, r := range t.rows {
		line.text, line.runs = line.text[:0], line.runs[:0]
		r.renderTo(&line, t.columns)
		rows[i] = line.buildSpans(0, len(line.text))
	}
	return rows
}

// renderTo appends text to out whose display width equals that of the row's cells.
func (r *row) renderTo(out *styledText, columns int) {
	if r.form == formText {
		out.appendStyled(&r.styledText)
	} else {
		for cells := r.readCells(); len(cells) > 0; {
			n := firstCharWidth(cells)
			if c := cells[0]; c.char == '\t' || runeWidth(c.char) != n {
				out.appendPadding(n, c.style)
				out.text = append(out.text, c.marks...)
			} else {
				encodeCells(out, cells[:1], ' ')
			}
			cells = cells[n:]
		}
	}
	if r.fill != 0 {
		out.appendPadding(columns-r.width, r.fill)
	}
}

func (s *styledText) appendPadding(n int, textStyle style) {
	for range n {
		s.setStyle(textStyle)
		s.text = append(s.text, ' ')
	}
}

// appendLinesReversed appends the lines in the byte range [from, to) to rows, last line first, until
// there are n rows.
func (s *styledText) appendLinesReversed(rows []view.Row, from, to, n int) []view.Row {
	for to > from && len(rows) < n {
		if s.text[to-1] == '\n' {
			to--
		}
		start := from + bytes.LastIndexByte(s.text[from:to], '\n') + 1
		if row := s.buildSpans(s.nextRuneStart(max(start, to-maxLineBytes)), to); len(row) > 0 || len(rows) > 0 {
			rows = append(rows, row)
		}
		to = start
	}
	return rows
}

// buildSpans returns the spans of the byte range [from, to), with tabs expanded to spaces.
func (s *styledText) buildSpans(from, to int) view.Row {
	for to > from && (s.text[to-1] == ' ' || s.text[to-1] == '\t') {
		if textStyle, _ := s.findStyleAt(to - 1); textStyle.isVisibleOnBlank() {
			break
		}
		to--
	}
	var row view.Row
	line := string(s.text[from:to])
	hasTabs, col := strings.Contains(line, "\t"), 0
	textStyle, remainingRuns := s.findStyleAt(from)
	for offset := from; offset < to; {
		end, next := to, textStyle
		if len(remainingRuns) > 0 {
			end, next, remainingRuns = min(to, remainingRuns[0].offset), remainingRuns[0].style, remainingRuns[1:]
		}
		text := line[offset-from : end-from]
		if hasTabs || textStyle&hidden != 0 {
			text, col = expandTabs(text, col, textStyle&hidden != 0)
		}
		row = append(row, textStyle.newSpan(text))
		offset, textStyle = end, next
	}
	return row
}

// expandTabs turns tabs, or all of a hidden text, into spaces, and returns the column after it.
func expandTabs(text string, col int, hide bool) (string, int) {
	out := make([]byte, 0, len(text))
	for _, char := range text {
		width := widthAt(col, char)
		col += width
		if char == '\t' || hide {
			out = append(out, "        "[:width]...)
		} else {
			out = utf8.AppendRune(out, char)
		}
	}
	return string(out), col
}

func (s style) newSpan(text string) view.Span {
	return view.Span{
		Text: text, Fg: s.foregroundColor().String(), Bg: s.backgroundColor().String(),
		Bold: s&bold != 0, Faint: s&faint != 0, Italic: s&italic != 0,
		Underline: s&underline != 0, Reverse: s&reverse != 0, Strike: s&strike != 0,
	}
}
