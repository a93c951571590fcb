package markdown

import (
	"strings"

	"weft/adapters/styled"
)

// A markedLine is a line of Glamour's output, split at its layout markers.
type markedLine struct {
	// firstPrefix has the indentation, quote bars and bullets of the line's first
	// row. In restPrefix, for its other rows, the bullets are blank.
	firstPrefix, restPrefix styled.Line
	content                 styled.Line
	hasEmbeddedBlock        bool
	keepIfBlank             bool
}

// layOut wraps the lines of Glamour's output to width, and inserts the embedded
// blocks. Glamour's own wrapping has no hanging indent, and does not distinguish soft
// breaks from hard ones, which copying, search and link detection need.
func (r *Renderer) layOut(lines []styled.Line, embedded []embeddedBlock, width int) (rows []styled.Line) {
	itemColumns := map[int]int{}
	for _, line := range lines {
		marked := r.splitAtMarkers(line, itemColumns)
		content := marked.content.WithBaseStyle(r.theme.Text)
		switch {
		case marked.hasEmbeddedBlock && len(embedded) > 0:
			rows = append(rows, styled.RenderIndented(marked.firstPrefix, marked.restPrefix, width, embedded[0])...)
			embedded = embedded[1:]
		case isBlank(content) && !marked.keepIfBlank: // Glamour's spacing; the source decides on blank lines
		case styled.CanIndent(marked.firstPrefix, width):
			wrapped := styled.Wrap([]styled.Line{content}, width-marked.firstPrefix.Width())
			rows = append(rows, styled.Indent(wrapped, marked.firstPrefix, marked.restPrefix)...)
		default:
			rows = append(rows, styled.Wrap([]styled.Line{styled.Join(marked.firstPrefix, content)}, width)...)
		}
	}
	return rows
}

// splitAtMarkers parses line. itemColumns maps each list nesting depth to the
// column at which the content of the current item starts; a bullet updates it.
func (r *Renderer) splitAtMarkers(line styled.Line, itemColumns map[int]int) (marked markedLine) {
	appendPrefix := func(first, rest styled.Line) {
		marked.firstPrefix, marked.restPrefix = append(marked.firstPrefix, first...), append(marked.restPrefix, rest...)
		marked.content = nil
	}
	depth := 0
	for _, span := range line {
		switch span.Text {
		case indentEndMarker:
			token := marked.content.WithBaseStyle(r.theme.Border)
			appendPrefix(token, token)
		case bulletEndMarker:
			appendPrefix(marked.content.WithBaseStyle(r.theme.Muted), styled.Space(marked.content.Width()))
			itemColumns[depth], marked.keepIfBlank = marked.firstPrefix.Width(), true
		case itemIndentMarker:
			padding := styled.Space(itemColumns[depth] - marked.firstPrefix.Width())
			appendPrefix(padding, padding)
			depth++
		case blankLineMarker:
			marked.keepIfBlank = true
		case embedMarker:
			marked.hasEmbeddedBlock = true
		default:
			marked.content = append(marked.content, span)
		}
	}
	return marked
}

func isBlank(line styled.Line) bool { return strings.TrimSpace(line.String()) == "" }
