package pluginmanager

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"weft/kernel/sdk"
)

// maxConcurrentChecks limits simultaneous process starts, so that each completes within its timeout.
const maxConcurrentChecks = 8

type checkOutcome string

const (
	checkPassed  checkOutcome = "ok"
	checkBroken  checkOutcome = "broken"
	checkSkipped checkOutcome = "skipped"
)

// A checkResult is the result of checking one plugin.
type checkResult struct {
	ID      string       `json:"id"`
	Origin  string       `json:"origin"`
	Dir     string       `json:"dir,omitempty"`
	Outcome checkOutcome `json:"result"`
	Reason  string       `json:"reason,omitempty"`
}

func (p *Plugin) checkPlugin(ctx context.Context, status sdk.PluginStatus) checkResult {
	result := checkResult{ID: status.ID, Origin: status.Origin, Dir: status.Dir, Outcome: checkPassed}
	switch {
	case status.State == sdk.PluginBroken:
		result.Outcome, result.Reason = checkBroken, status.Reason
	case isUnloadable(status):
		result.Outcome, result.Reason = checkSkipped, status.Reason
	default:
		if err := p.plugins.Check(ctx, status.ID); err != nil {
			result.Outcome, result.Reason = checkBroken, strings.TrimPrefix(err.Error(), "the plugin "+status.ID+" failed: ")
		}
	}
	return result
}

func (p *Plugin) checkAll(ctx context.Context, all []sdk.PluginStatus) []checkResult {
	results := make([]checkResult, len(all))
	var checks errgroup.Group
	checks.SetLimit(maxConcurrentChecks)
	for i, status := range all {
		checks.Go(func() error { results[i] = p.checkPlugin(ctx, status); return nil })
	}
	_ = checks.Wait() // Errors are recorded in results.
	return results
}

func (result checkResult) String() string {
	switch result.Outcome {
	case checkBroken:
		return fmt.Sprintf("%s is broken: %s", result.ID, result.Reason)
	case checkSkipped:
		return fmt.Sprintf("%s was not run: %s", result.ID, result.Reason)
	}
	return result.ID + " passes its check."
}

func (result checkResult) toError() error {
	if result.Outcome == checkPassed {
		return nil
	}
	return errors.New(result.String())
}
