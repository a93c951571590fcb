package pluginmanager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
)

const subcommandUsage = "list | services | check [ID...] | enable ID... | disable ID... | new NAME | call KEY OPERATION [JSON]"

func (p *Plugin) runSubcommand(ctx context.Context, call sdk.SubcommandContext) error {
	verb, args, out := "list", call.Args, printer{call.Out, call.Flags.IsSet("json")}
	if len(args) > 0 {
		verb, args = args[0], args[1:]
	}
	switch {
	case verb == "list" && len(args) == 0:
		all := p.listPlugins()
		return out.printResult(all, formatTable(p.pluginTable(all)))
	case verb == "services" && len(args) == 0:
		all := p.plugins.Services()
		return out.printResult(all, formatTable(serviceTable(all)))
	case verb == actionCheck:
		return p.runCheck(ctx, out, args)
	case (verb == actionEnable || verb == actionDisable) && len(args) > 0:
		return p.runChange(ctx, out, verb, args)
	case verb == "new" && len(args) == 1:
		return p.runNew(ctx, out, args[0], call.Flags.Get("lang"))
	case verb == "call" && (len(args) == 2 || len(args) == 3):
		return p.runCall(ctx, out, args[0], args[1], json.RawMessage(strings.Join(args[2:], "")))
	}
	return errors.New("usage: weft plugin " + subcommandUsage)
}

// selectPlugins returns the plugins with the given ids, or all plugins if ids is empty.
func (p *Plugin) selectPlugins(ids []string) (selected []sdk.PluginStatus, err error) {
	all := p.listPlugins()
	if len(ids) == 0 {
		return all, nil
	}
	for _, id := range ids {
		s, err := findPlugin(all, id)
		if err != nil {
			return nil, err
		}
		selected = append(selected, s)
	}
	return selected, nil
}

func (p *Plugin) runCheck(ctx context.Context, out printer, ids []string) error {
	selected, err := p.selectPlugins(ids)
	if err != nil {
		return err
	}
	results, hasExplicitIDs := p.checkAll(ctx, selected), len(ids) > 0
	marks := map[checkOutcome]string{checkPassed: "✓ ", checkBroken: "✗ ", checkSkipped: "- "}
	var lines, failed []string
	bundledCount := 0
	for _, result := range results {
		if result.Outcome == checkBroken || result.Outcome == checkSkipped && hasExplicitIDs {
			failed = append(failed, result.ID)
		}
		if result.Outcome == checkPassed && result.Origin == originBundled && !hasExplicitIDs {
			bundledCount++
		} else {
			lines = append(lines, marks[result.Outcome]+strings.ReplaceAll(result.String(), "\n", "\n  "))
		}
	}
	if bundledCount > 0 {
		lines = append(lines, fmt.Sprintf("%s%d bundled plugins pass.", marks[checkPassed], bundledCount))
	}
	if err := out.printResult(results, strings.Join(lines, "\n")); err != nil || len(failed) == 0 {
		return err
	}
	return errors.New("the check failed for " + strings.Join(failed, ", "))
}

// runChange applies action to each plugin in ids and continues after errors. It changes nothing if an
// ID is unknown.
func (p *Plugin) runChange(ctx context.Context, out printer, action string, ids []string) error {
	selected, err := p.selectPlugins(ids)
	if err != nil {
		return err
	}
	changed := []sdk.PluginStatus{}
	var lines []string
	var errs []error
	for _, s := range selected {
		status, err := p.changeState(ctx, action, s.ID)
		errs = append(errs, err)
		if err == nil {
			changed, lines = append(changed, status), append(lines, describeChange(action, status))
		}
	}
	return errors.Join(append(errs, out.printResult(changed, strings.Join(lines, "\n")))...)
}

// runNew creates and enables a plugin. It also starts the plugin once, to detect a missing interpreter
// and to compile it.
func (p *Plugin) runNew(ctx context.Context, out printer, name, languageName string) error {
	mainPath, err := p.createScaffold(name, languageName)
	if err != nil {
		return err
	}
	status, err := p.changeState(ctx, actionEnable, name)
	if err == nil {
		err = p.checkPlugin(ctx, status).toError()
	}
	if err != nil {
		return sdk.WithHint(
			fmt.Errorf("created %s, but %w", mainPath, err),
			"after you fix the error, run weft plugin enable "+name+" and weft plugin check "+name,
		)
	}
	return out.printResult(
		status,
		fmt.Sprintf(
			"Wrote and enabled %[1]s.\n  Try it:     start weft, and type /%[1]s or /%[1]s screen\n  Change it:  edit %[2]s, then type /plugins reload %[1]s",
			name,
			mainPath,
		),
	)
}

func (p *Plugin) runCall(ctx context.Context, out printer, key, operation string, input json.RawMessage) error {
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if err := json.Unmarshal(input, new(json.RawMessage)); err != nil {
		return sdk.WithHint(fmt.Errorf("the input is not JSON: %w", err), `quote it, as in '{"name": "Ada"}'`)
	}
	result, err := p.host.Call(ctx, key, operation, input)
	if errors.Is(err, sdk.ErrNotFound) && sdk.ToError(err).Hint == "" {
		return sdk.WithHint(err, "weft plugin services lists those of the enabled plugins")
	} else if err != nil {
		return err
	}
	return out.printJSON(result)
}
