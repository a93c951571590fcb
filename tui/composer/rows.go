package composer

import (
	"image"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"weft/adapters/styled"
	"weft/themes"
)

// A screenRow is the part of a line, from position to the byte offset end, that fills one row.
type screenRow struct {
	position
	end      int
	endsLine bool
}

// replaceTabs replaces each tab with one space, so that byte offsets remain valid.
func replaceTabs(text string) string { return strings.ReplaceAll(text, "\t", " ") }

// chunkBytes limits the text that is wrapped at once, so that the cost of a key does
// not depend on the line's length. A longer line has a short row at each chunk boundary.
const chunkBytes = 4096

// findChunkStart returns the start of the chunk of line that contains offset.
func findChunkStart(line string, offset int) int {
	start := offset - offset%chunkBytes
	for start < len(line) && !utf8.RuneStart(line[start]) {
		start--
	}
	return start
}

// wrapChunk wraps the chunk that contains at. The last column is reserved for the cursor.
func (e *Editor) wrapChunk(at position) (rows []screenRow) {
	var line string
	if at.row < len(e.lines) {
		line = e.lines[at.row]
	}
	offset := max(0, min(at.col, len(line)-1))
	from, to := findChunkStart(line, offset), findChunkStart(line, offset+chunkBytes)
	if to <= offset { // offset is in the character that spans the chunk boundary
		from, to = to, findChunkStart(line, offset+2*chunkBytes)
	}
	for start, end := range styled.RowRanges(replaceTabs(line[from:min(to, len(line))]), max(e.width-1, 1), true) {
		rows = append(rows, screenRow{position{at.row, from + start}, from + end, from+end == len(line)})
	}
	return rows
}

// listRowsNearCursor returns the cursor's row, its index, and at least radius rows
// on each side of it where they exist.
func (e *Editor) listRowsNearCursor(radius int) (rows []screenRow, cursorIndex int) {
	rows = e.wrapChunk(e.cursorPosition())
	cursorIndex = slices.IndexFunc(rows, func(s screenRow) bool { return e.col < s.end || s.endsLine })
	for first := rows[0].position; cursorIndex < radius && first != (position{}); first = rows[0].position {
		first.col--
		if first.col < 0 {
			first = position{first.row - 1, len(e.lines[first.row-1])}
		}
		above := e.wrapChunk(first)
		rows, cursorIndex = append(above, rows...), cursorIndex+len(above)
	}
	for len(rows)-cursorIndex <= radius {
		last := rows[len(rows)-1]
		next := position{last.row, last.end}
		if last.endsLine {
			next = position{row: last.row + 1}
		}
		if next.row >= len(e.lines) {
			break
		}
		rows = append(rows, e.wrapChunk(next)...)
	}
	return rows, cursorIndex
}

func (e *Editor) rowText(s screenRow, end int) string {
	if len(e.lines) == 0 {
		return ""
	}
	return replaceTabs(e.lines[s.row][s.col:end])
}

// Draw returns at most height rows around the cursor, and the cursor's cell.
func (e *Editor) Draw(style themes.Style, width, height int) (lines []styled.Line, cursor image.Point) {
	e.width, height = width, max(height, 1)
	rows, cursorIndex := e.listRowsNearCursor(height)
	first := slices.IndexFunc(rows, func(s screenRow) bool { return !s.isBefore(e.scrollTop) })
	if first < 0 {
		first = cursorIndex
	}
	first = max(0, min(max(first, cursorIndex-height+1), cursorIndex, len(rows)-height))
	e.scrollTop = rows[first].position
	for _, s := range rows[first:min(first+height, len(rows))] {
		lines = append(lines, e.renderRow(s, style))
	}
	return lines, image.Pt(styled.Width(e.rowText(rows[cursorIndex], e.col)), cursorIndex-first)
}

// renderRow renders s, and highlights chips and the selection.
func (e *Editor) renderRow(s screenRow, style themes.Style) styled.Line {
	line := styled.Line{{Text: e.rowText(s, s.end), Style: style}}
	for _, c := range e.chips {
		from := max(0, s.col-len(c.Label))
		window := e.lines[s.row][from:min(len(e.lines[s.row]), s.end+len(c.Label))]
		if i := strings.Index(window, c.Label); i >= 0 {
			line = line.MapRange(from+i-s.col, from+i-s.col+len(c.Label), func(s *styled.Span) {
				s.Style = style.With(themes.Bold | themes.Underline)
			})
		}
	}
	if from, to, ok := e.selectionRange(); ok && from.row <= s.row && s.row <= to.row {
		if from.row < s.row {
			from.col = 0
		}
		if to.row > s.row {
			to.col = s.end
		}
		line = line.MapRange(from.col-s.col, to.col-s.col, func(s *styled.Span) { s.Style = s.Style.With(themes.Reverse) })
	}
	return line
}

// MoveRows moves the cursor one row up (step -1) or down (step 1), and reports
// whether that row exists.
func (e *Editor) MoveRows(step int) bool {
	e.selectionAnchor = nil
	return e.moveCursorRows(step)
}

func (e *Editor) moveCursorRows(step int) bool {
	rows, cursorIndex := e.listRowsNearCursor(1)
	if cursorIndex+step < 0 || cursorIndex+step >= len(rows) {
		return false
	}
	goalColumn := e.goalColumn
	if goalColumn == 0 {
		goalColumn = styled.Width(e.rowText(rows[cursorIndex], e.col)) + 1
	}
	targetRow := rows[cursorIndex+step]
	col, usedWidth := targetRow.col, 0
	for clusters := displaywidth.StringGraphemes(e.rowText(targetRow, targetRow.end)); clusters.Next(); {
		next := col + len(clusters.Value())
		usedWidth += clusters.Width()
		if usedWidth >= goalColumn || next == targetRow.end && !targetRow.endsLine {
			break
		}
		col = next
	}
	e.moveTo(position{targetRow.row, col})
	e.goalColumn = goalColumn
	return true
}
