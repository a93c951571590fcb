package pluginmanager

import (
	"context"
	"errors"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func actionNames() []string {
	return []string{actionEnable, actionDisable, actionReload, actionCheck, actionLog}
}

func (p *Plugin) runSlashCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	words := strings.Fields(call.Args)
	switch {
	case len(words) == 0 && call.Capabilities.CanOpenScreens:
		return newScreenOutcome(""), nil
	case len(words) == 0:
		return sdk.CommandOutcome{View: view.View{Table: p.pluginTable(p.listPlugins())}}, nil
	case len(words) == 1 && !slices.Contains(actionNames(), words[0]):
		return p.runAction(ctx, call, "", words[0])
	case len(words) == 2 && slices.Contains(actionNames(), words[0]):
		return p.runAction(ctx, call, words[0], words[1])
	}
	return sdk.CommandOutcome{}, errors.New("usage: /plugins [[" + strings.Join(actionNames(), "|") + "] ID]")
}

func (p *Plugin) runAction(ctx context.Context, call sdk.CommandContext, action, id string) (sdk.CommandOutcome, error) {
	if action == actionEnable || action == actionDisable || action == actionReload {
		status, err := p.changeState(ctx, action, id)
		return sdk.CommandOutcome{Message: describeChange(action, status)}, err
	}
	plugin, err := findPlugin(p.listPlugins(), id)
	switch {
	case err != nil:
		return sdk.CommandOutcome{}, err
	case action == actionCheck:
		result := p.checkPlugin(ctx, plugin)
		return sdk.CommandOutcome{Message: result.String()}, result.toError()
	case call.Capabilities.CanOpenScreens:
		return newScreenOutcome(plugin.ID + "\n" + action), nil
	case action == "":
		return sdk.CommandOutcome{View: p.detailsView(plugin)}, nil
	}
	if log := p.readLog(plugin); log != "" {
		return sdk.CommandOutcome{View: view.View{Code: &view.Code{Source: log, Tail: true}}}, nil
	}
	return sdk.CommandOutcome{Message: describeEmptyLog(plugin)}, nil
}

func newScreenOutcome(args string) sdk.CommandOutcome {
	return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: pluginID, Args: args}}}}
}

func (p *Plugin) completeArgs(_ context.Context, call sdk.CommandContext) (completions []sdk.Completion, _ error) {
	if action, _, hasAction := strings.Cut(call.Args, " "); hasAction && slices.Contains(actionNames(), action) {
		for _, plugin := range p.listPlugins() {
			if slices.Contains(availableActions(plugin), action) {
				completions = append(completions, sdk.Completion{Args: action + " " + plugin.ID, Summary: plugin.Summary})
			}
		}
	} else if call.Args != "" {
		for _, action := range actionNames() {
			completions = append(completions, sdk.Completion{Args: action + " "})
		}
	}
	return slices.DeleteFunc(completions, func(c sdk.Completion) bool { return !strings.HasPrefix(c.Args, call.Args) }), nil
}

// availableActions returns the actions that apply to the plugin in its current state.
func availableActions(plugin sdk.PluginStatus) (actions []string) {
	switch {
	case plugin.ID == pluginID, isUnloadable(plugin):
		return nil
	case plugin.State == sdk.PluginDisabled:
		actions = []string{actionEnable}
	case plugin.State == sdk.PluginLoaded && plugin.Reason != "": // The plugin is disabled, but remains loaded until weft exits.
		actions = []string{actionEnable}
	default:
		actions = []string{actionDisable, actionReload}
	}
	if plugin.Origin != originBundled {
		actions = append(actions, actionCheck, actionLog)
	}
	return actions
}
