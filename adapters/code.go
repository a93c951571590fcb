package adapters

import (
	"fmt"
	"slices"
	"strconv"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
)

func (r *Renderer) renderCode(c *view.Code, opts Options) []styled.Line {
	if c.Source == "" {
		return nil
	}
	rows, firstLine := highlight.SplitLines(opts.displayText(c.Source)), c.FirstLine
	digitCount := len(strconv.Itoa(firstLine + len(rows) - 1))
	hiddenCount := opts.countHidden(len(rows))
	if c.Tail {
		rows, firstLine = rows[hiddenCount:], firstLine+hiddenCount
	} else {
		rows = rows[:len(rows)-hiddenCount]
	}
	var lines []styled.Line
	for i, line := range r.Highlighter.Highlight(r.Theme, c.Language, rows) {
		var gutter styled.Line
		if c.FirstLine > 0 && opts.Width > 2*digitCount+2 {
			gutter = styled.Text(r.Theme.Muted, fmt.Sprintf("%*d  ", digitCount, firstLine+i))
		}
		lines = append(lines, styled.Indent(opts.wrapCode(line, opts.Width-gutter.Width()), gutter, styled.Space(gutter.Width()))...)
	}
	switch {
	case hiddenCount == 0:
		return lines
	case c.Tail:
		return slices.Insert(lines, 0, r.renderFoldIndicator(hiddenCount, opts))
	}
	return append(lines, r.renderFoldIndicator(hiddenCount, opts))
}

// wrapCode hard-wraps a line of code, to at most two rows if o.FoldLimit is set.
func (o Options) wrapCode(line styled.Line, width int) []styled.Line {
	if o.FoldLimit > 0 {
		line = line.Truncate(2*width - 1)
	}
	return styled.HardWrap([]styled.Line{line}, width)
}
