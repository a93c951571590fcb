package plain

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/lineprompt"
	"weft/plugins/internal/sessionevents"
)

// An app is the state of the plain surface. Only the event loop accesses it: blocking operations run on other
// goroutines and return their results through postEvent.
type app struct {
	ctx      context.Context
	client   sdk.Client
	terminal *lineprompt.Terminal
	out      *printer
	events   chan func()

	tracker       *sessionevents.Tracker
	menu          sdk.Menu
	stopListening context.CancelFunc
	liveViewKeys  []string // the letters of each current live view, for deduplication

	lineEditor
	composer
	taskQueue
	dialog    *questionDialog
	quitArmed bool // the last input was Ctrl+C, so another one quits
	done      bool
	err       error
}

func (a *app) runEventLoop(launch sdk.Launch) error {
	if err := a.openSession(launch.Target); err != nil {
		return err
	}
	a.out.printLine("Type a message, or /help.")
	a.enqueueLaunchTasks(launch.Prompt)
	var interrupts <-chan struct{}
	if launch.Interrupts != nil {
		interrupts = launch.Interrupts()
	}
	// A shell resets the terminal's mode while weft is suspended.
	resumeSignals := make(chan os.Signal, 1)
	signal.Notify(resumeSignals, syscall.SIGCONT)
	defer signal.Stop(resumeSignals)
	input := make(chan string)
	go a.readInput(input)
	a.advanceState()
	for !a.done && a.out.err == nil {
		select {
		case event := <-a.events:
			event()
		case text, ok := <-input:
			a.done = !ok
			a.receiveInput(text)
		case <-a.burstEnd:
			a.flushBurst()
		case <-a.inputDelayEnd:
			a.handleInputDelayEnd()
		case <-resumeSignals:
			_ = a.terminal.DisableLineEditing() // if the terminal is closed, readInput ends the loop
		case <-interrupts:
			a.handleInterrupt()
		case <-a.ctx.Done():
			a.done = true
		}
		a.advanceState()
	}
	a.out.flushReply()
	a.out.setPrompt("")
	if a.err == nil && a.tracker.Generation > 0 {
		a.out.printLine("To resume this session: weft --plain --resume " + a.tracker.Header.ID)
	}
	return cmp.Or(a.err, a.out.err)
}

// advanceState starts pending tasks, shows the current question, and updates the input prompt.
func (a *app) advanceState() {
	if a.done {
		return
	}
	a.dispatchTasks()
	a.showQuestion()
	switch {
	case a.inputDelayEnd != nil:
	case a.dialog != nil && a.dialog.acceptsInput:
		a.out.setPrompt(a.dialog.Prompt())
	case a.hasDraft():
		a.out.setPrompt("... ")
	case a.isBusy() || a.dialog != nil:
		a.out.setPrompt("")
	default:
		a.out.setPrompt("> ")
	}
}

// postEvent runs event on the event loop.
func (a *app) postEvent(event func()) {
	select {
	case a.events <- event:
	case <-a.ctx.Done():
	}
}

func (a *app) printError(err error) {
	if err != nil {
		a.out.printNotification(sdk.NewErrorNotification(sdk.LevelError, err))
	}
}

// openSession attaches to target and detaches from the previous session.
func (a *app) openSession(target sdk.Target) error {
	state, err := a.client.Attach(a.ctx, target, sdk.Capabilities{CanPrompt: true, MinUpdateInterval: time.Second / 20})
	if err != nil {
		return err
	}
	if a.tracker != nil {
		a.stopListening()
		a.printError(a.client.Detach(a.ctx, a.tracker.Header.ID))
	}
	a.tracker, a.expectedGeneration = sessionevents.NewTracker(state), 0
	ctx, stop := context.WithCancel(a.ctx)
	a.stopListening = stop
	go a.receiveUpdates(ctx, state.Header.ID)
	a.printSessionHeader()
	a.menu, err = a.client.Menu(a.ctx)
	return err
}

func (a *app) receiveUpdates(ctx context.Context, sessionID string) {
	for {
		update, err := a.client.Next(ctx, sessionID)
		a.postEvent(func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				a.done, a.err = true, err
			default:
				a.printUpdate(update)
			}
		})
		if err != nil {
			return
		}
	}
}

// handleInterrupt handles Ctrl+C, which also discards the current line.
func (a *app) handleInterrupt() {
	a.lineEditor = lineEditor{}
	a.out.writeText("^C")
	a.out.prompt = "^C"
	wasQuitArmed := a.quitArmed
	a.quitArmed = false
	switch {
	case a.hasDraft():
		a.composer = composer{}
		a.out.printLine("Draft discarded.")
		a.resetInputDelay()
	case a.dialog != nil && a.cancelDialogStep():
	case wasQuitArmed:
		a.done = true
	case a.isBusy() || a.dialog != nil:
		a.quitArmed = true
		a.interruptTasks()
	case slices.ContainsFunc(a.tracker.Invocations, func(inv sdk.Invocation) bool { return inv.Background }):
		a.quitArmed = true
		a.out.printLine("Press Ctrl+C again to quit, which ends the background jobs.")
	default:
		a.quitArmed = true
		a.out.printLine("Press Ctrl+C again to quit.")
	}
}
