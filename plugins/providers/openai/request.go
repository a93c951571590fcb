package openai

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

const (
	maxIdentifierLength = 64 // applies to call IDs, tool names and cache keys
	minOutputTokens     = 16
	planNamespace       = "weft"
)

// An encoder encodes requests for one model.
type encoder struct {
	model, family  string
	supportsImages bool
	namespace      string // the namespace of the tools, if the server requires one
}

// A preamble contains the request fields that precede the input.
type preamble struct {
	Model        string `json:"model"`
	Instructions string `json:"instructions,omitempty"`
	Tools        []tool `json:"tools,omitempty"`
}

// A tool is a function, or a namespace of them.
type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      *bool           `json:"strict,omitempty"` // the server may enable it unless it is explicitly false
	Tools       []tool          `json:"tools,omitempty"`
}

// requestOptions follow the input, so that they can change without invalidating the cached prefix.
type requestOptions struct {
	Stream    bool      `json:"stream,omitempty"`
	Store     *bool     `json:"store,omitempty"`
	MaxOutput int       `json:"max_output_tokens,omitempty"`
	Reasoning reasoning `json:"reasoning,omitzero"`
	Include   []string  `json:"include,omitempty"`
	CacheKey  string    `json:"prompt_cache_key,omitempty"`
}

type reasoning struct {
	Effort  string `json:"effort,omitempty"`
	Summary string `json:"summary,omitempty"`
}

func buildOptions(t provider.Target, req sdk.Request) requestOptions {
	o := requestOptions{Stream: true, Store: new(false)}
	if !usesChatGPTPlan(t) {
		o.MaxOutput = max(t.Model.MaxOutput, minOutputTokens)
	}
	if t.Model.Reasoning {
		o.Reasoning, o.Include = reasoning{Effort: req.Effort, Summary: "auto"}, []string{"reasoning.encrypted_content"}
		// Some models do not reason unless an effort is set.
		if req.Effort == "" && slices.Contains(t.Model.Efforts, "medium") {
			o.Reasoning.Effort = "medium"
		}
	}
	if req.Session != "" && (t.Model.Caching || t.Official || t.ID == azure) {
		o.CacheKey = httpstream.SanitizeIdentifier(req.Session, maxIdentifierLength)
	}
	return o
}

// encodeRequest returns the request body, reusing the cached messages.
func encodeRequest(t provider.Target, req sdk.Request, o requestOptions) (httpstream.Body, error) {
	e := encoder{model: req.Model, family: t.Cache.Family, supportsImages: t.Model.Images}
	if usesChatGPTPlan(t) {
		// Change the model in the cache key, because a sign-in during a session changes the encoding.
		e.namespace, req.Model = planNamespace, req.Model+" on a plan"
	}
	encoded, err := t.Cache.Encode(req, e)
	if err != nil {
		return nil, err
	}
	tail, err := jsonutil.Marshal(o)
	if err != nil {
		return nil, err
	}
	comma := []byte(",")
	body := append(make(httpstream.Body, 0, 2*len(encoded.Messages)+4), encoded.Preamble)
	for _, m := range encoded.Messages {
		if len(m.JSON) == 0 {
			continue
		}
		if len(body) > 1 {
			body = append(body, comma)
		}
		body = append(body, m.JSON)
	}
	if string(tail) == "{}" {
		return append(body, []byte("]}")), nil
	}
	return append(body, []byte("],"), tail[1:]), nil
}

// EncodePreamble implements [httpstream.Encoder]. The result ends inside the input array.
func (e encoder) EncodePreamble(system []string, tools []sdk.ToolSpec) ([]byte, error) {
	p := preamble{Model: e.model, Instructions: strings.TrimSpace(strings.Join(system, "\n\n"))}
	for _, spec := range tools {
		schema, err := httpstream.CanonicalizeSchema(spec)
		if err != nil {
			return nil, err
		}
		p.Tools = append(p.Tools, tool{
			Type: "function", Name: spec.Name, Description: spec.Description, Parameters: schema, Strict: new(false),
		})
	}
	if e.namespace != "" && len(p.Tools) > 0 {
		p.Tools = []tool{
			{Type: "namespace", Name: e.namespace, Description: "Tools that run on the user's machine.", Tools: p.Tools},
		}
	}
	data, err := jsonutil.Marshal(p)
	return append(bytes.TrimSuffix(data, []byte("}")), `,"input":[`...), err
}
