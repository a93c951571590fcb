package codex

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"weft/plugins/sessions/importers/internal/sessionimport"
)

// A converter converts the model's history. Most events only duplicate it for display, and are
// ignored.
type converter struct {
	sessionimport.Builder
	replyIndex int // incremented when a tool output or a user message ends the current reply
}

func (c *converter) convertRecord(line gjson.Result) {
	payload := line.Get("payload")
	c.SetSource("", sessionimport.ParseTime(line.Get("timestamp")))
	switch line.Get("type").Str {
	case "response_item":
		c.convertItem(payload)
	case "event_msg":
		c.convertEvent(payload)
	case "turn_context":
		c.Model = "openai/" + payload.Get("model").Str
	case "compacted":
		c.convertCompaction(payload)
	case "session_meta", "world_state", "token_usage_record":
	default:
		c.Skipped++
	}
}

func (c *converter) convertEvent(e gjson.Result) {
	switch e.Get("type").Str {
	case "thread_rolled_back":
		c.UndoPrompts(int(e.Get("num_turns").Int()))
	case "turn_aborted":
		c.InterruptTurn()
	case "task_complete":
		c.replyIndex++
	}
}

func (c *converter) convertItem(item gjson.Result) {
	reply, id := strconv.Itoa(c.replyIndex), item.Get("call_id").Str
	switch item.Get("type").Str {
	case "message":
		switch item.Get("role").Str {
		case "assistant":
			c.AddReplyText(reply, sessionimport.ParseContent(item.Get("content")).Text)
		case "user":
			c.convertUserMessage(item)
		}
	case "reasoning":
		c.AddThinking(
			reply,
			cmp.Or(sessionimport.ParseContent(item.Get("summary")).Text, sessionimport.ParseContent(item.Get("content")).Text),
		)
	case "function_call":
		c.AddToolCall(reply, id, item.Get("name").Str, item.Get("arguments").String())
	case "custom_tool_call":
		c.AddToolCall(reply, id, item.Get("name").Str, item.Get("input").Str)
	case "local_shell_call":
		c.AddToolCall(reply, id, "local_shell", item.Get("action").Raw)
	case "web_search_call":
		c.AddToolCall(reply, id, "web_search", item.Get("action").Raw)
		c.AddToolResult(id, sessionimport.Content{Text: "The results were not recorded."}, false)
		c.replyIndex++
	case "function_call_output", "custom_tool_call_output":
		output, failed := parseToolOutput(item.Get("output"))
		c.AddToolResult(id, output, failed)
		c.replyIndex++
	case "compaction", "compaction_summary", "ghost_snapshot", "tool_search_call", "tool_search_output":
	default:
		c.Skipped++
	}
}

// parseToolOutput removes the metadata that Codex adds to a command's output, and reports a nonzero
// exit code as failed.
func parseToolOutput(value gjson.Result) (output sessionimport.Content, failed bool) {
	output = sessionimport.ParseContent(value)
	code := ""
	if strings.HasPrefix(output.Text, `{"output":`) {
		output.Text, code = gjson.Get(output.Text, "output").Str, gjson.Get(output.Text, "metadata.exit_code").Raw
	} else if head, body, ok := strings.Cut(output.Text, "\nOutput:\n"); ok && strings.Contains(head, "Wall time: ") {
		for line := range strings.Lines(head) {
			for _, prefix := range []string{"Process exited with code ", "Exit code: "} {
				if rest, ok := strings.CutPrefix(line, prefix); ok {
					output.Text, code = body, strings.TrimSpace(rest)
				}
			}
		}
	}
	failed = code != "" && code != "0"
	if failed {
		output.AddText("Exit code " + code)
	}
	return output, failed
}

func (c *converter) convertUserMessage(message gjson.Result) {
	c.replyIndex++
	var userContent sessionimport.Content
	for _, block := range message.Get("content").Array() {
		switch text := block.Get("text").Str; sessionimport.ParseOpeningTag(text) {
		case "environment_context", "user_instructions", "turn_aborted", "image", "/image", "recommended_plugins":
		case "user_shell_command":
			c.AddShellCommand(
				sessionimport.ExtractTagContent(text, "command"), sessionimport.ExtractTagContent(text, "result"), true,
			)
		case "skill", "subagent_notification", "user_action", "hook_prompt", "goal_context", "codex_internal_context":
			c.AddContextMessage(text)
		default:
			if !strings.HasPrefix(text, "# AGENTS.md instructions") {
				userContent.Add(block)
			}
		}
	}
	// A compaction repeats the prompts that it keeps, and has no ids for them.
	c.SetSource(sessionimport.ParseContent(message.Get(`content.#(type="input_text")#`)).Text, time.Time{})
	c.AddPrompt(userContent, "")
}

// convertCompaction retains the full history if the summary is encrypted. weft then compacts it when
// necessary.
func (c *converter) convertCompaction(payload gjson.Result) {
	const summaryPrefix = "Another language model started to solve this problem"
	summary := payload.Get("message").Str
	var retained []string
	for _, item := range payload.Get("replacement_history").Array() {
		if text := sessionimport.ParseContent(item.Get(`content.#(type="input_text")#`)).Text; strings.HasPrefix(text, summaryPrefix) {
			summary = text
		} else {
			retained = append(retained, text)
		}
	}
	c.AddCompaction(summary, retained)
}
