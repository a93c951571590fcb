package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) registerCommands(r *sdk.Registrar) {
	r.Command(sdk.Command{
		Run:  p.runUserCommand,
		Spec: sdk.CommandSpec{Name: "run", Args: "COMMAND", Summary: "Run a command yourself; the model sees its output"},
	})
	r.Command(sdk.Command{Run: p.takeOver, Complete: p.newJobCompleter(""), Spec: sdk.CommandSpec{
		Name: "takeover", Args: "[JOB]", Summary: "Type into the running command or a job", Instant: true,
	}})
	r.Command(sdk.Command{
		Run:  p.moveToBackground,
		Spec: sdk.CommandSpec{Name: "background", Summary: "Move the running command to a background job", Instant: true},
	})
	r.Command(sdk.Command{Run: p.runJobsCommand, Complete: p.newJobCompleter("stop "), Spec: sdk.CommandSpec{
		Name: "jobs", Args: "[stop JOB]", Summary: "Show the background jobs, or stop one", Instant: true,
	}})
	r.Binding(sdk.Binding{Prefix: "!", Summary: "Run a command yourself", Run: sdk.CommandLine{Name: "run"}})
	r.Binding(sdk.Binding{
		Key: "ctrl+t", Summary: "Toggle typing into the running command", Run: sdk.CommandLine{Name: "takeover"},
	})
	r.Binding(sdk.Binding{
		Key: "ctrl+b", Summary: "Move the running command to the background", Run: sdk.CommandLine{Name: "background"},
	})
}

func newOpenScreenOutcome(id, args string) sdk.CommandOutcome {
	return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: id, Args: args}}}}
}

// runUserCommand implements /run. It skips authorization, so it requires an interactive user: a
// script's prompt may contain untrusted text.
func (p *Plugin) runUserCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if !call.Capabilities.CanPrompt {
		return sdk.CommandOutcome{}, sdk.WithHint(
			errors.New("/run requires an interactive user"),
			"in a script, pipe the command's output into weft -p",
		)
	}
	in := bashInput{Command: call.Args}
	if _, err := inspectCall(sdk.Call{}, in); err != nil {
		return sdk.CommandOutcome{}, err
	}
	title, startTime := "! "+abbreviateCommand(in.Command), time.Now()
	addElapsedTime := func(summary string) string {
		if elapsed := time.Since(startTime).Truncate(time.Second); elapsed > 0 {
			return strings.TrimSuffix(elapsed.String()+" · "+summary, " · ")
		}
		return summary
	}
	showProgress := func(summary string, display view.View) {
		call.Progress(sdk.Record{Title: title, Summary: addElapsedTime(summary), Display: display})
	}
	showProgress("", view.View{})
	result, err := p.runCommand(
		ctx,
		call.Session,
		in,
		foregroundOptions{promptTimeouts: p.promptTimeouts, waitForUser: true, showProgress: showProgress},
	)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	text := joinParagraphs("I ran this command myself:\n\n$ "+in.Command, result.Text)
	return sdk.CommandOutcome{
		Record: &sdk.Record{
			Title:   title,
			Summary: addElapsedTime(result.Summary),
			IsError: result.IsError,
			Display: result.Display,
			Text:    text,
		},
	}, nil
}

// takeOver implements /takeover. Without a job ID it prefers a command that waits for input, then the
// foreground command, then the newest one with a terminal.
func (p *Plugin) takeOver(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	state := p.getSessionState(call.Session)
	isWaiting := func(inv *invocation) bool { return inv.waiting.Load() }
	inv := state.findForeground()
	if inv == nil || !isWaiting(inv) {
		inv = cmp.Or(
			state.findInvocation(isWaiting),
			inv,
			state.findRecentlyEnded(),
			state.findInvocation(func(inv *invocation) bool { return inv.tty }),
		)
	}
	if call.Args != "" {
		j, err := state.findJob(call.Args)
		if err != nil {
			return sdk.CommandOutcome{}, err
		}
		inv = j.inv
	}
	switch {
	case inv == nil:
		return sdk.CommandOutcome{Message: "No command is running."}, nil
	case !inv.tty:
		return sdk.CommandOutcome{}, errors.New("cannot take over the command: it runs on pipes, without a terminal")
	case !call.Capabilities.CanOpenScreens:
		return sdk.CommandOutcome{}, errors.New("/takeover requires the full-screen interface")
	}
	return newOpenScreenOutcome(takeoverScreenID, inv.id), nil
}

func (p *Plugin) moveToBackground(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	inv := p.getSessionState(call.Session).findForeground()
	if inv == nil {
		return sdk.CommandOutcome{Message: "No command is running."}, nil
	}
	signalNonBlocking(inv.detach)
	return sdk.CommandOutcome{}, nil
}

func (p *Plugin) runJobsCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	state := p.getSessionState(call.Session)
	subcommand, id, _ := strings.Cut(call.Args, " ")
	switch {
	case subcommand == "stop":
		j, err := state.findJob(id)
		if err == nil {
			j.cancel()
		}
		return sdk.CommandOutcome{}, err
	case subcommand != "":
		return sdk.CommandOutcome{}, sdk.WithHint(
			fmt.Errorf("unknown /jobs subcommand %q", subcommand),
			"use /jobs or /jobs stop JOB",
		)
	case len(state.listJobs()) == 0:
		return sdk.CommandOutcome{Message: "There are no jobs. Ctrl+B moves a running command to the background."}, nil
	case call.Capabilities.CanOpenScreens:
		return newOpenScreenOutcome(jobsScreenID, ""), nil
	}
	table := &view.Table{Header: []string{"Job", "State", "Command"}}
	for _, j := range state.listJobs() {
		table.Rows = append(table.Rows, []string{j.id, j.formatState(), abbreviateCommand(j.inv.command)})
	}
	return sdk.CommandOutcome{View: view.View{Table: table}}, nil
}

func (p *Plugin) newJobCompleter(prefix string) func(context.Context, sdk.CommandContext) ([]sdk.Completion, error) {
	return func(_ context.Context, call sdk.CommandContext) (completions []sdk.Completion, _ error) {
		for _, j := range slices.DeleteFunc(p.getSessionState(call.Session).listJobs(), (*job).hasEnded) {
			completions = append(completions, sdk.Completion{Args: prefix + j.id, Summary: abbreviateCommand(j.inv.command)})
		}
		return completions, nil
	}
}
