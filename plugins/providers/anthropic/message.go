package anthropic

import (
	"bytes"
	"encoding/json"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
)

const (
	maxCallIDLength   = 64
	maxToolNameLength = 128
)

// A contentBlock is one block of a request. Type determines which fields are set.
type contentBlock struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	// These two are pointers because they must be sent even when empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature *string `json:"signature,omitempty"`
	Redacted  string  `json:"data,omitempty"`

	CallID string          `json:"id,omitempty"`
	Tool   string          `json:"name,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`

	ToolUseID string     `json:"tool_use_id,omitempty"`
	Result    toolResult `json:"content,omitzero"`
	IsError   bool       `json:"is_error,omitempty"`

	Source imageSource `json:"source,omitzero"`

	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// A toolResult is the content of a tool_result block.
type toolResult struct {
	text   string
	images []contentBlock
}

// MarshalJSON encodes a result without images as a string, which every compatible server accepts.
func (r toolResult) MarshalJSON() ([]byte, error) {
	if len(r.images) == 0 {
		return jsonutil.Marshal(r.text)
	}
	return jsonutil.Marshal(append([]contentBlock{{Type: "text", Text: r.text}}, r.images...))
}

// nativeMetadata is the [sdk.ContentBlock.Native] of a complete thinking block. It is empty if the server
// does not sign thinking.
type nativeMetadata struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

// EncodeMessage implements [httpstream.Encoder]. It returns the content blocks, with commas
// between them.
func (e encoder) EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error) {
	// A truncated reply can end in thinking, which the API rejects.
	blocks := m.Blocks
	for len(blocks) > 0 && blocks[len(blocks)-1].Kind == sdk.BlockThinking {
		blocks = blocks[:len(blocks)-1]
	}
	contents := make([]contentBlock, 0, len(blocks))
	var afterResults []contentBlock
	for _, b := range blocks {
		switch b.Kind {
		case sdk.BlockText:
			contents = append(append(contents, e.encodeImages(b)...), contentBlock{Type: "text", Text: b.Text})
		case sdk.BlockCall:
			id, name := httpstream.SanitizeIdentifier(b.CallID, maxCallIDLength), httpstream.SanitizeIdentifier(b.Tool, maxToolNameLength)
			contents = append(contents, contentBlock{
				Type: "tool_use", CallID: id, Tool: name, Input: httpstream.EncodeInputObject(b.Input),
			})
		case sdk.BlockResult:
			id := httpstream.SanitizeIdentifier(b.CallID, maxCallIDLength)
			result := toolResult{text: b.Text, images: e.encodeImages(b)}
			if b.IsError { // an error result may contain only text
				afterResults, result.images = append(afterResults, result.images...), nil
			}
			contents = append(contents, contentBlock{Type: "tool_result", ToolUseID: id, Result: result, IsError: b.IsError})
		case sdk.BlockThinking:
			if thinkingBlock, ok := e.encodeThinking(b); ok && withReasoning {
				contents = append(contents, thinkingBlock)
			}
		}
	}
	data, err := jsonutil.Marshal(append(contents, afterResults...))
	return bytes.Trim(data, "[]"), err
}

func (e encoder) encodeImages(b sdk.ContentBlock) (list []contentBlock) {
	for _, image := range b.Images {
		if e.capabilities.Images {
			list = append(list, contentBlock{
				Type: "image", Source: imageSource{Type: "base64", MediaType: image.MediaType, Data: image.Data},
			})
		} else {
			list = append(list, contentBlock{Type: "text", Text: "[Image omitted: this model cannot see images.]"})
		}
	}
	return list
}

// encodeThinking returns b as the server sent it. ok is false if the model would reject it.
func (e encoder) encodeThinking(b sdk.ContentBlock) (block contentBlock, ok bool) {
	var s nativeMetadata
	switch {
	case json.Unmarshal(b.Native, &s) != nil, s == nativeMetadata{} && e.model.isClaude():
		return contentBlock{}, false
	case s.Redacted != "":
		return contentBlock{Type: "redacted_thinking", Redacted: s.Redacted}, true
	}
	return contentBlock{Type: "thinking", Thinking: &b.Text, Signature: &s.Signature}, true
}
