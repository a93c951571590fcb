package host

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/session"
	"weft/kernel/turn"
)

// submitInput validates input before it stores anything, so that after an error the client can resubmit the
// text.
func (e *sessionExecutor) submitInput(ctx context.Context, s *session.Session, in sdk.Input) error {
	if len(in.Text) > sdk.MaxInputBytes {
		return sdk.WithHint(fmt.Errorf("the message is larger than %d MiB", sdk.MaxInputBytes>>20),
			"save the text to a file and reference the file instead")
	}
	if _, err := turn.ResolveModel(e.plugins, e.models.NewTurnSetup(s).Model); err != nil {
		return err
	}
	if in.Text == "" {
		return s.Submit(in, nil)
	}
	hookCtx, cancel := s.WithInterrupt(ctx)
	defer cancel()
	contextMessages, targetID, err := turn.RunSubmitHooks(hookCtx, s, e.plugins, &in)
	if hookCtx.Err() != nil {
		return sdk.ErrInterrupted
	}
	if err != nil {
		return err
	}
	if targetID == s.ID() {
		return storeAndSubmit(s, in, contextMessages)
	}
	return e.withSession(ctx, targetID, func(target *session.Session) error {
		s.Notify(sdk.Notification{Level: sdk.LevelInfo,
			Text: "A hook sent this message to the session " + target.ID() + "."})
		return storeAndSubmit(target, in, contextMessages)
	})
}

func storeAndSubmit(s *session.Session, in sdk.Input, contextMessages []sdk.ContextMessage) (err error) {
	in.Images, err = s.StoreImages(in.Images)
	if err != nil {
		return err
	}
	return s.Submit(in, contextMessages)
}

// sessionExecutor implements [session.Executor].
type sessionExecutor struct {
	project     *Project
	plugins     *registry.Registry
	models      *services.Models
	commands    commandTable
	sessions    *sessionTable
	observers   *observerSet
	frameLogger frameLogger
	dir         string       // the workspace's working directory
	revision    atomic.Int64 // incremented when the set of plugins changes
	// withSession opens the session with id, if necessary, and retains it until callback returns.
	withSession func(ctx context.Context, id string, callback func(*session.Session) error) error
}

// publishPluginChange increments the revision, and sends the new configuration to each open session.
func (e *sessionExecutor) publishPluginChange() {
	e.revision.Add(1)
	for _, s := range e.sessions.listSessions() {
		e.PublishConfig(s)
	}
}

func (e *sessionExecutor) RunTurn(ctx context.Context, s *session.Session) error {
	e.sessions.waitUntilInitialized(ctx, s)
	return turn.WithLifecycleHooks(ctx, s, e.plugins, func() error {
		return turn.Run(ctx, s, e.models.NewTurnSetup(s))
	})
}

func (e *sessionExecutor) Authorize(
	ctx context.Context, s *session.Session, req sdk.AuthorizeRequest,
) (sdk.Authorization, error) {
	return turn.Authorize(ctx, s, e.plugins, req)
}

func (e *sessionExecutor) EvaluatePolicies(
	ctx context.Context, s *session.Session, req sdk.AuthorizeRequest,
) sdk.PolicyDecision {
	return turn.EvaluatePolicies(ctx, s, e.plugins, req)
}

func (e *sessionExecutor) Compact(ctx context.Context, s *session.Session, focus string) error {
	return turn.Compact(ctx, s, e.models.NewTurnSetup(s), focus)
}

func (e *sessionExecutor) NotifySummaryChanged() { e.project.NotifyChanged() }

func (e *sessionExecutor) Observe(s *session.Session, f sdk.Frame) {
	e.frameLogger.logFrame(s, f)
	e.observers.publishEvent(observerEvent{session: s, frame: f})
}

func (e *sessionExecutor) PublishConfig(s *session.Session) {
	choice, isSelected := e.models.ResolveChoice(s)
	target, err := turn.ResolveModel(e.plugins, choice.Model)
	choice.Model = target.Name()
	if !slices.Contains(target.Efforts, choice.Effort) {
		choice.Effort = ""
	}
	config := sdk.Config{Dir: e.dir, ModelChoice: choice, IsModelSelected: isSelected,
		ContextWindow: target.ContextWindow, Revision: e.revision.Load()}
	if err != nil {
		config.ModelError = sdk.ToError(err)
	}
	for _, p := range e.plugins.Policies() {
		if p.Value.Describe == nil {
			continue
		}
		_ = p.Owner.Do(func() error { // Do reports a panic
			description := s.ValidateView(p.Owner.ID, p.Value.Describe(s.PluginHandle(p.Owner.ID)))
			config.Policies = append(config.Policies, sdk.KeyedView{Plugin: p.Owner.ID, View: description})
			return nil
		})
	}
	s.Broadcast(sdk.Frame{Config: &config})
}
