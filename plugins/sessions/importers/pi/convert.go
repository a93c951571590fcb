package pi

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"weft/plugins/sessions/importers/internal/sessionimport"
)

// A converter converts the entries of one branch.
type converter struct {
	sessionimport.Builder
	convertedIDs []string                // in conversion order
	edits        map[string]gjson.Result // replacements by entry ID; null removes the entry
}

func (c *converter) convertEntry(e entry) {
	c.SetSource(e.id, sessionimport.ParseTime(e.Get("timestamp")))
	switch e.Get("type").Str {
	case "message":
		c.convertMessage(e.id, e.Get("message"))
	case "custom_message":
		c.AddContextMessage(sessionimport.ParseContent(c.resolveContent(e.id, e.Result)).Text)
	case "branch_summary":
		c.AddContextMessage("A summary of a branch that this conversation left:\n\n" + e.Get("summary").Str)
	case "compaction":
		var retainedIDs []string
		if first := slices.Index(c.convertedIDs, cmp.Or(e.Get("firstKeptEntryId").Str, e.Get("firstKeptEntryIndex").Raw)); first >= 0 {
			retainedIDs = c.convertedIDs[first:]
		}
		c.AddCompaction(e.Get("summary").Str, retainedIDs)
	case "session_info":
		c.Title = e.Get("name").Str
	case "model_change", "thinking_level_change", "label", "usage", "custom", "context_edit":
	default:
		c.Skipped++
	}
	c.convertedIDs = append(c.convertedIDs, e.id)
}

// resolveContent returns the content of entry id, with any context edit applied.
func (c *converter) resolveContent(id string, container gjson.Result) gjson.Result {
	if replacement, edited := c.edits[id]; edited {
		container = replacement
	}
	return container.Get("content")
}

func (c *converter) convertMessage(id string, m gjson.Result) {
	content := c.resolveContent(id, m)
	switch m.Get("role").Str {
	case "user":
		c.AddPrompt(sessionimport.ParseContent(content), "")
	case "assistant":
		c.convertReply(id, m, content)
	case "toolResult":
		c.AddToolResult(m.Get("toolCallId").Str, sessionimport.ParseContent(content), m.Get("isError").Bool())
	case "bashExecution":
		_, removed := c.edits[id]
		c.AddShellCommand(m.Get("command").Str, m.Get("output").Str, !removed && !m.Get("excludeFromContext").Bool())
	case "custom", "hookMessage":
		c.AddContextMessage(sessionimport.ParseContent(content).Text)
	case "system":
	default:
		c.Skipped++
	}
}

func (c *converter) convertReply(id string, m, content gjson.Result) {
	c.Model = m.Get("provider").Str + "/" + m.Get("model").Str
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "thinking":
			c.AddThinking(id, block.Get("thinking").Str)
		case "toolCall":
			c.AddToolCall(id, block.Get("id").Str, block.Get("name").Str, block.Get("arguments").Raw)
		default:
			c.AddReplyText(id, sessionimport.ParseContent(block).Text)
		}
	}
	switch m.Get("stopReason").Str {
	case "aborted":
		c.InterruptTurn()
	case "error":
		c.FailTurn(m.Get("errorMessage").Str)
	}
}
