package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/turn"
	"weft/kernel/workflow"
)

const (
	// cancelFileName is the artifact that any process creates to cancel an executing run.
	cancelFileName     = "cancel"
	cancelPollInterval = 250 * time.Millisecond
	// stepGracePeriod is how long a block has to return after its run's context is canceled.
	stepGracePeriod = 2 * time.Second
)

// Workflows implements [sdk.Workflows].
type Workflows struct {
	Store       sdk.Store
	Plugins     *registry.Registry
	ProjectRoot string
	// ActiveRuns is the set of IDs of the executing runs. All hosts of a project share it.
	ActiveRuns  *sync.Map
	FindSession func(id string) (*session.Session, error)
	// Attach opens target and keeps its session open until detach is called.
	Attach func(ctx context.Context, target sdk.Target) (attached RunSession, detach func(), err error)
}

// A RunSession is a run's open session, with the plugins and models of the workspace that it belongs to.
type RunSession struct {
	Session  *session.Session
	Snapshot sdk.State
	Plugins  *registry.Registry
	Models   *Models
}

// Create implements [sdk.Workflows].
func (w Workflows) Create(req sdk.RunRequest) (string, error) {
	plan, err := w.findPlan(req.Template)
	if err != nil {
		return "", err
	}
	pin, err := plan.Pin(req.Inputs)
	if err != nil {
		return "", err
	}
	header := session.NewHeader(w.ProjectRoot)
	header.Kind = sdk.KindWorkflow
	if req.Source != "" {
		source, err := w.FindSession(req.Source)
		if err == nil {
			err = source.Read(func(state *sdk.State) { pin.Source, pin.Generation = req.Source, state.Generation })
		}
		if err != nil {
			return "", err
		}
		header.Parent, header.Worktree, header.NoArtifacts = req.Source, source.Header().Worktree, true
	}
	return header.ID, session.CreateFromFrames(w.Store, header, pin.Frames())
}

// Execute implements [sdk.Workflows].
func (w Workflows) Execute(ctx context.Context, id string, options sdk.ExecuteOptions) (sdk.Run, error) {
	if _, isExecuting := w.ActiveRuns.LoadOrStore(id, true); isExecuting {
		return sdk.Run{}, &sdk.Error{Code: sdk.ErrInUse.Code, Message: "the run " + id + " is already running"}
	}
	defer w.ActiveRuns.Delete(id)
	return w.withRun(ctx, id, options.Parent, func(attached RunSession) (sdk.Run, error) {
		s := attached.Session
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go w.watchCancel(ctx, id, cancel)
		executor := &workflow.Executor{
			ExecuteOptions: options, Session: s.PluginHandle(workflow.Owner), Blocks: listBlockSpecs(attached.Plugins),
			Cost: func() (cost float64) {
				_ = s.Read(func(state *sdk.State) { cost = state.Cost }) // a closed session fails the run anyway
				return cost
			},
			Run: attached.runBlock,
		}
		var run sdk.Run
		err := s.RunExclusive(ctx, func(ctx context.Context) (err error) { run, err = executor.Execute(ctx); return err })
		return run, err
	})
}

// withRun keeps the run's session open, and therefore locked, until use returns.
func (w Workflows) withRun(
	ctx context.Context, id, parentID string, callback func(RunSession) (sdk.Run, error),
) (sdk.Run, error) {
	target := sdk.Target{Session: id}
	if parentID != "" {
		target.Child = &sdk.ChildSpec{Parent: parentID, Kind: sdk.KindWorkflow}
	}
	attached, detach, err := w.Attach(ctx, target)
	if err != nil {
		return sdk.Run{}, err
	}
	defer detach()
	if run, err := workflow.Status(&attached.Snapshot, false); err != nil {
		return run, err
	}
	return callback(attached)
}

func (w Workflows) watchCancel(ctx context.Context, id string, cancel context.CancelCauseFunc) {
	for ticks := time.Tick(cancelPollInterval); ctx.Err() == nil; {
		if _, err := os.Stat(filepath.Join(w.Store.ArtifactDir(id), cancelFileName)); err == nil {
			cancel(workflow.ErrCanceled)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (r RunSession) runBlock(ctx context.Context, id string, call sdk.StepCall) (json.RawMessage, error) {
	s := r.Session
	block, ok := registry.Find(r.Plugins.WorkflowBlocks(), func(b sdk.WorkflowBlock) bool { return b.Spec.ID == id })
	if !ok {
		return nil, NewNotFoundError("block", id)
	}
	call.Session = s.PluginHandle(block.Owner.ID)
	call.CallTool = func(ctx context.Context, name string, input json.RawMessage) (sdk.ToolResult, error) {
		return turn.InvokeTool(ctx, s, r.Models.NewTurnSetup(s), name, input, call.Begin)
	}
	call.AddCost = func(dollars float64) error {
		return s.AddRecord(sdk.Record{Title: call.Title, Summary: fmt.Sprintf("$%.2f", dollars), Cost: dollars})
	}
	return registry.CallWithGrace(ctx, block.Owner, stepGracePeriod, func() (json.RawMessage, error) {
		return block.Value.Run(ctx, call)
	})
}

// Cancel implements [sdk.Workflows].
func (w Workflows) Cancel(id string) error {
	run, err := w.Status(id)
	switch {
	case err != nil:
		return err
	case run.State == sdk.RunDone || run.State == sdk.RunCanceled:
		return fmt.Errorf("the run %s is already %s", id, run.State)
	case run.State == sdk.RunRunning:
		dir := w.Store.ArtifactDir(id)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, cancelFileName), nil, 0o600)
	}
	_, err = w.withRun(context.Background(), id, "", func(attached RunSession) (sdk.Run, error) {
		return sdk.Run{}, workflow.Cancel(attached.Session.PluginHandle(workflow.Owner))
	})
	return err
}

// Status implements [sdk.Workflows].
func (w Workflows) Status(id string) (sdk.Run, error) {
	frames, replayed, err := session.Read(w.Store, id)
	if errors.Is(err, sdk.ErrNotFound) {
		err = sdk.WithHint(NewNotFoundError("run", id), "run weft workflow status to list the runs")
	}
	if err != nil {
		return sdk.Run{}, err
	}
	state := sdk.Fold(frames)
	state.Header = replayed.Header
	if run, err := workflow.Status(&state, true); err != nil || run.State != sdk.RunRunning || w.isExecuting(id) {
		return run, err
	}
	return workflow.Status(&state, false)
}

// isExecuting reports whether the run id is executing. For a run that is not open in this process, it tests
// the store's lock.
func (w Workflows) isExecuting(id string) bool {
	if _, err := w.FindSession(id); err == nil {
		_, isExecuting := w.ActiveRuns.Load(id)
		return isExecuting
	}
	journal, err := w.Store.Acquire(id)
	if err == nil {
		_ = journal.Release() // nothing was written
	}
	return errors.Is(err, sdk.ErrInUse)
}

// Runs implements [sdk.Workflows].
func (w Workflows) Runs(limit int) (runs []sdk.Run, err error) {
	listed, err := w.Store.List(sdk.SessionQuery{Root: w.ProjectRoot, Kind: sdk.KindWorkflow, Limit: limit})
	for _, listing := range listed {
		if run, err := w.Status(listing.ID); err == nil {
			runs = append(runs, run)
		}
	}
	return runs, err
}
