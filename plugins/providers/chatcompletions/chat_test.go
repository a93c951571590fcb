package chatcompletions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/providertest"
)

func formatEvents(chunks ...string) string {
	return "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n"
}
func deltaChunk(d string) string       { return `{"choices":[{"delta":` + d + `}]}` }
func finishChunk(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

const doneMarker = "[DONE]"

var (
	helloStream  = formatEvents(deltaChunk(`{"content":"hello"}`), finishChunk("stop"), doneMarker)
	signedStream = formatEvents(
		deltaChunk(`{"reasoning":"a<","reasoning_details":[{"type":"reasoning.text","text":"a<","index":0}]}`),
		deltaChunk(`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]}`),
		deltaChunk(`{"reasoning_details":[{"type":"reasoning.text","signature":"SIGNATURE","index":0}]}`),
		deltaChunk(
			`{"tool_calls":[{"index":0,"id":"functions.Read:0","function":{"name":"Read","arguments":"{ \"p\": \"<é>\" }"},"extra_content":{"s": "SIGNATURE<"}}]}`,
		),
		finishChunk("tool_calls"), doneMarker)
)

// A testServer responds with the result of a callback: an event stream, or a JSON error body.
type testServer struct {
	url      string
	mu       sync.Mutex
	lastBody string
}

func startServer(t testing.TB, respond func(body string) string) *testServer {
	s := &testServer{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lastBody = string(body)
		text := respond(s.lastBody)
		switch {
		case r.Method == http.MethodGet:
		case !json.Valid(body):
			t.Errorf("not JSON: %s", body)
		case strings.HasPrefix(text, "{"):
			w.WriteHeader(http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func respondAlways(text string) func(string) string { return func(string) string { return text } }

func (s *testServer) lastRequestBody() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastBody
}

func loadProvider(t testing.TB, id, url string) sdk.Provider {
	prefix := "providers." + id + "."
	options := []sdktest.Option{
		sdktest.WithSetting(prefix+"api", `"chat"`), sdktest.WithSetting(prefix+"base_url", strconv.Quote(url)),
		sdktest.WithSetting(prefix+"max_retries", "0"),
	}
	for _, p := range sdktest.Load(t, New(), options...).Providers {
		if p.ID == id {
			return p
		}
	}
	t.Fatal("no provider ", id)
	return sdk.Provider{}
}

func newRequest(model string) sdk.Request {
	return sdk.Request{
		Session: "s", Model: model, System: []string{"Be brief."},
		Tools:    []sdk.ToolSpec{{Name: "Read", Schema: json.RawMessage(`{"type": "object"}`)}},
		Messages: []sdk.Message{{Seq: 1, Role: sdk.RoleUser, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: "hi"}}}},
	}
}

// runRound streams a reply to req, and appends the reply and the results of its calls to req.
func runRound(t testing.TB, p sdk.Provider, req *sdk.Request) {
	t.Helper()
	reply, err := p.Stream(t.Context(), *req, providertest.Discard{})
	if err != nil {
		t.Fatal(err)
	}
	providertest.AppendReply(req, p.Family, reply.Blocks, "result")
}

func assertFields(t *testing.T, body string, expected map[string]string) {
	t.Helper()
	for path, value := range expected {
		if actual := gjson.Get(body, path).Raw; actual != value {
			t.Errorf("%s is %s, expected %s", path, actual, value)
		}
	}
}

func TestRequestPrefixIsStableAcrossRoundsAndResumes(t *testing.T) {
	var prefix string
	s := startServer(t, func(body string) string {
		if !strings.HasPrefix(body, prefix) {
			return `{"error":{"message":"the prefix changed"}}`
		}
		prefix, _, _ = strings.Cut(body, `],"stream":true`)
		return signedStream
	})
	p, req := loadProvider(t, "mine", s.url), newRequest("m")
	runRound(t, p, &req)
	runRound(t, p, &req)
	runRound(t, p, &req)

	var resumed sdk.Request
	stored, _ := json.Marshal(req)
	if err := json.Unmarshal(stored, &resumed); err != nil {
		t.Fatal(err)
	}
	resumed.Effort = "high"
	runRound(t, loadProvider(t, "mine", s.url), &resumed)
	assertFields(t, s.lastRequestBody(), map[string]string{
		"messages.2.reasoning_details.#.signature": `["SIGNATURE"]`, "messages.2.reasoning": "",
		"messages.2.tool_calls.0.id": `"functions.Read:0"`, "messages.3.tool_call_id": `"functions.Read:0"`,
	})
	if text := gjson.Get(s.lastRequestBody(), "messages.2.reasoning_details.0.text").Str; text != "a<b" ||
		strings.Count(s.lastRequestBody(), "SIGNATURE") != 6 || strings.Count(s.lastRequestBody(), "functions.Read:0") != 2 {
		t.Errorf("sent %s", s.lastRequestBody())
	}
}

func TestRequestOmitsReasoningThatServerWouldReject(t *testing.T) {
	for name, change := range map[string]func(*sdk.Request){
		"after a history reset": func(req *sdk.Request) { req.HistoryResetSeq = 3 },
		"from another family":   func(req *sdk.Request) { req.Session, req.Messages[1].Family = "other", "chat/other" },
		"from another model":    func(req *sdk.Request) { req.Model = "other" },
	} {
		s := startServer(t, respondAlways(signedStream))
		p, req := loadProvider(t, "mine", s.url), newRequest("m")
		runRound(t, p, &req)
		runRound(t, p, &req)
		req.Messages = req.Messages[:3]
		change(&req)
		runRound(t, p, &req)
		body := s.lastRequestBody()
		if strings.Contains(body, "SIGNATURE") || strings.Contains(body, "reasoning") ||
			gjson.Get(body, "messages.2.tool_calls.0.id").Str != gjson.Get(body, "messages.3.tool_call_id").Str {
			t.Errorf("%s: %s", name, body)
		}
	}
}

func TestRequestSendsReasoningInOriginalField(t *testing.T) {
	for path, chunk := range map[string]string{
		"reasoning":                 `{"reasoning":"hm"}`,
		"reasoning_content":         `{"reasoning_content":"hm","reasoning":"hm"}`,
		"content.0.thinking.0.text": `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]}`,
	} {
		s := startServer(t, respondAlways(formatEvents(deltaChunk(chunk))+helloStream))
		p, req := loadProvider(t, "mine", s.url), newRequest("m")
		runRound(t, p, &req)
		runRound(t, p, &req)
		if gjson.Get(s.lastRequestBody(), "messages.2."+path).Str != "hm" || strings.Count(s.lastRequestBody(), "hm") != 1 {
			t.Errorf("%s: %s", path, s.lastRequestBody())
		}
	}
}

func TestRequestAppliesServerQuirks(t *testing.T) {
	hashedID := httpstream.SanitizeIdentifier("a|b", maxCallIDLength)
	for _, c := range []struct {
		id, model string
		expected  map[string]string
	}{
		{"mine", "m", map[string]string{
			"@keys":                   `["model","tools","messages","stream","stream_options","reasoning_effort"]`,
			"messages.3.tool_call_id": `"` + hashedID + `"`,
			"messages.3.content":      `"result\n[Image omitted: this model cannot see it.]"`,
		}},
		{"openrouter", "anthropic/claude-sonnet-4.6", map[string]string{
			"reasoning.effort": `"high"`, "cache_control.type": `"ephemeral"`, "session_id": `"s"`, "max_tokens": "64000",
			"messages.4.content.1.image_url.url": `"data:image/png;base64,cG5n"`,
		}},
		{"deepseek", "new", map[string]string{"messages.2.reasoning_content": `""`, "max_tokens": ""}},
		{"groq", "qwen/qwen3-32b", map[string]string{"max_completion_tokens": "10000"}},
		{"zai", "glm-5.3", map[string]string{"thinking.clear_thinking": "false", "tool_stream": "true"}},
		{"mistral", "m", map[string]string{
			"stream_options": "", "messages.#.role": `["system","user","assistant","tool","assistant","user"]`,
			"messages.3.tool_call_id": `"` + httpstream.SanitizeIdentifier("#a|b", 9) + `"`,
		}},
	} {
		t.Run(c.id, func(t *testing.T) {
			s, req := startServer(t, respondAlways(helloStream)), newRequest(c.model)
			providertest.AppendReply(&req, "other", []sdk.ContentBlock{
				{Kind: sdk.BlockCall, CallID: "a|b", Tool: "Read"},
			}, "result")
			req.Messages[2].Blocks[0].Images = []sdk.Image{{MediaType: "image/png", Data: []byte("png")}}
			req.Effort, req.Messages = "high", append(req.Messages, sdk.Message{
				Seq: 4, Role: sdk.RoleUser, Blocks: req.Messages[0].Blocks,
			})
			runRound(t, loadProvider(t, c.id, s.url), &req)
			assertFields(t, s.lastRequestBody(), c.expected)
		})
	}
}

func TestStreamRetriesWithoutRejectedFields(t *testing.T) {
	rejections := 0
	s := startServer(t, func(body string) string {
		for _, word := range []string{"stream_options", "signature"} {
			if strings.Contains(body, word) {
				rejections++
				return `{"error":{"message":"bad ` + word + `"}}`
			}
		}
		return signedStream
	})
	p, req := loadProvider(t, "mine", s.url), newRequest("m")
	runRound(t, p, &req)
	runRound(t, p, &req)
	if s.lastRequestBody() == "" || rejections != 2 {
		t.Errorf("%d refusals, expected 2", rejections)
	}
}

func TestDecoderBuildsBlocksAndStopReason(t *testing.T) {
	calls := func(pieces string) string { return deltaChunk(`{"tool_calls":[` + pieces + `]}`) }
	const (
		a = `{"index":1,"id":"a","function":{"name":"A","arguments":"{}"}}`
		b = `{"index":2,"id":"b","function":{"name":"B","arguments":"{\"x\""}}`
	)
	for _, c := range []struct{ name, stream, expected string }{
		{
			"interleaved",
			formatEvents(
				calls(b), calls(a), calls(`{"index":2,"id":"","function":{"name":"","arguments":":1}"}}`), doneMarker,
			), `done B{"x":1} A{}`,
		},
		{
			"no index",
			formatEvents(
				calls(`{"id":"a","function":{"name":"A"}},{"id":"b","function":{"name":"B","arguments":{"x":1}}}`),
				doneMarker,
			), `done A{} B{"x":1}`,
		},
		{"one index and id", formatEvents(calls(a), calls(a), doneMarker), `done A{} A{}`},
		{"truncated call", formatEvents(calls(a), calls(b), finishChunk("length"), doneMarker), "length A{}"},
		{"truncated with valid input", formatEvents(calls(a), finishChunk("length"), doneMarker), "length"},
		{"truncated without a reason", formatEvents(calls(b), doneMarker), string(httpstream.IncompleteReply)},
		{
			"text that is JSON", formatEvents(deltaChunk(`{"content":"{\"thinking\":\"x\"}"}`), doneMarker),
			`done {"thinking":"x"}`,
		},
		{"refusal", formatEvents(deltaChunk(`{"refusal":"no"}`), finishChunk("stop"), doneMarker), "refused no"},
		{"no end", formatEvents(calls(a), finishChunk("tool_calls")), string(httpstream.IncompleteReply)},
		{"empty", formatEvents(doneMarker), string(httpstream.IncompleteReply)},
		{"aborted", formatEvents(calls(a), finishChunk("error"), doneMarker), string(httpstream.IncompleteReply)},
		{
			"late error", formatEvents(finishChunk("length"), `{"error":{"code":402,"message":"pay"}}`, doneMarker),
			string(httpstream.QuotaExhausted),
		},
		{"Z.ai's balance", formatEvents(`{"error":{"code":"1113","message":"recharge"}}`), string(httpstream.QuotaExhausted)},
	} {
		reply, err := httpstream.Decode(strings.NewReader(c.stream), &decoder{out: providertest.Discard{}})
		actual := []string{string(reply.Stop)}
		for _, b := range reply.Blocks {
			actual = append(actual, b.Text+b.Tool+string(b.Input))
		}
		if failure, ok := errors.AsType[*httpstream.Failure](err); ok {
			actual = []string{string(failure.Cause)}
		}
		if strings.Join(actual, " ") != c.expected {
			t.Errorf("%s: got %q, expected %s", c.name, actual, c.expected)
		}
	}
}

func TestReadUsageSeparatesCachedTokens(t *testing.T) {
	usage, cost := readUsage(gjson.Parse(`{"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":120,"cost":0.25,
		"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}`))
	if usage != (sdk.Usage{Input: 10, Output: 20, CacheRead: 60, CacheWrite: 30}) || cost != 0.25 {
		t.Errorf("got %+v for $%v", usage, cost)
	}
}

func TestListModelsReadsContextWindows(t *testing.T) {
	s := startServer(t,
		respondAlways(
			`{"data":[{"id":"a","max_model_len":4096},{"id":"b"},{"id":"e","capabilities":{"completion_chat":false}}]}`,
		))
	models, err := loadProvider(t, "vllm", s.url).ListModels(t.Context(), true)
	if err != nil || len(models) != 2 || models[0].ContextWindow != 4096 || models[1].ContextWindow != localContextWindow {
		t.Errorf("got %+v, %v", models, err)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(helloStream)
	f.Add(signedStream)
	f.Add(formatEvents(`{"usage":{"prompt_tokens":1,"cost":1}}`, finishChunk("length"), doneMarker))
	f.Fuzz(func(t *testing.T, stream string) {
		reply, err := httpstream.Decode(strings.NewReader(stream), &decoder{out: providertest.Discard{}})
		if err != nil {
			return
		}
		if _, err := json.Marshal(reply); err != nil || reply.Usage.Input < 0 {
			t.Fatalf("cannot be stored: %+v, %v", reply, err)
		}
		for _, b := range reply.Blocks {
			if b.Kind == sdk.BlockCall && (b.CallID == "" || b.Tool == "" || !json.Valid(b.Input)) {
				t.Fatalf("an incomplete call: %+v", b)
			}
		}
	})
}

// BenchmarkRound sends 150,000 tokens, of which the last result is new. It includes the server's reading.
func BenchmarkRound(b *testing.B) {
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, signedStream)
	}))
	defer listener.Close()
	p, req := loadProvider(b, "mine", listener.URL), newRequest("m")
	for i := range 300 {
		blocks := []sdk.ContentBlock{{Kind: sdk.BlockCall, CallID: fmt.Sprint("c", i), Tool: "Read"}}
		providertest.AppendReply(&req, p.Family, blocks, strings.Repeat("\tx := \"some text\"()\n", 100))
	}
	readCPUTime := func() int64 {
		var u syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
		return u.Utime.Nano() + u.Stime.Nano()
	}
	b.ReportAllocs()
	before := readCPUTime()
	for b.Loop() {
		req.Messages[len(req.Messages)-1].Seq++
		if _, err := p.Stream(b.Context(), req, providertest.Discard{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(readCPUTime()-before)/float64(b.N), "cpu-ns/op")
}
