package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// hookTimeout allows for recording a command that has rewritten a very large repository.
const hookTimeout = time.Hour

func (p *Plugin) newHook() sdk.Hook {
	return sdk.Hook{
		ID: "checkpoints", Timeout: hookTimeout,
		AfterOpen: p.afterOpen, BeforeClose: p.beforeClose, BeforeTurn: p.beforeTurn, AfterTurn: p.afterTurn,
		BeforeRun: p.beforeRun, AfterTool: p.afterTool, AfterRun: p.afterRun,
	}
}

// notifyWarning shows err, if it is not nil, as a warning with its hint.
func notifyWarning(s sdk.Session, err error) {
	if err != nil {
		s.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("checkpoints: %w", err)))
	}
}

// getRootTracker returns the tracker that records the calls of s.
func (p *Plugin) getRootTracker(s sdk.Session) *tracker {
	return p.getTracker(p.getTracker(s).getRootSession())
}

func (p *Plugin) afterOpen(ctx context.Context, s sdk.Session) error {
	// A session without frames has nothing to recover, and creating its artifact directory would persist it.
	state, err := s.State()
	if err != nil || state.Generation == 0 {
		return err
	}
	t := p.getTracker(s)
	notifyWarning(s, errors.Join(t.recoverCalls(ctx), t.recoverRestore()))
	return nil
}

func (p *Plugin) beforeClose(ctx context.Context, s sdk.Session) error {
	notifyWarning(s, p.getTracker(s).close(ctx))
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.trackers, s.ID())
	return nil
}

func (p *Plugin) beforeTurn(ctx context.Context, s sdk.Session) error {
	if t := p.getTracker(s); t == p.getRootTracker(s) {
		notifyWarning(s, t.beginTurn(ctx))
	}
	return nil
}

func (p *Plugin) afterTurn(ctx context.Context, s sdk.Session, _ sdk.TurnEnd) error {
	notifyWarning(s, p.getTracker(s).endTurn(ctx))
	return nil
}

func (p *Plugin) beforeRun(ctx context.Context, s sdk.Session, use sdk.ToolUse) error {
	target := findTargets(use, p.workspace)
	if !target.isUnbounded && len(target.written) == 0 {
		return nil
	}
	t := p.getRootTracker(s)
	err := t.beginCall(ctx, s, use.CallID, target)
	if err != nil && ctx.Err() == nil {
		err = confirmWithoutSnapshot(ctx, s, use, err)
	}
	err = cmp.Or(err, ctx.Err())
	if err != nil { // The kernel will not call afterRun.
		_ = t.endCall(context.WithoutCancel(ctx), s, use.CallID) // Its error would duplicate err.
	}
	return err
}

// confirmWithoutSnapshot returns nil if the user lets a call run although its snapshot failed with cause.
func confirmWithoutSnapshot(ctx context.Context, s sdk.Session, use sdk.ToolUse, cause error) error {
	cause = fmt.Errorf("checkpoints: the snapshot for /undo failed: %w", cause)
	sdkErr := sdk.ToError(cause)
	answer, err := s.Ask(ctx, sdk.Form{
		Title: fmt.Sprintf("Run this %s call without a checkpoint?", use.Tool), CallID: use.CallID,
		Body:   renderStack(view.NewText(view.RoleText, use.Title), view.NewText(view.RoleWarning, sdkErr.Message)),
		Reason: sdkErr.Hint,
		Choices: []sdk.Choice{
			{ID: choiceYes, Key: "y", Label: "yes", Kind: sdk.ChoiceAllow},
			{ID: choiceNo, Key: "n", Label: "no", Kind: sdk.ChoiceDeny},
		},
	})
	if err != nil || answer.Choice != choiceYes {
		return fmt.Errorf("the call did not run: %w", cause)
	}
	return nil
}

func (p *Plugin) afterTool(
	_ context.Context, s sdk.Session, use sdk.ToolUse, result sdk.ToolResult,
) (sdk.HookVerdict, error) {
	if result.JobID != "" {
		p.getRootTracker(s).detachJob(s, use.CallID)
	}
	return sdk.HookVerdict{}, nil
}

func (p *Plugin) afterRun(ctx context.Context, s sdk.Session, use sdk.ToolUse) error {
	notifyWarning(s, p.getRootTracker(s).endCall(ctx, s, use.CallID))
	return nil
}
