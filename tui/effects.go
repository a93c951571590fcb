package tui

import (
	"weft/kernel/sdk"
)

// applyEffects applies effects in order. Those after an effect that changes the session
// are deferred until that session is attached.
func (d *dispatcher) applyEffects(effects []sdk.Effect) action {
	var steps action
	for i, effect := range effects {
		switch {
		case effect.OpenSession != "" && effect.OpenSession != d.state.Header.ID:
			return append(steps, attachSessionMsg{sdk.Target{Session: effect.OpenSession}, effects[i+1:]})
		case effect.Relaunch != nil:
			return append(steps, d.exitForRelaunch(*effect.Relaunch))
		case effect.NewSession:
			return append(steps, attachSessionMsg{sdk.Target{}, effects[i+1:]})
		case effect.SetDraft != nil:
			steps = append(steps, replaceDraftMsg{*effect.SetDraft})
		case effect.OpenScreen != nil:
			steps = append(steps, *effect.OpenScreen)
		case effect.Close:
			steps = append(steps, closeScreenMsg{})
		case effect.Copy != "":
			steps = append(steps, copyTextMsg{effect.Copy})
		case effect.Run != nil:
			steps = append(steps, scrollToEndMsg{})
			if i > 0 && effects[i-1].Close && d.catalog.FindBuiltin(effect.Run.Name) == nil {
				steps = append(steps, beginHandoffMsg{})
			}
			steps = append(steps, runCommandMsg{line: *effect.Run})
		}
	}
	return steps
}

// applyOutcome shows the result of the command line, and applies its effects.
func (d *dispatcher) applyOutcome(line sdk.CommandLine, outcome sdk.CommandOutcome) action {
	var steps action
	if outcome.Message != "" {
		steps = append(steps, commandMessageMsg{outcome.Message})
	}
	if !outcome.View.IsZero() {
		steps = append(steps, sdk.Frame{Record: &sdk.Record{Title: line.String(), Display: outcome.View}})
	}
	return append(steps, d.applyEffects(outcome.Effects)...)
}

// exitForRelaunch exits with a [sdk.RelaunchError]. Until the launch prompt has been
// sent, the error's Target is nil, so that the original command line is used again.
func (d *dispatcher) exitForRelaunch(relaunch sdk.Relaunch) exitMsg {
	err := &sdk.RelaunchError{Relaunch: relaunch}
	if d.launchPrompt == "" {
		err.Target = &sdk.Target{}
		if d.state.Generation > 0 {
			err.Target.Session = d.state.Header.ID
		}
	}
	return exitMsg{err}
}
