package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// completeStreams contains, for each API format, the events of a reply with reasoning, text and a tool
// call. Each stream is incomplete without its last event.
var completeStreams = map[string][]string{
	"anthropic": {
		`{"type":"message_start","message":{"usage":{"input_tokens":9}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"signed"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Said é."}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c1","name":"Bash","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"command\":\"echo "}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"ran >>log\"}"}}`,
		`{"type":"content_block_stop","index":2}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}`,
		`{"type":"message_stop"}`,
	},
	"responses": {
		`{"type":"response.created","response":{}}`,
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1"}}`,
		`{"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"Hm."}`,
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"sealed"}}`,
		`{"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant"}}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Said é."}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"Said é."}]}}`,
		`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"Bash"}}`,
		`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"command\":\"echo ran >>log\"}"}`,
		`{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"Bash","status":"completed","arguments":"{\"command\":\"echo ran >>log\"}"}}`,
		`{"type":"response.completed","response":{"usage":{"input_tokens":9,"output_tokens":9}}}`,
	},
	"gemini": {
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"Hm.","thought":true}]}}]}`,
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"Said é."}]}}]}`,
		`{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"Bash","args":{"command":"echo ran >>log"}},"thoughtSignature":"c2ln"}]}}]}`,
		`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":9}}`,
	},
	"chat": {
		`{"choices":[{"delta":{"role":"assistant"}}]}`,
		`{"choices":[{"delta":{"reasoning_content":"Hm."}}]}`,
		`{"choices":[{"delta":{"content":"Said é."}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c1","function":{"name":"Bash","arguments":"{\"command\":\"echo "}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"ran >>log\"}"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`,
		`[DONE]`,
	},
}

// A truncatedStream is a prefix of a stream, after which the body ends or the connection drops.
type truncatedStream struct {
	text            string
	dropsConnection bool
}

// truncateAtEachEvent returns the stream truncated before and inside each event, and the complete
// stream.
func truncateAtEachEvent(events []string) (truncations []truncatedStream, complete string) {
	for _, event := range events {
		line := "data: " + event + "\n\n"
		for _, text := range []string{complete, complete + line[:len(line)-4]} {
			truncations = append(truncations, truncatedStream{text, false}, truncatedStream{text, true})
		}
		complete += line
	}
	return truncations, complete
}

func TestTruncatedStreamRunsNoToolAndIsRetried(t *testing.T) {
	t.Parallel()
	for api, events := range completeStreams {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			truncations, complete := truncateAtEachEvent(events)
			// Each truncation fails one turn. The last one is then repeated, and its retry gets the complete
			// stream.
			responses := slices.Concat(truncations, []truncatedStream{truncations[len(truncations)-1], {text: complete}})
			var mu sync.Mutex
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				mu.Lock()
				defer mu.Unlock()
				if len(responses) == 0 {
					http.Error(w, `{"error":{"message":"that will do"}}`, http.StatusUnauthorized)
					return
				}
				response := responses[0]
				responses = responses[1:]
				_, _ = io.WriteString(w, response.text)
				_ = http.NewResponseController(w).Flush()
				if response.dropsConnection {
					panic(http.ErrAbortHandler)
				}
			}))
			defer server.Close()
			env := newTestEnv(t, "weft")
			settings := fmt.Sprintf("[providers.cut]\napi = %q\nbase_url = %q\nmax_retries = ", api, server.URL)

			env.WriteConfig(settings + "0")
			process := env.startHeadless("--model=cut/m", "--input-format=stream-json", "--output-format=stream-json")
			lines := bufio.NewScanner(process.stdout)
			for _, truncation := range truncations {
				_, err := io.WriteString(process.stdin, `{"type":"user","message":{"role":"user","content":"go"}}`+"\n")
				requireNoError(t, err)
				for lines.Scan() && gjson.Get(lines.Text(), "type").Str != "result" {
					continue
				}
				if output := gjson.Get(lines.Text(), "errors").Raw; !strings.Contains(output, "broke off") {
					t.Fatalf("after %+v the result is %s", truncation, lines.Text())
				}
			}
			requireNoError(t, process.stdin.Close())
			process.waitForExit()
			if strings.Contains(env.ReadJournal(), `"reply"`) || env.ReadFile("log") != "" {
				t.Fatalf("a partial reply was stored or executed:\n%s", env.ReadJournal())
			}

			env.WriteConfig(settings + "1")
			assertContains(t, env.RunExpectingFailure("-p", "--model=cut/m", "--allowed-tools=Bash", "--continue", "go"), "that will do")
			if output := strings.Count(env.ReadJournal(), `"kind":"text","text":"Said é."`); output != 1 || env.ReadFile("log") != "ran\n" {
				t.Errorf("the reply is stored %d times, and its command left %q", output, env.ReadFile("log"))
			}
		})
	}
}
