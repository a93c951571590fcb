package transcript

import (
	"cmp"
	"image"
	"math"
	"sort"
	"strings"
	"unicode"

	"weft/adapters/styled"
)

// A point is a cell of a transcript row. It does not change when the view scrolls.
type point struct {
	anchor
	x int
}

func (a anchor) compare(b anchor) int { return cmp.Or(a.entry-b.entry, a.part-b.part, a.row-b.row) }

func (p point) compare(q point) int { return cmp.Or(p.anchor.compare(q.anchor), p.x-q.x) }

// A selection is an inclusive range. to may precede from.
type selection struct{ from, to point }

func (s selection) orderedEnds() (from, to point) {
	if s.from.compare(s.to) > 0 {
		return s.to, s.from
	}
	return s.from, s.to
}

func (v *View) pointAt(cell image.Point) point {
	switch {
	case len(v.visibleRows) == 0:
		return point{}
	case cell.Y >= len(v.visibleRows):
		return point{v.visibleRows[len(v.visibleRows)-1], math.MaxInt32}
	}
	return point{v.visibleRows[max(0, cell.Y)], cell.X}
}

// Select selects the text between two screen cells of the last frame. If a
// selection exists, only its end moves.
func (v *View) Select(from, to image.Point) {
	if v.selection == nil {
		v.selection = &selection{from: v.pointAt(from)}
	}
	v.selection.to = v.pointAt(to)
}

// SelectAround selects the word at cell, or the logical line if wholeLine is set.
func (v *View) SelectAround(cell image.Point, wholeLine bool) {
	position := v.pointAt(cell)
	rows := v.partRows(position.anchor)
	for p := range styled.LogicalLines(rows) {
		if position.row < p.Fragments[0].Row || position.row > p.Fragments[len(p.Fragments)-1].Row {
			continue
		}
		from, to := 0, len(p.Text)
		if offset := offsetAtCell(p, rows, position.row, position.x); !wholeLine {
			isWordRune := func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("\"'`()[]{}<>,;", r) }
			from = len(strings.TrimRightFunc(p.Text[:offset], isWordRune))
			to = len(p.Text) - len(strings.TrimLeftFunc(p.Text[offset:], isWordRune))
		}
		if from < to {
			v.selection = &selection{pointAtOffset(p, rows, position.anchor, from), pointAtOffset(p, rows, position.anchor, to-1)}
		}
	}
}

// offsetAtCell returns the byte offset in p that column x of row displays.
func offsetAtCell(p styled.LogicalLine, rows []styled.Line, row, x int) int {
	fragment := p.Fragments[row-p.Fragments[0].Row]
	return fragment.Start + max(0, min(len(rows[row].Clip(x).String())-fragment.RowOffset, fragment.Length))
}

func pointAtOffset(p styled.LogicalLine, rows []styled.Line, part anchor, offset int) point {
	part.row = p.RowAt(offset)
	fragment := p.Fragments[part.row-p.Fragments[0].Row]
	text := rows[part.row].String()
	return point{part, styled.Width(strings.ToValidUTF8(text[:min(len(text), fragment.RowOffset+offset-fragment.Start)], ""))}
}

// ClearSelection removes the selection.
func (v *View) ClearSelection() { v.selection = nil }

func (v *View) highlightSelection(lines []styled.Line) {
	from, to := v.selection.orderedEnds()
	for y, position := range v.visibleRows {
		if position.compare(from.anchor) < 0 || position.compare(to.anchor) > 0 {
			continue
		}
		start, end := 0, math.MaxInt32
		if position == from.anchor {
			start = len(lines[y].Clip(from.x).String())
		}
		if position == to.anchor {
			end = len(lines[y].Clip(nextColumn(lines[y], to.x)).String())
		}
		lines[y] = lines[y].MapRange(start, end, func(s *styled.Span) {
			if !s.Decoration {
				s.Style = v.renderer.Theme.Selection.Inherit(s.Style)
			}
		})
	}
}

