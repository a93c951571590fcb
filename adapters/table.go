package adapters

import (
	"slices"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	columnGap      = 2
	minColumnWidth = 6
)

// tableCells holds a table's styled cells before wrapping. No row is longer than header.
type tableCells struct {
	header       []styled.Line
	rows         [][]styled.Line
	rightAligned []bool // by column
}

func (r *Renderer) renderTable(table *view.Table, opts Options) (lines []styled.Line) {
	styleCells := func(texts []string) (row []styled.Line) {
		for _, text := range texts {
			row = append(row, styled.Text(r.Theme.Text, opts.displayText(text)))
		}
		return row
	}
	cells, hiddenCount := tableCells{header: styleCells(table.Header), rightAligned: table.Right}, opts.countHidden(len(table.Rows))
	for _, row := range table.Rows[:len(table.Rows)-hiddenCount] {
		cells.rows = append(cells.rows, styleCells(row))
		cells.header = append(cells.header, make([]styled.Line, max(0, len(row)-len(cells.header)))...)
	}
	if widths, fits := cells.computeColumnWidths(opts.Width); fits {
		lines = r.renderGrid(cells, widths)
	} else {
		lines = r.renderRecords(cells, opts.Width)
	}
	if hiddenCount > 0 {
		lines = append(lines, r.renderHiddenItemCount("…", hiddenCount, opts))
	}
	return lines
}

func (r *Renderer) renderGrid(cells tableCells, widths []int) (lines []styled.Line) {
	if slices.ContainsFunc(cells.header, func(cell styled.Line) bool { return cell.Width() > 0 }) {
		header, rule := make([]styled.Line, len(widths)), make([]styled.Line, len(widths))
		for i, cell := range cells.header {
			header[i], rule[i] = cell.WithBaseStyle(themes.Style{Attrs: themes.Bold}), styled.Repeat(r.Theme.Border, "─", widths[i])
		}
		lines = append(cells.renderRow(header, widths), cells.renderRow(rule, widths)...)
	}
	for _, row := range cells.rows {
		lines = append(lines, cells.renderRow(row, widths)...)
	}
	return lines
}

// computeColumnWidths shrinks the widest columns until the table fits tableWidth.
// fits is false if that makes a column narrower than minColumnWidth.
func (t tableCells) computeColumnWidths(tableWidth int) (widths []int, fits bool) {
	widths = make([]int, len(t.header))
	for _, row := range append(slices.Clip(t.rows), t.header) {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.Width())
		}
	}
	remainingWidth := tableWidth - columnGap*(len(widths)-1)
	for i, naturalWidth := range slices.Sorted(slices.Values(widths)) {
		maxWidth := remainingWidth / (len(widths) - i)
		if naturalWidth > maxWidth {
			for j := range widths {
				widths[j] = min(widths[j], maxWidth)
			}
			return widths, maxWidth >= minColumnWidth
		}
		remainingWidth -= naturalWidth
	}
	return widths, true
}

func (t tableCells) renderRow(row []styled.Line, widths []int) []styled.Line {
	columns := make([][]styled.Line, len(widths))
	for i := range row {
		columns[i] = styled.Wrap(row[i:i+1], widths[i])
		if i < len(t.rightAligned) && t.rightAligned[i] {
			for y, line := range columns[i] {
				columns[i][y] = styled.AlignRight(line, widths[i])
			}
		}
	}
	return styled.JoinColumns(columns, widths, styled.Space(columnGap))
}

// renderRecords renders each row as one "header: value" line per cell.
func (r *Renderer) renderRecords(cells tableCells, width int) (lines []styled.Line) {
	if len(cells.rows) == 0 {
		return styled.Wrap(cells.header, width)
	}
	for y, row := range cells.rows {
		if y > 0 {
			lines = append(lines, nil)
		}
		for i, cell := range row {
			if cells.header[i].Width() > 0 {
				cell = styled.Join(cells.header[i].WithStyle(r.Theme.Muted), styled.Text(r.Theme.Muted, ": "), cell)
			}
			lines = append(lines, styled.Wrap([]styled.Line{cell}, width)...)
		}
	}
	return lines
}
