package emulator

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// A styledText stores styles separately from text, so that extracting plain text is a single copy.
type styledText struct {
	text []byte
	runs []styleRun // the style is the default before the first
}

// A styleRun is a style that applies from a byte offset until the next run.
type styleRun struct {
	offset int
	style  style
}

// setStyle sets the style of the text that is about to be added.
func (s *styledText) setStyle(textStyle style) { s.setStyleAt(len(s.text), textStyle) }

func (s *styledText) setStyleAt(offset int, textStyle style) {
	var last style
	if n := len(s.runs); n > 0 {
		last = s.runs[n-1].style
	}
	if textStyle != last {
		s.runs = append(s.runs, styleRun{offset, textStyle})
	}
}

func (s *styledText) appendStyled(other *styledText) {
	if len(other.text) == 0 {
		return
	}
	if len(other.runs) == 0 || other.runs[0].offset > 0 {
		s.setStyle(0)
	}
	for _, r := range other.runs {
		s.setStyleAt(len(s.text)+r.offset, r.style)
	}
	s.text = append(s.text, other.text...)
}

// findStyleAt returns the style of a byte, and the runs after it.
func (s *styledText) findStyleAt(offset int) (textStyle style, remainingRuns []styleRun) {
	i, _ := slices.BinarySearchFunc(s.runs, offset+1, func(r styleRun, offset int) int { return cmp.Compare(r.offset, offset) })
	if i > 0 {
		textStyle = s.runs[i-1].style
	}
	return textStyle, s.runs[i:]
}

// copyFrom sets s to the part of source that starts at offset from. source may alias s.
func (s *styledText) copyFrom(source styledText, from int) {
	textStyle, remainingRuns := source.findStyleAt(from)
	s.text, s.runs = append(s.text[:0], source.text[from:]...), s.runs[:0]
	if len(s.text) > 0 {
		s.setStyleAt(0, textStyle)
	}
	for _, r := range remainingRuns {
		s.runs = append(s.runs, styleRun{r.offset - from, r.style})
	}
}

// nextRuneStart returns the first rune boundary at or after offset.
func (s *styledText) nextRuneStart(offset int) int {
	for offset < len(s.text) && !utf8.RuneStart(s.text[offset]) {
		offset++
	}
	return offset
}
