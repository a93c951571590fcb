package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"weft/adapters/styled"
	"weft/themes"
)

// minColumnWidth is the least average width, including padding and separator, at
// which a table's cells are wrapped. A narrower table is displayed as records.
const minColumnWidth = 9

// renderTable renders table at its natural width if that fits, or else with
// wrapped cells. It falls back to records rather than lose any text.
func (r *Renderer) renderTable(table *extast.Table, source []byte, width int) []styled.Line {
	c := &converter{renderer: r, input: source}
	converted := c.convertTable(table)
	lines := r.renderStandalone(converted, c.output, 0)
	if maxLineWidth(lines) > width {
		if width < minColumnWidth*len(table.Alignments) {
			return r.renderRecords(table, source, width)
		}
		wrapped := r.renderStandalone(converted, c.output, width)
		// Glamour truncates header cells instead of wrapping them.
		if maxLineWidth(wrapped) > width || r.countTextRunes(wrapped) < r.countTextRunes(lines) {
			return r.renderRecords(table, source, width)
		}
		lines = wrapped
	}
	if len(lines) > 0 {
		lines[0] = lines[0].WithBaseStyle(themes.Style{Attrs: themes.Bold})
	}
	return lines
}

func (c *converter) convertTable(table *extast.Table) ast.Node {
	converted := extast.NewTable()
	converted.Alignments = table.Alignments
	for row := range childNodes(table) {
		convertedRow := extast.NewTableRow(table.Alignments)
		for cell := range childNodes(row) {
			appendChildren(convertedRow, c.convertCell(extast.NewTableCell(), cell))
		}
		if row.Kind() == extast.KindTableHeader {
			appendChildren(converted, extast.NewTableHeader(convertedRow))
		} else {
			appendChildren(converted, convertedRow)
		}
	}
	return converted
}

// convertCell appends the content of cell to parent, and returns parent. A row's
// last cell also gets any excess cells, which the parser discards.
func (c *converter) convertCell(parent, cell ast.Node) ast.Node {
	c.convertInlines(parent, cell)
	if cell.NextSibling() != nil || cell.Lines().Len() == 0 {
		return parent
	}
	excess, _, _ := bytes.Cut(c.input[cell.Lines().At(0).Stop:], []byte("\n"))
	excess = bytes.TrimRight(excess, " \t|")
	if len(excess) > 0 {
		appendChildren(parent, c.newText(string(excess)))
	}
	return parent
}

// renderRecords renders each row of table as one "header: value" line per cell.
func (r *Renderer) renderRecords(table *extast.Table, source []byte, width int) []styled.Line {
	c := &converter{renderer: r, input: source}
	document := ast.NewDocument()
	rows := slices.Collect(childNodes(table))
	headers := slices.Collect(childNodes(rows[0]))
	if len(rows) > 1 {
		rows = rows[1:]
	}
	for rowIndex, row := range rows {
		if rowIndex > 0 {
			c.startLine(document, blankLineMarker)
		}
		for column, cell := range slices.Collect(childNodes(row)) {
			field := ast.NewParagraph()
			if cell != headers[column] && headers[column].HasChildren() {
				appendChildren(field, c.convertInlines(ast.NewEmphasis(2), headers[column]), c.newText(": "))
			}
			appendChildren(document, c.convertCell(field, cell))
		}
	}
	return r.layOut(runGlamour(newGlamour(withoutDocumentMargin(r.config()), 0), document, c.output), nil, width)
}

// countTextRunes counts the runes of a rendered table that are not whitespace, a
// separator or an ellipsis.
func (r *Renderer) countTextRunes(lines []styled.Line) (count int) {
	style := r.config().Table
	ignored := "…" + styled.Sanitize(*style.RowSeparator+*style.ColumnSeparator+*style.CenterSeparator)
	for _, line := range lines {
		for _, char := range line.String() {
			if !unicode.IsSpace(char) && !strings.ContainsRune(ignored, char) {
				count++
			}
		}
	}
	return count
}

func maxLineWidth(lines []styled.Line) (width int) {
	for _, line := range lines {
		width = max(width, line.Width())
	}
	return width
}
