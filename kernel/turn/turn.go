// Package turn runs the agent loop: it requests a reply, authorizes and runs each call in it, and repeats
// until a reply has no calls.
package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/toolcatalog"
)

const (
	// maxContinuations limits the consecutive replies that may end at the output limit.
	maxContinuations = 2
	maxPauses        = 20
	// maxStopRejections limits how many consecutive times Stop hooks may continue the turn.
	maxStopRejections = 10
	// interruptGrace is how long a tool or a provider has to return after an interrupt.
	interruptGrace = 2 * time.Second

	continuationMessage = "Your reply was cut off at the output limit, and any tool call in it was dropped. " +
		"Continue from where it stopped, and split large content over several calls."
)

// Setup holds the dependencies that the host provides to a turn.
type Setup struct {
	Plugins *registry.Registry
	sdk.ModelChoice
	Catalog      *toolcatalog.Catalog
	Tools        config.Selection
	ToolsTimeout time.Duration
	// Ledger is shared by the hosts of a project and its worktrees.
	Ledger *Ledger
	// OnCompactionStart is called when a compaction starts.
	OnCompactionStart func(s *session.Session)
	// WorkingDir returns the directory against which a call's relative paths resolve.
	WorkingDir func(s *session.Session) string
}

type turn struct {
	session *session.Session
	plugins *registry.Registry
	target  Target
	effort  string
	profile sdk.Profile
	catalog *toolcatalog.Catalog
	tools   *toolcatalog.Snapshot
	hooks   hookRunner
	ledger  *Ledger
	lineage []*session.Session // the session, then its ancestors
	budgets []budget

	onCompactionStart func(s *session.Session)
	workingDir        func(s *session.Session) string

	truncationCount, pauseCount, stopRejectionCount, overflowCount int
	roundCount                                                     int
	thrashing                                                      thrashGuard
	isCompactionIneffective                                        bool // compacting ahead of time has not helped
	failedContexts                                                 map[string]bool
	images                                                         map[string][]byte // by artifact
}

func newTurn(s *session.Session, setup Setup) (*turn, error) {
	target, err := ResolveModel(setup.Plugins, setup.Model)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(target.Efforts, setup.Effort) {
		setup.Effort = "" // it was set for another model
	}
	t := &turn{
		session: s, plugins: setup.Plugins, target: target, effort: setup.Effort,
		onCompactionStart: setup.OnCompactionStart, workingDir: setup.WorkingDir,
		catalog: setup.Catalog, ledger: setup.Ledger, lineage: listLineage(s),
		hooks: hookRunner{s, setup.Plugins.Hooks()}, failedContexts: map[string]bool{}, images: map[string][]byte{},
	}
	t.profile, t.budgets, err = resolveProfile(t.lineage, setup.Plugins)
	return t, err
}

// Run runs a turn whose prompt is already in s. After an interrupt it returns [context.Canceled].
func Run(ctx context.Context, s *session.Session, setup Setup) error {
	t, err := newTurn(s, setup)
	if err != nil {
		return err
	}
	if err := t.preparePreamble(ctx, setup); err != nil {
		return err
	}
	for done := false; !done; {
		done, err = t.runRound(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) runRound(ctx context.Context) (done bool, err error) {
	if err := t.checkLimits(); err != nil {
		return false, err
	}
	if err := t.compactIfFull(ctx); err != nil {
		return false, err
	}
	if err := t.appendChangedContext(t.collectContext(ctx, sdk.PlacementRoundStart)); err != nil {
		return false, err
	}
	reply, err := t.requestReply(ctx)
	if errors.Is(err, sdk.ErrOverflow) {
		return false, t.recoverFromOverflow(ctx, err)
	}
	if err != nil {
		return false, err
	}
	t.overflowCount = 0
	t.thrashing.recordReply()
	switch reply.Stop {
	case sdk.StopPaused:
		t.pauseCount++
		if t.pauseCount > maxPauses {
			return false, fmt.Errorf("the model paused %d times without finishing", maxPauses)
		}
		return false, nil
	case sdk.StopLength:
		return false, t.continueReply()
	case sdk.StopRefused:
		return false, sdk.WithHint(errors.New("the model refused to continue"),
			"reword the request, or try another model")
	}
	t.truncationCount, t.pauseCount = 0, 0
	calls := listCalls(reply)
	if len(calls) == 0 {
		return t.runStopHooks(ctx)
	}
	finished, err := t.runCalls(ctx, calls)
	if err != nil {
		return false, err
	}
	return false, t.finishRound(ctx, calls, finished)
}

func (t *turn) continueReply() error {
	t.truncationCount++
	if t.truncationCount > maxContinuations {
		return sdk.WithHint(errors.New("the reply was cut off at the model's output limit"),
			"ask for the work in smaller pieces")
	}
	return t.appendContext([]sdk.ContextMessage{{Source: "weft", Text: continuationMessage}})
}

func (t *turn) runStopHooks(ctx context.Context) (bool, error) {
	verdict := t.hooks.runStop(ctx, t.stopRejectionCount)
	if verdict.Action != sdk.ActionBlock {
		return true, nil
	}
	t.stopRejectionCount++
	if t.stopRejectionCount > maxStopRejections {
		return false, fmt.Errorf("%s blocked the end of the turn %d times: %s",
			verdict.hookName, maxStopRejections, verdict.Reason)
	}
	return false, t.appendContext(append(verdict.contextMessages, sdk.ContextMessage{
		Source: verdict.hookName, Text: "Do not stop yet: " + verdict.Reason,
	}))
}
