package anthropic

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

const family = "anthropic/anthropic"

// A parsedRequest contains the request fields that the tests check.
type parsedRequest struct {
	Messages []struct {
		Role    string
		Content []struct {
			Type, ID, Name string
			Input          json.RawMessage
			CallID         string `json:"tool_use_id"`
		}
	}
}

func parseRequest(t testing.TB, body string) (s parsedRequest) {
	t.Helper()
	if err := json.Unmarshal([]byte(body), &s); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return s
}

func mustEncode(t testing.TB, id string, req sdk.Request) string {
	t.Helper()
	req.Model = id
	e := encoder{
		model: parseModelID(id), capabilities: messagesAPI{}.ResolveModel(nil, id, sdk.Model{}), thinkingEnabled: true,
	}
	body, err := e.encodeRequest(&httpstream.Cache{Family: family}, req,
		requestOptions{MaxTokens: e.capabilities.MaxOutput, Stream: true})
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.Join(body, nil))
}

func buildRequestAfter(t testing.TB, reply sdk.Reply) sdk.Request {
	t.Helper()
	return providertest.BuildRequestAfter(t, family, defaultModel, reply)
}

func mustDecode(t testing.TB, stream string) sdk.Reply {
	t.Helper()
	reply, err := decodeStream(stream, providertest.Discard{})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestRequestPreservesReplyBlocksAndOrder(t *testing.T) {
	const cacheControl = `"cache_control":{"type":"ephemeral"}`
	expected := `{"model":"claude-sonnet-5-5","max_tokens":64000,"stream":true,"thinking":{"type":"adaptive","display":"summarized"},` +
		`"tools":[{"name":"Read","description":"Reads.","input_schema":{"type":"object"}}],` +
		`"system":[{"type":"text","text":"Be <brief>.",` + cacheControl + `}],"messages":[` +
		`{"role":"user","content":[{"type":"text","text":"Go.",` + cacheControl + `}]},` +
		`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"c2ln+/="},` +
		`{"type":"redacted_thinking","data":"b3BhcXVl"},{"type":"thinking","thinking":"","signature":"cXVpZXQ="},` +
		`{"type":"text","text":"A \"é\"\n"},{"type":"tool_use","id":"c4","name":"Read","input":{"path":"\u003ca\u003e"}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c4","content":"Not run: the turn ended first.","is_error":true},` +
		`{"type":"text","text":"More.",` + cacheControl + `}]}]}`

	reply := mustDecode(t, allBlockKindsStream())
	req := buildRequestAfter(t, reply)
	resumed := mustEncode(t, defaultModel, req)
	req.Messages[1].Blocks = reply.Blocks
	if live := mustEncode(t, defaultModel, req); live != expected || resumed != expected {
		t.Errorf("live    %s\nresumed %s\nwant    %s", live, resumed, expected)
	}
}

func TestRequestOmitsThinkingThatServerWouldReject(t *testing.T) {
	signed := func() sdk.Request { return buildRequestAfter(t, mustDecode(t, allBlockKindsStream())) }
	afterReset, otherFamily := signed(), signed()
	afterReset.HistoryResetSeq = 4
	otherFamily.Messages[1].Family = "other"
	unsigned := buildRequestAfter(t,
		mustDecode(t, messageStream("end_turn", thinkingEvents(0, "Hm.")+stopEvent(0), textEvents(1, "hi"))))

	for name, test := range map[string]struct {
		model string
		req   sdk.Request
		first string
	}{
		"before a history reset": {defaultModel, afterReset, "text"},
		"another family's":       {defaultModel, otherFamily, "text"},
		"unsigned, to Claude":    {defaultModel, unsigned, "text"},
		"unsigned, to another":   {"qwen", unsigned, "thinking"},
	} {
		if actual := parseRequest(t, mustEncode(t, test.model, test.req)).Messages[1].Content[0].Type; actual != test.first {
			t.Errorf("%s: the reply starts with %s", name, actual)
		}
	}
}

func TestRequestSanitizesMalformedCalls(t *testing.T) {
	input, _ := jsonutil.ParseCallInput(`{oops`)
	req := buildRequestAfter(t, sdk.Reply{
		Blocks: []sdk.ContentBlock{{Kind: sdk.BlockCall, CallID: "functions.Read:0", Tool: "no such", Input: input}},
	})
	messages := parseRequest(t, mustEncode(t, defaultModel, req)).Messages
	use, result := messages[1].Content[0], messages[2].Content[0]
	if string(use.Input) != `{"invalid_json":"{oops"}` || use.ID != result.CallID ||
		strings.ContainsAny(use.ID+use.Name, ".: ") {
		t.Errorf("got %+v and %+v", use, result)
	}
	if validate, err := req.Tools[0].Validator(); err != nil || validate(input) == nil {
		t.Errorf("the call could run (%v)", err)
	}
}

func TestNonClaudeRequestOmitsOptionalFields(t *testing.T) {
	req := buildRequestAfter(t, sdk.Reply{})
	expected := `{"model":"toy","max_tokens":8192,"stream":true,` +
		`"tools":[{"name":"Read","description":"Reads.","input_schema":{"type":"object"}}],` +
		`"system":[{"type":"text","text":"Be <brief>."}],` +
		`"messages":[{"role":"user","content":[{"type":"text","text":"Go."},{"type":"text","text":"More."}]}]}`
	if actual := mustEncode(t, "toy", req); actual != expected {
		t.Errorf("got %s", actual)
	}
}

func TestRequestEncodesEffort(t *testing.T) {
	req := buildRequestAfter(t, sdk.Reply{})
	req.Effort = "low"
	for id, expected := range map[string]string{
		defaultModel: `"output_config":{"effort":"low"}`, "claude-haiku-4-5": `"budget_tokens":4000},"tools"`,
	} {
		if actual := mustEncode(t, id, req); !strings.Contains(actual, expected) {
			t.Errorf("%s lacks %s", actual, expected)
		}
	}
}

func TestRequestEncodesImages(t *testing.T) {
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}`
	png := []sdk.Image{{MediaType: "image/png", Data: []byte("png")}}
	req := sdk.Request{Messages: []sdk.Message{
		{Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: "See.", Images: png}}},
		{Role: sdk.RoleTool, Blocks: []sdk.ContentBlock{
			{Kind: sdk.BlockResult, CallID: "a", Text: "bad", IsError: true, Images: png},
			{Kind: sdk.BlockResult, CallID: "b", Text: "good", Images: png},
		}},
	}}
	expected := image + `},{"type":"text","text":"See."},{"type":"tool_result","tool_use_id":"a","content":"bad","is_error":true},` +
		`{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"good"},` + image + `}]},` + image
	if actual := mustEncode(t, defaultModel, req); !strings.Contains(actual, expected) {
		t.Errorf("got %s", actual)
	}
	if actual := mustEncode(t, "toy", req); strings.Contains(actual, "cG5n") ||
		strings.Count(actual, "Image omitted") != 3 {
		t.Errorf("a model without image support got %s", actual)
	}
}

func TestThinkingOptionsDependOnModelVersion(t *testing.T) {
	const (
		none   = `{}`
		auto   = `{"thinking":{"type":"adaptive","display":"summarized"}}`
		budget = `{"thinking":{"type":"enabled","budget_tokens":16000}}`
		least  = `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`
	)
	for _, test := range []struct {
		id        string
		maxOutput int
		on, off   string
	}{
		{"claude-haiku-4-5-20251001", 0, budget, none},
		{"claude-haiku-4-5", 1500, none, none},
		{"claude-sonnet-4-6", 0, auto, `{"thinking":{"type":"disabled"}}`},
		{"claude-sonnet-5-5", 0, auto, `{"thinking":{"type":"between_tools"}}`},
		{"claude-opus-4-20250514", 0, budget, none},
		{"claude-haiku-5-5", 0, auto, `{"thinking":{"type":"disabled"}}`},
		{"claude-fable-5", 0, auto, least},
		{"claude-opus-5-6", 0, auto, least},
		{"claude-sonnet-5-9", 0, auto, least},
		{"toy", 0, none, none},
	} {
		for on, expected := range map[bool]string{true: test.on, false: test.off} {
			e := encoder{
				model:           parseModelID(test.id),
				capabilities:    messagesAPI{}.ResolveModel(nil, test.id, sdk.Model{MaxOutput: test.maxOutput}),
				thinkingEnabled: on,
			}
			if actual, _ := json.Marshal(e.buildReasoningOptions("")); string(actual) != expected {
				t.Errorf("%s with thinking %v: got %s, expected %s", test.id, on, actual, expected)
			}
		}
	}
}
