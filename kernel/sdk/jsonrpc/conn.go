// Package jsonrpc implements JSON-RPC 2.0 between weft and other processes: one message per line, calls in both
// directions, cancellation, and errors that preserve their hints.
package jsonrpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"go.lsp.dev/jsonrpc2"

	"weft/kernel/sdk"
)

// maxOpenCalls is how many of the peer's calls may run at once.
const maxOpenCalls = 1024

// Cancel notifies the peer that the result of a call is no longer needed.
const Cancel Method[CancelParams, None] = "$/cancel"

// CancelParams name a call.
type CancelParams struct {
	ID json.RawMessage `json:"id"`
}

// Errors that callers distinguish with [errors.Is].
var (
	ErrDisconnected = &sdk.Error{Code: "disconnected", Message: "the connection is closed"}
	ErrNoMethod     = &sdk.Error{Code: "no_such_method"}
	errTooManyCalls = fmt.Errorf("more than %d calls are open", maxOpenCalls)
)

// A Conn is one end of a connection.
type Conn struct {
	// OnNotificationError, if set before [Conn.Serve], gets the error of a notification with an
	// unknown method or bad parameters, which no answer can carry.
	OnNotificationError func(error)

	conn   jsonrpc2.Conn
	stream *stream

	mu          sync.Mutex
	activeCalls map[string]context.CancelFunc // the peer's running calls, by ID
}

// NewConn returns a connection that starts reading at [Conn.Serve]. onLine, if not nil, receives each line that is
// not a valid message, and nil for each valid one. An error from onLine closes the connection.
func NewConn(pipe io.ReadWriteCloser, onLine func(invalidLine []byte) error) *Conn {
	s := newStream(pipe, onLine)
	return &Conn{
		conn: jsonrpc2.NewConn(s, jsonrpc2.WithCodec(codec{})), stream: s, activeCalls: map[string]context.CancelFunc{},
	}
}

// Serve starts reading, and dispatches the peer's calls to the handlers in mux.
func (c *Conn) Serve(mux Mux) {
	Cancel.HandleInOrder(mux, func(p CancelParams) (None, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if cancel, ok := c.activeCalls[string(p.ID)]; ok {
			cancel()
		}
		return None{}, nil
	})
	c.conn.Go(context.Background(), func(ctx context.Context, req *jsonrpc2.Request) (any, error) {
		result, err := c.dispatchMessage(ctx, mux, req)
		switch {
		case err == nil:
			if f, ok := result.(follower); ok && req.IsCall() {
				c.stream.addSequel(req.ID(), f)
			}
		case req.IsCall():
			return nil, encodeError(err)
		case c.OnNotificationError != nil && (errors.Is(err, ErrNoMethod) || errors.Is(err, errInvalidParams)):
			c.OnNotificationError(err)
		}
		return result, nil
	})
}

func (c *Conn) dispatchMessage(readCtx context.Context, mux Mux, req *jsonrpc2.Request) (any, error) {
	h, ok := mux[req.Method()]
	switch {
	case !ok:
		return nil, &sdk.Error{Code: ErrNoMethod.Code, Message: fmt.Sprintf("unknown method %q", req.Method())}
	case h.inOrder:
		return h.run(c.stream.ctx, req.Params())
	}
	ctx, cancel := context.WithCancel(c.stream.ctx)
	defer cancel()
	id := fmt.Sprintf("%p", req) // a notification has no ID, but counts toward maxOpenCalls
	if req.IsCall() {
		id = formatID(req.ID())
	}
	c.mu.Lock()
	c.activeCalls[id] = cancel
	isOverLimit := len(c.activeCalls) > maxOpenCalls
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.activeCalls, id)
	}()
	if isOverLimit {
		return nil, errTooManyCalls
	}
	if h.begin != nil {
		finish, err := h.begin(req.Params())
		if err != nil {
			return nil, err
		}
		jsonrpc2.Async(readCtx)
		return finish(ctx)
	}
	jsonrpc2.Async(readCtx)
	return h.run(ctx, req.Params())
}

func formatID(id jsonrpc2.ID) string {
	if id.IsString() {
		return fmt.Sprintf("%q", id)
	}
	return fmt.Sprint(id)
}

func (c *Conn) sendRequest(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var raw json.RawMessage
	id, err := c.conn.Call(ctx, method, params, &raw)
	if responseErr, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return decodeError(responseErr)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		Cancel.Notify(c, CancelParams{ID: json.RawMessage(formatID(id))})
		return ctx.Err()
	case err != nil && c.stream.ctx.Err() != nil:
		return ErrDisconnected
	case err != nil, len(raw) == 0:
		return err
	}
	if err := json.Unmarshal(raw, result); err != nil {
		return &sdk.Error{
			Code: sdk.ErrMalformed.Code, Message: fmt.Sprintf("the response to %s is malformed: %v", method, err),
		}
	}
	return nil
}

// Done is closed once nothing more is read.
func (c *Conn) Done() <-chan struct{} { return c.stream.ctx.Done() }

// Err returns the reason that the connection closed: [io.EOF] if the peer closed it.
func (c *Conn) Err() error { return context.Cause(c.stream.ctx) }

// Close flushes the buffered messages and closes the pipe.
func (c *Conn) Close() error { return c.stream.Close() }

// Fail ends the connection with a cause.
func (c *Conn) Fail(cause error) { c.stream.fail(cause) }

// A NumberedError has the code that another protocol than weft's own gives it.
type NumberedError struct {
	Number int32
	Err    error
}

func (e NumberedError) Error() string { return e.Err.Error() }

func (e NumberedError) Unwrap() error { return e.Err }

func encodeError(err error) *jsonrpc2.Error {
	const serverErrorCode = -32000
	described := sdk.ToError(err)
	data, _ := json.Marshal(described) // string fields always encode
	rpcErr := &jsonrpc2.Error{Code: serverErrorCode, Message: described.Message, Data: data}
	switch described.Code {
	case ErrNoMethod.Code:
		rpcErr.Code = jsonrpc2.MethodNotFound
	case errInvalidParams.Code:
		rpcErr.Code = jsonrpc2.InvalidParams
	}
	if numbered, ok := errors.AsType[NumberedError](err); ok {
		rpcErr.Code = jsonrpc2.Code(numbered.Number)
	}
	return rpcErr
}

func decodeError(rpcErr *jsonrpc2.Error) error {
	var described sdk.Error
	_ = json.Unmarshal(rpcErr.Data, &described) // the data is optional
	described.Message = rpcErr.Message
	if rpcErr.Code == jsonrpc2.MethodNotFound {
		described.Code = ErrNoMethod.Code
	}
	return &described
}

// codec selects encoding/json, whose rules the SDK's struct tags assume.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error) { return json.Marshal(v) }

func (codec) Unmarshal(data []byte, v any) error {
	if raw, ok := v.(*json.RawMessage); ok {
		*raw = append(*raw, data...)
		return nil
	}
	return json.Unmarshal(data, v)
}
