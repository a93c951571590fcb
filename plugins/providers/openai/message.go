package openai

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
)

const imageOmittedNote = "\n[Image omitted: this model cannot see it.]"

// An inputItem is one element of a request's input. Type determines which fields are set.
type inputItem struct {
	Type    string   `json:"type"`
	Role    sdk.Role `json:"role,omitempty"`
	Phase   string   `json:"phase,omitempty"`
	Content []part   `json:"content,omitempty"`

	CallID    string          `json:"call_id,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    json.RawMessage `json:"output,omitempty"` // a string, or parts
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// EncodeMessage implements [httpstream.Encoder]. It returns the items, with commas between them.
func (e encoder) EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error) {
	// A truncated reply can end in reasoning, which the API rejects.
	for len(m.Blocks) > 0 && m.Blocks[len(m.Blocks)-1].Kind == sdk.BlockThinking {
		m.Blocks = m.Blocks[:len(m.Blocks)-1]
	}
	// The API validates reasoning and the following items by their IDs, so either every item of a reply is
	// sent unchanged, or the whole reply is rebuilt.
	if !withReasoning || slices.ContainsFunc(m.Blocks, func(b sdk.ContentBlock) bool { return !e.canReplay(b) }) {
		return e.rebuildMessage(m)
	}
	items := make([][]byte, len(m.Blocks))
	for i, b := range m.Blocks {
		var err error
		if items[i], err = httpstream.CanonicalizeJSON(b.Native); err != nil {
			return e.rebuildMessage(m)
		}
	}
	return bytes.Join(items, []byte(",")), nil
}

// canReplay reports whether the server accepts b.Native in a request with store=false.
func (e encoder) canReplay(b sdk.ContentBlock) bool {
	native := gjson.ParseBytes(b.Native)
	switch b.Kind {
	case sdk.BlockThinking:
		return native.Get("encrypted_content").Str != "" || native.Get("content.0.text").Str != ""
	case sdk.BlockCall:
		return native.Get("call_id").Str == httpstream.SanitizeIdentifier(b.CallID, maxIdentifierLength) &&
			native.Get("name").Str == httpstream.SanitizeIdentifier(b.Tool, maxIdentifierLength) &&
			native.Get("namespace").Str == e.namespace
	}
	return native.IsObject()
}

// rebuildMessage encodes m from the API-independent fields, without reasoning or item IDs.
func (e encoder) rebuildMessage(m sdk.Message) ([]byte, error) {
	items := make([]inputItem, 0, len(m.Blocks))
	for _, b := range m.Blocks {
		switch {
		case b.Kind == sdk.BlockCall:
			items = append(items, inputItem{
				Type: "function_call", CallID: httpstream.SanitizeIdentifier(b.CallID, maxIdentifierLength),
				Namespace: e.namespace,
				Name:      httpstream.SanitizeIdentifier(b.Tool, maxIdentifierLength),
				Arguments: string(httpstream.EncodeInputObject(b.Input)),
			})
		case b.Kind == sdk.BlockResult:
			output, err := e.encodeOutput(b)
			if err != nil {
				return nil, err
			}
			items = append(items, inputItem{
				Type: "function_call_output", CallID: httpstream.SanitizeIdentifier(b.CallID, maxIdentifierLength),
				Output: output,
			})
		case b.Kind != sdk.BlockText:
		case m.Role == sdk.RoleAssistant:
			assistantItem := inputItem{Type: "message", Role: m.Role, Content: []part{{Type: "output_text", Text: b.Text}}}
			if m.Family == e.family {
				assistantItem.Phase = gjson.GetBytes(b.Native, "phase").Str
			}
			items = append(items, assistantItem)
		case len(items) > 0 && items[len(items)-1].Role == sdk.RoleUser:
			last := &items[len(items)-1]
			last.Content = append(last.Content, e.encodeParts(b)...)
		default:
			items = append(items, inputItem{Type: "message", Role: sdk.RoleUser, Content: e.encodeParts(b)})
		}
	}
	data, err := jsonutil.Marshal(items)
	return bytes.Trim(data, "[]"), err
}

// encodeOutput encodes a tool result as a string unless it has images, because some servers reject parts.
func (e encoder) encodeOutput(b sdk.ContentBlock) ([]byte, error) {
	if e.supportsImages && len(b.Images) > 0 {
		return jsonutil.Marshal(e.encodeParts(b))
	}
	return jsonutil.Marshal(e.encodeText(b))
}

func (e encoder) encodeText(b sdk.ContentBlock) string {
	if !e.supportsImages && len(b.Images) > 0 {
		return b.Text + imageOmittedNote
	}
	return b.Text
}

func (e encoder) encodeParts(b sdk.ContentBlock) (parts []part) {
	if text := e.encodeText(b); text != "" {
		parts = append(parts, part{Type: "input_text", Text: text})
	}
	if !e.supportsImages {
		return parts
	}
	for _, image := range b.Images {
		url := "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, part{Type: "input_image", ImageURL: url, Detail: "auto"})
	}
	return parts
}
