// Package loopguard stops a turn that repeats the same calls with the same results.
package loopguard

import (
	"context"
	"fmt"
	"sync"

	"weft/kernel/sdk"
)

const (
	// warningInterval is the number of repeats between messages to the model.
	warningInterval = 3
	// maxRepeatCount is the number of repeats at which the turn asks the user.
	maxRepeatCount = 10

	warningFormat = "You have made the same calls %d times, most recently %s, and got the same results. " +
		"Repeating them will not change that. Try a different approach, or end the turn and say what blocks you. " +
		"To wait for something, use one call that blocks until it happens."
)

// Plugin provides the hook "loopguard".
type Plugin struct {
	detectors sync.Map // session id → *detector of its running turn
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:      "weft.loopguard",
		Version: "0.1.0",
		SDK:     "^0.1",
		Summary: "Stops a turn that repeats the same calls with the same results",
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	r.Hook(sdk.Hook{ID: "loopguard", AfterRound: p.checkRound, AfterTurn: p.deleteDetector})
	return nil
}

func (p *Plugin) checkRound(_ context.Context, s sdk.Session, calls []sdk.FinishedCall) (sdk.HookVerdict, error) {
	stored, _ := p.detectors.LoadOrStore(s.ID(), &detector{seen: map[fingerprint]bool{}})
	d := stored.(*detector)
	repeatCount, tool := d.recordRound(calls)
	switch {
	case repeatCount == 0:
	case repeatCount%maxRepeatCount == 0:
		reason := fmt.Sprintf("the model made the same calls %d times with the same results, most recently %s", repeatCount, tool)
		return sdk.HookVerdict{Action: sdk.ActionAsk, Reason: reason}, nil
	case repeatCount%warningInterval == 0:
		return sdk.HookVerdict{Context: fmt.Sprintf(warningFormat, repeatCount, tool)}, nil
	}
	return sdk.HookVerdict{}, nil
}

func (p *Plugin) deleteDetector(_ context.Context, s sdk.Session, _ sdk.TurnEnd) error {
	p.detectors.Delete(s.ID())
	return nil
}
