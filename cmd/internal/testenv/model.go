package testenv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// A Reply is one scripted response of a [MockModel]. A nonzero Status makes it an HTTP error with the
// message Text.
type Reply struct {
	Thinking   string `json:"think"`
	Text       string `json:"say"`
	Tool       string
	Input      json.RawMessage
	Status     int
	RetryAfter string
	StopReason string `json:"stop"` // defaults to "end_turn"
	// Deltas, if set, keeps the stream open after Text and supplies more text until it is closed.
	Deltas chan string
}

// A MockModel serves the Anthropic Messages API from a queue of replies. It fails the test if the real
// API would reject a request's history, or if the history does not extend the previous request's.
type MockModel struct {
	*httptest.Server
	errorf func(format string, args ...any)
	// AllowBranching permits a history that does not extend the previous request's.
	AllowBranching atomic.Bool
	// SkipValidation disables history validation, so that benchmarks do not measure it.
	SkipValidation bool

	mu       sync.Mutex
	replies  []Reply
	requests []string
}

// NewMockModel starts a server that responds with replies in order, and then with "ALL DONE".
func NewMockModel(errorf func(string, ...any), replies ...Reply) *MockModel {
	m := NewUnstartedMockModel(errorf, replies...)
	m.Server = httptest.NewServer(m)
	return m
}

// EnvVars returns the environment variables that make weft use this model.
func (m *MockModel) EnvVars() []string {
	return []string{"ANTHROPIC_API_KEY=test-key", "ANTHROPIC_BASE_URL=" + m.URL, "WEFT_MODEL=anthropic/claude-sonnet-4-6"}
}

// QueueReplies appends replies to the queue.
func (m *MockModel) QueueReplies(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, replies...)
}

// ClearReplies discards the queued replies.
func (m *MockModel) ClearReplies() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = nil
}

// RequestCount returns the number of recorded requests. Requests without tools are not recorded.
func (m *MockModel) RequestCount() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// LastRequest returns the body of the last recorded request, or "" if there is none.
func (m *MockModel) LastRequest() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) == 0 {
		return ""
	}
	return m.requests[len(m.requests)-1]
}

// AssertRequestContains fails the test unless the last request contains all of texts.
func (m *MockModel) AssertRequestContains(t TB, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(m.LastRequest(), text) {
			t.Errorf("the last request lacks %q:\n%s", text, m.LastRequest())
		}
	}
}

func (m *MockModel) nextReply(request string) (reply Reply, number int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.SkipValidation {
		m.validateRequest(request)
	}
	if !gjson.Get(request, "tools").Exists() {
		return Reply{Text: "THE SUMMARY"}, 0
	}
	m.requests, reply = append(m.requests, request), Reply{Text: "ALL DONE"}
	if len(m.replies) > 0 {
		reply, m.replies = m.replies[0], m.replies[1:]
	}
	return reply, len(m.requests)
}

// ServeHTTP streams the next reply as server-sent events.
func (m *MockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // weft was killed
	}
	reply, number := m.nextReply(string(body))
	if reply.Status != 0 {
		w.Header().Set("Retry-After", reply.RetryAfter)
		http.Error(w, fmt.Sprintf(`{"type":"error","error":{"type":"api_error","message":%q}}`, reply.Text), reply.Status)
		return
	}
	sendEvent := func(kind, fields string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, args...))
		_ = http.NewResponseController(w).Flush()
	}
	quoteJSON := func(text string) []byte { data, _ := json.Marshal(text); return data }
	sendEvent("message_start", `,"message":{"usage":{"input_tokens":20000}}`)
	if reply.Thinking != "" {
		sendEvent("content_block_start", `,"index":0,"content_block":{"type":"thinking","thinking":""}`)
		sendEvent("content_block_delta", `,"index":0,"delta":{"type":"thinking_delta","thinking":%s}`, quoteJSON(reply.Thinking))
		sendEvent("content_block_delta", `,"index":0,"delta":{"type":"signature_delta","signature":"signed"}`)
		sendEvent("content_block_stop", `,"index":0`)
	}
	sendEvent("content_block_start", `,"index":1,"content_block":{"type":"text","text":""}`)
	for text, more := reply.Text, true; more; {
		sendEvent("content_block_delta", `,"index":1,"delta":{"type":"text_delta","text":%s}`, quoteJSON(text))
		more = reply.Deltas != nil
		if more {
			select {
			case text, more = <-reply.Deltas:
			case <-r.Context().Done():
				return
			}
		}
	}
	sendEvent("content_block_stop", `,"index":1`)
	stopReason := cmp.Or(reply.StopReason, "end_turn")
	if reply.Tool != "" {
		stopReason = "tool_use"
		sendEvent(
			"content_block_start",
			`,"index":2,"content_block":{"type":"tool_use","id":"call%d","name":%q,"input":{}}`,
			number,
			reply.Tool,
		)
		sendEvent("content_block_delta", `,"index":2,"delta":{"type":"input_json_delta","partial_json":%s}`, quoteJSON(string(reply.Input)))
		sendEvent("content_block_stop", `,"index":2`)
	}
	sendEvent("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":100}`, stopReason)
	sendEvent("message_stop", "")
}

// ToolNames returns the sorted names of the tools in the last request.
func (m *MockModel) ToolNames() (names []string) {
	for _, name := range gjson.Get(m.LastRequest(), "tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return slices.Sorted(slices.Values(names))
}

// AssertRequestedModel fails the test unless the last request is for the model id.
func (m *MockModel) AssertRequestedModel(t TB, id string) {
	t.Helper()
	if actual := gjson.Get(m.LastRequest(), "model").Str; actual != id {
		t.Errorf("the request was for %s, expected %s", actual, id)
	}
}

// AssertRequestOmits fails the test if the last request contains any of texts.
func (m *MockModel) AssertRequestOmits(t TB, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(m.LastRequest(), text) {
			t.Errorf("the last request has %q:\n%s", text, m.LastRequest())
		}
	}
}

// NewUnstartedMockModel returns a mock model without a server, for use as an [http.Handler].
func NewUnstartedMockModel(errorf func(string, ...any), replies ...Reply) *MockModel {
	return &MockModel{errorf: errorf, replies: replies}
}

// Requests returns the bodies of the recorded requests, oldest first.
func (m *MockModel) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// DiscardRequestBodies frees the recorded bodies without changing RequestCount.
func (m *MockModel) DiscardRequestBodies() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.requests)
}
