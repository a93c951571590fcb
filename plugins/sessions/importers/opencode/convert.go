package opencode

import (
	"cmp"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

type converter struct {
	sessionimport.Builder
	convertedIDs []string // message IDs in conversion order
	retainedIDs  []string // retained by the compaction whose summary is the next message
}

func convertSession(s session) sdk.Conversation {
	var c converter
	c.ID, c.Dir = s.id, s.dir
	if !strings.HasPrefix(s.title, "New session - ") {
		c.Title = s.title
	}
	revertedID := s.revert.Get("messageID").Str
	for _, m := range s.messages {
		if revertedID != "" && m.id == revertedID {
			break
		}
		c.SetSource(m.id, sessionimport.ParseTime(m.Get("time.created")))
		switch role := m.Get("role").Str; {
		case role == "user":
			c.convertUserMessage(m)
		case role == "assistant" && m.Get("summary").Bool():
			c.convertSummary(m)
		case role == "assistant":
			c.convertReply(m)
		default:
			c.Skipped++
		}
		c.convertedIDs = append(c.convertedIDs, m.id)
	}
	return c.Conversation()
}

func (c *converter) convertUserMessage(m message) {
	var userContent, syntheticContent sessionimport.Content
	for _, part := range m.parts {
		switch kind := part.Get("type").Str; {
		case kind == "text" && part.Get("ignored").Bool():
		case kind == "text" && part.Get("synthetic").Bool():
			syntheticContent.Add(part.Result)
		case kind == "text":
			userContent.Add(part.Result)
		case kind == "subtask":
			userContent.AddText(part.Get("prompt").Str)
		case kind == "file" && strings.HasPrefix(part.Get("mime").Str, "image/"):
			userContent.AddImage(part.Get("url").Str)
		case kind == "file" && !slices.Contains([]string{"text/plain", "application/x-directory"}, part.Get("mime").Str):
			userContent.AddText(sessionimport.OmittedDocument) // only text files and directories are followed by their content
		case kind == "compaction":
			if first := slices.Index(c.convertedIDs, part.Get("tail_start_id").Str); first >= 0 {
				c.retainedIDs = c.convertedIDs[first:]
			}
		default:
			c.skipPart(kind)
		}
	}
	c.AddPrompt(userContent, "")
	c.AddContextMessage(syntheticContent.Text)
}

func (c *converter) convertSummary(m message) {
	var summary sessionimport.Content
	for _, part := range m.parts {
		if part.Get("type").Str == "text" {
			summary.Add(part.Result)
		}
	}
	if m.Get("finish").Str != "" && !m.Get("error").IsObject() {
		c.AddCompaction(summary.Text, c.retainedIDs)
	}
	c.retainedIDs = nil
}

func (c *converter) convertReply(m message) {
	c.Model = m.Get("providerID").Str + "/" + m.Get("modelID").Str
	for _, part := range m.parts {
		switch kind := part.Get("type").Str; kind {
		case "text":
			c.AddReplyText(m.id, part.Get("text").Str)
		case "reasoning":
			c.AddThinking(m.id, part.Get("text").Str)
		case "tool":
			c.convertToolPart(m.id, part)
		default:
			c.skipPart(kind)
		}
	}
	switch replyError := m.Get("error"); {
	case replyError.Get("name").Str == "MessageAbortedError":
		c.InterruptTurn()
	case replyError.IsObject():
		c.FailTurn(cmp.Or(replyError.Get("data.message").Str, replyError.Get("name").Str))
	}
}

// convertToolPart converts part, which contains both a tool call and its result.
func (c *converter) convertToolPart(reply string, part item) {
	state := part.Get("state")
	c.SetSource(reply, sessionimport.ParseTime(state.Get("time.start")))
	c.AddToolCall(reply, part.id, part.Get("tool").Str, state.Get("input").Raw)
	c.SetSource(reply, sessionimport.ParseTime(state.Get("time.end")))
	switch state.Get("status").Str {
	case "completed":
		output := sessionimport.Content{Text: state.Get("output").Str}
		for _, file := range state.Get("attachments").Array() {
			output.AddImage(file.Get("url").Str)
		}
		c.AddToolResult(part.id, output, state.Get("metadata.exit").Int() != 0)
	case "error":
		c.AddToolResult(part.id, sessionimport.Content{Text: state.Get("error").Str}, true)
	}
}

// skipPart increments Skipped unless kind is known to have no content. The text of a file follows it
// as a separate part.
func (c *converter) skipPart(kind string) {
	if !slices.Contains([]string{"step-start", "step-finish", "snapshot", "patch", "agent", "retry", "file"}, kind) {
		c.Skipped++
	}
}
