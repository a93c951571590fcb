package sdktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// Session is an in-memory [sdk.Session] that computes its state with [sdk.State.Apply]. The zero value is usable.
type Session struct {
	// Answer simulates the user. If it is nil, the session is non-interactive.
	Answer func(form sdk.Form) sdk.Answer

	// Transcript is the transcript size that AttachedClients reports.
	Transcript sdk.Size

	// Policy replaces the host's policies. Without it, every call needs approval.
	Policy func(req sdk.AuthorizeRequest) sdk.PolicyDecision

	parentCtx   context.Context // the test's context, or nil
	notified    sync.Map
	pluginID    string
	artifactDir string

	mu           sync.Mutex
	ctx          context.Context // created by the first call of Context
	cancel       context.CancelFunc
	state        sdk.State
	frames       []sdk.Frame
	artifactSeqs map[string]int64
}

// Append folds a durable frame into the session.
func (s *Session) Append(f sdk.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.Seq = s.state.Generation + 1
	s.applyFrame(f)
}

func (s *Session) broadcastFrame(f sdk.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.applyFrame(f)
}

func (s *Session) applyFrame(f sdk.Frame) {
	s.state.Apply(f)
	s.frames = append(s.frames, f)
}

// Frames returns every frame so far, including ephemeral ones.
func (s *Session) Frames() []sdk.Frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.frames
}

// ID implements [sdk.Session].
func (s *Session) ID() string { return s.state.Header.ID }

// State implements [sdk.Session].
func (s *Session) State() (sdk.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Clone(), nil
}

// Ask implements [sdk.Session].
func (s *Session) Ask(_ context.Context, form sdk.Form) (sdk.Answer, error) {
	if s.Answer == nil {
		return sdk.Answer{}, sdk.ErrNonInteractive
	}
	return s.Answer(form), nil
}

// Notify implements [sdk.Session].
func (s *Session) Notify(n sdk.Notification) { s.broadcastFrame(sdk.Frame{Notification: &n}) }

// NotifyOnce implements [sdk.Session].
func (s *Session) NotifyOnce(n sdk.Notification) {
	if _, shown := s.notified.LoadOrStore(n, true); !shown {
		s.Notify(n)
	}
}

// Header implements [sdk.Session].
func (s *Session) Header() sdk.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Header
}

// Context implements [sdk.Session]. Each session has a distinct context, because [sdk.SessionMap] uses it as its
// key. Close cancels it, as does the end of the test for a session from [Load].
func (s *Session) Context() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil {
		s.ctx, s.cancel = context.WithCancel(cmp.Or(s.parentCtx, context.Background()))
	}
	return s.ctx
}

// Close cancels the session's context, as the host does when a session closes.
func (s *Session) Close() {
	s.Context() // initializes s.cancel
	s.cancel()
}

// EvaluatePolicies implements [sdk.Session] with s.Policy.
func (s *Session) EvaluatePolicies(_ context.Context, req sdk.AuthorizeRequest) sdk.PolicyDecision {
	if s.Policy == nil {
		return sdk.PolicyDecision{Permission: sdk.PermissionAsk, Reason: "no permission policy is loaded"}
	}
	return s.Policy(req)
}

// Authorize implements [sdk.Session] with s.Policy, and with s.Answer for the choice "once" or "no".
func (s *Session) Authorize(ctx context.Context, req sdk.AuthorizeRequest) (sdk.Authorization, error) {
	decision := s.EvaluatePolicies(ctx, req)
	switch decision.Permission {
	case sdk.PermissionAllow:
		return sdk.Authorization{}, nil
	case sdk.PermissionDeny:
		return sdk.Authorization{}, errors.New("permission denied: " + decision.Reason)
	}
	answer, err := s.Ask(ctx, sdk.Form{
		Title: req.PromptTitle, Reason: decision.Reason, Body: req.Preview, CallID: req.CallID, IsPermissionPrompt: true,
		Choices: []sdk.Choice{{ID: "once", Key: "y", Kind: sdk.ChoiceAllow}, {ID: "no", Key: "n", Kind: sdk.ChoiceDeny}},
	})
	switch {
	case err != nil:
		err = fmt.Errorf("permission denied: the call needs approval (%s): %w", decision.Reason, err)
	case answer.Choice != "once":
		err = errors.New("the user declined this call")
	}
	return sdk.Authorization{Prompted: true}, err
}

