package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// interceptCalls serves MCP, and passes each tools/call to handle first, which returns whether it responded.
func interceptCalls(t *testing.T, server *mcp.Server, handle func(w http.ResponseWriter, call gjson.Result) bool) string {
	t.Helper()
	next := newStreamableHandler(server)
	return startHTTPServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if call := gjson.ParseBytes(body); call.Get("method").Str != "tools/call" || !handle(w, call) {
			next.ServeHTTP(w, r)
		}
	}))
}

const mixedResult = `{"content":[{"type":"text","text":"first"},{"type":"video","data":"AA=="},null,` +
	`{"type":"image","data":"not base64"},{"type":"text","text":"last"}],"structuredContent":{"id":9223372036854775807}}`

func TestHTTPPreservesUndecodableBlocksAndLargeIntegers(t *testing.T) {
	for contentType, format := range map[string]string{
		"application/json":  `{"jsonrpc":"2.0","id":%s,"result":%s}`,
		"text/event-stream": ": comment\r\nevent: message\r\nid: 1\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\r\ndata: \"result\":%s}\r\n\r\n",
	} {
		address := interceptCalls(t, newPingServer(), func(w http.ResponseWriter, call gjson.Result) bool {
			assertContains(t, call.Raw, `"id":18446744073709551615`)
			w.Header().Set("Content-Type", contentType)
			fmt.Fprintf(w, format, call.Get("id").Raw, mixedResult)
			return true
		})
		result := connectToSpec(t, serverSpec{URL: address}).Call("mcp__s__ping", `{"id":18446744073709551615}`)
		assertContains(t, result.Text, "first\n", `type "video"`, `type "image"`, "\nlast\n", `{"id":9223372036854775807}`)
	}
}

func TestStdioPreservesUndecodableBlocksAndLargeIntegers(t *testing.T) {
	h := connectToSpec(t, newShellSpec(t, `"$0" | while read -r line; do case $line in
		*SERVE_MCP*) printf '%s"result":%s}\n' "${line%%\"result\"*}" '`+mixedResult+`';; *) printf '%s\n' "$line";; esac; done`))
	assertContains(t, h.Call("mcp__s__env", `{}`).Text, "first\n", `type "video"`, "\nlast\n", `{"id":9223372036854775807}`)
}

func TestSchemaKeepsLargeIntegers(t *testing.T) {
	server := newServer(nil)
	server.AddTool(
		&mcp.Tool{
			Name:        "get",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"id":{"enum":[9007199254740993]}}}`),
		},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return newTextResult(""), nil
		},
	)
	assertContains(t, string(connectToServer(t, server).Tools[0].Spec.Schema), "9007199254740993")
}

func TestFailedCallIsSentAgainOnlyIfItsSessionWasRejected(t *testing.T) {
	const rpcError = `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":%q}}`
	for _, test := range []struct {
		status        int
		body          string
		expectedCount int32
		expectedText  string
	}{
		{400, "quota exceeded", 1, "quota exceeded"},
		{400, fmt.Sprintf(rpcError, "$ID", "quota exceeded"), 1, "quota exceeded"},
		{400, fmt.Sprintf(rpcError, "$ID", "invalid session"), 1, "may have run"},
		{404, fmt.Sprintf(rpcError, "$ID", "no such order"), 1, "no such order"},
		{401, "", 1, "sign-in"},
		{503, "", 1, "Service Unavailable"},
		{0, "connection closed", 1, "cannot be reached"},
		{400, fmt.Sprintf(rpcError, "null", "No valid session ID provided"), 2, "ping"},
		{404, "", 2, "ping"},
	} {
		t.Run(fmt.Sprint(test.status, test.body), func(t *testing.T) {
			var callCount atomic.Int32
			address := interceptCalls(t, newPingServer(), func(w http.ResponseWriter, call gjson.Result) bool {
				if callCount.Add(1) > 1 {
					return false
				}
				if test.status == 0 {
					panic(http.ErrAbortHandler)
				}
				http.Error(w, strings.ReplaceAll(test.body, "$ID", call.Get("id").Raw), test.status)
				return true
			})
			// net/http replays a POST that has this header.
			h := connectToSpec(t, serverSpec{URL: address, Headers: map[string]scalarString{"Idempotency-Key": "constant"}})
			assertContains(t, h.Call("mcp__s__ping", `{}`).Text, test.expectedText)
			if callCount.Load() != test.expectedCount {
				t.Errorf("call count = %d, expected %d", callCount.Load(), test.expectedCount)
			}
		})
	}
}

func TestAcceptedCallIsNotSentAgainWhenItsSessionExpires(t *testing.T) {
	var orderCount, pingCount atomic.Int32
	server, accepted := newPingServer(), make(chan struct{})
	addTool(server, "order", echoName)
	h := connectToSpec(t, serverSpec{URL: interceptCalls(t, server, func(w http.ResponseWriter, call gjson.Result) bool {
		switch name := call.Get("params.name").Str; {
		case name == "order" && orderCount.Add(1) == 1:
			close(accepted)
			<-t.Context().Done()
		case name == "ping" && pingCount.Add(1) == 1:
			w.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	})})
	orderText := make(chan string)
	go func() { orderText <- h.Call("mcp__s__order", `{}`).Text }()
	<-accepted
	assertEqual(t, []string{h.Call("mcp__s__ping", `{}`).Text}, "ping")
	assertContains(t, <-orderText, "may have run")
	if orderCount.Load() != 1 {
		t.Errorf("order count = %d, expected 1", orderCount.Load())
	}
}

func FuzzRewriteResponse(f *testing.F) {
	f.Add(`{"result":` + mixedResult + `}`)
	f.Add(` {"result": {"messages": [{"role": "user", "content": {"type": "video"}}, {"content": 1}]}}`)
	f.Add(`{"result":{"tools":[{"inputSchema":{"const":9007199254740993}}]}}`)
	f.Fuzz(func(t *testing.T, message string) {
		rewritten := rewriteResponse([]byte(message))
		if json.Valid(rewritten) != json.Valid([]byte(message)) || !bytes.Equal(rewritten, rewriteResponse(rewritten)) {
			t.Errorf("%s became %s", message, rewritten)
		}
		_, err := io.Copy(io.Discard, rewriteEventStream(io.NopCloser(strings.NewReader("data:"+message))))
		requireNoError(t, err)
	})
}
