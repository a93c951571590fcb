package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// maxParallelSteps limits the steps of a run that execute concurrently.
const maxParallelSteps = 8

// ErrCanceled ends a run permanently when it is the cause of the execution's context.
var ErrCanceled = errors.New("the run was cancelled")

// An Executor executes or resumes one run.
type Executor struct {
	sdk.ExecuteOptions
	Session sdk.Session // the session handle of the plugin [Owner]
	Blocks  []sdk.WorkflowBlockSpec
	Cost    func() float64 // returns the session's total cost
	// Run runs a block. It must set the Session, CallTool and AddCost of call.
	Run func(ctx context.Context, block string, call sdk.StepCall) (json.RawMessage, error)

	slots chan struct{}
	mu    sync.Mutex
	record
}

// Execute runs the remaining steps and returns the final state of the run. It returns an error only if the run
// could not be started or stored; a step's failure is in the returned run.
func (e *Executor) Execute(ctx context.Context) (sdk.Run, error) {
	state, err := e.Session.State()
	if err == nil {
		e.record, err = readRecord(&state)
	}
	if err != nil || e.outcome.State == sdk.RunDone {
		return e.buildRun(false), err
	}
	plan, err := e.loadPlan()
	if err == nil {
		err = e.saveOutcome(runOutcome{})
	}
	if err != nil {
		return e.buildRun(false), err
	}
	e.slots = make(chan struct{}, maxParallelSteps)
	rootScope := &outputScope{outputs: map[string]values{inputsName: e.pin.Inputs}}
	outcome := runOutcome{State: sdk.RunDone}
	err = e.runSteps(ctx, rootScope, plan.doc.Steps)
	switch {
	case err == nil:
		outcome.Result = formatValue(evaluateExpr(plan.doc.Result, rootScope.lookupValue))
	case errors.Is(err, ErrCanceled), errors.Is(context.Cause(ctx), ErrCanceled):
		outcome.State = sdk.RunCanceled
	case ctx.Err() != nil:
		outcome.State = sdk.RunInterrupted
	default:
		outcome = runOutcome{State: sdk.RunFailed, Error: sdk.ToError(err)}
	}
	err = e.saveOutcome(outcome)
	return e.buildRun(false), err
}

func (e *Executor) loadPlan() (*Plan, error) {
	if e.outcome.State == sdk.RunCanceled {
		return nil, sdk.WithHint(ErrCanceled, "start a new run")
	}
	plan, err := Check(e.pin.Template, e.Blocks)
	for block, revision := range e.pin.Blocks {
		if err == nil && plan.blockRevisions[block] != revision {
			err = sdk.WithHint(fmt.Errorf("the block %s has changed since this run began", block), "start a new run")
		}
	}
	return plan, err
}

func (e *Executor) saveOutcome(outcome runOutcome) error {
	return e.updateRecord(func() error {
		e.outcome = outcome
		return sdk.Save(e.Session, outcomeKey, recordVersion, outcome)
	})
}

func (e *Executor) updateRecord(f func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := f()
	e.cost = e.Cost()
	if e.OnChange != nil {
		e.OnChange(e.buildRun(true))
	}
	return err
}

// commitStep persists s before any dependent step starts.
func (e *Executor) commitStep(s stepRecord) error {
	return e.updateRecord(func() error { return e.saveStepLocked(s) })
}

func (e *Executor) saveStepLocked(s stepRecord) error {
	e.steps[s.Path] = s
	return sdk.Save(e.Session, stepPrefix+s.Path, recordVersion, s)
}

func (e *Executor) loadStep(path string) stepRecord {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.steps[path]
}

