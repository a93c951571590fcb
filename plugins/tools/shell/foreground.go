package shell

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/shellproc"
)

// progressInterval is the minimum interval between progress updates of a running command.
const progressInterval = 33 * time.Millisecond

// promptTimeouts sets how often a command is checked for a prompt, and how long it may wait at one
// before it becomes a job.
type promptTimeouts struct{ probeInterval, interactive, headless time.Duration }

var defaultPromptTimeouts = promptTimeouts{
	probeInterval: 500 * time.Millisecond,
	interactive:   time.Minute,
	headless:      10 * time.Second,
}

// commandOutcome describes why a command failed. The zero value is success.
type commandOutcome struct {
	summary string // for users
	text    string // for the model
}

func (e commandOutcome) formatStatus() string { return cmp.Or(e.summary, "exit 0") }

var interruptedOutcome = commandOutcome{"interrupted", "Interrupted before it finished. It may have had effects."}

const unansweredPromptText = "It is waiting for input, and nobody has answered."

func newTimeoutOutcome(timeout time.Duration, hint string) commandOutcome {
	return commandOutcome{"timed out", fmt.Sprintf("Timed out after %v and was stopped. %s", timeout, hint)}
}

func classifyExit(exit shellproc.Exit) commandOutcome {
	switch {
	case exit.Err != nil:
		return commandOutcome{"failed", fmt.Sprintf("The command ran, but its result is incomplete: %v.", exit.Err)}
	case exit.Signal != 0:
		name := unix.SignalName(exit.Signal)
		return commandOutcome{"killed by " + name, fmt.Sprintf("Killed by %s (exit status %d).", name, exit.Status)}
	case exit.Status != 0:
		return commandOutcome{fmt.Sprintf("exit %d", exit.Status), fmt.Sprintf("Exit status %d.", exit.Status)}
	}
	return commandOutcome{}
}

// foregroundOptions configures waitInForeground.
type foregroundOptions struct {
	promptTimeouts promptTimeouts
	timeout        time.Duration // zero for none
	// waitForUser disables the conversion of a prompting command to a job.
	waitForUser  bool
	showProgress func(summary string, display view.View)
}

// waitInForeground reports progress until the command exits, or returns a non-empty backgroundReason
// if it should continue as a job.
func (inv *invocation) waitInForeground(
	ctx context.Context,
	options foregroundOptions,
) (outcome commandOutcome, backgroundReason string) {
	var deadline <-chan time.Time
	if options.timeout > 0 {
		deadline = time.After(options.timeout)
	}
	probeTicker := time.NewTicker(options.promptTimeouts.probeInterval)
	defer probeTicker.Stop()
	lastBusyAt := time.Now() // the last probe at which the command was busy or taken over
	// At most one of changed and throttle is non-nil, so continuous output wakes this loop once per
	// progressInterval.
	changed, throttle := inv.changed, (<-chan time.Time)(nil)
	hint := ""
	for {
		select {
		case <-inv.process.Done():
			return classifyExit(inv.process.Exit()), ""
		case <-changed:
			changed, throttle = nil, time.After(progressInterval)
		case <-throttle:
			changed, throttle = inv.changed, nil
			if inv.takeoverCount.Load() == 0 {
				options.showProgress(inv.formatHint(), inv.renderBlock(liveBlockLines))
			}
		case now := <-probeTicker.C:
			if !inv.detectInputWait() || inv.takeoverCount.Load() > 0 {
				lastBusyAt = now
			} else if !options.waitForUser &&
				now.Sub(lastBusyAt) >= options.promptTimeouts.selectTimeout(inv.session.AttachedClients().Interactive) {
				return commandOutcome{}, unansweredPromptText
			}
			if hint != inv.formatHint() || options.waitForUser { // /run redraws to update the elapsed time
				hint = inv.formatHint()
				signalNonBlocking(inv.changed)
			}
		case <-inv.detach:
			return commandOutcome{}, "The user moved it to the background."
		case <-ctx.Done():
			return inv.terminateProcess(interruptedOutcome), ""
		case <-deadline:
			waiting := inv.waiting.Load()
			switch {
			case inv.takeoverCount.Load() > 0: // a user is typing, so extend the timeout
				deadline = time.After(options.timeout)
			case waiting && options.timeout == defaultTimeout:
				return commandOutcome{}, unansweredPromptText
			case waiting:
				return inv.terminateProcess(newTimeoutOutcome(options.timeout, "It was waiting for input: supply that.")), ""
			default:
				return inv.terminateProcess(
					newTimeoutOutcome(options.timeout, "Raise timeout if it needs longer, or use run_in_background."),
				), ""
			}
		}
	}
}

func (p promptTimeouts) selectTimeout(interactive bool) time.Duration {
	if interactive {
		return p.interactive
	}
	return p.headless
}

func (inv *invocation) terminateProcess(outcome commandOutcome) commandOutcome {
	inv.process.Terminate()
	<-inv.process.Done()
	return outcome
}

func (inv *invocation) formatHint() string {
	switch {
	case inv.waiting.Load():
		return "waiting for input · ctrl+t to type"
	case inv.tty:
		return "ctrl+t to type"
	}
	return "ctrl+b to background"
}
