package session

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"weft/kernel/sdk"
)

// An activity is the one turn or command that a session is running.
type activity struct {
	cancel    context.CancelFunc
	done      chan struct{}
	holdQueue bool
}

// A commandWaiter is the client of a command that is queued or running.
type commandWaiter struct {
	capabilities sdk.Capabilities
	result       chan commandResult
	queued       bool
}

type commandResult struct {
	outcome sdk.CommandOutcome
	err     error
}

// Submit starts a turn, or queues the input if the session is busy. Empty input
// only sends what is already queued.
func (s *Session) Submit(in sdk.Input, messages []sdk.ContextMessage) error {
	return s.runSync(func() error {
		entry := sdk.QueueEntry{Input: &in, ContextMessages: messages}
		switch {
		case s.closing:
			return sdk.ErrClosed
		case in.Text == "":
		case s.currentActivity == nil && len(s.state.Queue) == 0:
			return s.startTurn(buildInputFrames(entry))
		default:
			if _, err := s.enqueueEntry(entry); err != nil {
				return err
			}
		}
		s.advanceQueue()
		return nil
	})
}

// AddRecord appends r. During a turn, r.Text is queued until the round ends, because it would otherwise
// precede a reply that was generated without it.
func (s *Session) AddRecord(r sdk.Record) error {
	return s.runSync(func() error {
		if s.state.Turn == nil || r.Text == "" {
			return s.appendFrames(sdk.Frame{Record: &r})
		}
		deferred := sdk.QueueEntry{ID: s.nextID(), ContextMessages: []sdk.ContextMessage{{Source: r.Title, Text: r.Text}}}
		r.Text = ""
		return s.appendFrames(sdk.Frame{Queue: &deferred}, sdk.Frame{Record: &r})
	})
}

