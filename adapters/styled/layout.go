package styled

import (
	"fmt"
	"slices"

	"charm.land/lipgloss/v2"

	"weft/themes"
)

// BoxInset is the total width of a box's left and right border and padding.
const BoxInset = 4

// Box surrounds content with a border that has title and note in its top edge.
// If width leaves no room for a border, it returns the title and content alone.
func Box(borderStyle themes.Style, title, note Line, content []Line, width int) []Line {
	if width <= 2*BoxInset {
		return append([]Line{title.Truncate(width)}, content...)
	}
	padLabel := func(text Line, maxWidth int) Line {
		if text.Width() == 0 || maxWidth < 4 {
			return nil
		}
		return Join(Space(1), text.Truncate(maxWidth-2), Space(1))
	}
	innerWidth := width - BoxInset
	note = padLabel(note, width/3)
	title = padLabel(title, innerWidth-note.Width())

	key := fmt.Sprint("box", width, len(content), title.Width(), note.Width())
	layout := loadTemplate(key, func() string {
		border := lipgloss.RoundedBorder()
		labels := newPlaceholder(0, title.Width(), 1) +
			lipgloss.PlaceHorizontal(innerWidth-title.Width(), lipgloss.Right, newPlaceholder(1, note.Width(), 1), lipgloss.WithWhitespaceChars(border.Top))
		topEdge := border.TopLeft + border.Top + labels + border.Top + border.TopRight
		body := lipgloss.NewStyle().Border(border, false, true, true).Padding(0, 1).Render(newPlaceholder(2, innerWidth, len(content)))
		return topEdge + "\n" + body
	})
	return layout.fillPlaceholders(borderStyle, []Line{title}, []Line{note}, content)
}

// JoinColumns joins columns horizontally, each truncated or padded to its
// element of widths, with separator between them.
func JoinColumns(columns [][]Line, widths []int, separator Line) []Line {
	height := 0
	for _, column := range columns {
		height = max(height, len(column))
	}
	if height == 0 {
		return nil
	}
	layout := loadTemplate(fmt.Sprint("columns", widths, height, separator.Width()), func() string {
		var blocks []string
		for i, width := range widths {
			blocks = append(blocks, newPlaceholder(len(widths), separator.Width(), height), newPlaceholder(i, width, height))
		}
		return lipgloss.JoinHorizontal(lipgloss.Top, blocks[1:]...)
	})
	rows := layout.fillPlaceholders(themes.Style{}, append(slices.Clip(columns), slices.Repeat([]Line{separator}, height))...)
	for _, row := range rows {
		for i := range row {
			row[i].SoftWrap = 0 // the next row starts with another column
		}
	}
	return rows
}

// AlignRight pads line on the left up to width.
func AlignRight(line Line, width int) Line {
	layout := loadTemplate(fmt.Sprint("right", width, line.Width()), func() string {
		return lipgloss.PlaceHorizontal(width, lipgloss.Right, newPlaceholder(0, line.Width(), 1))
	})
	return layout.fillPlaceholders(themes.Style{}, []Line{line})[0]
}

// AlignEnds aligns left and right with the two ends of a row. If both do not fit,
// it truncates left down to half of width, and after that omits right.
func AlignEnds(left, right Line, width int) Line {
	const minGap = 2
	maxLeftWidth := width - right.Width() - minGap
	if right.Width() == 0 || maxLeftWidth < min(left.Width(), width/2) {
		return left.Truncate(width)
	}
	left = left.Truncate(maxLeftWidth)
	return Join(left, AlignRight(right, width-left.Width()))
}
