package serve

import (
	"context"
	"encoding/json"
	"errors"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/view"
)

// host implements [sdk.Host] with calls to weft.
type host struct{ server *server }

func (h host) Go(work func(context.Context)) { h.server.goroutines.Go(func() { work(h.server.ctx) }) }

func (h host) Session(id string) (sdk.Session, error) {
	s := h.server.newSession(id)
	_, err := protocol.SessionAttachedClients.Call(s.ctx, s.conn, s.params) // fails unless the session is open
	return s, err
}

// Service always returns false, because a Go value cannot cross the process boundary.
func (host) Service(string) (any, bool) { return nil, false }

func (h host) Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	return protocol.ServiceCall.Call(ctx, h.server.conn,
		protocol.ServiceParams{Key: key, Operation: operation, Input: input})
}

func (h host) Notify(n sdk.Notification) {
	protocol.Notify.Notify(h.server.conn, protocol.NotificationParams{Notification: n})
}

func (h host) NotifyOnce(n sdk.Notification) {
	if _, shown := h.server.notified.LoadOrStore(notificationKey{"", n}, true); !shown {
		h.Notify(n)
	}
}

// A notificationKey identifies a notification that was shown in one session, or with "" in all.
type notificationKey struct {
	sessionID string
	sdk.Notification
}

// credentials implements [sdk.Credentials] with calls to weft. conn is nil during [Describe].
type credentials struct{ conn *jsonrpc.Conn }

func (c credentials) Has(provider string) bool {
	if c.conn == nil {
		return false
	}
	has, err := protocol.CredentialsHas.Call(context.Background(), c.conn, protocol.CredentialParams{Provider: provider})
	return has && err == nil
}

func (c credentials) Get(ctx context.Context, provider string) (sdk.Credential, error) {
	return protocol.CredentialsGet.Call(ctx, c.conn, protocol.CredentialParams{Provider: provider})
}

func (c credentials) Require(ctx context.Context, provider, name string) (string, error) {
	return protocol.CredentialsRequire.Call(ctx, c.conn, protocol.CredentialParams{Provider: provider, Name: name})
}

// session implements [sdk.Session] with calls to weft.
type session struct {
	ctx    context.Context
	conn   *jsonrpc.Conn
	params protocol.SessionParams
	server *server
}

func (s *server) newSession(id string) session {
	return session{s.ctx, s.conn, protocol.SessionParams{Session: id}, s}
}

func discardResult(_ jsonrpc.None, err error) error { return err }

func (s session) newKeyParams(key string) protocol.KeyParams {
	return protocol.KeyParams{SessionParams: s.params, Key: key}
}

func (s session) ID() string { return s.params.Session }

func (s session) State() (sdk.State, error) {
	return protocol.SessionState.Call(s.ctx, s.conn, s.params)
}

func (s session) Ask(ctx context.Context, form sdk.Form) (sdk.Answer, error) {
	return protocol.SessionAsk.Call(ctx, s.conn, protocol.AskParams{SessionParams: s.params, Form: form})
}

func (s session) Notify(n sdk.Notification) {
	protocol.Notify.Notify(s.conn, protocol.NotificationParams{Session: s.ID(), Notification: n})
}

func (s session) NotifyOnce(n sdk.Notification) {
	if _, shown := s.server.notified.LoadOrStore(notificationKey{s.ID(), n}, true); !shown {
		s.Notify(n)
	}
}

func (s session) Header() sdk.Header {
	state, err := s.State()
	if err != nil {
		return sdk.Header{ID: s.ID()}
	}
	return state.Header
}

func (s session) Context() context.Context { return s.server.sessionContext(s.ID()) }

// errInProcessOnly is returned by the methods that need the host's policies.
var errInProcessOnly = errors.New("authorization of a plugin's own calls is not available to process plugins")

func (session) Authorize(context.Context, sdk.AuthorizeRequest) (sdk.Authorization, error) {
	return sdk.Authorization{}, errInProcessOnly
}

func (session) EvaluatePolicies(context.Context, sdk.AuthorizeRequest) sdk.PolicyDecision {
	return sdk.PolicyDecision{Permission: sdk.PermissionDeny, Reason: errInProcessOnly.Error()}
}

// A sessionLifetime is the context of one open session.
type sessionLifetime struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func (s *server) sessionContext(id string) context.Context {
	ctx, cancel := context.WithCancel(s.ctx)
	existing, found := s.lifetimes.LoadOrStore(id, sessionLifetime{ctx, cancel})
	if found {
		cancel()
	}
	return existing.(sessionLifetime).ctx
}

// cancelSessionContext handles a session's close event. A plugin that observes
// no session events keeps each context until the process exits.
func (s *server) cancelSessionContext(id string) {
	if lifetime, found := s.lifetimes.LoadAndDelete(id); found {
		lifetime.(sessionLifetime).cancel()
	}
}

func (s session) SetPanel(key string, v view.View) error {
	return discardResult(protocol.SessionSetPanel.Call(s.ctx, s.conn,
		protocol.LaneParams{KeyParams: s.newKeyParams(key), View: v}))
}

func (s session) SetLiveView(key string, v view.View) {
	protocol.SessionSetLiveView.Notify(s.conn, protocol.LaneParams{KeyParams: s.newKeyParams(key), View: v})
}

func (s session) SetStatus(key string, v view.View) {
	protocol.SessionSetStatus.Notify(s.conn, protocol.LaneParams{KeyParams: s.newKeyParams(key), View: v})
}

func (s session) UpdateInvocation(inv sdk.Invocation) {
	protocol.SessionUpdateInvocation.Notify(s.conn, protocol.InvocationParams{SessionParams: s.params, Invocation: inv})
}

func (s session) AttachedClients() sdk.AttachedClients {
	clients, _ := protocol.SessionAttachedClients.Call(s.ctx, s.conn, s.params) // a closed session returns the zero value
	return clients
}

func (s session) Save(key string, value sdk.SavedValue) error {
	return discardResult(protocol.SessionSave.Call(s.ctx, s.conn, protocol.SaveParams{
		KeyParams: s.newKeyParams(key), SavedValue: value,
	}))
}

func (s session) Load(key string) (sdk.SavedValue, bool) {
	if saved, err := protocol.SessionLoad.Call(s.ctx, s.conn, s.newKeyParams(key)); err == nil && saved != nil {
		return *saved, true
	}
	return sdk.SavedValue{}, false
}

func (s session) Rename(title string) error {
	return discardResult(protocol.SessionRename.Call(s.ctx, s.conn,
		protocol.TextParams{SessionParams: s.params, Text: title}))
}

func (s session) Rewind(to int64) error {
	return discardResult(protocol.SessionRewind.Call(s.ctx, s.conn,
		protocol.RewindParams{SessionParams: s.params, To: to}))
}

func (s session) Compact(ctx context.Context, focus string) error {
	return discardResult(protocol.SessionCompact.Call(ctx, s.conn,
		protocol.TextParams{SessionParams: s.params, Text: focus}))
}

func (s session) ArtifactDir() (string, error) {
	return protocol.SessionArtifacts.Call(s.ctx, s.conn, s.params)
}

func (s session) RecordArtifact(path string, seq int64) error {
	return discardResult(protocol.SessionRecordArtifact.Call(s.ctx, s.conn, protocol.ArtifactParams{
		SessionParams: s.params, Path: path, Seq: seq,
	}))
}

// PublishConfig does nothing, because a process plugin has no policy.
func (session) PublishConfig() {}
