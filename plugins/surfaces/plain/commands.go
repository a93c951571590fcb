package plain

import (
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/sessionevents"
)

type localCommand struct {
	name, summary string
	run           func()
}

func (a *app) listLocalCommands() []localCommand {
	quit := func() { a.done = true }
	return []localCommand{
		{"help", "List the commands", a.printHelp},
		{"output", "Show the full output of the last tool call", a.printLastOutput},
		{"quit", "Quit weft", quit},
		{"exit", "Quit weft", quit},
	}
}

// runLocalCommand runs text if it is a command that this surface implements, and reports whether it was.
func (a *app) runLocalCommand(text string) bool {
	line, ok := sdk.ParseCommandLine(text)
	for _, c := range a.listLocalCommands() {
		if ok && line.Args == "" && strings.EqualFold(line.Name, c.name) {
			c.run()
			return true
		}
	}
	return false
}

func (a *app) printHelp() {
	var lines []string
	for _, c := range a.listLocalCommands() {
		lines = append(lines, "/"+c.name+": "+c.summary)
	}
	for _, c := range a.menu.Commands {
		lines = append(lines, sdk.CommandLine{Name: c.Name, Args: c.Args}.String()+": "+c.Summary)
	}
	slices.Sort(lines)
	for _, b := range a.menu.Bindings {
		if b.Prefix != "" {
			lines = append(lines, "A line that starts with "+b.Prefix+": "+b.Summary)
		}
	}
	a.out.printLine(strings.Join(lines, "\n"))
	a.out.printLine(`For several lines, end each with \ or put them between two lines of """.`)
	a.out.printLine("A message during a turn steers it. Ctrl+C interrupts, and a second one quits, as does Ctrl+D.")
}

func (a *app) printLastOutput() {
	for _, item := range slices.Backward(a.tracker.Items) {
		if c := item.Call; c != nil && c.Result != nil {
			a.out.printLine("Output of " + sessionevents.CallTitle(c))
			a.out.printBlock(c.Result.FullOutput())
			return
		}
	}
	a.out.printLine("No tool call has finished yet.")
}

func (a *app) applyOutcome(outcome sdk.CommandOutcome) {
	if outcome.Message != "" {
		a.out.printLine(outcome.Message)
	}
	a.out.printBlock(outcome.View.PlainText())
	var followUpTasks []task
	for _, effect := range outcome.Effects {
		switch {
		case effect.NewSession, effect.OpenSession != "" && effect.OpenSession != a.tracker.Header.ID:
			if err := a.openSession(sdk.Target{Session: effect.OpenSession}); err != nil {
				a.printError(err)
				return // the remaining effects apply to the session that failed to open
			}
		case effect.Relaunch != nil:
			a.requestRelaunch(*effect.Relaunch)
			return
		case effect.SetDraft != nil:
			a.suggestDraft(*effect.SetDraft)
		case effect.OpenScreen != nil:
			a.out.printLine("The command requires the full-screen interface.")
		case effect.Copy != "":
			a.out.printLine("The plain interface has no clipboard. The text is:")
			a.out.printLine(effect.Copy)
		case effect.Run != nil:
			followUpTasks = append(followUpTasks, task{command: effect.Run})
		}
	}
	a.pendingTasks = append(followUpTasks, a.pendingTasks...)
}

// requestRelaunch ends the surface with a [sdk.RelaunchError]. The original command line is reused if its prompt
// has not been submitted.
func (a *app) requestRelaunch(relaunch sdk.Relaunch) {
	relaunchErr := &sdk.RelaunchError{Relaunch: relaunch}
	if !a.launchPromptPending {
		relaunchErr.Target = &sdk.Target{}
		if a.tracker.Generation > 0 {
			relaunchErr.Target.Session = a.tracker.Header.ID
		}
	}
	a.done, a.err = true, relaunchErr
}
