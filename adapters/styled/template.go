package styled

import (
	"strconv"
	"strings"
	"sync"

	"weft/adapters/cache"
	"weft/themes"
)

// A template is a Lip Gloss layout of placeholders, which [template.fillPlaceholders] replaces
// with blocks of lines. Lip Gloss lays out strings, which cannot carry a span's
// action, cursor or copy metadata. A template also depends only on geometry, so
// repainting after a key press reuses it.
type template [][]templateSegment

// A templateSegment is a border or padding, or else one row of a placeholder.
type templateSegment struct {
	text                         string // empty for a placeholder
	blockIndex, lineIndex, width int
}

// A placeholder row is a zero-width escape sequence with the block's index,
// followed by one filler character per cell.
const (
	placeholderPrefix = "\x1b["
	placeholderSuffix = "z"
	placeholderFiller = "#"
)

var (
	templatesMu sync.Mutex
	templates   = cache.New[string, template](128)
)

// newPlaceholder returns a rectangle of at least one row that represents the block at blockIndex.
func newPlaceholder(blockIndex, width, height int) string {
	row := placeholderPrefix + strconv.Itoa(blockIndex) + placeholderSuffix + strings.Repeat(placeholderFiller, max(width, 0))
	return strings.Repeat(row+"\n", max(height-1, 0)) + row
}

// loadTemplate returns the template for key, which must identify the result of layOut.
func loadTemplate(key string, layOut func() string) template {
	templatesMu.Lock()
	defer templatesMu.Unlock()
	return templates.Get(key, func() template { return parseTemplate(layOut()) })
}

func parseTemplate(layout string) (t template) {
	firstRows := map[int]int{} // by block index
	for y, row := range strings.Split(layout, "\n") {
		var segments []templateSegment
		for row != "" {
			text, rest, found := strings.Cut(row, placeholderPrefix)
			if text != "" {
				segments = append(segments, templateSegment{text: text})
			}
			digits, rest, _ := strings.Cut(rest, placeholderSuffix)
			row = strings.TrimLeft(rest, placeholderFiller)
			if found {
				blockIndex, _ := strconv.Atoi(digits) // written by newPlaceholder
				if _, ok := firstRows[blockIndex]; !ok {
					firstRows[blockIndex] = y
				}
				segments = append(segments, templateSegment{blockIndex: blockIndex, lineIndex: y - firstRows[blockIndex], width: len(rest) - len(row)})
			}
		}
		t = append(t, segments)
	}
	return t
}

// fillPlaceholders replaces each placeholder with the lines of its block, fitted to its width.
// Borders and padding get layoutStyle. The end of a row is not padded.
func (t template) fillPlaceholders(layoutStyle themes.Style, blocks ...[]Line) []Line {
	rows := make([]Line, len(t))
	for y, segments := range t {
		for x, segment := range segments {
			if segment.text != "" {
				rows[y] = append(rows[y], Span{Text: segment.text, Style: layoutStyle})
				continue
			}
			var line Line
			if block := blocks[segment.blockIndex]; segment.lineIndex < len(block) {
				line = block[segment.lineIndex].Truncate(segment.width)
			}
			rows[y] = append(rows[y], line...)
			if x < len(segments)-1 {
				rows[y] = append(rows[y], Space(segment.width-line.Width())...)
			}
		}
	}
	return rows
}
