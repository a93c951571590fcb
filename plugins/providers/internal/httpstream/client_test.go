package httpstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/httpclient"
)

const (
	secret         = "sk-0123456789"
	completeStream = "data: hello\n\ndata: end\n\n"
)

// A wordDecoder concatenates text events until the event "end".
type wordDecoder struct {
	text  string
	ended bool
}

func (w *wordDecoder) DecodeEvent(data string) (bool, error) {
	if strings.HasPrefix(data, "{") {
		return false, ParseStreamError(data)
	}
	w.ended = data == "end"
	if !w.ended {
		w.text += data
	}
	return w.ended, nil
}

func (w *wordDecoder) BuildReply() (sdk.Reply, error) {
	if !w.ended {
		return sdk.Reply{}, NewIncompleteError("no end")
	}
	return sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: w.text}}}, nil
}

// A testClient sends requests and records the reported retries.
type testClient struct {
	*Client
	retries []sdk.Retry
	onRetry func()
}

func newTestClient(t *testing.T, env ...string) *testClient {
	service := Service{SettingsPrefix: "providers.acme.", KeyHint: "check ACME_KEY"}
	c := &testClient{Client: NewClient(service, Limits{MaxRetries: 4, Backoff: time.Microsecond}, env), onRetry: func() {}}
	t.Cleanup(c.Close)
	return c
}

func (*testClient) Delta(sdk.Delta) {}

func (c *testClient) Retry(r sdk.Retry) {
	c.retries = append(c.retries, r)
	c.onRetry()
}

func (c *testClient) postRequest(ctx context.Context, url string) (string, error) {
	req := Request{URL: url, Header: http.Header{"X-Key": {secret}}, Secret: secret, Body: Body{[]byte("{"), []byte("}")}}
	reply, err := c.Stream(ctx, req, c, func() Decoder { return &wordDecoder{} })
	return reply.Text(), err
}

func (c *testClient) mustSucceed(t *testing.T, url string, retryCount int) {
	t.Helper()
	if text, err := c.postRequest(t.Context(), url); text != "hello" || err != nil || len(c.retries) != retryCount {
		t.Fatalf("got %q, %v after the retries %v; expected hello after %d", text, err, c.retries, retryCount)
	}
}

func (c *testClient) mustFail(t *testing.T, url string, cause Cause) sdk.Error {
	t.Helper()
	_, err := c.postRequest(t.Context(), url)
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Cause != cause {
		t.Fatalf("got %v, expected %q", err, cause)
	}
	described := sdk.ToError(err)
	if described.Hint == "" || strings.Contains(described.Message, secret) ||
		strings.ContainsAny(described.Message, "\n\x1b") {
		t.Errorf("%q with the hint %q lacks a hint or is not sanitized", described.Message, described.Hint)
	}
	return *described
}

