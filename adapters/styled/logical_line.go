package styled

import (
	"iter"
	"slices"
	"strings"
)

// A LogicalLine is the text of a line before wrapping, without decoration.
type LogicalLine struct {
	Text      string
	Fragments []Fragment
}

// A Fragment is the part of a logical line that one row displays.
type Fragment struct {
	Row       int
	RowOffset int // byte offset in the row's text
	Start     int // byte offset in the logical line's text
	Length    int
}

// LogicalLines reverses the soft wrapping of rows.
func LogicalLines(rows []Line) iter.Seq[LogicalLine] {
	return func(yield func(LogicalLine) bool) {
		var text strings.Builder
		var fragments []Fragment
		for y, row := range rows {
			contentStart := slices.IndexFunc(row, func(s Span) bool { return !s.Decoration })
			if contentStart < 0 {
				contentStart = len(row)
			}
			content, droppedSpaces := row[contentStart:], -1
			if i := slices.IndexFunc(content, func(s Span) bool { return s.SoftWrap > 0 }); i >= 0 {
				content, droppedSpaces = content[:i+1], int(content[i].SoftWrap)-1
			}
			contentText := content.String()
			fragments = append(fragments, Fragment{Row: y, RowOffset: len(row[:contentStart].String()), Start: text.Len(), Length: len(contentText)})
			text.WriteString(contentText)
			if droppedSpaces >= 0 && y < len(rows)-1 {
				text.WriteString(strings.Repeat(" ", droppedSpaces))
				continue
			}
			if !yield(LogicalLine{text.String(), fragments}) {
				return
			}
			text, fragments = strings.Builder{}, nil
		}
	}
}

// MapRange applies update to the bytes from start to end of the logical line, by
// replacing the elements of rows that display them.
func (l LogicalLine) MapRange(rows []Line, start, end int, update func(*Span)) {
	first, _ := slices.BinarySearchFunc(l.Fragments, start, func(f Fragment, offset int) int { return f.Start + f.Length - offset })
	for _, f := range l.Fragments[first:] {
		if f.Start >= end {
			return
		}
		rows[f.Row] = rows[f.Row].MapRange(f.RowOffset+max(start-f.Start, 0), f.RowOffset+min(end-f.Start, f.Length), update)
	}
}

// RowAt returns the index of the row that displays the byte at offset.
func (l LogicalLine) RowAt(offset int) int {
	i, _ := slices.BinarySearchFunc(l.Fragments, offset+1, func(f Fragment, offset int) int { return f.Start - offset })
	return l.Fragments[max(0, i-1)].Row
}
