// Package task runs work off the UI goroutine, and reports each result as a message.
package task

import (
	"fmt"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
)

// A PanicMsg reports that background work panicked. The root model restores the terminal and exits.
type PanicMsg struct{ Err error }

// An ErrorMsg reports an error that the root model shows in the transcript.
type ErrorMsg struct{ Err error }

// A RepaintMsg requests a repaint of content that depends only on the time.
type RepaintMsg struct{}

// ToMessage returns an [ErrorMsg] for err, or nil if err is nil.
func ToMessage(err error) tea.Msg {
	if err == nil {
		return nil
	}
	return ErrorMsg{err}
}

// After returns a command that delivers msg after delay.
func After(delay time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return msg })
}

// Run returns a command that calls work and delivers its result, or a [PanicMsg] if work panics.
func Run(work func() tea.Msg) tea.Cmd {
	return func() (msg tea.Msg) {
		defer func() {
			if cause := recover(); cause != nil {
				msg = PanicMsg{fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())}
			}
		}()
		return work()
	}
}

// A Queue runs background work serially, in the order of the calls to Add. Its zero
// value is empty. Only the UI goroutine may call its methods.
type Queue struct {
	lastDone chan struct{} // closed when the most recently added work has returned
}

// Add starts work once all earlier work has returned. The command delivers its result.
func (q *Queue) Add(work func() tea.Msg) tea.Cmd {
	previousDone, done, result := q.lastDone, make(chan struct{}), make(chan tea.Msg, 1)
	q.lastDone = done
	go func() {
		defer close(done)
		if previousDone != nil {
			<-previousDone
		}
		result <- Run(work)()
	}()
	return func() tea.Msg { return <-result }
}

// IsBusy reports whether any work is queued or running.
func (q *Queue) IsBusy() bool {
	select {
	case <-q.lastDone:
		return false
	default:
		return q.lastDone != nil
	}
}

// Wait blocks until all added work has returned.
func (q *Queue) Wait() {
	if q.lastDone != nil {
		<-q.lastDone
	}
}
