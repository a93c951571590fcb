package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// A run is stored as saved state of its own session, under these keys.
const (
	// Owner is the plugin ID under which that state is saved.
	Owner         = "weft"
	recordVersion = 1
	pinKey        = "run"
	outcomeKey    = "end"
	stepPrefix    = "step/"
)

// A Pin is the immutable set of parameters that a run was started with.
type Pin struct {
	Template   sdk.Template   `json:"template"`
	Blocks     map[string]int `json:"blocks"`
	Inputs     values         `json:"inputs"`
	Source     string         `json:"source,omitempty"`
	Generation int64          `json:"generation,omitempty"`
	// Outline is the run before its first step, so that it can be shown without its blocks.
	Outline sdk.Run `json:"outline"`
}

// A runOutcome is the result of a run's last execution. It is zero while the run executes, and after a
// crash.
type runOutcome struct {
	State  sdk.RunState `json:"state"`
	Error  *sdk.Error   `json:"error,omitempty"`
	Result string       `json:"result,omitempty"`
}

// A stepRecord is the stored state of a step that has started.
type stepRecord struct {
	sdk.Step
	// Order is the sort key: the step's index at each nesting level, with the repeat's round index between
	// levels.
	Order []int `json:"order"`
	// NoEffectsStarted reports that the block's effects follow authorization, and that none has begun.
	NoEffectsStarted bool `json:"untouched,omitempty"`
}

// Pin binds the plan to the input values in given.
func (p *Plan) Pin(args map[string][]string) (Pin, error) {
	info := p.Info()
	pin := Pin{Template: p.template, Blocks: p.blockRevisions, Inputs: values{},
		Outline: sdk.Run{Template: info.Name, Version: info.Version}}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if _, known := p.doc.Inputs[name]; !known {
			return pin, addClosestMatchHint(fmt.Errorf("%s has no input %q", info.Name, name), name,
				mapToNames(info.Inputs, portName))
		}
	}
	for _, port := range info.Inputs {
		var err error
		texts, ok := args[port.Name]
		switch {
		case ok:
			pin.Inputs[port.Name], err = parseInput(texts, port.Type)
		case port.Optional:
			pin.Inputs[port.Name] = encodeValue(p.doc.Inputs[port.Name].Default)
		default:
			err = errors.New("is missing")
		}
		if err != nil {
			return pin, sdk.WithHint(fmt.Errorf("the input %s %w", port.Name, err),
				strings.TrimSuffix("pass it as "+port.Name+"=VALUE: "+port.Summary, ": "))
		}
	}
	for _, s := range p.doc.Steps {
		title := s.Title
		if title == "" || len(parseInterpolation(title).references) > 0 {
			title = s.ID
		}
		pin.Outline.Steps = append(pin.Outline.Steps, sdk.Step{Path: s.ID, Title: title, State: sdk.RunWaiting})
	}
	return pin, nil
}

// Frames returns the first frames of a run's session.
func (pin Pin) Frames() []sdk.Frame {
	return []sdk.Frame{
		{Title: &sdk.Title{Text: "workflow " + pin.Template.Name}},
		{Save: &sdk.SaveState{Plugin: Owner, Key: pinKey,
			Version: recordVersion, Data: encodeValue(pin)}},
	}
}

// A record is the stored state of a run.
type record struct {
	header  sdk.Header
	pin     Pin
	outcome runOutcome
	cost    float64
	steps   map[string]stepRecord
}

func readRecord(state *sdk.State) (record, error) {
	r := record{header: state.Header, cost: state.Cost, steps: map[string]stepRecord{}}
	var errs []error
	for key, saved := range state.Saved {
		key, isKernelKey := strings.CutPrefix(key, sdk.SavedKey(Owner, ""))
		switch {
		case !isKernelKey:
		case saved.Version != recordVersion:
			return r, sdk.WithHint(fmt.Errorf("the run %s was stored by a newer weft", state.Header.ID), "update weft")
		case key == pinKey:
			errs = append(errs, json.Unmarshal(saved.Data, &r.pin))
		case key == outcomeKey:
			errs = append(errs, json.Unmarshal(saved.Data, &r.outcome))
		case strings.HasPrefix(key, stepPrefix):
			var s stepRecord
			errs = append(errs, json.Unmarshal(saved.Data, &s))
			r.steps[s.Path] = s
		}
	}
	if r.pin.Template.Source == "" {
		return r, &sdk.Error{Code: sdk.ErrNotFound.Code, Message: fmt.Sprintf("run %q not found", state.Header.ID),
			Hint: "run weft workflow status to list the runs"}
	}
	return r, errors.Join(errs...)
}

// Status reads a run from state. A run without an outcome is interrupted unless isExecuting is set.
func Status(state *sdk.State, isExecuting bool) (sdk.Run, error) {
	r, err := readRecord(state)
	return r.buildRun(isExecuting), err
}

func (r record) buildRun(isExecuting bool) sdk.Run {
	run := r.pin.Outline
	run.Source, run.Cost = r.pin.Source, r.cost
	run.ID, run.Created = r.header.ID, r.header.Created
	run.State, run.Error, run.Result = r.outcome.State, r.outcome.Error, r.outcome.Result
	unfinishedState := sdk.RunInterrupted
	if isExecuting && run.State == "" {
		unfinishedState = sdk.RunRunning
	}
	if run.State == "" {
		run.State = unfinishedState
	}
	steps := maps.Clone(r.steps)
	for i, s := range run.Steps {
		if _, hasStarted := steps[s.Path]; !hasStarted {
			steps[s.Path] = stepRecord{Step: s, Order: []int{i}}
		}
	}
	run.Steps = nil
	compareOrder := func(a, b stepRecord) int { return slices.Compare(a.Order, b.Order) }
	for _, s := range slices.SortedFunc(maps.Values(steps), compareOrder) {
		if s.State == sdk.RunRunning {
			s.State = unfinishedState
		}
		run.Steps = append(run.Steps, s.Step)
	}
	return run
}

// Cancel permanently ends a run that is not executing.
func Cancel(s sdk.Session) error {
	return sdk.Save(s, outcomeKey, recordVersion, runOutcome{State: sdk.RunCanceled})
}
