package socket

import (
	"context"
	"errors"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

// An attachment is a client's subscription to a session over one connection.
type attachment struct {
	conn         *jsonrpc.Conn
	id           string // differs from the requested ID if the host restarted before the session was stored
	capabilities sdk.Capabilities
	snapshot     atomic.Pointer[sdk.State] // set by a reconnection, and cleared when Next returns it
}

func (a *attachment) isDisconnected() bool {
	select {
	case <-a.conn.Done():
		return true
	default:
		return false
	}
}

// Attach implements [sdk.Client].
func (c *Client) Attach(ctx context.Context, target sdk.Target, capabilities sdk.Capabilities) (sdk.State, error) {
	conn := c.currentConn()
	params := protocol.AttachParams{Target: target, Capabilities: capabilities}
	attached, err := protocol.ClientAttach.Call(ctx, conn, params)
	if err == nil {
		c.storeAttachment(attached.State.Header.ID, &attachment{conn: conn, id: attached.State.Header.ID,
			capabilities: capabilities})
	}
	return attached.State, err
}

func (c *Client) storeAttachment(sessionID string, a *attachment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attachments[sessionID], c.attachments[a.id] = a, a
}

// restoreAttachment returns the attachment of session, and reattaches if its connection has closed.
func (c *Client) restoreAttachment(ctx context.Context, sessionID string) (*attachment, error) {
	c.restoreMu.Lock()
	defer c.restoreMu.Unlock()
	c.mu.Lock()
	a := c.attachments[sessionID]
	c.mu.Unlock()
	if a == nil {
		return nil, sdk.ErrClosed
	}
	for a.isDisconnected() {
		if err := c.reconnect(ctx, a.conn); err != nil {
			return nil, err
		}
		a = &attachment{conn: c.currentConn(), id: a.id, capabilities: a.capabilities}
		attached, err := protocol.ClientAttach.Call(ctx, a.conn,
			protocol.AttachParams{Target: sdk.Target{Session: a.id}, Capabilities: a.capabilities})
		if errors.Is(err, sdk.ErrNotFound) { // the session was never stored, so a new one is equivalent
			attached, err = protocol.ClientAttach.Call(ctx, a.conn, protocol.AttachParams{Capabilities: a.capabilities})
		}
		if err == nil {
			a.id = attached.State.Header.ID
			a.snapshot.Store(&attached.State)
			c.storeAttachment(sessionID, a)
		} else if !a.isDisconnected() {
			return nil, err
		}
	}
	return a, nil
}

// Next implements [sdk.Client].
func (c *Client) Next(ctx context.Context, sessionID string) (sdk.Update, error) {
	for {
		a, err := c.restoreAttachment(ctx, sessionID)
		if err != nil {
			return sdk.Update{}, err
		}
		if state := a.snapshot.Swap(nil); state != nil {
			return sdk.Update{Snapshot: state}, nil
		}
		update, err := protocol.ClientNext.Call(ctx, a.conn, newSessionParams(a.id))
		if err == nil || !a.isDisconnected() {
			return update, err
		}
	}
}

// Detach implements [sdk.Client].
func (c *Client) Detach(ctx context.Context, sessionID string) error {
	c.mu.Lock()
	delete(c.attachments, sessionID)
	c.mu.Unlock()
	return discardResult(protocol.ClientDetach.Call(ctx, c.currentConn(), newSessionParams(sessionID)))
}
