package jsonrpc

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"weft/kernel/sdk"
)

var errInvalidParams = &sdk.Error{Code: "invalid_params"}

// A Method is a name, with the types of its parameters and its result.
type Method[P, R any] string

// None is the type of absent parameters or an absent result.
type None struct{}

// A Mux holds the handlers of one end, by method.
type Mux map[string]handler

type handler struct {
	run     func(ctx context.Context, params []byte) (any, error)
	inOrder bool
	// begin, if set, replaces run.
	begin func(params []byte) (Finish[any], error)
}

// Call sends a request and waits for the response. If ctx is canceled first, it sends [Cancel].
func (m Method[P, R]) Call(ctx context.Context, c *Conn, params P) (result R, err error) {
	err = c.sendRequest(ctx, string(m), params, &result)
	return result, err
}

// Notify sends a notification, which has no response. It never blocks.
func (m Method[P, R]) Notify(c *Conn, params P) {
	_ = c.conn.Notify(context.Background(), string(m), params) // Conn.Done reports a closed connection
}

// Handle registers f to run concurrently with other calls. Its context is canceled if the peer cancels the call or
// disconnects.
func (m Method[P, R]) Handle(mux Mux, f func(ctx context.Context, params P) (R, error)) {
	mux[string(m)] = handler{run: func(ctx context.Context, raw []byte) (any, error) {
		params, err := m.decodeParams(raw)
		if err != nil {
			return nil, err
		}
		return f(ctx, params)
	}}
}

func (m Method[P, R]) decodeParams(raw []byte) (params P, _ error) {
	if err := json.Unmarshal(raw, &params); err != nil && len(raw) > 0 {
		return params, &sdk.Error{
			Code: errInvalidParams.Code, Message: fmt.Sprintf("decode the parameters of %s: %v", m, err),
		}
	}
	return params, nil
}

// Finish is the part of a call that runs beside other calls.
type Finish[R any] func(ctx context.Context) (R, error)

// HandleTwoPhase runs begin before the next message is read, so that this message
// cannot overtake the call, and then what begin returns.
func (m Method[P, R]) HandleTwoPhase(mux Mux, begin func(params P) (Finish[R], error)) {
	mux[string(m)] = handler{begin: func(raw []byte) (Finish[any], error) {
		params, err := m.decodeParams(raw)
		if err != nil {
			return nil, err
		}
		finish, err := begin(params)
		return func(ctx context.Context) (any, error) { return finish(ctx) }, err
	}}
}

// An AfterResponse is embedded in a result. It runs once the answer is on its way, so
// whatever it sends arrives later.
type AfterResponse struct {
	Then func() `json:"-"`
}

func (s AfterResponse) follow() { s.Then() }

type follower interface{ follow() }

// HandleInOrder runs f before the next message is read, so f must not wait for the peer.
func (m Method[P, R]) HandleInOrder(mux Mux, f func(params P) (R, error)) {
	m.Handle(mux, func(_ context.Context, params P) (R, error) { return f(params) })
	mux[string(m)] = handler{run: mux[string(m)].run, inOrder: true}
}

// A Signature describes a method for the schema generator.
type Signature struct {
	Name           string
	Params, Result reflect.Type
}

// Signature returns the method's name and types.
func (m Method[P, R]) Signature() Signature {
	return Signature{string(m), reflect.TypeFor[P](), reflect.TypeFor[R]()}
}