// confirmRetry asks the user whether to execute the unfinished step previous again, unless RepeatInterrupted is
// set.
func (e *Executor) confirmRetry(ctx context.Context, previous stepRecord) (shouldRetry bool, err error) {
	if e.RepeatInterrupted {
		return true, nil
	}
	answer, err := e.Session.Ask(ctx, sdk.Form{
		Title:  "Run “" + previous.Title + "” again?",
		Reason: "The step started and did not finish, so it may have had effects.",
		Body:   view.NewText(view.RoleMuted, previous.Summary),
		Choices: []sdk.Choice{
			{ID: "again", Key: "y", Label: "run it again", Kind: sdk.ChoiceAllow},
			{ID: "skip", Key: "s", Label: "skip it", Kind: sdk.ChoiceDeny},
			{ID: "stop", Key: "n", Label: "stop here", Kind: sdk.ChoiceDeny},
		},
	})
	if errors.Is(err, sdk.ErrNonInteractive) || err == nil && answer.Choice != "again" && answer.Choice != "skip" {
		err = sdk.WithHint(errors.New("step started earlier and may have had effects"),
			"resume the run in a terminal, or with --again")
	}
	return answer.Choice == "again", err
}

// executeBlock runs the block of s. It prompts first if an earlier execution may have had effects.
func (e *Executor) executeBlock(ctx context.Context, s *step, entry stepRecord, input values) (values, error) {
	previous := e.loadStep(entry.Path)
	mayHaveEffects := previous.State != "" && !previous.NoEffectsStarted
	entry.NoEffectsStarted = s.spec.EffectsFollowAuthorization && !mayHaveEffects
	if mayHaveEffects && !s.spec.Repeatable {
		shouldRetry, err := e.confirmRetry(ctx, previous)
		if err != nil {
			return nil, err
		}
		if !shouldRetry {
			return e.skipStep(s, entry)
		}
	}
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-ctx.Done():
	}
	entry.State = sdk.RunRunning
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := e.commitStep(entry); err != nil {
		return nil, err
	}
	result, err := e.Run(ctx, s.Block, sdk.StepCall{
		Title: entry.Title, Input: encodeValue(input), Source: e.pin.Source, Generation: e.pin.Generation,
		Progress: func(summary, session string) {
			// finishStep reports store errors.
			_ = e.updateRecord(func() error { return e.updateProgress(entry.Path, summary, session) })
		},
		Begin: func() error { return e.updateRecord(func() error { return e.markEffectsBegun(entry.Path) }) },
	})
	var outputs values
	if err == nil {
		outputs, err = validateOutputs(result, s.spec.Outputs)
	}
	return outputs, e.finishStep(ctx, e.loadStep(entry.Path), outputs, err)
}

// updateProgress stores a step's session, so that other processes find it, also after a crash.
func (e *Executor) updateProgress(path, summary, sessionID string) error {
	current := e.steps[path]
	if current.State != sdk.RunRunning {
		return nil
	}
	storedSessionID := current.Session
	current.Summary, current.Session = summary, cmp.Or(sessionID, storedSessionID)
	e.steps[path] = current
	if current.Session == storedSessionID {
		return nil
	}
	return e.saveStepLocked(current)
}

// markEffectsBegun persists that the step at path may have effects from now on.
func (e *Executor) markEffectsBegun(path string) error {
	current := e.steps[path]
	if !current.NoEffectsStarted {
		return nil
	}
	current.NoEffectsStarted = false
	return e.saveStepLocked(current)
}

// finishStep stores the final state of entry. It returns the store's error, or else err.
func (e *Executor) finishStep(ctx context.Context, entry stepRecord, outputs values, err error) error {
	switch {
	case err == nil:
		entry.State, entry.Outputs = sdk.RunDone, encodeValue(outputs)
	case ctx.Err() != nil:
		entry.State = sdk.RunInterrupted
	default:
		entry.State, entry.Summary = sdk.RunFailed, err.Error()
	}
	commitErr := e.commitStep(entry)
	return cmp.Or(commitErr, err)
}

// skipStep stores entry as skipped, and returns the zero value of each output of s.
func (e *Executor) skipStep(s *step, entry stepRecord) (values, error) {
	outputs := zeroValues(s.spec.Outputs)
	entry.State, entry.Outputs = sdk.RunSkipped, encodeValue(outputs)
	return outputs, e.commitStep(entry)
}