// SetPanel implements [sdk.Session].
func (s *Session) SetPanel(key string, v view.View) error {
	s.Append(sdk.Frame{Panel: s.newKeyedView(key, v)})
	return nil
}

// SetLiveView implements [sdk.Session].
func (s *Session) SetLiveView(key string, v view.View) {
	s.broadcastFrame(sdk.Frame{LiveView: s.newKeyedView(key, v)})
}

// SetStatus implements [sdk.Session].
func (s *Session) SetStatus(key string, v view.View) {
	s.broadcastFrame(sdk.Frame{Status: s.newKeyedView(key, v)})
}

func (s *Session) newKeyedView(key string, v view.View) *sdk.KeyedView {
	return &sdk.KeyedView{Plugin: s.pluginID, Key: key, View: v}
}

// UpdateInvocation implements [sdk.Session].
func (s *Session) UpdateInvocation(inv sdk.Invocation) {
	inv.Plugin = s.pluginID
	s.broadcastFrame(sdk.Frame{Invocation: &inv})
}

// AttachedClients implements [sdk.Session].
func (s *Session) AttachedClients() sdk.AttachedClients {
	return sdk.AttachedClients{Interactive: s.Answer != nil, TranscriptSize: s.Transcript}
}

// Save implements [sdk.Session].
func (s *Session) Save(key string, value sdk.SavedValue) error {
	s.Append(sdk.Frame{Save: &sdk.SaveState{Plugin: s.pluginID, Key: key, SavedValue: value}})
	return nil
}

// Load implements [sdk.Session].
func (s *Session) Load(key string) (sdk.SavedValue, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved, ok := s.state.Saved[sdk.SavedKey(s.pluginID, key)]
	return saved, ok
}

// Rename implements [sdk.Session].
func (s *Session) Rename(title string) error {
	s.Append(sdk.Frame{Title: &sdk.Title{Text: title}})
	return nil
}

// Rewind implements [sdk.Session].
func (s *Session) Rewind(to int64) error {
	s.Append(sdk.Frame{Rewind: &sdk.Rewind{To: to}})
	s.mu.Lock()
	defer s.mu.Unlock()
	header := s.state.Header
	s.state = sdk.Fold(slices.DeleteFunc(slices.Clone(s.frames), func(f sdk.Frame) bool { return f.Seq == 0 }))
	s.state.Header = header
	return nil
}

// Compact implements [sdk.Session]. It always fails, because the session has no model.
func (s *Session) Compact(context.Context, string) error {
	return errors.New("sdktest.Session does not support compaction")
}

// ArtifactDir implements [sdk.Session].
func (s *Session) ArtifactDir() (string, error) { return s.artifactDir, nil }

// RecordArtifact implements [sdk.Session].
func (s *Session) RecordArtifact(path string, seq int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seq == sdk.CurrentGeneration {
		seq = s.state.Generation
	}
	if s.artifactSeqs == nil {
		s.artifactSeqs = map[string]int64{}
	}
	path = strings.TrimPrefix(path, s.artifactDir+"/")
	previous, found := s.artifactSeqs[path]
	if !found || seq < previous {
		s.artifactSeqs[path] = seq
	}
	return nil
}

// ArtifactSeqs returns the sequence number of each recorded artifact, by relative path.
func (s *Session) ArtifactSeqs() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.artifactSeqs)
}

// PublishConfig implements [sdk.Session]. It does nothing.
func (s *Session) PublishConfig() {}
