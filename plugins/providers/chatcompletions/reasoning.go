package chatcompletions

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
)

// A reasoningField is the name of the field in which a server sends reasoning text. Requests use the same
// field, because servers reject the others.
type reasoningField string

const (
	fieldReasoningContent reasoningField = "reasoning_content"
	fieldReasoning        reasoningField = "reasoning"
	fieldContent          reasoningField = "content"
)

// nativeMetadata is the [sdk.ContentBlock.Native] of reasoning or of a signed call. Model and one other
// field are set.
type nativeMetadata struct {
	Model   string          `json:"model"`
	Field   reasoningField  `json:"field,omitempty"`
	Details json.RawMessage `json:"details,omitempty"`
	Extra   json.RawMessage `json:"extra,omitempty"`
}

// decodeMetadata returns the metadata of b. It omits signatures from another model, because a router serves
// models of several vendors.
func (e encoder) decodeMetadata(b sdk.ContentBlock) (s nativeMetadata) {
	native, err := httpstream.CanonicalizeJSON(b.Native)
	if err != nil || json.Unmarshal(native, &s) != nil || s.Field == "" && s.Model != e.req.Model {
		return nativeMetadata{}
	}
	return s
}

func (m *message) addReasoning(text string, s nativeMetadata) {
	switch s.Field {
	case fieldReasoningContent:
		m.ReasoningContent = &text
	case fieldReasoning:
		m.Reasoning = text
	case fieldContent:
		m.Content.parts = []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: text}}}}
		if m.Content.text != "" {
			m.Content.parts = append(m.Content.parts, part{Type: "text", Text: m.Content.text})
		}
	default:
		m.ReasoningDetails = s.Details
	}
}

// reasoningDetails merges the streamed fragments of reasoning_details, and preserves unknown fields.
type reasoningDetails []*reasoningDetail

type reasoningDetail struct {
	kind      string
	index     int64
	textField string // "" for an entry that arrives in one fragment
	text      strings.Builder
	signed    bool
	fields    map[string]json.RawMessage
}

// addFragment merges fragment into list, and returns its displayable text.
func (list *reasoningDetails) addFragment(fragment gjson.Result) (text string) {
	if !fragment.IsObject() {
		return ""
	}
	d := &reasoningDetail{kind: fragment.Get("type").Str, index: fragment.Get("index").Int()}
	if name := strings.TrimPrefix(d.kind, "reasoning."); name == "text" || name == "summary" {
		d.textField, text = name, fragment.Get(name).Str
	}
	if open := list.findOpenDetail(d, text); open != nil {
		d = open
	} else {
		d.fields = map[string]json.RawMessage{}
		*list = append(*list, d)
	}
	d.text.WriteString(text)
	d.signed = d.signed || fragment.Get("signature").Str != ""
	for name, value := range fragment.ForEach {
		if d.fields[name.Str] == nil || value.String() != "" {
			d.fields[name.Str] = json.RawMessage(value.Raw)
		}
	}
	return text
}

// findOpenDetail returns the entry that fragment continues, or nil. Text after a signature starts a new
// entry.
func (list reasoningDetails) findOpenDetail(fragment *reasoningDetail, text string) *reasoningDetail {
	for i := len(list) - 1; i >= 0 && fragment.textField != ""; i-- {
		switch d := list[i]; {
		case d.index != fragment.index:
		case d.kind == fragment.kind && (!d.signed || text == ""):
			return d
		default:
			return nil
		}
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (d *reasoningDetail) MarshalJSON() ([]byte, error) {
	if d.textField != "" {
		d.fields[d.textField], _ = json.Marshal(d.text.String()) // a string always encodes
	}
	return json.Marshal(d.fields)
}
