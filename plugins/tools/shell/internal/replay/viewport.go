package replay

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A viewport is the visible part of a recorded screen. It follows the output until the user pans it.
type viewport struct {
	origin      view.Point
	panned      bool
	matchOffset int64 // the offset of the last search match, at which the viewport scrolls to it
}

func (w *viewport) handleKey(key string, availableSize sdk.Size) {
	var delta view.Point
	switch key {
	case "up", "k":
		delta.Y = -1
	case "down", "j":
		delta.Y = 1
	case "wheelup":
		delta.Y = -wheelRows
	case "wheeldown":
		delta.Y = wheelRows
	case "pgup":
		delta.Y = -availableSize.Height / 2
	case "pgdown":
		delta.Y = availableSize.Height / 2
	case "shift+left", "h", "wheelleft":
		delta.X = -panColumns
	case "shift+right", "l", "wheelright":
		delta.X = panColumns
	case "f":
		*w = viewport{}
		return
	default:
		return
	}
	w.origin, w.panned = view.Point{X: w.origin.X + delta.X, Y: w.origin.Y + delta.Y}, w.panned || delta.Y != 0
	w.matchOffset = 0
}

// renderFrame returns exactly availableSize.Height rows of f, with matches of query highlighted.
func (w *viewport) renderFrame(f *frame, availableSize sdk.Size, query *regexp.Regexp) view.Terminal {
	rows := f.screen.Rows
	switch {
	case query != nil && w.matchOffset == f.position.offset:
		match := findLastMatch(f, query)
		w.origin = view.Point{Y: match.Y - availableSize.Height + 1}
		if match.X > availableSize.Width {
			w.origin.X = match.X - availableSize.Width + min(panColumns, availableSize.Width/4)
		}
	case !w.panned:
		w.origin.Y = findFocusRow(f) - availableSize.Height + 1
	}
	w.origin.X = max(0, min(w.origin.X, f.columns-availableSize.Width))
	w.origin.Y = max(0, min(w.origin.Y, f.rows-availableSize.Height))

	visible := view.Terminal{Rows: make([]view.Row, availableSize.Height)}
	for y := range min(availableSize.Height, len(rows)-w.origin.Y) {
		visible.Rows[y] = highlightMatches(sliceColumns(rows[w.origin.Y+y], w.origin.X, w.origin.X+availableSize.Width), query)
	}
	if cursor := f.screen.Cursor; cursor != nil {
		x, y := cursor.X-w.origin.X, cursor.Y-w.origin.Y
		if x >= 0 && x < availableSize.Width && y >= 0 && y < availableSize.Height {
			visible.Cursor = &view.Point{X: x, Y: y}
		}
	}
	return visible
}

// findFocusRow returns the cursor's row. If the cursor is hidden, it returns the last non-empty row,
// or 0 on the alternate screen.
func findFocusRow(f *frame) int {
	if f.screen.Cursor != nil {
		return f.screen.Cursor.Y
	}
	for y, row := range slices.Backward(f.screen.Rows) {
		if !f.fullScreen && row.String() != "" {
			return y
		}
	}
	return 0
}

// sliceColumns returns the columns [from, to) of row. A wide character split by either edge becomes
// spaces.
func sliceColumns(row view.Row, from, to int) (sliced view.Row) {
	x := 0
	for _, span := range row {
		var text strings.Builder
		for chars := displaywidth.StringGraphemes(span.Text); x < to && chars.Next(); x += chars.Width() {
			if next := x + chars.Width(); x >= from && next <= to {
				text.WriteString(chars.Value())
			} else {
				text.WriteString(strings.Repeat(" ", max(0, min(next, to)-max(x, from))))
			}
		}
		span.Text = text.String()
		if span.Text != "" {
			sliced = append(sliced, span)
		}
	}
	return sliced
}

// findLastMatch returns the end of the last match of query, or the focus row if the match spans rows.
func findLastMatch(f *frame, query *regexp.Regexp) view.Point {
	for y, row := range slices.Backward(f.screen.Rows) {
		text := row.String()
		if matches := query.FindAllStringIndex(text, -1); matches != nil {
			return view.Point{X: displaywidth.String(text[:matches[len(matches)-1][1]]), Y: y}
		}
	}
	return view.Point{Y: findFocusRow(f)}
}

func highlightMatches(row view.Row, query *regexp.Regexp) (highlighted view.Row) {
	if query == nil {
		return row
	}
	text, x := row.String(), 0
	for _, match := range query.FindAllStringIndex(text, -1) {
		highlighted = append(highlighted, sliceColumns(row, x, displaywidth.String(text[:match[0]]))...)
		highlighted = append(highlighted, view.Span{Text: text[match[0]:match[1]], Role: view.RoleWarning, Reverse: true})
		x = displaywidth.String(text[:match[1]])
	}
	return append(highlighted, sliceColumns(row, x, unlimited)...)
}
