package plain

import (
	"context"
	"errors"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// A taskQueue tracks the messages and commands that the host has not finished processing.
type taskQueue struct {
	pendingTasks []task
	// cancelBlockingTask is set while a running task blocks pendingTasks, which preserves their order.
	cancelBlockingTask context.CancelFunc
	runningTaskCount   int
	expectedGeneration int64 // a lower bound on the session's generation in the host
	// ephemeralCount counts ephemeral notifications, such as the one for a redirected prompt.
	ephemeralCount      int
	launchPromptPending bool // the prompt from the command line has not been dispatched
}

// A task is a message or a command.
type task struct {
	text           string
	command        *sdk.CommandLine
	isLaunchPrompt bool // text is the prompt from the command line
}

func (a *app) isBusy() bool {
	return a.tracker.Turn != nil || a.runningTaskCount > 0 || a.tracker.Generation < a.expectedGeneration
}

// enqueueLaunchTasks queues the startup commands, followed by the prompt from the command line.
func (a *app) enqueueLaunchTasks(prompt string) {
	for _, c := range a.menu.Commands {
		if c.RunAtStart || c.RunOnModelError && a.tracker.Config.ModelError != nil && a.tracker.Generation == 0 {
			a.pendingTasks = append(a.pendingTasks, task{command: &sdk.CommandLine{Name: c.Name}})
		}
	}
	a.launchPromptPending = true
	if prompt != "" {
		a.out.printLine("> " + prompt)
	}
	a.pendingTasks = append(a.pendingTasks, task{text: prompt, isLaunchPrompt: true})
}

func (a *app) enqueueText(text string) {
	if strings.TrimSpace(text) == "" {
		text, a.suggestedDraft = a.suggestedDraft, ""
	}
	if !a.runLocalCommand(text) && (text != "" || len(a.tracker.Queue) > 0) {
		a.pendingTasks = append(a.pendingTasks, task{text: text})
	}
}

func (a *app) dispatchTasks() {
	for a.cancelBlockingTask == nil && len(a.pendingTasks) > 0 && !a.done {
		t := a.pendingTasks[0]
		a.pendingTasks, a.launchPromptPending = a.pendingTasks[1:], a.launchPromptPending && !t.isLaunchPrompt
		if menu, err := a.client.Menu(a.ctx); err == nil {
			a.menu = menu
		}
		line, isCommand := a.menu.Resolve(t.text)
		switch {
		case t.isLaunchPrompt && (t.text == "" || a.runLocalCommand(t.text)):
		case t.command != nil:
			a.runCommand(*t.command)
		case isCommand:
			a.runCommand(line)
		default:
			a.submitMessage(t.text)
		}
	}
}

// startTask runs call on a new goroutine, and then the function that call returns on the event loop. If isBlocking
// is true, no other task starts in the meantime.
func (a *app) startTask(isBlocking bool, call func(ctx context.Context) (finish func())) {
	ctx, cancel := context.WithCancel(a.ctx)
	a.runningTaskCount++
	if isBlocking {
		a.cancelBlockingTask = cancel
	}
	go func() {
		defer cancel()
		finish := call(ctx)
		a.postEvent(func() {
			a.runningTaskCount--
			if isBlocking {
				a.cancelBlockingTask = nil
			}
			finish()
		})
	}()
}

// expectFrames hides the input prompt until a frame after generation has arrived for sessionID.
func (a *app) expectFrames(sessionID string, generation int64) {
	if sessionID == a.tracker.Header.ID {
		a.expectedGeneration = generation + 1
	}
}

func (a *app) submitMessage(text string) {
	sessionID, generation, duringTurn := a.tracker.Header.ID, a.tracker.Generation, a.tracker.Turn != nil
	ephemeralCount := a.ephemeralCount
	a.suggestedDraft = ""
	a.startTask(true, func(ctx context.Context) func() {
		err := a.client.Submit(ctx, sessionID, sdk.Input{Text: text})
		return func() {
			switch {
			case err != nil:
				a.printError(err)
				a.suggestDraft(strings.TrimRight(text, " "))
			case !duringTurn && ephemeralCount != a.ephemeralCount:
				// A hook may have redirected the prompt, and then no frame follows.
			case !duringTurn:
				a.expectFrames(sessionID, generation)
			case text != "":
				a.out.printLine("Queued. The model gets it after its current step.")
			}
		}
	})
}

func (a *app) runCommand(line sdk.CommandLine) {
	sessionID, generation := a.tracker.Header.ID, a.tracker.Generation
	isDeferred := a.tracker.Turn != nil && slices.ContainsFunc(a.menu.Commands, func(c sdk.CommandSpec) bool {
		return c.Name == line.Name && !c.Instant
	})
	if isDeferred {
		a.out.printLine("Queued. It runs after this turn.")
	}
	ephemeralCount := a.ephemeralCount
	a.startTask(!isDeferred, func(ctx context.Context) func() {
		outcome, err := a.client.Run(ctx, sessionID, line)
		return func() {
			switch {
			case errors.Is(err, sdk.ErrInterrupted), errors.Is(err, context.Canceled):
				a.out.printLine("Interrupted.")
			case err != nil:
				a.printError(err)
			default:
				if outcome.Prompt != "" && ephemeralCount == a.ephemeralCount || outcome.Record != nil {
					a.expectFrames(sessionID, generation)
				}
				a.applyOutcome(outcome)
			}
		}
	})
}

// interruptTasks interrupts the turn and cancels the blocking task, since an interrupt does not affect an instant
// command.
func (a *app) interruptTasks() {
	a.expectedGeneration = 0
	a.printError(a.client.Interrupt(a.ctx, a.tracker.Header.ID, false))
	if a.cancelBlockingTask != nil {
		a.cancelBlockingTask()
	}
}
