package trust

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	choiceYes   = "yes"
	choiceNever = "never"
)

// needsPrompt reports whether the project has untrusted configuration that the user has not
// permanently declined.
func (p *Plugin) needsPrompt() bool {
	if p.trust == nil || len(p.trust.Pending()) == 0 {
		return false
	}
	_, err := os.Stat(p.getDeclinedMarkerPath())
	return err != nil
}

// getDeclinedMarkerPath returns the path of the marker file which records that the user declined
// exactly the pending items.
func (p *Plugin) getDeclinedMarkerPath() string {
	sum := sha256.Sum256([]byte(p.workspace.Root + fmt.Sprint(p.trust.Pending())))
	return filepath.Join(p.workspace.DataDir, "trust", fmt.Sprintf("%x.declined", sum))
}

func (p *Plugin) promptForTrust(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	pending := p.trust.Pending()
	if len(pending) == 0 {
		if err := p.trust.Check(); err != nil && p.workspace.Trusted {
			return sdk.CommandOutcome{}, err
		}
		return sdk.CommandOutcome{Message: p.describeStatus()}, nil
	}
	answer, err := call.Session.Ask(ctx, sdk.Form{
		Title: "Trust this project?",
		Reason: "This configuration can run code as you or grant permissions. weft ignores it until you trust it, " +
			"and again if it changes.",
		Body: view.View{Code: &view.Code{Source: p.formatPendingItems(pending)}},
		Choices: []sdk.Choice{
			{ID: choiceYes, Key: "y", Label: "trust it"},
			{ID: "no", Key: "n", Label: "not now", Kind: sdk.ChoiceDeny},
			{ID: choiceNever, Key: "d", Label: "don't ask again", Kind: sdk.ChoiceDenyAlways},
		},
		Dismiss: "no",
	})
	switch {
	case errors.Is(err, sdk.ErrNonInteractive):
		return sdk.CommandOutcome{}, sdk.WithHint(err, "run weft trust")
	case err != nil:
		return sdk.CommandOutcome{}, err
	case answer.Choice == choiceNever:
		markerPath := p.getDeclinedMarkerPath()
		if err := os.MkdirAll(filepath.Dir(markerPath), 0o700); err != nil {
			return sdk.CommandOutcome{}, err
		}
		return sdk.CommandOutcome{}, os.WriteFile(markerPath, nil, 0o600)
	case answer.Choice != choiceYes:
		return sdk.CommandOutcome{}, nil
	}
	if err := p.trust.Grant(); err != nil {
		return sdk.CommandOutcome{}, err
	}
	if state, err := call.Session.State(); err != nil || state.Turn != nil || len(state.Invocations) > 0 {
		return sdk.CommandOutcome{Message: "Trusted. Work is in progress, so the change takes effect at the next start."}, err
	}
	return sdk.CommandOutcome{Effects: []sdk.Effect{{Relaunch: &sdk.Relaunch{}}}}, nil
}
