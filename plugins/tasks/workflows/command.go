package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const againFlag = "--again"

func (p *Plugin) runCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	words, err := splitWords(call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if len(words) == 0 {
		words = []string{"list"}
	}
	switch verb, rest := words[0], words[1:]; {
	case verb == "list":
		return sdk.CommandOutcome{
			View: view.NewStack(
				templatesView(p.listTemplates()),
				view.NewText(view.RoleMuted, formatSlashCommand("run NAME INPUT=VALUE starts one.")),
			),
		}, nil
	case verb == "status" && len(rest) == 0:
		runs, err := p.workflows.Runs(maxListedRuns)
		return sdk.CommandOutcome{View: runsView(runs)}, err
	case verb == "run":
		return p.startRun(ctx, call, rest)
	case verb == "open":
		return p.openStepSession(rest)
	case verb == "back":
		return p.openParentSession(call.Session.ID())
	case slices.Contains([]string{"status", "report", "resume", "cancel"}, verb):
		return p.runVerb(ctx, call, verb, rest)
	}
	return p.startRun(ctx, call, words)
}

func (p *Plugin) startRun(ctx context.Context, call sdk.CommandContext, words []string) (sdk.CommandOutcome, error) {
	req, err := parseRunRequest(words)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	req.Source = call.Session.ID()
	id, err := p.workflows.Create(req)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return p.executeInSession(ctx, call, sdk.Run{ID: id, Template: req.Template}, false)
}

func (p *Plugin) runVerb(ctx context.Context, call sdk.CommandContext, verb string, words []string) (sdk.CommandOutcome, error) {
	repeatInterrupted := slices.Contains(words, againFlag)
	switch run, err := p.findRun(slices.DeleteFunc(words, func(word string) bool { return word == againFlag })); {
	case err != nil:
		return sdk.CommandOutcome{}, err
	case verb == "status":
		return sdk.CommandOutcome{View: runView(run, "/"+commandName)}, nil
	case verb == "report":
		return buildReport(call.Session, run)
	case verb == "cancel":
		return sdk.CommandOutcome{Message: "Canceled the run " + run.ID + "."}, p.workflows.Cancel(run.ID)
	case !isUnfinished(run) || run.State == sdk.RunRunning:
		return sdk.CommandOutcome{}, fmt.Errorf("the run %s is already %s", run.ID, run.State)
	default:
		return p.executeInSession(ctx, call, run, repeatInterrupted)
	}
}

// executeInSession executes run as background work, which prevents the session from
// closing without a client. For a client that cannot prompt, it waits for the outcome,
// since that client's exit would interrupt the run.
func (p *Plugin) executeInSession(
	ctx context.Context, call sdk.CommandContext, run sdk.Run, repeatInterrupted bool,
) (sdk.CommandOutcome, error) {
	s, invocation := call.Session, sdk.Invocation{ID: run.ID, Title: "workflow " + run.Template, Background: true}
	execute := func(ctx context.Context, client sdk.Client) (sdk.Run, error) {
		finished, err := p.workflows.Execute(
			ctx, run.ID,
			sdk.ExecuteOptions{
				Parent: s.ID(), RepeatInterrupted: repeatInterrupted,
				OnChange: func(current sdk.Run) { s.SetLiveView(run.ID, liveView(current)) },
			},
		)
		s.SetLiveView(run.ID, view.View{})
		if err == nil && ctx.Err() == nil {
			err = reportOutcome(ctx, client, s.ID(), run.ID)
		}
		return finished, err
	}
	client, disconnect := p.sessions.Connect()
	if !call.Capabilities.CanPrompt {
		defer disconnect()
		finished, err := execute(ctx, client)
		_, display := describeOutcome(finished, cliCommand)
		return sdk.CommandOutcome{View: display}, cmp.Or(err, getRunError(finished, cliCommand))
	}
	s.UpdateInvocation(invocation)
	p.host.Go(func(ctx context.Context) {
		defer disconnect()
		if _, err := execute(ctx, client); err != nil {
			s.Notify(sdk.NewErrorNotification(sdk.LevelError, err))
		}
		invocation.Ended = true
		s.UpdateInvocation(invocation)
		// Detach closes a session without clients, so an error cannot be shown in it.
		if err := client.Detach(ctx, s.ID()); err != nil {
			p.logger.Warn("detach from source session", "run", run.ID, "error", err)
		}
	})
	return sdk.CommandOutcome{Message: "The run " + run.ID + " continues in the background."}, nil
}

// reportOutcome records the outcome of run in session. Only a command
// can add a record, so it runs /workflow report.
func reportOutcome(ctx context.Context, client sdk.Client, session, run string) error {
	_, err := client.Attach(ctx, sdk.Target{Session: session}, sdk.Capabilities{})
	if err == nil {
		_, err = client.Run(ctx, session, sdk.CommandLine{Name: commandName, Args: "report " + run})
	}
	return err
}

// buildReport returns the record of run. If s is the run's source, the
// record includes the cost that has not been charged yet.
func buildReport(s sdk.Session, run sdk.Run) (sdk.CommandOutcome, error) {
	outcome, key := sdk.CommandOutcome{Record: newRecord(run)}, "charged/"+run.ID
	charged, err := sdk.Load[float64](s, key, 1)
	if err != nil || s.ID() != run.Source || run.Cost <= charged {
		return outcome, err
	}
	outcome.Record.Cost = run.Cost - charged
	return outcome, sdk.SaveLocal(s, key, 1, run.Cost)
}

// openStepSession opens a step's session or, without a step path, the
// run's session, which contains its shell commands.
func (p *Plugin) openStepSession(words []string) (sdk.CommandOutcome, error) {
	idWordCount := min(len(words), 1)
	run, err := p.findRun(words[:idWordCount])
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	session := run.ID
	if path := strings.Join(words[idWordCount:], " "); path != "" {
		i := slices.IndexFunc(run.Steps, func(s sdk.Step) bool { return s.Path == path && s.Session != "" })
		if i < 0 {
			return sdk.CommandOutcome{}, sdk.WithHint(
				fmt.Errorf("the run has no step %q with a session", path), "Tab completes those that have one",
			)
		}
		session = run.Steps[i].Session
	}
	return sdk.CommandOutcome{
		Message: formatSlashCommand("back returns from this session."), Effects: []sdk.Effect{{OpenSession: session}},
	}, nil
}

// openParentSession opens the user session that started the step or run session with the given id.
func (p *Plugin) openParentSession(id string) (sdk.CommandOutcome, error) {
	repository, err := sdk.SessionRepositoryService.Lookup(p.host)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	startID := id
	for _, kind := range []sdk.SessionKind{sdk.KindStep, sdk.KindWorkflow} {
		if _, state, err := repository.Read(id); err == nil && state.Header.Kind == kind {
			id = state.Header.Parent
		}
	}
	if id == "" || id == startID {
		return sdk.CommandOutcome{}, sdk.WithHint(
			errors.New("the current session is not part of a run that has a parent session"), "/resume lists the sessions",
		)
	}
	return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenSession: id}}}, nil
}