// startServer uses the next handler for each request, and repeats the last handler.
func startServer(t *testing.T, handlers ...http.HandlerFunc) *httptest.Server {
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && string(body) != "{}" {
			t.Errorf("the body is %q", body)
		}
		handlers[min(int(served.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func respondWith(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func writeAndFlush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

func hangAfter(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		writeAndFlush(w, text)
		<-r.Context().Done()
	}
}

func TestStreamRetriesTransientFailures(t *testing.T) {
	for name, test := range map[string]struct {
		first http.HandlerFunc
		cause Cause
	}{
		"overload": {respondWith(529, `{"error":{"type":"overloaded_error"}}`), Overloaded},
		"rate limit": {
			respondWith(429, `{"error":{"message":"prompt is too long for this minute"}}`, "Retry-After-Ms", "1"),
			RateLimited,
		},
		"gateway's page":    {respondWith(502, "<html><title>Bad Gateway</title></html>"), ServerError},
		"retry header true": {respondWith(400, "again", "X-Should-Retry", "true"), Rejected},
		"error in stream": {
			respondWith(200, "data: half\n\ndata: {\"error\":{\"type\":\"overloaded_error\"}}\n\n"), Overloaded,
		},
		"early end":        {respondWith(200, "data: half\n\n"), IncompleteReply},
		"empty body":       {respondWith(200, ""), IncompleteReply},
		"dropped mid-body": {respondWith(200, "data: half\n\n", "Content-Length", "99"), IncompleteReply},
		"dropped at once":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, Unreachable},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTestClient(t)
			c.mustSucceed(t, startServer(t, test.first, respondWith(200, completeStream)).URL, 1)
			if r := c.retries[0]; !strings.HasPrefix(r.Reason, string(test.cause)) || r.Attempt != 1 {
				t.Errorf("reported %+v, expected %q", r, test.cause)
			}
		})
	}
}

func TestStreamDoesNotRetryPermanentFailures(t *testing.T) {
	for name, test := range map[string]struct {
		handler  http.HandlerFunc
		cause    Cause
		fragment string
	}{
		"key echoed": {
			respondWith(401, `{"error":{"message":"bad\nkey \u001b[1m`+secret+`"}}`), InvalidKey, "bad key [redacted]",
		},
		"spend limit": {
			respondWith(
				429, `{"error":{"details":{"error_code":"enforced_spend_limit_reached"},"message":"spent"}}`,
				"X-Should-Retry", "true",
			), QuotaExhausted, "spent",
		},
		"no credit": {
			respondWith(400, `{"error":{"message":"Your credit balance is too low"}}`), QuotaExhausted, "too low",
		},
		"model": {respondWith(404, `{"error":"no model x"}`), NotFound, ": no model x"},
		"overflow": {
			respondWith(400, `{"error":{"message":"Prompt is too long: 9 > 8"}}`), ContextOverflow, "9 > 8",
		},
		"local window": {
			respondWith(500, `{"error":{"code":500,"type":"exceed_context_size_error","message":"full"}}`),
			ContextOverflow, "full",
		},
		"no wrapper":         {respondWith(422, `{"message":"bad field"}`), Rejected, ": bad field"},
		"long text":          {respondWith(400, strings.Repeat("é", 9000)), Rejected, "é…"},
		"retry header false": {respondWith(500, "down", "X-Should-Retry", "false"), ServerError, "down"},
		"long wait":          {respondWith(429, "slow", "Retry-After", "259200"), RateLimited, "the limit resets on"},
		"long and final": {
			respondWith(429, "slow", "Retry-After", "259200", "X-Should-Retry", "false"), RateLimited, "the limit resets on",
		},
		"proxy's page": {
			respondWith(403, "<!DOCTYPE html>\n<title>Q&amp;A\nblocked</title>"), UnexpectedResponse, "“Q&A blocked”",
		},
		"sign-in page": {respondWith(200, "<html>Sign in</html>"), UnexpectedResponse, "a web page"},
		"JSON in 200": {
			respondWith(200, `{"error":{"type":"authentication_error","message":"who?"}}`), InvalidKey, "who?",
		},
		"in stream": {respondWith(200, "data: {\"error\":{\"code\":400,\"message\":\"no\"}}\n\n"), Rejected, ": no"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTestClient(t)
			err := c.mustFail(t, startServer(t, test.handler).URL, test.cause)
			if !strings.Contains(err.Message, test.fragment) || len(c.retries) > 0 {
				t.Errorf("got %q after %d retries, expected %q after none", err.Message, len(c.retries), test.fragment)
			}
			if overflow := err.Code == sdk.ErrOverflow.Code; overflow != (test.cause == ContextOverflow) {
				t.Errorf("the code is %q", err.Code)
			}
		})
	}
}

func TestStreamFailsAfterMaxRetries(t *testing.T) {
	err := newTestClient(t).mustFail(t, startServer(t, respondWith(503, "busy")).URL, Overloaded)
	if !strings.HasSuffix(err.Message, "(tried 5 times)") {
		t.Errorf("got %q", err.Message)
	}
}

func TestStreamReducesRetriesUntilFirstResponse(t *testing.T) {
	server, unused, used := startServer(t, respondWith(200, completeStream)), newTestClient(t), newTestClient(t)
	used.mustSucceed(t, server.URL, 0)
	server.Close()
	unused.mustFail(t, server.URL, Unreachable)
	used.mustFail(t, server.URL, Unreachable)
	if len(unused.retries) != reducedMaxRetries || len(used.retries) != 4 {
		t.Errorf("got %d and %d retries", len(unused.retries), len(used.retries))
	}
}

func TestCancellationInterruptsRetryDelay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c, start := newTestClient(t), time.Now()
	c.onRetry = cancel
	_, err := c.postRequest(ctx, startServer(t, respondWith(429, "", "Retry-After", "100")).URL)
	if !errors.Is(err, context.Canceled) || c.retries[0].Until.Before(start.Add(100*time.Second)) {
		t.Errorf("got %v after %v", err, c.retries)
	}
}

func TestCancellationInterruptsStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := newTestClient(t)
	server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		writeAndFlush(w, "data: half\n\n")
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.postRequest(ctx, server.URL); !errors.Is(err, context.Canceled) || len(c.retries) > 0 {
		t.Errorf("got %v after %v", err, c.retries)
	}
}

func TestStreamRetriesStallsThenFails(t *testing.T) {
	c := newTestClient(t)
	c.limits.StallTimeout = 30 * time.Millisecond
	noHeaders := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	err := c.mustFail(t, startServer(t, hangAfter("data: half\n\n"), noHeaders).URL, Stalled)
	if len(c.retries) != reducedMaxRetries || !strings.Contains(err.Hint, "providers.acme.stall_timeout_ms") {
		t.Errorf("got the hint %q after %v", err.Hint, c.retries)
	}
}

func TestStreamSucceedsIfBodyStaysOpenAfterLastEvent(t *testing.T) {
	newTestClient(t).mustSucceed(t, startServer(t, hangAfter(completeStream)).URL, 0)
}

func TestStreamAcceptsNonstandardEventFraming(t *testing.T) {
	stream := ": ping\r\n\r\nevent: empty\r\n\r\n: " + strings.Repeat("x", 200_000) + "\r\ndata:hello\r\n\r\ndata: end"
	newTestClient(t).mustSucceed(t, startServer(t, respondWith(200, stream, "Content-Type", "application/json")).URL, 0)
}

func TestClientReusesConnection(t *testing.T) {
	peers := make(chan string, 3)
	recordPeer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			peers <- r.RemoteAddr
			respondWith(status, completeStream+strings.Repeat(": after the end\n\n", 1000))(w, r)
		}
	}
	c, server := newTestClient(t), startServer(t, recordPeer(500), recordPeer(200))
	c.mustSucceed(t, server.URL, 1)
	c.mustSucceed(t, server.URL, 1)
	if a, b, c := <-peers, <-peers, <-peers; a != b || b != c {
		t.Errorf("the requests came from %s, %s and %s", a, b, c)
	}
}

func TestClientSendsURLUserinfoAsBasicAuth(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2" {
			t.Errorf("signed in as %q with %q", user, password)
		}
		writeAndFlush(w, completeStream)
	})
	newTestClient(t).mustSucceed(t, "http://me:hunter2@"+server.Listener.Addr().String(), 0)
}

func TestClientDoesNotFollowRedirects(t *testing.T) {
	other := startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the request reached another host") })
	err := newTestClient(t).mustFail(t, startServer(t, respondWith(307, "", "Location", other.URL)).URL, Redirected)
	if !strings.Contains(err.Message, other.URL) {
		t.Errorf("got %q", err.Message)
	}
}

func TestClientDoesNotRetryUntrustedCertificate(t *testing.T) {
	server := httptest.NewTLSServer(respondWith(200, completeStream))
	defer server.Close()
	c := newTestClient(t)
	c.mustFail(t, server.URL, UntrustedCertificate)
	if len(c.retries) > 0 {
		t.Errorf("retried: %v", c.retries)
	}
}

func TestClientUsesWorkspaceProxyVariables(t *testing.T) {
	proxy := startServer(t, respondWith(200, completeStream))
	address := proxy.Listener.Addr().String()
	variable := "http_proxy=http://me:hunter2@" + address
	newTestClient(t, variable).mustSucceed(t, "http://model.invalid", 0)

	proxy.Close()
	newTestClient(t, variable).mustSucceed(t, startServer(t, respondWith(200, completeStream)).URL, 0) // loopback is direct
	err := newTestClient(t, variable).mustFail(t, "http://model.invalid", ProxyFailed)
	if !strings.Contains(err.Message, address) || strings.Contains(err.Message, "hunter2") {
		t.Errorf("got %q", err.Message)
	}

	exempt := httptest.NewRequest(http.MethodPost, "http://model.invalid", nil)
	proxyURL, proxyErr := httpclient.NewTransport(sdk.Env{variable, "NO_PROXY=.invalid"}).Proxy(exempt)
	if proxyURL != nil || proxyErr != nil {
		t.Errorf("NO_PROXY gave %v, %v", proxyURL, proxyErr)
	}
}
