package httpstream

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const (
	fetchTimeout  = 20 * time.Second
	maxFetchBytes = 32 << 20
)

// Fetch sends req once, as a POST if it has a body and otherwise as a GET, and returns the JSON response.
// The error is ctx.Err(), or wraps a [Failure].
func (c *Client) Fetch(ctx context.Context, req Request) (gjson.Result, error) {
	timeoutCtx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	result, failure := c.fetchJSON(timeoutCtx, req)
	switch {
	case failure == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	}
	failure.Detail = req.sanitizeErrorText(failure.Detail)
	return result, sdk.WithHint(failure, failure.buildHint(c.service))
}

// FetchTokenCount calls [Client.Fetch] and returns the token count in the given field of the response.
func (c *Client) FetchTokenCount(ctx context.Context, req Request, field string) (int, error) {
	result, err := c.Fetch(ctx, req)
	tokens := result.Get(field)
	if err == nil && tokens.Type != gjson.Number {
		err = &Failure{Cause: UnexpectedResponse, Detail: "the response has no token count in " + field}
	}
	return int(tokens.Int()), err
}

func (c *Client) fetchJSON(ctx context.Context, req Request) (result gjson.Result, _ *Failure) {
	httpReq, err := req.newHTTPRequest(ctx)
	if err != nil {
		return result, &Failure{Cause: Unreachable, Detail: "base_url is not a valid URL"}
	}
	httpReq.Header.Set("Accept", "application/json")
	if len(req.Body) == 0 {
		httpReq.Method, httpReq.Body, httpReq.GetBody = http.MethodGet, nil, nil
	}
	resp, err := c.transport.RoundTrip(httpReq)
	if err != nil {
		return result, c.classifyConnectionError(httpReq, err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxFetchBytes))
	if err != nil {
		return result, NewIncompleteError(err.Error())
	}
	result, err = ParseEvent(string(text))
	if err != nil || resp.StatusCode != http.StatusOK {
		return result, classifyResponse(resp, string(text[:min(len(text), maxErrorBytes)]))
	}
	return result, nil
}

// NewHTTPClient returns a client for other requests, such as those of a sign-in. It uses the proxy
// variables and follows no redirects.
func (c *Client) NewHTTPClient() *http.Client {
	return &http.Client{
		Transport: c.transport, Timeout: fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
