package chatcompletions

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
)

const (
	maxCallIDLength   = 40
	shortCallIDLength = 9
	maxToolNameLength = 64
	// fillerAssistantText is the assistant message inserted for servers that reject a user message after a
	// tool result.
	fillerAssistantText = "I have the results."
)

type message struct {
	Role             string          `json:"role"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
	Content          content         `json:"content"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"` // some servers need it even when empty
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []toolCall      `json:"tool_calls,omitempty"`
}

// A content is encoded as a string unless it has parts, because some servers reject parts.
type content struct {
	text  string
	parts []part
}

// MarshalJSON implements [json.Marshaler].
func (c content) MarshalJSON() ([]byte, error) {
	if len(c.parts) > 0 {
		return jsonutil.Marshal(c.parts)
	}
	return jsonutil.Marshal(c.text)
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking []part `json:"thinking,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// EncodeMessage implements [httpstream.Encoder]. It returns messages with commas between them.
func (e encoder) EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error) {
	var list []message
	switch m.Role {
	case sdk.RoleUser:
		list = e.encodeUserMessage(m.Blocks)
	case sdk.RoleAssistant:
		list = e.encodeAssistantMessage(m, withReasoning)
	case sdk.RoleTool:
		list = e.encodeToolResults(m)
	}
	if len(list) == 0 {
		return nil, nil
	}
	data, err := jsonutil.Marshal(list)
	return bytes.Trim(data, "[]"), err
}

func (e encoder) encodeUserMessage(blocks []sdk.ContentBlock) []message {
	var texts []string
	var parts []part
	for _, b := range blocks {
		if text := e.encodeText(b); text != "" {
			texts, parts = append(texts, text), append(parts, part{Type: "text", Text: text})
		}
		for _, image := range e.supportedImages(b) {
			p := part{Type: "image_url"}
			p.Image.URL = "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
			parts = append(parts, p)
		}
	}
	if len(parts) > len(texts) {
		return []message{{Role: "user", Content: content{parts: parts}}}
	}
	return []message{{Role: "user", Content: content{text: strings.Join(texts, "\n\n")}}}
}

func (e encoder) supportedImages(b sdk.ContentBlock) []sdk.Image {
	if !e.target.Model.Images {
		return nil
	}
	return b.Images
}

func (e encoder) encodeText(b sdk.ContentBlock) string {
	if len(e.supportedImages(b)) < len(b.Images) {
		return b.Text + "\n[Image omitted: this model cannot see it.]"
	}
	return b.Text
}

func (e encoder) encodeAssistantMessage(m sdk.Message, withReasoning bool) []message {
	out := message{Role: "assistant"}
	var texts []string
	for _, b := range m.Blocks {
		switch b.Kind {
		case sdk.BlockText:
			texts = append(texts, b.Text)
		case sdk.BlockCall:
			c := toolCall{ID: e.encodeCallID(b.CallID, m.Family), Type: "function"}
			c.Function.Name, c.Function.Arguments = encodeToolName(b.Tool), string(httpstream.EncodeInputObject(b.Input))
			if withReasoning {
				c.Extra = e.decodeMetadata(b).Extra
			}
			out.Calls = append(out.Calls, c)
		}
	}
	if len(texts) == 0 && len(out.Calls) == 0 {
		return nil // servers reject a message with only reasoning
	}
	out.Content.text = strings.Join(texts, "\n\n")
	if e.requiresReasoningContent {
		out.ReasoningContent = new(string)
	}
	for _, b := range m.Blocks {
		if withReasoning && b.Kind == sdk.BlockThinking {
			out.addReasoning(b.Text, e.decodeMetadata(b))
		}
	}
	return []message{out}
}

// encodeToolResults encodes the results in m. Tool messages can contain only text, so images follow in a
// user message.
func (e encoder) encodeToolResults(m sdk.Message) (list []message) {
	family := e.findCallerFamily(m)
	var imageBlocks []sdk.ContentBlock
	for _, b := range m.Blocks {
		id, text := e.encodeCallID(b.CallID, family), cmp.Or(e.encodeText(b), "(no output)")
		if b.IsError {
			text = "Error: " + text
		}
		list = append(list, message{Role: "tool", ToolCallID: id, Content: content{text: text}})
		if images := e.supportedImages(b); len(images) > 0 {
			imageBlocks = append(imageBlocks, sdk.ContentBlock{Text: "From the result of " + id + ":", Images: images})
		}
	}
	if len(imageBlocks) == 0 {
		return list
	}
	if e.noUserAfterTool {
		list = append(list, message{Role: "assistant", Content: content{text: fillerAssistantText}})
	}
	return append(list, e.encodeUserMessage(imageBlocks)...)
}

// findCallerFamily returns the family of the assistant message that precedes results.
func (e encoder) findCallerFamily(results sdk.Message) string {
	history := e.req.Messages
	for i := len(history) - 1; i > 0; i-- {
		if history[i].Seq == results.Seq && history[i].Role == sdk.RoleTool {
			return history[i-1].Family
		}
	}
	return ""
}

// encodeCallID returns id in a form that the server accepts. IDs that the same server generated are not
// changed, because some contain a signature or a pattern that the model was trained on.
func (e encoder) encodeCallID(id, family string) string {
	switch {
	case e.shortCallIDs && (len(id) != shortCallIDLength || strings.ContainsAny(id, "_-")):
		return httpstream.SanitizeIdentifier("#"+id, shortCallIDLength) // the "#" prefix forces hashing
	case e.shortCallIDs:
		return httpstream.SanitizeIdentifier(id, shortCallIDLength)
	case family == e.target.Cache.Family:
		return id
	}
	return httpstream.SanitizeIdentifier(id, maxCallIDLength)
}

func encodeToolName(name string) string {
	return httpstream.SanitizeIdentifier(name, maxToolNameLength)
}

// decodeToolName is the inverse of encodeToolName for the names in tools.
func decodeToolName(tools []sdk.ToolSpec, name string) string {
	if i := slices.IndexFunc(tools, func(t sdk.ToolSpec) bool { return encodeToolName(t.Name) == name }); i >= 0 {
		return tools[i].Name
	}
	return name
}
