package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const callTimeout = 10 * time.Minute

// A request is a pending call to a server, during which the server may report progress or request user input.
type request struct {
	call          sdk.Call
	ctx           context.Context
	progressToken string
	timeout       time.Duration
	idleTimer     *time.Timer
	// deliveryCount is the number of its HTTP requests that the server may have processed.
	deliveryCount atomic.Int32
}

// callServer calls send with the server's session, connecting first if necessary. It retries once if the session
// had expired and the request was not processed.
func callServer[T any](
	ctx context.Context,
	s *server,
	call sdk.Call,
	send func(r *request, session *mcp.ClientSession) (T, error),
) (response T, err error) {
	for range 2 {
		var conn *connection
		r := &request{call: call, timeout: s.plugin.resolveTimeout(s.Timeout, timeoutKey, callTimeout)}
		conn, err = s.waitForConnection(ctx)
		if err == nil {
			response, err = callOnConnection(ctx, conn, r, send)
		}
		if !errors.Is(err, errSessionExpired) {
			break
		}
		s.plugin.logger.Debug("server session expired", "server", s.name, "deliveries", r.deliveryCount.Load())
		// A session's expiry also fails the calls that the server had already accepted.
		if r.deliveryCount.Load() > 0 {
			err = sdk.WithHint(err, "the call may have run, so it was not sent again; check its effects before you repeat it")
			break
		}
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("MCP server %s: %w", s.name, err)
	}
	return response, err
}

func callOnConnection[T any](
	ctx context.Context,
	conn *connection,
	r *request,
	send func(*request, *mcp.ClientSession) (T, error),
) (response T, _ error) {
	s := conn.server
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.ctx = context.WithValue(ctx, requestKey{}, r)
	r.idleTimer = time.AfterFunc(
		r.timeout,
		func() { cancel(s.annotateError(fmt.Errorf("server did not answer within %v", r.timeout))) },
	)
	defer r.idleTimer.Stop()
	defer conn.trackRequest(r)()

	// Run send on its own goroutine, because a write to a server that has stopped reading ignores ctx.
	var result T
	done := make(chan error, 1)
	s.plugin.host.Go(func(context.Context) {
		var err error
		result, err = send(r, conn.session)
		done <- err
	})
	select {
	case err := <-done:
		if err == nil {
			return result, nil
		}
		if ctx.Err() == nil {
			return response, conn.resolveCallError(err)
		}
	case <-ctx.Done():
	}
	return response, context.Cause(ctx)
}

func (conn *connection) trackRequest(r *request) (untrack func()) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.requestCount++
	r.progressToken, conn.requests = strconv.Itoa(conn.requestCount), append(conn.requests, r)
	return func() {
		conn.mu.Lock()
		defer conn.mu.Unlock()
		conn.requests = slices.DeleteFunc(conn.requests, func(other *request) bool { return other == r })
	}
}

func (conn *connection) pendingRequests() []*request {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return slices.Clone(conn.requests)
}

func (conn *connection) handleProgress(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	p := req.Params
	for _, r := range conn.pendingRequests() {
		if p.ProgressToken != r.progressToken {
			continue
		}
		if r.idleTimer.Stop() { // the timer is already stopped during an elicitation
			r.idleTimer.Reset(r.timeout)
		}
		progress := view.Progress{Label: truncateBytes(p.Message, 200), Done: int(max(0, p.Progress))}
		summary := strconv.Itoa(progress.Done)
		if p.Total > 0 {
			progress.Done, progress.Total = int(100*min(1, max(0, p.Progress/p.Total))), 100
			summary = strconv.Itoa(progress.Done) + "%"
		}
		r.call.Progress(summary, view.View{Progress: &progress})
	}
}
