package acp

import (
	"context"
	"log/slog"
	"sync"
	"time"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/plugins/internal/sessionevents"
)

// minUpdateInterval limits the traffic of a running tool call, since each update contains its entire output.
const minUpdateInterval = 20 * time.Millisecond

// A session is the state of a session that the editor has open.
type session struct {
	id          string
	client      sdk.Client
	conn        *jsonrpc.Conn
	logger      *slog.Logger
	workspace   sdk.Workspace
	lifetimeCtx context.Context
	endLifetime context.CancelFunc
	tasks       chan func()   // run by runEventLoop
	loopDone    chan struct{} // closed when runEventLoop returns

	mu              sync.Mutex
	promptCtx       context.Context // shared by the prompts received since the last cancellation
	cancelPromptCtx context.CancelFunc
	lastPromptDone  chan struct{} // closed when the latest prompt has its response

	// After runEventLoop starts, only it and its tasks access these fields.
	tracker            *sessionevents.Tracker
	lastSent           sentState
	openCalls          map[string]*openCall // by the model's call ID
	forwardedQuestions map[string]bool      // the IDs of open questions that were sent to the editor
	inAgentMessage     bool                 // the last content sent was a chunk of the agent's message
	afterUpdate        func()
}

func (a *agent) newSession(client sdk.Client, state sdk.State) *session {
	s := &session{
		id:             state.Header.ID,
		client:         client,
		conn:           a.conn,
		logger:         a.logger,
		workspace:      sdk.Workspace{Dir: state.Config.Dir, Home: a.homeDir},
		tasks:          make(chan func()),
		loopDone:       make(chan struct{}),
		lastPromptDone: make(chan struct{}),
		tracker:        sessionevents.NewTracker(state),
		openCalls:      map[string]*openCall{},
		afterUpdate:    func() {},
	}
	s.lifetimeCtx, s.endLifetime = context.WithCancel(a.lifetimeCtx)
	s.promptCtx, s.cancelPromptCtx = context.WithCancel(s.lifetimeCtx)
	close(s.lastPromptDone)
	return s
}

func (s *session) sendUpdate(update acpsdk.SessionUpdate) {
	methodUpdate.Notify(s.conn, acpsdk.SessionNotification{SessionId: acpsdk.SessionId(s.id), Update: update})
}

// logIfFailed logs an error that requires no action, such as one from a session that has just closed.
func (s *session) logIfFailed(operation string, err error) {
	if err != nil {
		s.logger.Debug("operation failed", "operation", operation, "session", s.id, "error", err)
	}
}

// runEventLoop forwards updates to the editor, also between prompts, until the session is closed.
func (s *session) runEventLoop(initialNotifications []sdk.Notification) {
	defer close(s.loopDone)
	defer func() { s.logIfFailed("detach", s.client.Detach(context.WithoutCancel(s.lifetimeCtx), s.id)) }()
	for _, notification := range initialNotifications {
		s.sendNotification(notification)
	}
	s.syncCommands()
	s.syncPlan()
	s.syncState()
	for {
		forwardCtx, stopForwarding := context.WithCancel(s.lifetimeCtx)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			s.forwardUpdates(forwardCtx)
		}()
		select {
		case task := <-s.tasks:
			stopForwarding()
			<-stopped
			s.forwardUpdates(forwardCtx) // forwardCtx is canceled, so this drains pending updates without blocking
			task()
		case <-stopped:
			stopForwarding()
			return
		}
	}
}

func (s *session) forwardUpdates(ctx context.Context) {
	for {
		update, err := s.client.Next(ctx, s.id)
		if err != nil {
			return
		}
		for _, event := range s.tracker.Advance(update) {
			s.sendEvent(event)
		}
		s.syncAfterUpdate(update)
		s.afterUpdate()
	}
}

// runAfterFlush runs task on the event loop after all pending updates have been sent, and waits for it.
func (s *session) runAfterFlush(task func()) error {
	done := make(chan struct{})
	select {
	case s.tasks <- func() { task(); close(done) }:
		<-done
		return nil
	case <-s.loopDone:
		return sdk.ErrClosed
	}
}

// waitUntil evaluates condition on the event loop, now and after each update, until it is true.
func (s *session) waitUntil(ctx context.Context, condition func() bool) error {
	satisfied := make(chan struct{})
	err := s.runAfterFlush(func() {
		s.afterUpdate = func() {
			if condition() {
				s.afterUpdate = func() {}
				close(satisfied)
			}
		}
		s.afterUpdate()
	})
	if err != nil {
		return err
	}
	select {
	case <-satisfied:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.loopDone:
		return sdk.ErrClosed
	}
}

// cancelPrompts cancels every pending prompt, and interrupts a turn that started without one.
func (s *session) cancelPrompts() (lastPromptDone <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelPromptCtx()
	s.promptCtx, s.cancelPromptCtx = context.WithCancel(s.lifetimeCtx)
	s.interruptTurn()
	return s.lastPromptDone
}

func (s *session) interruptTurn() {
	s.logIfFailed("interrupt", s.client.Interrupt(s.lifetimeCtx, s.id, false))
}

func (s *session) close() {
	<-s.cancelPrompts()
	s.endLifetime()
	<-s.loopDone
}
