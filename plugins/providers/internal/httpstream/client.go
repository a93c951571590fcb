// Package httpstream implements the transport that the model providers share: HTTP, server-sent events,
// retries, error classification, and a cache of encoded messages. A provider adds an [Encoder] and a
// [Decoder].
package httpstream

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/plugins/internal/httpclient"
)

// A Service contains the provider-specific text of error hints.
type Service struct {
	SettingsPrefix string // the prefix of the provider's settings keys, such as "providers.acme."
	KeyHint        string // the hint for a rejected API key
}

// A Client streams replies from one service. It is safe for concurrent use.
type Client struct {
	service      Service
	limits       Limits
	transport    *http.Transport
	hasResponded atomic.Bool // the server has sent at least one HTTP response
}

// NewClient returns a client that uses the proxy variables in env. It performs no I/O.
func NewClient(service Service, limits Limits, env sdk.Env) *Client {
	return &Client{service: service, limits: limits, transport: httpclient.NewTransport(env)}
}

// Close closes the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// A Decoder builds one reply from its events. An error ends the attempt, and should come from
// [ParseStreamError] or [NewIncompleteError].
type Decoder interface {
	// DecodeEvent processes the data of one event, and reports whether the event ends the stream.
	DecodeEvent(data string) (last bool, err error)
	// BuildReply is called after the last event, or when the stream ends without one.
	BuildReply() (sdk.Reply, error)
}

// Stream sends req, retrying retryable failures with a new decoder for each attempt. The error is
// ctx.Err(), or wraps a [Failure] and has a hint.
func (c *Client) Stream(ctx context.Context, req Request, out sdk.Stream, newDecoder func() Decoder) (sdk.Reply, error) {
	for retryCount := 0; ; retryCount++ {
		reply, failure := c.runAttempt(ctx, req, newDecoder())
		if failure == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return sdk.Reply{}, ctx.Err()
		}
		failure.Detail = req.sanitizeErrorText(failure.Detail)
		if err := c.waitForRetry(ctx, failure, retryCount, out); err != nil {
			return sdk.Reply{}, err
		}
	}
}

func (c *Client) runAttempt(ctx context.Context, req Request, decoder Decoder) (sdk.Reply, *Failure) {
	ctx, watchdog := startStallWatchdog(ctx, c.limits.StallTimeout)
	defer watchdog.cancelRequest()

	reply, failure := c.sendRequest(ctx, req, watchdog, decoder)
	if failure != nil && failure.Status == 0 && errors.Is(context.Cause(ctx), errStalled) {
		failure = &Failure{Cause: Stalled, Detail: "no data received for " + watchdog.timeout.String(), isRetryable: true}
	}
	return reply, failure
}

func (c *Client) sendRequest(
	ctx context.Context, req Request, watchdog *stallWatchdog, decoder Decoder,
) (sdk.Reply, *Failure) {
	httpReq, err := req.newHTTPRequest(ctx)
	if err != nil {
		return sdk.Reply{}, &Failure{Cause: Unreachable, Detail: "base_url is not a valid URL"}
	}
	// Use RoundTrip, because an http.Client would follow a redirect and forward the API key.
	resp, err := c.transport.RoundTrip(httpReq)
	if err != nil {
		return sdk.Reply{}, c.classifyConnectionError(httpReq, err)
	}
	defer resp.Body.Close()
	c.hasResponded.Store(true)
	return readResponse(resp, watchdog, decoder)
}
