package files

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

// A notebook's outputs share notebookOutputBytes, so that they do not displace its source from the page.
const (
	notebookOutputBytes = 16_000
	minCellOutputBytes  = 200
	maxCellOutputBytes  = 2000
	maxCellOutputLines  = 20
)

type notebook struct {
	Cells []struct {
		Type    string        `json:"cell_type"`
		Source  multilineText `json:"source"`
		Outputs []cellOutput  `json:"outputs"`
	} `json:"cells"`
}

type cellOutput struct {
	Text       multilineText              `json:"text"`
	Data       map[string]json.RawMessage `json:"data"` // by media type
	ErrorName  string                     `json:"ename"`
	ErrorValue string                     `json:"evalue"`
}

// multilineText is text that Jupyter writes as one string or as a list of lines.
type multilineText string

func (m *multilineText) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(m))
	}
	*m = multilineText(strings.Join(lines, ""))
	return nil
}

// renderNotebook formats the cells of a Jupyter notebook as text. It returns false if source is not a notebook.
func renderNotebook(source string) (string, bool) {
	var parsed notebook
	if json.Unmarshal([]byte(source), &parsed) != nil || len(parsed.Cells) == 0 {
		return "", false
	}
	maxBytes := min(max(notebookOutputBytes/len(parsed.Cells), minCellOutputBytes), maxCellOutputBytes)
	var out strings.Builder
	for i, cell := range parsed.Cells {
		fmt.Fprintf(&out, "--- cell %d (%s)\n%s\n", i+1, cell.Type, strings.TrimSuffix(string(cell.Source), "\n"))
		var parts []string
		for _, output := range cell.Outputs {
			parts = append(parts, strings.TrimSuffix(output.formatText(), "\n"))
		}
		outputText := strings.Join(parts, "\n")
		lines := strings.Split(textutil.ClipBytes(outputText, maxBytes), "\n")
		if head := strings.Join(lines[:min(len(lines), maxCellOutputLines)], "\n"); head != outputText {
			fmt.Fprintf(&out, "--- output, cut\n%s…\n", view.StripControls(head))
		} else if outputText != "" {
			fmt.Fprintf(&out, "--- output\n%s\n", view.StripControls(outputText))
		}
	}
	return out.String(), true
}

func (o cellOutput) formatText() string {
	if o.ErrorName != "" {
		return o.ErrorName + ": " + o.ErrorValue
	}
	var plainText multilineText
	_ = json.Unmarshal(o.Data["text/plain"], &plainText) // a plot may have no text form
	text := string(cmp.Or(o.Text, plainText))
	for _, mime := range slices.Sorted(maps.Keys(o.Data)) {
		if mime != "text/plain" {
			text = "[" + mime + " omitted]\n" + text
		}
	}
	return text
}
