package sessionexport

import (
	"bytes"
	"fmt"
	"strings"
)

func (d *document) renderMarkdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# %s\n\n%s\n", escapeMarkdown(d.Title), escapeMarkdown(d.Metadata))
	speaker := ""
	for _, e := range d.Entries {
		label := escapeMarkdown(e.Label)
		if e.Kind == kindPrompt || e.Kind == kindReply && label != speaker {
			speaker = label
			fmt.Fprintf(&out, "\n## %s\n", label)
		}
		switch e.Kind {
		case kindPrompt:
			// A block quote terminates any Markdown construct that the prompt leaves open.
			fmt.Fprintf(&out, "\n> %s\n", strings.ReplaceAll(e.Text, "\n", "\n> "))
		case kindReply:
			fmt.Fprintf(&out, "\n%s\n", closeFence(e.Text))
		case kindNotification:
			fmt.Fprintf(&out, "\n*%s*\n", label)
		case kindDetails:
			if e.Failed {
				label += " (failed)"
			}
			fmt.Fprintf(&out, "\n**%s**\n", label)
		}
		for _, b := range e.Blocks {
			fence := chooseCodeFence(b.Text)
			fmt.Fprintf(&out, "\n%s%s\n%s\n%s\n", fence, b.Language, b.Text, fence)
		}
	}
	return out.Bytes()
}

func escapeMarkdown(line string) string {
	var out strings.Builder
	for _, r := range line {
		if strings.ContainsRune("\\`*_[]<&#~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// chooseCodeFence returns a fence that nothing in text can close.
func chooseCodeFence(text string) string {
	maxRunLength := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		maxRunLength = max(maxRunLength, len(run))
	}
	return strings.Repeat("`", maxRunLength+1)
}

// closeFence terminates an unclosed code block in text, which would otherwise extend to the end of the
// file.
func closeFence(text string) string {
	openFence := ""
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
			continue
		}
		info := strings.TrimLeft(line, line[:1])
		switch fence := line[:len(line)-len(info)]; {
		case openFence == "" && !strings.Contains(info, "`"):
			openFence = fence
		case strings.HasPrefix(fence, openFence) && strings.TrimSpace(info) == "":
			openFence = ""
		}
	}
	return strings.TrimSuffix(text+"\n"+openFence, "\n")
}
