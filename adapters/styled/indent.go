package styled

import (
	"strings"
	"unicode"
)

// minIndentedWidth is the least content width that indentation may leave.
const minIndentedWidth = 8

// Indent prefixes the first line with first and the others with rest. Prefix
// spans without letters are marked as decoration.
func Indent(lines []Line, first, rest Line) []Line {
	markDecoration := func(s *Span) { s.Decoration = s.Decoration || !strings.ContainsFunc(s.Text, unicode.IsLetter) }
	first, rest = first.Map(markDecoration), rest.Map(markDecoration)
	indented := make([]Line, len(lines))
	for i, l := range lines {
		indented[i] = Join(first, l)
		first = rest
	}
	return indented
}

// CanIndent reports whether prefix leaves enough of width for content.
func CanIndent(prefix Line, width int) bool { return width-prefix.Width() >= minIndentedWidth }

// RenderIndented calls render with the width that first leaves, and indents the
// result as [Indent] does. Unless [CanIndent] is true, it omits the prefixes.
func RenderIndented(first, rest Line, width int, render func(width int) []Line) []Line {
	if !CanIndent(first, width) {
		return render(width)
	}
	lines := render(width - first.Width())
	if len(lines) == 0 {
		return []Line{first}
	}
	return Indent(lines, first, rest)
}

// WrapHanging wraps lines with a hanging indent after marker.
func WrapHanging(marker Line, lines []Line, width int) []Line {
	return Indent(Wrap(lines, width-marker.Width()), marker, Space(marker.Width()))
}
