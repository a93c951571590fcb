package host

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/session"
)

// A Client is one connection to the host. Its methods are those of [sdk.Client].
type Client struct {
	// OnClose, if set, runs at the end of Close.
	OnClose func()

	project    *Project
	homeHost   *Host                // the host in which new sessions open
	latestHost atomic.Pointer[Host] // the host of the most recently attached session

	mu       sync.Mutex
	attached map[string]attachment
	screens  map[string]*openScreen
}

type attachment struct {
	host         *Host
	session      *session.Session
	subscription *session.Subscription
	capabilities sdk.Capabilities
}

// Connect returns a new connection.
func (h *Host) Connect() *Client {
	c := &Client{project: h.project, homeHost: h, attached: map[string]attachment{}, screens: map[string]*openScreen{}}
	c.latestHost.Store(h)
	return c
}

// Close detaches from every session. Running turns continue.
func (c *Client) Close() {
	c.mu.Lock()
	sessionIDs, screens := slices.Collect(maps.Keys(c.attached)), c.screens
	c.screens = map[string]*openScreen{}
	c.mu.Unlock()
	for _, s := range screens {
		s.close()
	}
	for _, id := range sessionIDs {
		c.removeAttachment(id)
	}
	if c.OnClose != nil {
		c.OnClose()
	}
}

// withAttachment calls f with the client's attachment to the session id.
func withAttachment[T any](c *Client, id string, f func(attachment) (T, error)) (T, error) {
	c.mu.Lock()
	a, ok := c.attached[id]
	c.mu.Unlock()
	if !ok {
		var zero T
		return zero, &sdk.Error{Code: sdk.ErrClosed.Code, Message: fmt.Sprintf("not attached to the session %q", id)}
	}
	return f(a)
}

func (c *Client) withSession(id string, action func(*session.Session) error) error {
	_, err := withAttachment(c, id, func(a attachment) (struct{}, error) { return struct{}{}, action(a.session) })
	return err
}

// Attach implements [sdk.Client].
func (c *Client) Attach(
	ctx context.Context, target sdk.Target, capabilities sdk.Capabilities,
) (snapshot sdk.State, err error) {
	err = c.homeHost.withSession(ctx, target, func(host *Host, s *session.Session) error {
		frames, state, err := s.Subscribe(capabilities)
		if err != nil {
			return err
		}
		snapshot = state
		c.removeAttachment(s.ID())
		c.mu.Lock()
		defer c.mu.Unlock()
		c.attached[s.ID()] = attachment{host, s, frames, capabilities}
		c.latestHost.Store(host)
		return nil
	})
	return snapshot, err
}

// Detach implements [sdk.Client].
func (c *Client) Detach(ctx context.Context, id string) error {
	c.removeAttachment(id)
	return c.project.ReleaseIdle(ctx, id)
}

func (c *Client) removeAttachment(id string) {
	c.mu.Lock()
	a, ok := c.attached[id]
	delete(c.attached, id)
	c.mu.Unlock()
	if ok {
		a.subscription.Cancel()
		c.project.controllers.releaseControl(c, id)
	}
}

// Watch implements [sdk.Client].
func (c *Client) Watch(ctx context.Context, after int64) (sdk.SessionOverview, error) {
	return c.project.Watch(ctx, after)
}

// Next implements [sdk.Client].
func (c *Client) Next(ctx context.Context, id string) (sdk.Update, error) {
	return withAttachment(c, id, func(a attachment) (sdk.Update, error) { return a.subscription.Next(ctx) })
}

// Submit implements [sdk.Client].
func (c *Client) Submit(ctx context.Context, id string, in sdk.Input) error {
	in.Text = strings.ToValidUTF8(in.Text, "\uFFFD")
	if strings.TrimSpace(in.Text) == "" {
		in.Text = ""
	}
	if in.Text == "" && len(in.Images) > 0 {
		in.Text = "(an image)"
	}
	_, err := withAttachment(c, id, func(a attachment) (struct{}, error) {
		return struct{}{}, a.host.executor.submitInput(ctx, a.session, in)
	})
	return err
}

// Withdraw implements [sdk.Client].
func (c *Client) Withdraw(_ context.Context, id, queuedID string) error {
	return c.withSession(id, func(s *session.Session) error { return s.Withdraw(queuedID) })
}

// Interrupt implements [sdk.Client].
func (c *Client) Interrupt(_ context.Context, id string, sendQueued bool) error {
	return c.withSession(id, func(s *session.Session) error { return s.Interrupt(sendQueued) })
}

// Answer implements [sdk.Client].
func (c *Client) Answer(_ context.Context, id string, answer sdk.Answer) error {
	return c.withSession(id, func(s *session.Session) error { return s.Answer(answer) })
}

// Call implements [sdk.Client].
func (c *Client) Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	return c.latestHost.Load().services.callService(ctx, key, operation, input)
}

// Frames returns the durable frames of a session that the client is attached to.
func (c *Client) Frames(id string) ([]sdk.Frame, error) {
	return withAttachment(c, id, func(a attachment) ([]sdk.Frame, error) {
		frames, _, err := session.Read(a.host.store, id)
		return frames, err
	})
}

// Menu implements [sdk.Client].
func (c *Client) Menu(context.Context) (sdk.Menu, error) {
	return c.latestHost.Load().commands.buildMenu(), nil
}

// Run implements [sdk.Client].
func (c *Client) Run(ctx context.Context, id string, line sdk.CommandLine) (sdk.CommandOutcome, error) {
	return withAttachment(c, id, func(a attachment) (sdk.CommandOutcome, error) {
		command, err := a.host.commands.findCommand(line.Name)
		switch {
		case err != nil:
			return sdk.CommandOutcome{}, err
		case command.Value.Spec.Instant:
			return a.host.executor.RunCommand(ctx, a.session, line, a.capabilities)
		}
		return a.session.Run(ctx, line, a.capabilities)
	})
}

// Complete implements [sdk.Client].
func (c *Client) Complete(ctx context.Context, id string, line sdk.CommandLine) ([]sdk.Completion, error) {
	return withAttachment(c, id, func(a attachment) ([]sdk.Completion, error) {
		return a.host.commands.completeCommand(ctx, a.session, line, a.capabilities)
	})
}

// attachRun implements [services.Workflows.Attach] with a client of its own.
func (h *Host) attachRun(ctx context.Context, target sdk.Target) (services.RunSession, func(), error) {
	client := h.Connect()
	snapshot, err := client.Attach(ctx, target, sdk.Capabilities{})
	if err != nil {
		client.Close()
		return services.RunSession{}, nil, err
	}
	detach := func() {
		defer client.Close()
		if err := client.Detach(ctx, target.Session); err != nil {
			h.Logger().Warn("detach from workflow run", "session", target.Session, "error", err)
		}
	}
	attached, err := withAttachment(client, target.Session, func(a attachment) (services.RunSession, error) {
		return services.RunSession{Session: a.session, Snapshot: snapshot, Plugins: a.host.plugins,
			Models: a.host.models}, nil
	})
	if err != nil {
		detach()
	}
	return attached, detach, err
}
