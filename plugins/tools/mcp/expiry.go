package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// sessionErrorPattern matches the messages with which servers reject an Mcp-Session-Id.
var sessionErrorPattern = regexp.MustCompile(
	`(?i)session[ _-]?id|not initialized|(unknown|invalid|no valid|expired) session|session (not found|expired|has been terminated)`,
)

// requestKey is the context key of the [request] that an HTTP request belongs to.
type requestKey struct{}

// addDeliveries adds delta to the delivery count of the request in ctx, if there is one.
func addDeliveries(ctx context.Context, delta int32) {
	if r, ok := ctx.Value(requestKey{}).(*request); ok {
		r.deliveryCount.Add(delta)
	}
}

// checkSession examines a 400 or 404 response to a request with a session id. It
// returns errSessionLost if the session has expired, and nil for a JSON-RPC error,
// which the SDK reports.
func (t *roundTripper) checkSession(req *http.Request, resp *http.Response) error {
	const maxErrorBytes, maxQuotedBytes = 64 << 10, 500
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // a truncated body still has the status
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	// A response with the request's id comes from a handler, which may have had effects.
	handled := gjson.GetBytes(body, "id").Type == gjson.Number
	notFound, namesSession := resp.StatusCode == http.StatusNotFound, sessionErrorPattern.Match(body)
	switch {
	case namesSession && (notFound || !handled), notFound && !handled:
		addDeliveries(req.Context(), -1)
		return t.abortConnection(errSessionExpired)
	case namesSession:
		return t.abortConnection(
			fmt.Errorf(
				"%w (%s)",
				errSessionExpired,
				truncateBytes(gjson.GetBytes(body, "error.message").String(), maxQuotedBytes),
			),
		)
	case handled:
		return nil
	}
	return fmt.Errorf("HTTP %s: %s", resp.Status, truncateBytes(strings.TrimSpace(string(body)), maxQuotedBytes))
}
