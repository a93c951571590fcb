// Package providertest contains the test helpers that the model providers share.
package providertest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
)

// Discard is an [sdk.Stream] that ignores every event.
type Discard struct{}

// Delta implements [sdk.Stream].
func (Discard) Delta(sdk.Delta) {}

// Retry implements [sdk.Stream].
func (Discard) Retry(sdk.Retry) {}

// A Recorder is an [sdk.Stream] that records the deltas since the last retry.
type Recorder struct{ Deltas []sdk.Delta }

// Delta implements [sdk.Stream].
func (r *Recorder) Delta(delta sdk.Delta) { r.Deltas = append(r.Deltas, delta) }

// Retry implements [sdk.Stream].
func (r *Recorder) Retry(sdk.Retry) { r.Deltas = nil }

// StartServer serves handler until the test ends, and returns the server's URL.
func StartServer(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// RoundTripJSON returns value after marshaling and unmarshaling it, as a session store does.
func RoundTripJSON[T any](t testing.TB, value T) (decoded T) {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("marshal %T: %v", value, err)
	}
	if err := json.Unmarshal(data, &decoded); err != nil {
		t.Fatalf("unmarshal %T: %v", value, err)
	}
	return decoded
}

// BuildRequestAfter returns the request of a session that has a prompt, the stored reply and a second prompt.
func BuildRequestAfter(t testing.TB, family, model string, reply sdk.Reply) sdk.Request {
	t.Helper()
	reply.Family = family
	state := sdk.State{Header: sdk.Header{ID: "s"}}
	for i, frame := range []sdk.Frame{
		{Preamble: &sdk.Preamble{
			System: []sdk.ContextMessage{{Text: "Be <brief>."}, {Text: " "}},
			Tools:  []sdk.ToolSpec{{Name: "Read", Description: "Reads.", Schema: json.RawMessage(`{"type": "object"}`)}},
		}},
		{Prompt: &sdk.Prompt{Text: "Go."}},
		{Reply: new(RoundTripJSON(t, reply))},
		{Prompt: &sdk.Prompt{Text: "More."}},
	} {
		frame.Seq = int64(i + 1)
		state.Apply(frame)
	}
	req := state.Request()
	req.Model = model
	return req
}

// AppendReply appends to req an assistant message with blocks, and resultText as the result of each call in blocks.
func AppendReply(req *sdk.Request, family string, blocks []sdk.ContentBlock, resultText string) {
	seq := req.Messages[len(req.Messages)-1].Seq + 1
	req.Messages = append(req.Messages, sdk.Message{Seq: seq, Role: sdk.RoleAssistant, Family: family, Blocks: blocks})
	results := sdk.Message{Seq: seq + 1, Role: sdk.RoleTool}
	for _, block := range blocks {
		if block.Kind == sdk.BlockCall {
			result := sdk.ContentBlock{Kind: sdk.BlockResult, CallID: block.CallID, Tool: block.Tool, Text: resultText}
			results.Blocks = append(results.Blocks, result)
		}
	}
	if len(results.Blocks) > 0 {
		req.Messages = append(req.Messages, results)
	}
}

func mustStream(t testing.TB, provider sdk.Provider, req sdk.Request) sdk.Reply {
	t.Helper()
	reply, err := provider.Stream(t.Context(), req, Discard{})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// A PrefixTest checks that each request with reasoning starts with the previous request,
// across rounds, a resume, a fork and a history reset.
type PrefixTest struct {
	Load          func(baseURL string) sdk.Provider
	Model, Stream string
	// ExtractPrefix returns the part of body that the next request must start with.
	ExtractPrefix func(body string) string
	// CountReasoning returns the number of reasoning items in body; each reply adds ReasoningPerReply.
	CountReasoning    func(body string) int
	ReasoningPerReply int
}

// Run runs the test.
func (p PrefixTest) Run(t *testing.T) {
	var mu sync.Mutex
	var previousPrefix string
	reasoningCounts := make(chan int, 1)
	baseURL := StartServer(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		prefix := p.ExtractPrefix(string(body))
		reasoningCount := p.CountReasoning(prefix)
		if reasoningCount > 0 && !strings.HasPrefix(prefix, previousPrefix) {
			http.Error(w, `{"error":{"message":"the prefix changed"}}`, http.StatusBadRequest)
			return
		}
		previousPrefix = prefix
		reasoningCounts <- reasoningCount
		_, _ = io.WriteString(w, p.Stream)
	})
	provider := p.Load(baseURL)
	req := BuildRequestAfter(t, provider.Family, p.Model, sdk.Reply{})
	runRound := func(step string, replyCount int) {
		t.Helper()
		reply := mustStream(t, provider, req)
		if actual, expected := <-reasoningCounts, replyCount*p.ReasoningPerReply; actual != expected {
			t.Errorf("%s: the request has %d reasoning items, expected %d", step, actual, expected)
		}
		AppendReply(&req, provider.Family, reply.Blocks, "<ok>")
	}
	runRound("first", 0)
	runRound("second", 1)
	req, provider = RoundTripJSON(t, req), p.Load(baseURL)
	runRound("resumed", 2)
	req.Session = "fork"
	runRound("forked", 3)

	req.System = slices.Concat(req.System, []string{"Changed."})
	req.HistoryResetSeq = req.Messages[len(req.Messages)-1].Seq + 1
	runRound("after a history reset", 0)
	req.Messages[len(req.Messages)-2].Family += "-gateway"
	runRound("after another family's reply", 0)
	runRound("next round", 1)
}

// RunRoundBenchmark measures a request with 150,000 tokens of history (600 KB in 600 messages),
// two of them new. The time includes that of the server, which responds with stream.
func RunRoundBenchmark(b *testing.B, load func(baseURL string) sdk.Provider, model, stream string) {
	provider := load(StartServer(b, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, stream)
	}))
	req := BuildRequestAfter(b, provider.Family, model, sdk.Reply{})
	call := sdk.ContentBlock{Kind: sdk.BlockCall, CallID: "c", Tool: "Read", Input: json.RawMessage(`{"file_path":"a.go"}`)}
	output := strings.Repeat("\tif name == \"<weft>\" { return nil }\n", 56)
	for range 300 {
		AppendReply(&req, provider.Family, []sdk.ContentBlock{call}, output)
	}
	b.ReportAllocs()
	for b.Loop() {
		req.Messages[len(req.Messages)-2].Seq++
		mustStream(b, provider, req)
	}
}
