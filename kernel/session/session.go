// Package session runs one session as an actor: a goroutine that has exclusive access to the state, stores
// each durable frame, and only then publishes it to clients.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
)

// An Executor runs a session's turns and commands. Unless noted, its methods run outside the session's
// goroutine.
type Executor interface {
	// RunTurn runs a turn whose prompt is already in the session.
	RunTurn(ctx context.Context, s *Session) error
	RunCommand(ctx context.Context, s *Session, line sdk.CommandLine,
		capabilities sdk.Capabilities) (sdk.CommandOutcome, error)
	Compact(ctx context.Context, s *Session, focus string) error
	Authorize(ctx context.Context, s *Session, req sdk.AuthorizeRequest) (sdk.Authorization, error)
	EvaluatePolicies(ctx context.Context, s *Session, req sdk.AuthorizeRequest) sdk.PolicyDecision
	// Observe gets each durable frame on the session's goroutine, and must not block.
	Observe(s *Session, f sdk.Frame)
	// PublishConfig describes the session's configuration again.
	PublishConfig(s *Session)
	// NotifySummaryChanged runs on the session's goroutine after its summary changes, and must not block.
	NotifySummaryChanged()
}

// A Session is one open session. Its exported methods may be called from any goroutine.
type Session struct {
	header         sdk.Header
	store          sdk.Store
	executor       Executor
	inbox          chan func()
	done           chan struct{}
	lifetimeCtx    context.Context // canceled when the session's goroutine exits
	cancelLifetime context.CancelFunc
	notified       sync.Map // the set of notifications that NotifyOnce has shown
	// invalidViewPlugins holds the plugins whose bad views have been reported.
	invalidViewPlugins sync.Map
	summary            atomic.Pointer[sdk.SessionSummary]

	// The rest belongs to the session's goroutine.
	state           sdk.State
	journal         sdk.Journal // nil until the first durable frame
	unwrittenFrames []sdk.Frame // published, but not yet stored
	subscribers     []*Subscription
	isInteractive   bool
	parent          *Session // whose clients get the questions
	childTitle      string
	saveTrackers    []*saveTracker
	answerChannels  map[string]chan<- sdk.Answer
	waiters         map[string]commandWaiter
	currentActivity *activity
	interruptCtx    context.Context // ends at an interrupt
	signalInterrupt context.CancelFunc
	unseen          *bool // the mark that was last stored; nil before the first
	isExclusive     bool
	closing         bool
	closed          bool
}

func newSession(store sdk.Store, executor Executor) *Session {
	interruptCtx, signalInterrupt := context.WithCancel(context.Background())
	lifetimeCtx, cancelLifetime := context.WithCancel(context.Background())
	return &Session{
		lifetimeCtx: lifetimeCtx, cancelLifetime: cancelLifetime,
		interruptCtx: interruptCtx, signalInterrupt: signalInterrupt, store: store,
		executor: executor, inbox: make(chan func(), 64), done: make(chan struct{}),
		answerChannels: map[string]chan<- sdk.Answer{}, waiters: map[string]commandWaiter{},
	}
}

// New starts a session. Nothing is stored until its first durable frame.
func New(store sdk.Store, executor Executor, header sdk.Header) *Session {
	s := newSession(store, executor)
	s.header, s.state.Header = header, header
	go s.runLoop()
	return s
}

// IDLength is how many letters and digits a session's id has.
const IDLength = 10

// NewHeader returns the header of a user's session, with a new id.
func NewHeader(root string) sdk.Header {
	return sdk.Header{ID: strings.ToLower(rand.Text()[:IDLength]), Root: root, Kind: sdk.KindUser, Created: currentTime()}
}

// Open acquires a stored session and terminates any turn or question that a crash left open. bind returns the
// executor for the session's header.
func Open(store sdk.Store, project Project, id string, bind func(sdk.Header) (Executor, error)) (*Session, error) {
	journal, err := store.Acquire(id)
	if err != nil {
		return nil, err
	}
	s := newSession(store, nil)
	frames, replayed, err := Read(store, id)
	var move *sdk.Move
	if err == nil {
		move, err = project.PlanMove(store, replayed.Header)
	}
	if move != nil {
		RelocateFrames(frames, *move)
		replayed.Header.Root = move.To
	}
	if err == nil {
		s.executor, err = bind(replayed.Header)
	}
	if err != nil {
		return nil, errors.Join(err, journal.Release())
	}
	s.state = sdk.Fold(frames)
	s.journal, s.header, s.state.Header = journal, replayed.Header, replayed.Header
	for _, f := range s.state.TerminationFrames(false) {
		s.appendOrBroadcast(f)
	}
	if move != nil {
		for _, f := range append([]sdk.Frame{{Move: move}}, DescribeMove(*move)...) {
			s.appendOrBroadcast(f)
		}
	}
	for _, warning := range replayed.Warnings {
		s.publishFrame(sdk.Frame{Notification: &sdk.Notification{Level: sdk.LevelWarning, Text: warning}})
	}
	go s.runLoop()
	return s, nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// currentTime has no monotonic reading, so that a time reads the same after a resume.
func currentTime() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (s *Session) runLoop() {
	defer close(s.done)
	defer s.cancelLifetime()
	for !s.closed {
		if err := RecoverPanic(func() error { (<-s.inbox)(); return nil }); err != nil {
			s.closed = true // its state can no longer be trusted
			s.publishFrame(sdk.Frame{Notification: new(sdk.NewErrorNotification(sdk.LevelError, err))})
		}
	}
	s.state, s.subscribers = sdk.State{}, nil // a plugin may retain its handle indefinitely
}

// RecoverPanic turns a panic in the kernel into an error. Every goroutine of the
// kernel runs under it, since a crash would leave the terminal unusable.
func RecoverPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = sdk.WithHint(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()),
				"please report this; the session is stored")
		}
	}()
	return f()
}

