package headless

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
	"weft/plugins/internal/sessionevents"
)

// A runner is the state of one invocation of "weft -p".
type runner struct {
	*Plugin
	client  sdk.Client
	launch  sdk.Launch
	format  string
	out     *cancelableWriter
	stderr  *stderrPrinter
	stream  *streamWriter          // writes nothing unless the format is stream-json
	tracker *sessionevents.Tracker // empty until the session is open
	menu    sdk.Menu
}

func (p *Plugin) runSurface(ctx context.Context, client sdk.Client, launch sdk.Launch) error {
	p.hasRun = true
	r := &runner{
		Plugin: p, client: client, launch: launch, format: p.settings.Get(outputFormatKey, formatText),
		out: &cancelableWriter{writer: launch.Out, canceled: ctx.Done()}, tracker: sessionevents.NewTracker(sdk.State{}),
	}
	launch.Err = &cancelableWriter{writer: launch.Err, canceled: ctx.Done()}
	r.stderr = newStderrPrinter(launch, r.format == formatText && p.settings.Get(verboseKey, false))
	r.stream = &streamWriter{
		out: r.out, tracker: r.tracker, newInitMessage: r.newInitMessage,
		enabled: r.format == formatStreamJSON, includePartial: p.settings.Get(partialMessagesKey, false),
	}
	switch {
	case p.limits.configErr != nil:
		return r.reportRejection(p.limits.configErr)
	case p.settings.Get(inputFormatKey, formatText) == formatStreamJSON:
		return r.processInputStream(ctx)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	in, err := readPrompt(ctx, launch, r.stderr, abort)
	if err == nil {
		err = r.attachSession(ctx)
	}
	if err != nil {
		return r.reportRejection(err)
	}
	return r.processPrompt(ctx, in)
}

func (r *runner) attachSession(ctx context.Context) error {
	capabilities := sdk.Capabilities{MinUpdateInterval: time.Second / 4}
	if r.stream.enabled && r.stream.includePartial {
		capabilities.MinUpdateInterval = 0
	}
	state, err := r.client.Attach(ctx, r.launch.Target, capabilities)
	if err != nil {
		return err
	}
	*r.tracker = *sessionevents.NewTracker(state)
	for _, n := range r.tracker.InitialNotifications() {
		r.stderr.printNotification(n)
	}
	r.menu, err = r.client.Menu(ctx)
	return err
}

// reportRejection writes the result for a prompt that err prevented from being submitted.
func (r *runner) reportRejection(err error) error {
	return r.writeResult(newPromptStats(&r.tracker.State), "", err)
}

// processPrompt submits in, waits for its turn to end, and writes the result.
func (r *runner) processPrompt(ctx context.Context, in sdk.Input) error {
	stats := newPromptStats(&r.tracker.State)
	output, started, err := r.submitInput(ctx, in)
	if err == nil && started {
		err = r.waitForTurnEnd(ctx, stats)
		output = r.tracker.FinalReplyText()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r.writeResult(stats, output, err)
}

// submitInput submits in as a prompt or runs it as a command. started is false if the command started no turn.
func (r *runner) submitInput(ctx context.Context, in sdk.Input) (output string, started bool, err error) {
	// In a script, neither composer prefixes nor piped text are commands.
	line, isCommand := sdk.Menu{Commands: r.menu.Commands}.Resolve(in.Text)
	if !isCommand || in.PipedByteCount > 0 {
		return "", true, r.client.Submit(ctx, r.tracker.Header.ID, in)
	}
	outcome, err := r.client.Run(ctx, r.tracker.Header.ID, line)
	display := view.NewStack(view.NewText(view.RoleText, outcome.Message), outcome.View)
	if outcome.Record != nil {
		display = outcome.Record.Display
	}
	return display.PlainText(), outcome.Prompt != "", err
}

// waitForTurnEnd writes events until the turn, and any turn queued after it, has ended.
func (r *runner) waitForTurnEnd(ctx context.Context, stats *promptStats) error {
	var end *sdk.TurnEnd
	for r.out.err == nil {
		update, err := r.client.Next(ctx, r.tracker.Header.ID)
		if err != nil {
			return err
		}
		stats.addAPIDuration(update.Frames)
		for _, e := range r.tracker.Advance(update) {
			end = cmp.Or(e.End, end)
			r.stderr.printEvent(e)
			r.stream.writeEvent(e)
		}
		if r.tracker.Preamble != nil {
			r.stream.writeInitOnce()
		}
		switch {
		case end == nil && r.tracker.Turn == nil && len(r.tracker.Queue) == 0:
			// The first update contains every effect of the prompt, so the prompt started no turn in this session.
			if err := r.waitForOtherSessions(ctx); err != nil {
				return err
			}
			return errRedirected
		case end == nil:
		case end.Error != nil:
			return end.Error
		case end.Outcome != sdk.TurnDone:
			return errors.New("the turn was interrupted")
		case r.tracker.Turn == nil && len(r.tracker.Queue) == 0:
			return nil
		}
	}
	return r.out.err
}

var errRedirected = &sdk.Error{
	Message: "a hook sent the prompt to another session, so there is no answer here",
	Hint:    "weft --resume opens that session",
}

// waitForOtherSessions waits until no session is running, since exiting would interrupt it. It returns immediately
// if weft is attached to a server.
func (r *runner) waitForOtherSessions(ctx context.Context) error {
	isRunning := func(s sdk.SessionSummary) bool { return s.Activity == sdk.ActivityRunning }
	for revision := int64(0); !r.launch.Attached; {
		overview, err := r.client.Watch(ctx, revision)
		if err != nil || !slices.ContainsFunc(overview.Sessions, isRunning) {
			return err
		}
		revision = overview.Revision
	}
	return nil
}

// writeResult prints the result, and returns the write error if there is one, or else runErr.
func (r *runner) writeResult(stats *promptStats, output string, runErr error) error {
	if r.format != formatText {
		result := stats.newResult(&r.tracker.State, output, runErr)
		result.addModelLimits(r.host)
		r.stream.writeInitOnce()
		if err := writeJSON(r.out, result); err != nil {
			return err
		}
		return runErr
	}
	output = strings.TrimRight(view.StripControls(output), "\n")
	if runErr == nil && output != "" {
		fmt.Fprintln(r.out, output)
	}
	return cmp.Or(r.out.err, runErr)
}
