package gemini

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/provider"
)

// An encoder encodes requests for one model.
type encoder struct {
	generation   generation
	capabilities sdk.Model
}

func newEncoder(t provider.Target, id string) encoder {
	return encoder{generation: detectGeneration(id), capabilities: t.Model}
}

// A preamble contains the request fields that precede the messages.
type preamble struct {
	System   instruction        `json:"systemInstruction,omitzero"`
	Tools    []toolDeclarations `json:"tools,omitempty"`
	Contents []struct{}         `json:"contents"`
}

type instruction struct {
	Parts []part `json:"parts"`
}

type toolDeclarations struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// The alternative field "parameters" accepts only a subset of JSON Schema.
	Schema json.RawMessage `json:"parametersJsonSchema"`
}

// requestOptions are the last fields of a request, because they can differ between requests. At least one
// is always set.
type requestOptions struct {
	Model        string           `json:"model,omitempty"`
	Config       generationConfig `json:"generationConfig,omitzero"`
	Continuation string           `json:"continuationToken,omitempty"`
	Store        *bool            `json:"store,omitempty"`
}

type generationConfig struct {
	MaxOutput int      `json:"maxOutputTokens"`
	Thinking  thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	Include bool   `json:"includeThoughts"`
	Level   string `json:"thinkingLevel,omitempty"`
	Budget  int    `json:"thinkingBudget,omitempty"`
}

// buildOptions returns the options of a generateContent request to baseURL. Google's host
// logs each request unless store is false; Vertex AI and other servers reject that field.
func (e encoder) buildOptions(baseURL, effort, continuation string) requestOptions {
	o := requestOptions{Config: e.buildGenerationConfig(effort), Continuation: continuation}
	if base, err := url.Parse(baseURL); err == nil && strings.EqualFold(base.Hostname(), googleHost) {
		o.Store = new(false)
	}
	return o
}

func (e encoder) buildGenerationConfig(effort string) generationConfig {
	c := generationConfig{MaxOutput: e.capabilities.MaxOutput, Thinking: thinking{Include: e.capabilities.Reasoning}}
	if e.generation == budgetThinking {
		c.Thinking.Budget = map[string]int{"low": 1_024, "medium": 8_192, "high": 24_576}[effort]
	} else {
		c.Thinking.Level = strings.ToUpper(effort)
	}
	return c
}

// EncodePreamble implements [httpstream.Encoder]. The result ends inside the contents array.
func (encoder) EncodePreamble(system []string, tools []sdk.ToolSpec) ([]byte, error) {
	p := preamble{Contents: []struct{}{}}
	for _, text := range system {
		if strings.TrimSpace(text) != "" {
			p.System.Parts = append(p.System.Parts, part{Text: &text})
		}
	}
	var functions []function
	for _, spec := range tools {
		schema, err := httpstream.CanonicalizeSchema(spec)
		if err != nil {
			return nil, err
		}
		functions = append(functions, function{Name: spec.Name, Description: spec.Description, Schema: schema})
	}
	if len(functions) > 0 {
		p.Tools = []toolDeclarations{{functions}}
	}
	data, err := jsonutil.Marshal(p)
	return bytes.TrimSuffix(data, closeTurn), err
}

// The JSON fragments that encodeRequest inserts between the encoded parts.
var (
	openUser      = []byte(`{"role":"user","parts":[`)
	openModel     = []byte(`{"role":"model","parts":[`)
	comma         = []byte(`,`)
	closeTurn     = []byte(`]}`)
	closeContents = []byte(`],`)
)

// encodeRequest returns the request body. It merges adjacent messages of one role, because a call may not
// follow a model turn. Tool results stay in a separate turn.
func (e encoder) encodeRequest(cache *httpstream.Cache, req sdk.Request, o requestOptions) (httpstream.Body, error) {
	encoded, err := cache.Encode(req, e)
	if err != nil {
		return nil, err
	}
	body := append(make(httpstream.Body, 0, 4*len(encoded.Messages)+4), encoded.Preamble)
	var role sdk.Role // the role of the current turn
	for _, m := range encoded.Messages {
		if len(m.JSON) == 0 {
			continue
		}
		open := openUser
		if m.Role == sdk.RoleAssistant {
			open = openModel
		}
		switch role {
		case "":
			body = append(body, open)
		case m.Role:
			body = append(body, comma)
		default:
			body = append(body, closeTurn, comma, open)
		}
		body, role = append(body, m.JSON), m.Role
	}
	if role != "" {
		body = append(body, closeTurn)
	}
	end, err := jsonutil.Marshal(o)
	return append(body, closeContents, bytes.TrimPrefix(end, []byte("{"))), err
}