// nextColumn returns the column after the character at x, which may be wide.
func nextColumn(line styled.Line, x int) int {
	if line.Clip(x+1).Width() == x && line.Width() > x {
		return x + 2
	}
	return x + 1
}

// SelectedText returns the source text of the selection, without margins, borders
// or soft line breaks.
func (v *View) SelectedText() string {
	if v.selection == nil {
		return ""
	}
	from, to := v.selection.orderedEnds()
	var lines []string
	start, endEntry := anchor{from.entry, from.part, 0}, v.endAnchor().entry
	for position := start; position.compare(to.anchor) <= 0 && position.entry < endEntry; position = v.nextPart(position) {
		first, last := point{anchor: position}, point{anchor{position.entry, position.part, math.MaxInt32}, 0}
		if from.compare(first) > 0 {
			first = from
		}
		if to.compare(last) < 0 {
			last = to
		}
		copied := v.copyPart(first, last)
		parts, n := v.entryParts(position.entry), len(lines)
		if n > 0 && len(copied) > 0 && position.part > 0 && parts[position.part].markdown.ContinuesLine {
			before := parts[position.part-1].markdown.Source
			lines[n-1] = strings.TrimRight(lines[n-1], " ") + before[len(strings.TrimRight(before, " ")):] + copied[0]
			copied = copied[1:]
		}
		lines = append(lines, copied...)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

func (v *View) copyPart(from, to point) (lines []string) {
	var source part
	if parts := v.entryParts(from.entry); from.part < len(parts) {
		source = parts[from.part]
	}
	// Tabs are displayed as spaces. Map each displayed line back to its source.
	linesWithTabs := map[string]string{}
	for line := range strings.Lines(cmp.Or(source.markdown.Source, itemText(source.item))) {
		line = strings.TrimRight(line, " \r\n")
		if strings.Contains(line, "\t") {
			linesWithTabs[strings.TrimRight(styled.Sanitize(line), " ")] = line
		}
	}
	rows, isFullySelected := v.partRows(from.anchor), true
	for p := range styled.LogicalLines(rows) {
		text, top, bottom := strings.TrimRight(p.Text, " "), p.Fragments[0].Row, p.Fragments[len(p.Fragments)-1].Row
		if bottom < from.row || top > to.row {
			isFullySelected = isFullySelected && text == ""
			continue
		}
		start, end := 0, len(text)
		if from.row >= top {
			start = offsetAtCell(p, rows, from.row, from.x)
		}
		if to.row <= bottom {
			end = min(end, offsetAtCell(p, rows, to.row, nextColumn(rows[to.row], to.x)))
		}
		isFullySelected = isFullySelected && start == 0 && end == len(text)
		lines = append(lines, sliceSourceWithTabs(text, cmp.Or(linesWithTabs[text], text), min(start, end), end))
	}
	switch diff := itemView(source.item); {
	case isFullySelected && source.markdown.IsProse() && source.markdown.BlankLineBefore:
		return []string{"", strings.Trim(source.markdown.Source, "\n")}
	case isFullySelected && source.markdown.IsProse():
		return []string{strings.Trim(source.markdown.Source, "\n")}
	case isFullySelected && diff.Diff != nil:
		return []string{"", diff.PlainText()}
	}
	return lines
}

// sliceSourceWithTabs returns the part of source that corresponds to
// text[start:end], where text is source with its tabs expanded.
func sliceSourceWithTabs(text, source string, start, end int) string {
	toSourceOffset := func(offset int) int {
		return sort.Search(len(source), func(i int) bool {
			return len(styled.Sanitize(strings.ToValidUTF8(source[:i], ""))) >= offset
		})
	}
	if text == source {
		return text[start:end]
	}
	if end == len(text) {
		return source[toSourceOffset(start):]
	}
	return source[toSourceOffset(start):toSourceOffset(end)]
}
