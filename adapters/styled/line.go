// Package styled represents rows of styled text, and measures, truncates, wraps
// and lays them out by terminal cells.
package styled

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"weft/kernel/sdk/view"
	"weft/themes"
)

const tabWidth = 4

// A Span is text of one style. It contains no control characters.
type Span struct {
	Text  string
	Style themes.Style
	Link  string // the URL of an OSC 8 hyperlink
	// Action runs when the user clicks the span.
	Action *view.Action
	// Cursor positions the terminal cursor on the span's first cell.
	Cursor bool
	// Decoration marks a margin, border or line number, which copying omits.
	Decoration bool
	// SoftWrap is nonzero on the last span of a row whose logical line continues
	// in the next row. It is one plus the number of spaces dropped at the break.
	SoftWrap uint8
}

// A Line is one terminal row. Lines are shared with caches and must not be mutated.
type Line []Span

// Lines sanitizes untrusted text and splits it at newlines.
func Lines(style themes.Style, text string) []Line {
	var lines []Line
	for row := range strings.SplitSeq(Sanitize(text), "\n") {
		lines = append(lines, Line{{Text: row, Style: style}})
	}
	return lines
}

// Text is [Lines] for a single row: newlines become spaces.
func Text(style themes.Style, text string) Line {
	return Line{{Text: strings.ReplaceAll(Sanitize(text), "\n", " "), Style: style}}
}

// Sanitize removes control sequences from text and expands its tabs.
func Sanitize(text string) string {
	text = view.StripControls(text)
	if !strings.Contains(text, "\t") {
		return text
	}
	var b strings.Builder
	for row := range strings.Lines(text) {
		column := 0
		for field := range strings.SplitAfterSeq(row, "\t") {
			field, hasTab := strings.CutSuffix(field, "\t")
			b.WriteString(field)
			if hasTab {
				column += Width(field)
				spaceCount := tabWidth - column%tabWidth
				b.WriteString(strings.Repeat(" ", spaceCount))
				column += spaceCount
			}
		}
	}
	return b.String()
}

// Width returns the width of sanitized text in cells.
func Width(text string) int { return displaywidth.String(text) }

// Space returns count blank cells.
func Space(count int) Line { return Repeat(themes.Style{}, " ", count) }

// Repeat returns count copies of character, or nil if count is not positive.
func Repeat(style themes.Style, character string, count int) Line {
	if count <= 0 {
		return nil
	}
	return Line{{Text: strings.Repeat(character, count), Style: style}}
}

// Join concatenates lines into a new line.
func Join(lines ...Line) Line {
	spanCount := 0
	for _, l := range lines {
		spanCount += len(l)
	}
	joined := make(Line, 0, spanCount)
	for _, l := range lines {
		joined = append(joined, l...)
	}
	return joined
}

// AppendSpan appends span to a line under construction, merging it into the last
// span if only their text differs. It may mutate line.
func AppendSpan(line Line, span Span) Line {
	if span.Text == "" {
		return line
	}
	if len(line) > 0 {
		last, merged := &line[len(line)-1], span
		merged.Text = last.Text
		if merged == *last {
			last.Text += span.Text
			return line
		}
	}
	return append(line, span)
}

// Width returns the line's width in cells.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += Width(s.Text)
	}
	return width
}

// String returns the line's text without styles.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].Text
	}
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.Text)
	}
	return b.String()
}

// Pad appends spaces up to width.
func (l Line) Pad(width int) Line { return Join(l, Space(width-l.Width())) }

// Fit truncates or pads the line to exactly width.
func (l Line) Fit(width int) Line { return l.Truncate(width).Pad(width) }

// Truncate shortens a line that exceeds width, and ends it with an ellipsis.
func (l Line) Truncate(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width <= 0 {
		return nil
	}
	head := l.Clip(width - 1)
	ellipsis := l[max(0, len(head)-1)]
	ellipsis.Text = "…"
	return append(head, ellipsis)
}

// Clip shortens a line that exceeds width, without an ellipsis.
func (l Line) Clip(width int) Line {
	head, _ := l.Cut(len(displaywidth.TruncateString(l.String(), max(width, 0), "")))
	return head
}

// Cut splits the line at a byte offset.
func (l Line) Cut(offset int) (before, after Line) {
	for i, s := range l {
		switch {
		case offset <= 0:
			return l[:i:i], l[i:]
		case offset < len(s.Text):
			head, tail := s, s
			head.Text, head.SoftWrap, tail.Text = s.Text[:offset], 0, s.Text[offset:]
			return append(l[:i:i], head), append(Line{tail}, l[i+1:]...)
		}
		offset -= len(s.Text)
	}
	return slices.Clip(l), nil
}

// Map returns a copy of the line with update applied to each span.
func (l Line) Map(update func(*Span)) Line {
	updated := Join(l)
	for i := range updated {
		update(&updated[i])
	}
	return updated
}

// MapRange is [Line.Map] for the bytes from start to end, which may be out of bounds.
func (l Line) MapRange(start, end int, update func(*Span)) Line {
	before, rest := l.Cut(start)
	inside, after := rest.Cut(end - max(start, 0))
	return Join(before, inside.Map(update), after)
}

// WithBaseStyle returns a copy of the line whose spans inherit from base.
func (l Line) WithBaseStyle(base themes.Style) Line {
	return l.Map(func(s *Span) { s.Style = s.Style.Inherit(base) })
}

// WithStyle returns a copy of the line in a single style.
func (l Line) WithStyle(style themes.Style) Line {
	return l.Map(func(s *Span) { s.Style = style })
}

// WithCursor returns a copy of the line with the terminal cursor at column.
func (l Line) WithCursor(column int) Line {
	l = l.Pad(column)
	before, after := l.Cut(len(l.Clip(column).String()))
	return Join(before, Line{{Cursor: true}}, after)
}
