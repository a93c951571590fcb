package sessionexport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/sessions/internal/sessionlist"
)

const maxLabelRunes = 200

// A document is the human-readable content of a session. Its text contains no control characters.
type document struct {
	Title    string
	Metadata string
	Entries  []entry
}

type entryKind string

const (
	kindPrompt       entryKind = "prompt" // plain text
	kindReply        entryKind = "reply"  // Markdown
	kindDetails      entryKind = "aside"  // a label followed by code blocks
	kindNotification entryKind = "notice" // a label alone
)

type entry struct {
	Kind   entryKind
	Label  string
	Text   string
	Blocks []codeBlock
	Failed bool
}

type codeBlock struct{ Language, Text string }

func buildDocument(header sdk.Header, frames []sdk.Frame) *document {
	state := sdk.Fold(frames)
	metadata := []string{"Session " + header.ID, header.Root}
	if !header.Created.IsZero() {
		metadata = append(metadata, header.Created.UTC().Format("2006-01-02 15:04 MST"))
	}
	if state.Cost >= 0.005 {
		metadata = append(metadata, fmt.Sprintf("$%.2f", state.Cost))
	}
	d := &document{
		Title:    sessionlist.FormatTitle(sdk.SessionListing{Title: state.Title}),
		Metadata: view.StripControls(strings.Join(metadata, " · ")),
	}
	for _, item := range state.Items {
		d.addItem(item)
	}
	return d
}

func (d *document) addItem(item sdk.Item) {
	switch {
	case item.Prompt != nil:
		d.addEntry(entry{Kind: kindPrompt, Label: "You", Text: sessionlist.GetPromptText(item.Prompt)})
	case item.Reply != nil:
		for _, b := range item.Reply.Blocks {
			switch {
			case strings.TrimSpace(b.Text) == "":
			case b.Kind == sdk.BlockText:
				d.addEntry(entry{Kind: kindReply, Label: cmp.Or(item.Reply.Model, "Model"), Text: b.Text})
			case b.Kind == sdk.BlockThinking:
				d.addEntry(entry{Kind: kindDetails, Label: "Thinking"}, codeBlock{Text: b.Text})
			}
		}
	case item.Call != nil:
		d.addCall(item.Call)
	case item.Record != nil:
		r := item.Record
		d.addEntry(
			entry{Kind: kindDetails, Label: formatLabel(r.Title, r.Summary), Failed: r.IsError},
			codeBlock{Text: sdk.ToolResult{Text: r.Text, Display: r.Display}.FullOutput()},
		)
	case item.Compaction != nil:
		d.addEntry(entry{Kind: kindDetails, Label: "The context was compacted"}, codeBlock{Text: item.Compaction.Summary})
	case item.Notification != nil:
		d.addEntry(entry{
			Kind:   kindNotification,
			Label:  item.Notification.Text,
			Failed: item.Notification.Level == sdk.LevelError,
		})
	case item.End != nil && item.End.Error != nil:
		d.addEntry(entry{Kind: kindNotification, Label: item.End.Error.Message, Failed: true})
	case item.End != nil && item.End.Outcome == sdk.TurnInterrupted:
		d.addEntry(entry{Kind: kindNotification, Label: "Interrupted."})
	}
}

func (d *document) addCall(c *sdk.CallItem) {
	var input bytes.Buffer
	_ = json.Indent(&input, c.Input, "", "  ") // fails only if the input is missing
	result := cmp.Or(c.Result, &sdk.ToolResult{Summary: "not finished"})
	output := codeBlock{Text: result.FullOutput()}
	if diff := result.Display.Find(func(v view.View) bool { return v.Diff != nil }); !diff.IsZero() && !result.IsError {
		output = codeBlock{"diff", diff.PlainText()}
	}
	d.addEntry(
		entry{Kind: kindDetails, Label: formatLabel(c.Tool+" "+c.Title, result.Summary), Failed: result.IsError},
		codeBlock{"json", input.String()},
		output,
	)
}

func (d *document) addEntry(e entry, blocks ...codeBlock) {
	e.Label, e.Text = sessionlist.FormatLine(e.Label, maxLabelRunes), strings.Trim(view.StripControls(e.Text), "\n")
	for _, b := range blocks {
		b.Text = strings.Trim(view.StripControls(b.Text), "\n")
		if b.Text != "" {
			e.Blocks = append(e.Blocks, b)
		}
	}
	d.Entries = append(d.Entries, e)
}

func formatLabel(title, summary string) string {
	if summary == "" {
		return title
	}
	return title + " · " + summary
}