// Run runs a command once the session is free, and returns its outcome.
func (s *Session) Run(
	ctx context.Context, line sdk.CommandLine, capabilities sdk.Capabilities,
) (sdk.CommandOutcome, error) {
	w := commandWaiter{capabilities: capabilities, result: make(chan commandResult, 1)}
	err := s.runSync(func() error {
		if s.currentActivity == nil {
			s.startCommand(line, w)
			return nil
		}
		id, err := s.enqueueEntry(sdk.QueueEntry{Command: &line})
		if err == nil {
			s.waiters[id] = w
		}
		return err
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	select {
	case r := <-w.result:
		return r.outcome, r.err
	case <-ctx.Done():
		return sdk.CommandOutcome{}, ctx.Err()
	case <-s.done:
		return sdk.CommandOutcome{}, sdk.ErrClosed
	}
}

// Withdraw takes an entry out of the queue.
func (s *Session) Withdraw(id string) error {
	return s.runSync(func() error {
		index := slices.IndexFunc(s.state.Queue, func(q sdk.QueueEntry) bool { return q.ID == id })
		if index < 0 {
			return &sdk.Error{Code: sdk.ErrNotFound.Code, Message: "queued message " + id + " has already been sent"}
		}
		if input := s.state.Queue[index].Input; input != nil {
			if err := s.revertSaves(input.HookSaveSeqs); err != nil {
				return err
			}
		}
		w, err := s.removeQueueEntry(id)
		if err == nil {
			w.result <- commandResult{}
		}
		return err
	})
}

// Interrupt stops the running turn or command.
func (s *Session) Interrupt(sendQueued bool) error {
	return s.runSync(func() error {
		s.signalInterrupt()
		s.interruptCtx, s.signalInterrupt = context.WithCancel(context.Background())
		if s.currentActivity != nil {
			s.currentActivity.holdQueue = !sendQueued
			s.currentActivity.cancel()
		}
		return nil
	})
}

// WithInterrupt returns a context that also ends at the next interrupt, for work ahead of a turn.
func (s *Session) WithInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := func() bool { return false }
	// Nothing interrupts a closed session.
	_ = s.runSync(func() error { stop = context.AfterFunc(s.interruptCtx, cancel); return nil })
	return ctx, func() { stop(); cancel() }
}

// DequeueInput adds the queued input to the running turn, and reports whether there was any.
func (s *Session) DequeueInput() (dequeued bool, err error) {
	err = s.runSync(func() error {
		frames := s.buildQueuedInputFrames()
		dequeued = len(frames) > 0
		if !dequeued {
			return nil
		}
		return s.appendFrames(frames...)
	})
	return dequeued, err
}

// nextID returns the next sequence number as an ID. It is unique because the frame that contains it gets that
// number.
func (s *Session) nextID() string { return strconv.FormatInt(s.state.Generation+1, 10) }

func (s *Session) enqueueEntry(entry sdk.QueueEntry) (string, error) {
	entry.ID = s.nextID()
	return entry.ID, s.appendFrames(sdk.Frame{Queue: &entry})
}

// removeQueueEntry returns the entry's waiter, or a new one if its client has disconnected.
func (s *Session) removeQueueEntry(id string) (commandWaiter, error) {
	if err := s.appendFrames(sdk.Frame{Unqueue: &sdk.Unqueue{ID: id}}); err != nil {
		return commandWaiter{}, err
	}
	w, ok := s.waiters[id]
	if !ok {
		w.result = make(chan commandResult, 1)
	}
	delete(s.waiters, id)
	w.queued = true
	return w, nil
}

// buildQueuedInputFrames returns the frames that dequeue the entries before the first command.
func (s *Session) buildQueuedInputFrames() (frames []sdk.Frame) {
	for _, entry := range s.state.Queue {
		if entry.Command != nil {
			break
		}
		frames = append(frames, buildInputFrames(entry)...)
	}
	return frames
}

func buildInputFrames(entry sdk.QueueEntry) []sdk.Frame {
	frames := []sdk.Frame{{Unqueue: &sdk.Unqueue{ID: entry.ID}}}
	if entry.Input != nil {
		frames[0] = sdk.Frame{Prompt: &sdk.Prompt{Input: *entry.Input, Queued: entry.ID}}
	}
	for _, message := range entry.ContextMessages {
		frames = append(frames, sdk.Frame{ContextMessage: &message})
	}
	return frames
}

// advanceQueue starts the next queue entry. If the store fails, the entry stays queued.
func (s *Session) advanceQueue() {
	var err error
	for err == nil && s.currentActivity == nil && !s.closing && len(s.state.Queue) > 0 {
		next, frames := s.state.Queue[0], s.buildQueuedInputFrames()
		switch {
		case next.Command != nil:
			var w commandWaiter
			w, err = s.removeQueueEntry(next.ID)
			if err == nil {
				s.startCommand(*next.Command, w)
			}
		case slices.ContainsFunc(frames, func(f sdk.Frame) bool { return f.Prompt != nil }):
			err = s.startTurn(frames)
		default:
			err = s.appendFrames(frames...)
		}
	}
	if err != nil {
		s.publishFrame(sdk.Frame{Notification: new(sdk.NewErrorNotification(sdk.LevelError, err))})
	}
}

func (s *Session) startTurn(input []sdk.Frame) error {
	frames := []sdk.Frame{{TurnStart: &sdk.TurnStart{ModelChoice: s.state.Config.ModelChoice}}}
	if choice := s.state.Config.ModelChoice; s.state.Config.IsModelSelected && choice != s.state.SelectedModel {
		frames = slices.Insert(frames, 0, sdk.Frame{SelectedModel: &choice})
	}
	if err := s.appendFrames(append(frames, input...)...); err != nil {
		return err
	}
	inputRange := turnInput{startSeq: s.state.Generation - int64(len(input)), lastSeq: s.state.Generation}
	s.startActivity(func(ctx context.Context) func() bool {
		end := NewTurnEnd(ctx, RecoverPanic(func() error { return s.executor.RunTurn(ctx, s) }))
		return func() bool {
			s.endTurn(end, inputRange)
			return end.Outcome != sdk.TurnFailed // what is queued would most likely fail too
		}
	})
	return nil
}

// NewTurnEnd returns the outcome of a turn that ran under ctx and returned err.
func NewTurnEnd(ctx context.Context, err error) sdk.TurnEnd {
	switch {
	case err == nil:
		return sdk.TurnEnd{Outcome: sdk.TurnDone}
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return sdk.TurnEnd{Outcome: sdk.TurnInterrupted}
	}
	return sdk.TurnEnd{Outcome: sdk.TurnFailed, Error: sdk.ToError(err)}
}

func (s *Session) startCommand(line sdk.CommandLine, w commandWaiter) {
	initialQueueLength := len(s.state.Queue)
	s.startActivity(func(ctx context.Context) func() bool {
		var outcome sdk.CommandOutcome
		err := RecoverPanic(func() (err error) {
			outcome, err = s.executor.RunCommand(ctx, s, line, w.capabilities)
			return err
		})
		return func() bool {
			w.result <- commandResult{outcome, err}
			// A queue that was already paused stays paused until the user sends it.
			return w.queued || len(s.state.Queue) > initialQueueLength
		}
	})
}

// RunExclusive runs work as the session's one activity, so that an interrupt or a stop ends it too.
func (s *Session) RunExclusive(ctx context.Context, work func(ctx context.Context) error) error {
	result := make(chan error, 1)
	err := s.runSync(func() error {
		if s.currentActivity != nil || s.closing {
			return &sdk.Error{Code: sdk.ErrInUse.Code, Message: "the session is busy"}
		}
		s.isExclusive = true
		s.updateSummary()
		s.startActivity(func(activityCtx context.Context) func() bool {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(activityCtx, cancel)()
			err := RecoverPanic(func() error { return work(ctx) })
			return func() bool {
				s.isExclusive = false
				s.updateSummary()
				result <- err
				return true
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case err := <-result:
		return err
	case <-s.done:
		return sdk.ErrClosed
	}
}

// startActivity runs work on a new goroutine, and then runs finish on the session's goroutine. finish reports
// whether the queue advances.
func (s *Session) startActivity(work func(ctx context.Context) (finish func() bool)) {
	ctx, cancel := context.WithCancel(context.Background())
	running := &activity{cancel: cancel, done: make(chan struct{})}
	s.currentActivity = running
	go func() {
		defer cancel()
		finish := work(ctx)
		s.runAsync(func() {
			s.currentActivity = nil
			if finish() && !running.holdQueue {
				s.advanceQueue()
			}
			close(running.done)
		})
	}()
}
