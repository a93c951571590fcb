package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"weft/kernel/sdk"
)

// An outputScope contains the outputs of one list of steps: the template's, or one round's.
type outputScope struct {
	outer *outputScope
	path  string
	order []int

	mu      sync.Mutex
	outputs map[string]values
}

func (s *outputScope) lookupValue(r reference) value {
	s.mu.Lock()
	outputs, ok := s.outputs[r.stepID]
	s.mu.Unlock()
	if !ok {
		return s.outer.lookupValue(r)
	}
	return outputs[r.name]
}

func (s *outputScope) evaluateCondition(condition string) bool {
	return decodeValue[bool](evaluateExpr(condition, s.lookupValue))
}

// runSteps starts each step once its dependencies have finished. The first failure cancels the other steps.
func (e *Executor) runSteps(ctx context.Context, current *outputScope, steps []*step) error {
	group, ctx := errgroup.WithContext(ctx)
	finished := map[*step]chan struct{}{}
	for _, s := range steps {
		finished[s] = make(chan struct{})
	}
	for i, s := range steps {
		group.Go(func() error {
			for _, dependency := range s.dependencies {
				select {
				case <-finished[dependency]:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			outputs, err := e.runStep(ctx, current, s, i)
			if err != nil {
				return fmt.Errorf("%s: %w", s.ID, err)
			}
			current.mu.Lock()
			defer current.mu.Unlock()
			current.outputs[s.ID] = outputs
			close(finished[s])
			return nil
		})
	}
	return group.Wait()
}

func (e *Executor) runStep(ctx context.Context, current *outputScope, s *step, index int) (values, error) {
	title := cmp.Or(formatValue(evaluateExpr(s.Title, current.lookupValue)), s.ID)
	entry := stepRecord{
		Path: current.path + s.ID, Title: title, Depth: len(current.order) / 2,
		Order: append(slices.Clone(current.order), index),
	}
	if previous := e.loadStep(entry.Path); previous.State == sdk.RunDone || previous.State == sdk.RunSkipped {
		return decodeValue[values](previous.Outputs), nil
	}
	if s.If != "" && !current.evaluateCondition(s.If) || s.Unless != "" && current.evaluateCondition(s.Unless) {
		return e.skipStep(s, entry)
	}
	input := values{}
	for name, expr := range s.With {
		input[name] = evaluateExpr(expr, current.lookupValue)
	}
	if s.Block != repeatBlock {
		return e.executeBlock(ctx, s, entry, input)
	}
	entry.State = sdk.RunRunning
	if err := e.commitStep(entry); err != nil {
		return nil, err
	}
	outputs, err := e.runRepeat(ctx, current, s, entry, input)
	return outputs, e.finishStep(ctx, entry, outputs, err)
}

func (e *Executor) runRepeat(
	ctx context.Context, current *outputScope, s *step, entry stepRecord, input values,
) (values, error) {
	items, roundCount := decodeValue[[]string](input["each"]), decodeValue[int](input["max"])
	if input["each"] != nil && (input["max"] == nil || len(items) < roundCount) {
		roundCount = len(items)
	}
	if roundCount < 0 || roundCount > maxRounds {
		return nil, fmt.Errorf("a repeat has at most %d rounds, not %d", maxRounds, roundCount)
	}
	items = append(items, make([]string, max(0, roundCount-len(items)))...)
	results, untilMet := make([]string, roundCount), false
	runRound := func(ctx context.Context, i int) error {
		inner := &outputScope{
			outer: current, path: entry.Path + "/" + strconv.Itoa(i+1) + "/", order: append(slices.Clone(entry.Order), i),
			outputs: map[string]values{s.ID: {"item": encodeValue(items[i]), "round": encodeValue(i + 1)}},
		}
		if err := e.runSteps(ctx, inner, s.Steps); err != nil {
			return err
		}
		results[i] = formatValue(evaluateExpr(s.Collect, inner.lookupValue))
		if s.Until != "" {
			untilMet = inner.evaluateCondition(s.Until)
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	startedCount := 0
	for ; startedCount < roundCount && !untilMet; startedCount++ {
		if i := startedCount; s.Parallel {
			group.Go(func() error { return runRound(ctx, i) })
		} else if err := runRound(ctx, i); err != nil {
			return nil, err
		}
	}
	err := group.Wait()
	return values{
		"rounds": encodeValue(startedCount), "met": encodeValue(untilMet), "results": encodeValue(results[:startedCount]),
	}, err
}
