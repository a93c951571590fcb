package pluginmanager

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"weft/kernel/sdk/view"
)

// A printer writes a result as text or, if useJSON is set, as JSON.
type printer struct {
	out     io.Writer
	useJSON bool
}

func (p printer) printResult(value any, text string) (err error) {
	if p.useJSON {
		return p.printJSON(value)
	}
	if text != "" {
		_, err = fmt.Fprintln(p.out, view.StripControls(text))
	}
	return err
}

// printJSON writes value as indented JSON. It also escapes the terminal control characters that JSON
// permits unescaped.
func (p printer) printJSON(value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, r := range string(data) {
		if r > '~' && view.StripControls(string(r)) == "" {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(p.out, text.String())
	return err
}

func formatTable(table *view.Table) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{table.Header}, table.Rows...) {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(view.StripControls(cell)), " ")
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // Writes to a strings.Builder cannot fail.
	return strings.TrimSpace(text.String())
}
