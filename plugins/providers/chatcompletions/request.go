package chatcompletions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/modelcatalog"
	"weft/plugins/providers/internal/provider"
)

// An encoder encodes one request.
type encoder struct {
	quirks
	target provider.Target
	req    sdk.Request
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// requestOptions may change between rounds, so they follow the messages.
type requestOptions struct {
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Reasoning           struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Thinking     json.RawMessage `json:"thinking,omitempty"`
	ToolStream   bool            `json:"tool_stream,omitempty"`
	SessionID    string          `json:"session_id,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

func (e encoder) encodeRequest() (httpstream.Body, error) {
	encoded, err := e.target.Cache.Encode(e.req, e)
	if err != nil {
		return nil, err
	}
	tail, err := jsonutil.Marshal(e.buildOptions())
	if err != nil {
		return nil, err
	}
	body := append(make(httpstream.Body, 0, 2*len(encoded.Messages)+3), encoded.Preamble)
	comma, fillerMessage := []byte(","), []byte(`,{"role":"assistant","content":"`+fillerAssistantText+`"},`)
	var previous sdk.Role
	for _, m := range encoded.Messages {
		switch {
		case len(m.JSON) == 0:
			continue
		case e.noUserAfterTool && previous == sdk.RoleTool && m.Role == sdk.RoleUser:
			body = append(body, fillerMessage)
		case previous != "" || len(e.req.System) > 0:
			body = append(body, comma)
		}
		body, previous = append(body, m.JSON), m.Role
	}
	return append(body, []byte("],"), tail[1:]), nil
}

// EncodePreamble implements [httpstream.Encoder]. The result ends inside the messages array.
func (e encoder) EncodePreamble(system []string, specs []sdk.ToolSpec) ([]byte, error) {
	head := struct {
		Model    string    `json:"model"`
		Tools    []tool    `json:"tools,omitempty"`
		Messages []message `json:"messages"`
	}{Model: e.req.Model, Messages: []message{}}
	for _, spec := range specs {
		schema, err := httpstream.CanonicalizeJSON(spec.Schema)
		if err != nil {
			return nil, fmt.Errorf("encode the schema of tool %s: %w", spec.Name, err)
		}
		t := tool{Type: "function"}
		t.Function.Name, t.Function.Description, t.Function.Parameters = encodeToolName(spec.Name), spec.Description, schema
		head.Tools = append(head.Tools, t)
	}
	if len(system) > 0 {
		head.Messages = []message{{Role: "system", Content: content{text: strings.Join(system, "\n\n")}}}
	}
	data, err := jsonutil.Marshal(head)
	return bytes.TrimSuffix(data, []byte("]}")), err
}

func (e encoder) buildOptions() requestOptions {
	o := requestOptions{Stream: true, ToolStream: e.toolStream && len(e.req.Tools) > 0}
	if !e.omitStreamOptions {
		o.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if e.completionTokens {
		o.MaxCompletionTokens = e.maxOutputTokens()
	} else {
		o.MaxTokens = e.maxOutputTokens()
	}
	if e.nestedEffort {
		o.Reasoning.Effort = e.req.Effort
	} else {
		o.ReasoningEffort = e.req.Effort
	}
	if e.target.Model.Reasoning {
		o.Thinking = e.thinking
	}
	if e.sessionField {
		o.SessionID = e.req.Session
	}
	if e.cacheOptInPrefix != "" && strings.HasPrefix(strings.TrimPrefix(e.req.Model, "~"), e.cacheOptInPrefix) {
		o.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return o
}

// maxOutputTokens returns the model's output limit if the catalog or the settings specify it. Otherwise it
// returns 0, because a server may reject an estimated limit.
func (e encoder) maxOutputTokens() int {
	t := e.target
	isSet := func(prefix string) bool { return t.Settings.Get(prefix+"max_output_tokens", 0) > 0 }
	if _, listed := modelcatalog.Find(t.ID, e.req.Model); listed || isSet(t.Prefix) ||
		isSet(t.Prefix+"models."+e.req.Model+".") {
		return t.Model.MaxOutput
	}
	return 0
}
