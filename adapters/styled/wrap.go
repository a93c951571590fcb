package styled

import (
	"iter"
	"math"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Wrap wraps lines to width at word boundaries.
func Wrap(lines []Line, width int) []Line { return wrapLines(lines, width, true) }

// HardWrap wraps lines at exactly width, for text whose spaces are significant.
func HardWrap(lines []Line, width int) []Line { return wrapLines(lines, width, false) }

func wrapLines(lines []Line, width int, atWords bool) []Line {
	rows := make([]Line, 0, len(lines))
	for _, l := range lines {
		if l.Width() <= width {
			rows = append(rows, l)
			continue
		}
		text, reader := l.String(), spanReader{remaining: l}
		for start, end := range RowRanges(text, width, atWords) {
			rowText := text[start:end]
			if atWords {
				rowText = strings.TrimRight(rowText, " ")
			}
			row, droppedSpaces := reader.readBytes(len(rowText)), end-start-len(rowText)
			if len(row) > 0 && end < len(text) {
				row[len(row)-1].SoftWrap = uint8(min(droppedSpaces+1, math.MaxUint8))
			}
			rows = append(rows, row)
			reader.readBytes(droppedSpaces)
		}
	}
	return rows
}

// A spanReader consumes a line from the left without copying the remainder.
type spanReader struct {
	remaining Line
	offset    int // bytes of remaining[0] already read
}

func (r *spanReader) readBytes(count int) (line Line) {
	for count > 0 {
		s := r.remaining[0]
		s.Text = s.Text[r.offset:min(len(s.Text), r.offset+count)]
		line, count, r.offset = append(line, s), count-len(s.Text), r.offset+len(s.Text)
		if r.offset == len(r.remaining[0].Text) {
			r.remaining, r.offset = r.remaining[1:], 0
		}
	}
	return line
}

// RowRanges yields the byte range of each row of text wrapped to width, at least
// one. If atWords is set, a row's trailing space may exceed width by one cell.
func RowRanges(text string, width int, atWords bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		var start, offset, rowWidth int
		var breakOffset, widthAtBreak int // the last break opportunity
		for graphemes := displaywidth.StringGraphemes(text); graphemes.Next(); {
			grapheme, cellCount := graphemes.Value(), graphemes.Width()
			isTrailingSpace := atWords && grapheme == " " && rowWidth <= width
			for rowWidth+cellCount > width && rowWidth > 0 && !isTrailingSpace {
				if breakOffset <= start || !atWords {
					breakOffset, widthAtBreak = offset, rowWidth
				}
				if !yield(start, breakOffset) {
					return
				}
				start, rowWidth = breakOffset, rowWidth-widthAtBreak
			}
			offset, rowWidth = offset+len(grapheme), rowWidth+cellCount
			if grapheme == " " || cellCount > 1 {
				breakOffset, widthAtBreak = offset, rowWidth
			}
		}
		yield(start, len(text))
	}
}
