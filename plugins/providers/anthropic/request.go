package anthropic

import (
	"bytes"
	"encoding/json"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

// An encoder encodes requests for one model.
type encoder struct {
	model           modelInfo
	capabilities    sdk.Model
	official        bool
	thinkingEnabled bool
}

func newEncoder(t provider.Target, id string) encoder {
	return encoder{
		model: parseModelID(id), capabilities: t.Model, official: t.Official,
		thinkingEnabled: t.Settings.Get(t.Prefix+thinkingKey, true),
	}
}

// requestOptions are the request fields that are not cached, because they can differ between requests.
type requestOptions struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens,omitempty"`
	Stream    bool   `json:"stream,omitempty"`
	reasoningOptions
}

// A preamble contains the request fields that precede the messages.
type preamble struct {
	Tools    []tool         `json:"tools,omitempty"`
	System   []contentBlock `json:"system,omitempty"`
	Messages []struct{}     `json:"messages"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	// Eager makes the server stream the tool input without buffering. Gateways may reject the field.
	Eager bool `json:"eager_input_streaming,omitempty"`
}

const ephemeralCacheControl = `{"type":"ephemeral"}`

// EncodePreamble implements [httpstream.Encoder]. The result follows the options, and ends inside the
// messages array.
func (e encoder) EncodePreamble(system []string, tools []sdk.ToolSpec) ([]byte, error) {
	p := preamble{Messages: []struct{}{}}
	for _, spec := range tools {
		schema, err := httpstream.CanonicalizeSchema(spec)
		if err != nil {
			return nil, err
		}
		p.Tools = append(p.Tools, tool{Name: spec.Name, Description: spec.Description, Schema: schema, Eager: e.official})
	}
	for _, text := range system {
		if strings.TrimSpace(text) != "" {
			p.System = append(p.System, contentBlock{Type: "text", Text: text})
		}
	}
	if e.model.isClaude() && len(p.System) > 0 {
		p.System[len(p.System)-1].CacheControl = json.RawMessage(ephemeralCacheControl)
	}
	data, err := jsonutil.Marshal(p)
	return bytes.TrimSuffix(bytes.TrimPrefix(data, []byte("{")), arrayAndObjectEnd), err
}

func (e encoder) encodeRequest(cache *httpstream.Cache, req sdk.Request, o requestOptions) (httpstream.Body, error) {
	encoded, err := cache.Encode(req, e)
	if err != nil {
		return nil, err
	}
	o.Model, o.reasoningOptions = req.Model, e.buildReasoningOptions(req.Effort)
	head, err := jsonutil.Marshal(o)
	return e.assembleBody(bytes.TrimSuffix(head, []byte("}")), encoded), err
}

// The JSON fragments that assembleBody inserts between the encoded parts.
var (
	openUser             = []byte(`{"role":"user","content":[`)
	openAssistant        = []byte(`{"role":"assistant","content":[`)
	comma                = []byte(`,`)
	closeMessage         = []byte(`]},`)
	arrayAndObjectEnd    = []byte(`]}`)
	cacheControlAndClose = []byte(`,"cache_control":` + ephemeralCacheControl + `}`)
)

// assembleBody concatenates head and encoded, and merges adjacent messages that have the same API role.
func (e encoder) assembleBody(head []byte, encoded httpstream.EncodedRequest) httpstream.Body {
	previousEnd, end := findCacheBreakpoints(encoded.Messages)
	body := append(make(httpstream.Body, 0, 3*len(encoded.Messages)+7), head, comma, encoded.Preamble)
	var currentOpening []byte // the opening fragment of the current message
	for i, m := range encoded.Messages {
		if len(m.JSON) == 0 {
			continue
		}
		opening := openUser
		if m.Role == sdk.RoleAssistant {
			opening = openAssistant
		}
		switch {
		case currentOpening == nil:
			body = append(body, opening)
		case bytes.Equal(currentOpening, opening):
			body = append(body, comma)
		default:
			body = append(body, closeMessage, opening)
		}
		currentOpening = opening
		if e.model.isClaude() && (i == previousEnd || i == end) {
			body = append(body, m.JSON[:len(m.JSON)-1], cacheControlAndClose) // insert cache_control into the last block
		} else {
			body = append(body, m.JSON)
		}
	}
	if currentOpening != nil {
		body = append(body, arrayAndObjectEnd)
	}
	return append(body, arrayAndObjectEnd)
}

// findCacheBreakpoints returns the indexes of the last messages of the previous request and of this one.
// Both get cache_control, because the API searches only 20 blocks before a breakpoint.
func findCacheBreakpoints(messages []httpstream.EncodedMessage) (previousEnd, end int) {
	replyIndex := len(messages) - 1
	for replyIndex >= 0 && messages[replyIndex].Role != sdk.RoleAssistant {
		replyIndex--
	}
	return replyIndex - 1, len(messages) - 1
}
