package headless

import (
	"encoding/json"
	"slices"
	"strings"
	"uuid"

	"weft/kernel/sdk"
)

// An envelope has the fields that start each line of JSON. The line formats are those of Claude Code, and the
// message formats are those of Anthropic's Messages API, for every provider.
type envelope struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	SessionID string `json:"session_id"`
	UUID      string `json:"uuid"`
}

func newEnvelope(state *sdk.State, lineType, subtype string) envelope {
	return envelope{Type: lineType, Subtype: subtype, SessionID: state.Header.ID, UUID: uuid.NewV4().String()}
}

// An outputLine contains a message or a streaming event.
type outputLine struct {
	envelope
	Message         *message     `json:"message,omitempty"`
	Event           *streamEvent `json:"event,omitempty"`
	ParentToolUseID *string      `json:"parent_tool_use_id"`
}

type message struct {
	Role    string         `json:"role"`
	Content []contentBlock `json:"content"`
	*assistantFields
}

// assistantFields are the fields that only assistant messages have.
type assistantFields struct {
	ID         string  `json:"id"`
	Type       string  `json:"type"`
	Model      string  `json:"model"`
	StopReason *string `json:"stop_reason"`
	Usage      usage   `json:"usage"`
}

type contentBlock struct {
	Type      string          `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   *string         `json:"content,omitempty"`
	IsError   *bool           `json:"is_error,omitempty"`
}

func toContentBlock(b sdk.ContentBlock) contentBlock {
	switch b.Kind {
	case sdk.BlockThinking:
		return contentBlock{Type: "thinking", Thinking: &b.Text, Signature: new("")}
	case sdk.BlockCall:
		return contentBlock{Type: "tool_use", ID: b.CallID, Name: b.Tool, Input: b.Input}
	}
	return contentBlock{Type: "text", Text: &b.Text}
}

func newToolResultMessage(c *sdk.CallItem) *message {
	block := contentBlock{Type: "tool_result", CallID: c.ID, Content: &c.Result.Text, IsError: &c.Result.IsError}
	return &message{Role: "user", Content: []contentBlock{block}}
}

// toStopReason returns nil if r was interrupted.
func toStopReason(r *sdk.Reply) *string {
	switch {
	case r.Stop == sdk.StopInterrupted:
		return nil
	case r.Stop == sdk.StopLength:
		return new("max_tokens")
	case r.Stop == sdk.StopPaused:
		return new("pause_turn")
	case r.Stop == sdk.StopRefused:
		return new("refusal")
	case slices.ContainsFunc(r.Blocks, func(b sdk.ContentBlock) bool { return b.Kind == sdk.BlockCall }):
		return new("tool_use")
	}
	return new("end_turn")
}

// trimProvider removes the "provider/" prefix from a model name.
func trimProvider(name string) string { return name[strings.IndexByte(name, '/')+1:] }
