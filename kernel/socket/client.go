package socket

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

// The timeout and retry interval for reconnecting.
const (
	reconnectTimeout  = 10 * time.Second
	reconnectInterval = 200 * time.Millisecond
)

// A Client is an [sdk.Client] of a host in another process. If the connection drops, Next and Watch
// reconnect and resume from a new snapshot, and Submit and Run wait for that. Any other call fails, as does
// a call whose delivery is unknown.
type Client struct {
	dial          func() (io.ReadWriteCloser, error)
	connectParams protocol.ConnectParams

	reconnectMu, restoreMu sync.Mutex

	mu          sync.Mutex
	conn        *jsonrpc.Conn
	attachments map[string]*attachment
	closed      bool
}

// Dial connects to a host.
func Dial(
	ctx context.Context, dial func() (io.ReadWriteCloser, error), params protocol.ConnectParams,
) (*Client, error) {
	c := &Client{dial: dial, connectParams: params, attachments: map[string]*attachment{}}
	return c, c.connect(ctx)
}

func (c *Client) connect(ctx context.Context) error {
	pipe, err := c.dial()
	if err != nil {
		return err
	}
	conn := jsonrpc.NewConn(pipe, nil)
	conn.Serve(jsonrpc.Mux{})
	ctx, cancel := context.WithTimeout(ctx, reconnectTimeout)
	defer cancel()
	if _, err := protocol.ClientConnect.Call(ctx, conn, c.connectParams); err != nil {
		conn.Close()
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = conn
	return nil
}

func (c *Client) currentConn() *jsonrpc.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.conn
}

// reconnect replaces closedConn with a new connection, unless a concurrent call has already done so.
func (c *Client) reconnect(ctx context.Context, closedConn *jsonrpc.Conn) error {
	c.reconnectMu.Lock()
	defer c.reconnectMu.Unlock()
	for deadline := time.Now().Add(reconnectTimeout); c.currentConn() == closedConn; {
		c.mu.Lock()
		closed := c.closed
		c.mu.Unlock()
		if closed || time.Now().After(deadline) {
			return sdk.WithHint(errors.New("the connection to the host is lost"),
				"the session is stored; weft attach --start --continue resumes it")
		}
		if err := c.connect(ctx); err == nil || errors.Is(err, ErrVersionMismatch) {
			return err
		}
		select {
		case <-time.After(reconnectInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Close detaches from every session. Running turns continue.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	return c.currentConn().Close()
}

func newSessionParams(sessionID string) protocol.SessionParams {
	return protocol.SessionParams{Session: sessionID}
}

func discardResult(_ jsonrpc.None, err error) error { return err }

// Watch implements [sdk.Client].
func (c *Client) Watch(ctx context.Context, after int64) (sdk.SessionOverview, error) {
	for ; ; after = 0 {
		conn := c.currentConn()
		overview, err := protocol.ClientWatch.Call(ctx, conn, protocol.WatchParams{After: after})
		if !errors.Is(err, jsonrpc.ErrDisconnected) {
			return overview, err
		}
		if err := c.reconnect(ctx, conn); err != nil {
			return overview, err
		}
	}
}

// Submit implements [sdk.Client].
func (c *Client) Submit(ctx context.Context, sessionID string, input sdk.Input) error {
	a, err := c.restoreAttachment(ctx, sessionID)
	if err != nil {
		return err
	}
	return discardResult(protocol.ClientSubmit.Call(ctx, a.conn,
		protocol.SubmitParams{SessionParams: newSessionParams(a.id), Input: input}))
}

// Withdraw implements [sdk.Client].
func (c *Client) Withdraw(ctx context.Context, sessionID, queuedID string) error {
	return discardResult(protocol.ClientWithdraw.Call(ctx, c.currentConn(),
		protocol.WithdrawParams{SessionParams: newSessionParams(sessionID), Queued: queuedID}))
}

// Interrupt implements [sdk.Client].
func (c *Client) Interrupt(ctx context.Context, sessionID string, sendQueued bool) error {
	return discardResult(protocol.ClientInterrupt.Call(ctx, c.currentConn(),
		protocol.InterruptParams{SessionParams: newSessionParams(sessionID), SendQueued: sendQueued}))
}

// Answer implements [sdk.Client].
func (c *Client) Answer(ctx context.Context, sessionID string, answer sdk.Answer) error {
	return discardResult(protocol.ClientAnswer.Call(ctx, c.currentConn(),
		protocol.AnswerParams{SessionParams: newSessionParams(sessionID), Answer: answer}))
}

// Menu implements [sdk.Client].
func (c *Client) Menu(ctx context.Context) (sdk.Menu, error) {
	return protocol.ClientMenu.Call(ctx, c.currentConn(), jsonrpc.None{})
}

// Run implements [sdk.Client].
func (c *Client) Run(ctx context.Context, sessionID string, line sdk.CommandLine) (sdk.CommandOutcome, error) {
	a, err := c.restoreAttachment(ctx, sessionID)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return protocol.ClientRun.Call(ctx, a.conn, protocol.LineParams{SessionParams: newSessionParams(a.id), Line: line})
}

// Complete implements [sdk.Client].
func (c *Client) Complete(ctx context.Context, sessionID string, line sdk.CommandLine) ([]sdk.Completion, error) {
	return protocol.ClientComplete.Call(ctx, c.currentConn(),
		protocol.LineParams{SessionParams: newSessionParams(sessionID), Line: line})
}

// Call implements [sdk.Client].
func (c *Client) Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	return protocol.ServiceCall.Call(ctx, c.currentConn(),
		protocol.ServiceParams{Key: key, Operation: operation, Input: input})
}

// Render implements [sdk.Client].
func (c *Client) Render(ctx context.Context, adapterID string, req sdk.RenderRequest) (sdk.Rendering, error) {
	return protocol.ClientRender.Call(ctx, c.currentConn(),
		protocol.RenderParams{Name: adapterID, RenderRequest: req})
}

// OpenScreen implements [sdk.Client].
func (c *Client) OpenScreen(ctx context.Context, sessionID string, ref sdk.ScreenRef) (string, error) {
	return protocol.ClientOpenScreen.Call(ctx, c.currentConn(),
		protocol.OpenParams{SessionParams: newSessionParams(sessionID), Screen: ref})
}

// SendEvent implements [sdk.Client].
func (c *Client) SendEvent(ctx context.Context, screenID string, event sdk.ScreenEvent) (sdk.Scene, error) {
	return protocol.ClientSendEvent.Call(ctx, c.currentConn(), protocol.SendParams{Screen: screenID, Event: event})
}

// CloseScreen implements [sdk.Client].
func (c *Client) CloseScreen(ctx context.Context, screenID string) error {
	return discardResult(protocol.ClientCloseScreen.Call(ctx, c.currentConn(), protocol.SendParams{Screen: screenID}))
}

// Propose implements [sdk.Client].
func (c *Client) Propose(ctx context.Context, sessionID string, transcript sdk.Size) ([]sdk.ViewportInput, error) {
	return protocol.ClientPropose.Call(ctx, c.currentConn(),
		protocol.ProposeParams{SessionParams: newSessionParams(sessionID), Transcript: transcript})
}

// SendInput implements [sdk.Client].
func (c *Client) SendInput(ctx context.Context, sessionID string, batch []sdk.ViewportInput) error {
	return discardResult(protocol.ClientSendInput.Call(ctx, c.currentConn(),
		protocol.InputParams{SessionParams: newSessionParams(sessionID), Batch: batch}))
}
