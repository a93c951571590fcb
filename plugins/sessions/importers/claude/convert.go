package claude

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/plugins/sessions/importers/internal/sessionimport"
)

// A converter converts the records of one branch.
type converter struct {
	sessionimport.Builder
	convertedIDs []string // in conversion order
	seen         map[*record]bool

	// These fields are pending until the record that contains their result.
	command, shell string
	retainedIDs    []string
}

func newConverter() *converter { return &converter{seen: map[*record]bool{}} }

func (c *converter) convertRecord(r *record) {
	if c.seen[r] {
		return
	}
	c.seen[r], c.convertedIDs = true, append(c.convertedIDs, r.id)
	c.SetSource(r.id, r.at)
	switch {
	case r.reply != nil:
		c.convertReply(r.reply)
	case r.kind == "user" && r.summary:
		c.AddCompaction(sessionimport.ParseContent(r.body.Get("content")).Text, c.retainedIDs)
		c.retainedIDs = nil
	case r.kind == "user":
		c.convertUserRecord(r)
	case r.subtype == "compact_boundary":
		c.retainedIDs = c.listRetainedIDs(r.body)
	case r.kind == "attachment" && r.body.Get("type").Str == "queued_command":
		// Input that the user typed during a turn. Other attachments are Claude Code's own instructions.
		c.convertUserRecord(&record{blocks: r.body.Get("prompt").Array(), meta: r.body.Get("isMeta").Bool()})
	case r.kind == "attachment" && r.body.Get("type").Str == "file":
		c.AddContextMessage("The user attached " + r.body.Get("filename").Str + ":\n" + r.body.Get("content.file.content").Str)
	}
}

// listRetainedIDs returns the IDs of the records that a compaction retained verbatim.
func (c *converter) listRetainedIDs(metadata gjson.Result) (ids []string) {
	for _, id := range metadata.Get("preservedMessages.uuids").Array() {
		ids = append(ids, id.Str)
	}
	head := slices.Index(c.convertedIDs, metadata.Get("preservedSegment.headUuid").Str)
	if tail := slices.Index(c.convertedIDs, metadata.Get("preservedSegment.tailUuid").Str); ids == nil &&
		0 <= head && head <= tail {
		return c.convertedIDs[head : tail+1]
	}
	return ids
}

func (c *converter) convertReply(message *reply) {
	if message.converted {
		return
	}
	message.converted = true
	c.AddPrompt(sessionimport.Content{Text: c.command}, "")
	c.command = ""
	key := message.parts[0].id
	for _, r := range message.parts {
		c.SetSource(r.id, r.at)
		if r.apiError {
			c.FailTurn(sessionimport.ParseContent(r.body.Get("content")).Text)
			continue
		}
		c.Model = "anthropic/" + r.body.Get("model").Str
		if c.Model == "anthropic/<synthetic>" {
			continue // a placeholder, such as "No response requested."
		}
		for _, block := range r.blocks {
			switch block.Get("type").Str {
			case "thinking":
				c.AddThinking(key, block.Get("thinking").Str)
			case "tool_use":
				c.AddToolCall(key, block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
			default:
				c.AddReplyText(key, sessionimport.ParseContent(block).Text)
			}
		}
	}
	for _, r := range message.results {
		c.SetSource(r.source.id, r.source.at)
		c.AddToolResult(
			r.block.Get("tool_use_id").Str,
			sessionimport.ParseContent(r.block.Get("content")),
			r.block.Get("is_error").Bool(),
		)
	}
}

// convertUserRecord separates the user's input from the text that Claude Code injected.
func (c *converter) convertUserRecord(r *record) {
	var userContent sessionimport.Content
	for _, block := range r.blocks {
		if block.Get("type").Str == "tool_result" {
			continue
		}
		if text := block.Get("text").Str + block.Str; !c.convertInjectedText(text) {
			userContent.Add(block)
		}
	}
	switch {
	case userContent.Text == "" && userContent.Images == nil:
		return
	case !r.meta:
		c.AddPrompt(userContent, "")
	case c.command != "":
		c.AddPrompt(userContent, c.command) // what the command expanded to
	default:
		c.AddContextMessage(userContent.Text)
	}
	c.command = ""
}

// convertInjectedText converts text if Claude Code injected it, and reports whether it did.
func (c *converter) convertInjectedText(text string) bool {
	switch sessionimport.ParseOpeningTag(text) {
	case "command-name", "command-message":
		c.command = strings.TrimSpace(sessionimport.ExtractTagContent(text, "command-name") + " " +
			sessionimport.ExtractTagContent(text, "command-args"))
	case "local-command-stdout", "local-command-stderr":
		c.command = "" // it never reached the model
	case "local-command-caveat":
	case "bash-input":
		c.shell = sessionimport.ExtractTagContent(text, "bash-input")
	case "bash-stdout", "bash-stderr":
		c.AddShellCommand(
			c.shell,
			strings.TrimSpace(sessionimport.ExtractTagContent(text, "bash-stdout")+"\n"+sessionimport.ExtractTagContent(text, "bash-stderr")),
			true,
		)
	case "system-reminder":
		const closing = "</system-reminder>"
		if !strings.HasSuffix(strings.TrimSpace(text), closing) {
			return false // user input follows the closing tag
		}
		c.AddContextMessage(text)
	case "task-notification", "ide_opened_file", "ide_selection", "user-prompt-submit-hook", "teammate-message":
		c.AddContextMessage(text)
	default:
		if !strings.HasPrefix(text, "[Request interrupted by user") {
			return false
		}
		c.InterruptTurn()
	}
	return true
}
