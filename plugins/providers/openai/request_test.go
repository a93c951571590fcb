package openai

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func newRequest() sdk.Request {
	return sdk.Request{
		Session: "s1", Model: "gpt-9", System: []string{"Be brief."},
		Tools:    []sdk.ToolSpec{{Name: "Read", Schema: json.RawMessage(`{"type": "object", "title": "<"}`)}},
		Messages: []sdk.Message{{Seq: 1, Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: "Go"}}}},
	}
}

// appendReply returns req with reply and the result of its call.
func appendReply(req sdk.Request, family string, reply sdk.Reply) sdk.Request {
	seq := int64(len(req.Messages))
	req.Messages = append(req.Messages,
		sdk.Message{Seq: seq + 1, Role: sdk.RoleAssistant, Family: family, Blocks: reply.Blocks},
		sdk.Message{Seq: seq + 2, Role: sdk.RoleTool, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockResult, CallID: "c1"}}})
	return req
}

func assertFields(t testing.TB, body string, expected map[string]string) {
	t.Helper()
	for path, value := range expected {
		if actual := gjson.Get(body, path).String(); actual != value {
			t.Errorf("%s is %q, expected %q in %s", path, actual, value, body)
		}
	}
}

func captureRequestBody(t *testing.T, req sdk.Request) string {
	bodies := make(chan string, 1)
	_, err := startProvider(t, openAI, func(_ *http.Request, body string) (int, string) {
		bodies <- body
		return http.StatusOK, buildStream(completedEvent, messageItem)
	}).Stream(t.Context(), req, &textRecorder{})
	requireNoError(t, err)
	return <-bodies
}

const openAIFamily = "responses/openai"

func TestRequestEncodesFieldsByModelCapabilities(t *testing.T) {
	req := appendReply(newRequest(), openAIFamily, mustDecode(t, buildStream(completedEvent, reasoningItem, callItem)))
	image := []sdk.Image{{MediaType: "image/png", Data: []byte("abc")}}
	req.Messages[0].Blocks[0].Images, req.Messages[2].Blocks[0].Images = image, image
	assertFields(t, captureRequestBody(t, req), map[string]string{
		"instructions": "Be brief.", "store": "false", "tools.0.strict": "false", "prompt_cache_key": "s1",
		"reasoning.effort":            "medium",
		"input.0.content.1.image_url": "data:image/png;base64,YWJj", "input.1.encrypted_content": "ciphertext",
		"input.2.id": "fc_1", "input.2.arguments": `{"a": "<"}`, "input.3.output.0.type": "input_image",
	})
	req.Model = "small"
	assertFields(t, captureRequestBody(t, req), map[string]string{
		"reasoning": "", "include": "", "input.0.content.#": "1", "input.3.output": imageOmittedNote,
	})
}

func TestRequestPrefixIsStableAcrossRoundsAndResumes(t *testing.T) {
	prefixes := make(chan string, 1)
	prefixes <- ""
	strict := func(_ *http.Request, body string) (int, string) {
		input := gjson.Get(body, "input")
		previous := <-prefixes
		prefixes <- body[:input.Index+len(input.Raw)-1]
		if !strings.HasPrefix(body, previous) {
			return http.StatusBadRequest, `{"error":{"message":"the prefix changed"}}`
		}
		return http.StatusOK, buildStream(completedEvent, reasoningItem, messageItem, callItem)
	}
	p, req := startProvider(t, openAI, strict), newRequest()
	for round, effort := range []string{"", "high", "low", "low"} {
		req.Effort = effort
		if round == 2 {
			p, req = startProvider(t, openAI, strict), providertest.RoundTripJSON(t, req)
		}
		reply, err := p.Stream(t.Context(), req, &textRecorder{})
		requireNoError(t, err)
		req = appendReply(req, p.Family, reply)
	}
	if n := strings.Count(<-prefixes, "ciphertext"); n != 3 {
		t.Errorf("%d reasoning items were sent, expected 3", n)
	}
}

func TestRequestOmitsReasoningThatServerWouldReject(t *testing.T) {
	reply := mustDecode(t, buildStream(completedEvent, reasoningItem, messageItem, callItem))
	afterReset := appendReply(appendReply(newRequest(), openAIFamily, reply), openAIFamily, reply)
	afterReset.HistoryResetSeq = 4
	assertFields(t, captureRequestBody(t, afterReset), map[string]string{
		"input.#.id": `["rs_1","msg_1","fc_1"]`, "input.4.id": "rs_1", "input.1.phase": "commentary",
	})

	unencrypted := mustDecode(t,
		buildStream(completedEvent, strings.ReplaceAll(reasoningItem, "ciphertext", ""), messageItem, callItem))
	for _, req := range []sdk.Request{
		appendReply(newRequest(), "responses/azure", reply), appendReply(newRequest(), openAIFamily, unencrypted),
	} {
		assertFields(t, captureRequestBody(t, req), map[string]string{
			"input.#.id": "[]", "input.#.type": `["message","message","function_call","function_call_output"]`,
		})
	}
}

// The CPU time includes the server's, which only discards the request.
func BenchmarkRoundAt150kTokens(b *testing.B) {
	stream := buildStream(completedEvent, reasoningItem, messageItem, callItem)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, stream)
	}))
	defer server.Close()
	p, req, reply := loadProvider(b, openAI, withBaseURL(openAI, server.URL)), newRequest(), mustDecode(b, stream)
	for range 150 {
		req = appendReply(req, openAIFamily, reply)
		req.Messages[len(req.Messages)-1].Blocks[0].Text = strings.Repeat("word", 1000)
	}
	readCPUTime := func() int64 {
		var used syscall.Rusage
		requireNoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
		return used.Utime.Nano() + used.Stime.Nano()
	}
	start := readCPUTime()
	for b.Loop() {
		req.Messages[len(req.Messages)-2].Seq++ // so that the last round is new
		_, err := p.Stream(b.Context(), req, &textRecorder{})
		requireNoError(b, err)
	}
	b.ReportMetric(float64(readCPUTime()-start)/float64(b.N), "cpu-ns/op")
}
