package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const cliCommand = "weft " + commandName

func (p *Plugin) runSubcommand(ctx context.Context, call sdk.SubcommandContext) error {
	if len(call.Args) == 0 {
		call.Args = []string{"list"}
	}
	switch verb, rest := call.Args[0], call.Args[1:]; {
	case verb == "list":
		all := p.listTemplates()
		return printResult(call, all, templatesView(all).PlainText())
	case verb == "status" && len(rest) == 0:
		runs, err := p.workflows.Runs(maxListedRuns)
		if err != nil {
			return err
		}
		return printResult(call, append([]sdk.Run{}, runs...), runsView(runs).PlainText())
	case verb == "run":
		return p.createAndExecute(ctx, call, rest)
	case verb != "status" && verb != "resume" && verb != "cancel":
		return newUsageError(fmt.Sprintf("unknown %s subcommand %q", cliCommand, verb), "use list, run, status, resume or cancel")
	}
	switch run, err := p.findRun(call.Args[1:]); {
	case err != nil:
		return err
	case call.Args[0] == "status":
		return printResult(call, run, runView(run, cliCommand).PlainText())
	case call.Args[0] == "resume":
		return p.executeInForeground(ctx, call, run)
	default:
		if err := p.workflows.Cancel(run.ID); err != nil {
			return err
		}
		run.State, run.Error = sdk.RunCanceled, nil
		return printResult(call, run, formatHeadline(run))
	}
}

func printResult[T any](call sdk.SubcommandContext, value T, text string) (err error) {
	if call.Flags.IsSet("json") {
		return json.NewEncoder(call.Out).Encode(value)
	}
	text = strings.TrimSpace(view.StripControls(text))
	if text != "" {
		_, err = fmt.Fprintln(call.Out, text)
	}
	return err
}

func (p *Plugin) createAndExecute(ctx context.Context, call sdk.SubcommandContext, words []string) error {
	req, err := parseRunRequest(words)
	if err != nil {
		return err
	}
	if sourceTarget := (sdk.Target{Session: call.Flags.Get("session"), Latest: call.Flags.IsSet("continue")}); sourceTarget != (sdk.Target{}) {
		client, disconnect := p.sessions.Connect()
		defer disconnect()
		source, err := client.Attach(ctx, sourceTarget, sdk.Capabilities{})
		if err != nil {
			return err
		}
		req.Source = source.Header.ID
	}
	id, err := p.workflows.Create(req)
	if err != nil {
		return err
	}
	return p.executeInForeground(ctx, call, sdk.Run{ID: id, Template: req.Template, Source: req.Source})
}

// executeInForeground executes run on the console. It returns an error unless the run completes.
func (p *Plugin) executeInForeground(ctx context.Context, call sdk.SubcommandContext, run sdk.Run) error {
	if run.State == sdk.RunRunning {
		return fmt.Errorf("the run %s is already running", run.ID)
	}
	client, disconnect := p.sessions.Connect()
	defer disconnect()
	// The source session may be deleted or open in another process. Then only the steps that need it fail.
	canReport := false
	if run.Source != "" && isUnfinished(run) {
		_, err := client.Attach(ctx, sdk.Target{Session: run.Source}, sdk.Capabilities{})
		canReport = err == nil
	}
	c := newConsole(call.Stdio, client)
	state, err := client.Attach(ctx, sdk.Target{Session: run.ID}, sdk.Capabilities{CanPrompt: c.terminalInput != nil})
	if err != nil {
		return err
	}
	c.printLine("Run " + run.ID + " of " + run.Template)
	run, err = c.monitorRun(ctx, state, run, func(ctx context.Context, changed func(sdk.Run)) (sdk.Run, error) {
		return p.workflows.Execute(
			ctx, run.ID, sdk.ExecuteOptions{RepeatInterrupted: call.Flags.IsSet("again"), OnChange: changed},
		)
	})
	if err != nil {
		return err
	}
	c.printLine(formatHeadline(run))
	failure := getRunError(run, cliCommand)
	if ctx.Err() != nil && failure != nil { // after a signal, weft prints no error
		c.printLine(sdk.ErrorResult(failure).Text)
	} else if canReport {
		err = reportOutcome(ctx, client, run.Source, run.ID)
	}
	return errors.Join(failure, printResult(call, run, run.Result), err)
}
