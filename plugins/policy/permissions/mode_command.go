package permissions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// listModeCycle returns the modes that /mode can select.
func (p *Plugin) listModeCycle() []mode {
	if p.startMode == modeBypass {
		return listAllModes()
	}
	return listSafeModes()
}

func (p *Plugin) runMode(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	cycle := p.listModeCycle()
	if call.Args == "" {
		// The status line shows the result; a message for each key press would be noise.
		return sdk.CommandOutcome{}, p.setMode(call.Session, call.Generation, func(current mode) mode {
			return current.getNext(cycle)
		})
	}
	selected, err := p.selectMode(call.Session, call.Generation, call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{Message: describeMode(selected)}, nil
}

// serveSetMode implements [services.SetMode].
func (p *Plugin) serveSetMode(ctx context.Context, request services.SetModeRequest) (services.PermissionModes, error) {
	s, err := p.host.Session(request.Session)
	if err != nil {
		return services.PermissionModes{}, err
	}
	state, err := s.State()
	if err != nil {
		return services.PermissionModes{}, err
	}
	if _, err := p.selectMode(s, state.Generation, request.Mode); err != nil {
		return services.PermissionModes{}, err
	}
	return p.listModes(ctx, struct{ Session string }{request.Session})
}

// selectMode sets the session's mode by name, if that mode is available.
func (p *Plugin) selectMode(s sdk.Session, generation int64, name string) (mode, error) {
	cycle := p.listModeCycle()
	matchesName := func(m mode) bool { return strings.EqualFold(string(m), string(parseMode(name))) }
	index := slices.IndexFunc(cycle, matchesName)
	switch {
	case index < 0 && matchesName(modeBypass):
		err := errors.New("bypassPermissions is available only if weft was started in it")
		return "", sdk.WithHint(err, "start weft with --permission-mode bypassPermissions")
	case index < 0:
		err := fmt.Errorf("unknown permission mode %q", name)
		return "", sdk.WithHint(err, "choose one of "+strings.Join(listModeNames(cycle), ", "))
	}
	return cycle[index], p.setMode(s, generation, func(mode) mode { return cycle[index] })
}

func (p *Plugin) completeMode(_ context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
	var completions []sdk.Completion
	for _, m := range p.listModeCycle() {
		if strings.HasPrefix(strings.ToLower(string(m)), strings.ToLower(call.Args)) {
			completions = append(completions, sdk.Completion{Args: string(m), Summary: m.getSummary()})
		}
	}
	return completions, nil
}