// runAsync schedules f on the session's goroutine, in FIFO order.
func (s *Session) runAsync(f func()) {
	select {
	case s.inbox <- f:
	case <-s.done:
	}
}

// runSync is runAsync that waits for the result of f. It returns [sdk.ErrClosed] if f did not run.
func (s *Session) runSync(f func() error) error {
	result := make(chan error, 1)
	s.runAsync(func() { result <- f() })
	select {
	case err := <-result:
		return err
	case <-s.done:
	}
	select {
	case err := <-result:
		return err
	default:
		return sdk.ErrClosed
	}
}

// ID returns the session's id.
func (s *Session) ID() string { return s.header.ID }

// Read calls f with the state, on the session's goroutine. f must not retain the state or call the session.
func (s *Session) Read(f func(*sdk.State)) error {
	return s.runSync(func() error { f(&s.state); return nil })
}

// Append stores frames atomically, and then publishes them.
func (s *Session) Append(frames ...sdk.Frame) error {
	if len(frames) == 0 {
		return nil
	}
	return s.runSync(func() error { return s.appendFrames(frames...) })
}

// AppendIfPersisted appends f only if the session already has a journal.
func (s *Session) AppendIfPersisted(f sdk.Frame) error {
	return s.runSync(func() error {
		if s.journal == nil {
			return nil
		}
		return s.appendFrames(f)
	})
}

// Broadcast shows a frame without storing it.
func (s *Session) Broadcast(f sdk.Frame) { s.runAsync(func() { s.publishFrame(f) }) }

// Notify shows a notification without storing it. It never waits, since a store that
// fails reports from the session's own goroutine.
func (s *Session) Notify(n sdk.Notification) {
	show := func() { s.publishFrame(sdk.Frame{Notification: &n}) }
	select {
	case s.inbox <- show:
	default:
		go s.runAsync(show)
	}
}

func (s *Session) appendFrames(frames ...sdk.Frame) error {
	at := currentTime()
	for i := range frames {
		frames[i].Seq, frames[i].At = s.state.Generation+int64(i)+1, at
	}
	if err := s.writeFrames(frames); err != nil {
		return err
	}
	for _, f := range frames {
		s.publishFrame(f)
		s.executor.Observe(s, f)
		for _, tracker := range s.saveTrackers {
			tracker.observeFrame(f)
		}
	}
	return nil
}

func (s *Session) writeFrames(frames []sdk.Frame) (err error) {
	if s.journal == nil {
		s.journal, err = s.store.Create(s.header, frames)
		return err
	}
	if err := s.flushUnwritten(); err != nil {
		return err
	}
	return s.journal.Append(frames...)
}

func (s *Session) publishFrame(f sdk.Frame) {
	s.state.Apply(f)
	for _, sub := range s.subscribers {
		sub.pushFrame(f)
	}
	if f.Delta == nil && f.Progress == nil {
		s.updateSummary()
	}
}

// Idle reports whether no client is attached, nothing is running and all frames are stored.
func (s *Session) Idle() (idle bool) {
	_ = s.runSync(func() error { // a closed session returns false
		idle = len(s.subscribers) == 0 && s.currentActivity == nil && len(s.state.Invocations) == 0 &&
			len(s.unwrittenFrames) == 0
		return nil
	})
	return idle
}

// Stop interrupts the current activity, waits for it until ctx is canceled, and prevents new activities.
func (s *Session) Stop(ctx context.Context) {
	var running *activity
	_ = s.runSync(func() error { // a session that is closed has nothing running
		s.closing, running = true, s.currentActivity
		return nil
	})
	if running != nil {
		running.cancel()
		select {
		case <-running.done:
		case <-ctx.Done():
		}
	}
}

// Close releases the session.
func (s *Session) Close() error {
	return s.runSync(func() error {
		s.closed = true
		if s.journal == nil {
			return nil
		}
		return errors.Join(s.flushUnwritten(), s.journal.Release())
	})
}
