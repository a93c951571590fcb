package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
	subprocess "weft/kernel/sdk/subprocess"
	"weft/plugins/internal/httpclient"
)

// disconnectTimeout is how long the request that ends an HTTP session may take.
const disconnectTimeout = 500 * time.Millisecond

var (
	errSessionExpired = errors.New("server session expired")
	errSignIn         = &sdk.Error{Code: "mcp_sign_in"}
)

func (conn *connection) openHTTPTransport(expanded serverSpec) (closableTransport, error) {
	s := conn.server
	address, err := parseURL(expanded.URL)
	if err != nil {
		return closableTransport{}, err
	}
	headers, err := s.buildHeaders(conn.lifetimeCtx, expanded)
	if err != nil {
		return closableTransport{}, err
	}
	s.log.AddSecret(address.RawQuery)
	transportCtx, cancelTransport := context.WithCancel(context.Background())
	t := &roundTripper{
		conn:         conn,
		transportCtx: transportCtx,
		address:      address,
		headers:      headers,
		next:         httpclient.NewTransport(s.plugin.workspace.Env),
	}
	client := &http.Client{Transport: t, CheckRedirect: t.checkRedirect}
	c := closableTransport{
		Transport: &mcp.StreamableClientTransport{
			Endpoint:     address.String(),
			HTTPClient:   client,
			MaxEventSize: maxMessageBytes,
		},
		close: func(err error) error {
			time.AfterFunc(disconnectTimeout, cancelTransport)
			t.next.CloseIdleConnections()
			return err
		},
	}
	if s.Type == typeSSE {
		c.Transport = &mcp.SSEClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: maxMessageBytes}
	}
	return c, nil
}

func (s *server) buildHeaders(ctx context.Context, expanded serverSpec) (http.Header, error) {
	if expanded.HeadersHelper != "" {
		if err := s.runHeadersHelper(ctx, expanded); err != nil {
			return nil, fmt.Errorf("run headersHelper: %w", err)
		}
	}
	headers := http.Header{}
	for name, value := range expanded.Headers {
		if words := strings.Fields(string(value)); len(words) > 0 {
			headers.Set(name, strings.TrimSpace(string(value)))
			s.log.AddSecret(words[len(words)-1])
		}
	}
	return headers, nil
}

// runHeadersHelper runs expanded.HeadersHelper, and merges its JSON output into expanded.Headers.
func (s *server) runHeadersHelper(ctx context.Context, expanded serverSpec) error {
	cmd := exec.Command("/bin/sh", "-c", expanded.HeadersHelper)
	cmd.Dir, cmd.Env, cmd.Stderr = s.resolveWorkDir(expanded.Cwd), s.buildEnv(expanded.Env), &s.log
	helper, err := subprocess.Start(cmd)
	if err != nil {
		return err
	}
	defer helper.Close()
	helper.CloseInput()
	defer context.AfterFunc(ctx, func() { _ = helper.Close() })()
	if json.NewDecoder(io.LimitReader(helper, maxFileBytes)).
		Decode(&expanded.Headers) !=
		nil { // the error could quote a secret
		return errors.New("the command must print a JSON object of headers")
	}
	return nil
}

// A roundTripper sends a connection's HTTP requests, and rejects any to another origin.
type roundTripper struct {
	conn         *connection
	transportCtx context.Context // cancels the requests that the MCP SDK has detached from their context
	address      *url.URL
	headers      http.Header
	next         *http.Transport
}

// checkRedirect allows a redirect that keeps the origin and the method.
func (t *roundTripper) checkRedirect(req *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if err := t.checkOrigin(req.URL); err != nil {
		return err
	}
	switch {
	case len(via) >= maxRedirects:
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	case req.Method != via[0].Method:
		return fmt.Errorf("the redirect to %s changes the method from %s to %s", req.URL.Path, via[0].Method, req.Method)
	}
	addDeliveries(req.Context(), -1)
	return nil
}

func (t *roundTripper) checkOrigin(target *url.URL) error {
	if target.Scheme == t.address.Scheme && target.Host == t.address.Host {
		return nil
	}
	return t.abortConnection(
		sdk.WithHint(
			fmt.Errorf("server redirects to %s://%s", target.Scheme, target.Host),
			`if that is expected, use it as the entry's "url"`,
		),
	)
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.checkOrigin(req.URL); err != nil {
		return nil, err
	}
	// The notification stream is optional, and the MCP SDK reopens it.
	isEssential := req.Method == http.MethodPost || t.conn.server.Type == typeSSE
	resp, err := t.sendRequest(req)
	switch {
	case err != nil && isEssential && req.Context().Err() == nil:
		return nil, t.abortConnection(err)
	case err != nil:
		return nil, err
	case !isEssential:
	case resp.StatusCode == http.StatusUnauthorized:
		err = t.abortConnection(t.newUnauthorizedError())
	case req.Header.Get("Mcp-Session-Id") != "" &&
		(resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest):
		err = t.checkSession(req, resp)
	}
	if err != nil {
		resp.Body.Close()
		return nil, err
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = rewriteEventStream(resp.Body)
	} else {
		resp.Body = rewriteJSONBody(http.MaxBytesReader(nil, resp.Body, maxMessageBytes))
	}
	return resp, nil
}

func (t *roundTripper) sendRequest(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(t.transportCtx, cancel)
	release := func() { stop(); cancel() }
	req = req.Clone(ctx)
	maps.Copy(req.Header, t.headers)
	req.GetBody = nil // so that net/http cannot replay a POST after a connection error
	var resp *http.Response
	err := t.conn.server.addBearerToken(req, t.address)
	if err == nil {
		addDeliveries(ctx, 1)
		resp, err = t.next.RoundTrip(req)
		err = wrapConnectError(t.next, req, httpclient.StripLocalAddress(err))
	}
	if err != nil {
		release()
		return nil, err
	}
	resp.Body = releasingBody{resp.Body, release}
	return resp, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (r releasingBody) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}

func wrapConnectError(transport *http.Transport, req *http.Request, err error) error {
	if err == nil {
		return nil
	}
	if proxy, _ := transport.Proxy(req); proxy != nil {
		return sdk.WithHint(
			fmt.Errorf("%s cannot be reached through the proxy %s: %w", req.URL.Host, proxy.Host, err),
			"check HTTPS_PROXY, HTTP_PROXY and NO_PROXY",
		)
	}
	return sdk.WithHint(
		fmt.Errorf("%s cannot be reached: %w", req.URL.Host, err),
		"check the server's URL, and that it is running",
	)
}

func (t *roundTripper) newUnauthorizedError() error {
	if t.headers.Get("Authorization") != "" {
		return sdk.WithHint(
			errors.New("server refused the Authorization header (HTTP 401)"),
			"check the token in the server's entry",
		)
	}
	return &sdk.Error{
		Code:    errSignIn.Code,
		Message: "server requires sign-in",
		Hint:    "sign in from /mcp, or run weft mcp login " + t.conn.server.name,
	}
}

func (t *roundTripper) abortConnection(err error) error {
	t.conn.cancel(err)
	return err
}
