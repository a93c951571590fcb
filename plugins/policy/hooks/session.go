package hooks

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// sessionStartWaitTimeout is how long SessionEnd's hooks wait for SessionStart's.
const sessionStartWaitTimeout = 500 * time.Millisecond

// A session wraps an open session with the data that hooks need after it has closed.
type session struct {
	sdk.Session
	header  sdk.Header
	source  string
	started chan struct{} // closed when SessionStart's hooks have ended
	turn    turnState

	mu           sync.Mutex
	journalPath  string
	finalDir     string // the working directory as the session closed
	startContext string // what SessionStart's hooks printed
	compactedSeq int64  // the CompactedSeq at which startContext was produced
}

// isAgent reports whether the session is a child of another, such as a sub-agent's.
func (s *session) isAgent() bool { return s.header.Kind != sdk.KindUser }

// getOrCreateSession starts the SessionStart hooks on first use, because a prompt can arrive before
// the open event.
func (p *Plugin) getOrCreateSession(handle sdk.Session) (*session, error) {
	p.sessionsMu.Lock()
	defer p.sessionsMu.Unlock()
	if s, ok := p.sessions[handle.ID()]; ok {
		return s, nil
	}
	state, err := handle.State()
	if err != nil {
		return nil, err
	}
	s := &session{Session: handle, header: state.Header, started: make(chan struct{}), compactedSeq: state.CompactedSeq}
	p.sessions[handle.ID()] = s
	if s.isAgent() {
		close(s.started)
		return s, nil
	}
	s.source, p.newestSession = p.classifyStartSource(state), s
	p.runInBackground(func(ctx context.Context) {
		defer close(s.started)
		p.runSessionStartHooks(ctx, s, s.source, state)
	})
	return s, nil
}

func (p *Plugin) classifyStartSource(state sdk.State) string {
	switch {
	case state.Header.Parent != "" && state.Header.Created.After(p.startTime):
		return "fork"
	case slices.ContainsFunc(state.Items, func(item sdk.Item) bool { return item.Prompt != nil }):
		return "resume"
	case p.newestSession != nil:
		return "clear"
	}
	return "startup"
}

func (p *Plugin) runSessionStartHooks(ctx context.Context, s *session, source string, state sdk.State) {
	result := p.runHooks(
		ctx,
		s,
		hookEvent{Event: hookspec.SessionStart, Source: source, Model: state.Config.Model, subjects: []string{source}},
	)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startContext = result.context
}

func (s *session) awaitStart(ctx context.Context) error {
	select {
	case <-s.started:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// contributeStartContext returns the output of the SessionStart hooks. After a compaction it runs them
// again, so that the next request includes their output.
func (p *Plugin) contributeStartContext(ctx context.Context, handle sdk.Session) (string, error) {
	s, err := p.getOrCreateSession(handle)
	if err == nil {
		err = s.awaitStart(ctx)
	}
	if err != nil || s.isAgent() {
		return "", err
	}
	state, err := s.State()
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	wasCompacted := state.CompactedSeq > s.compactedSeq
	s.compactedSeq = state.CompactedSeq
	s.mu.Unlock()
	if wasCompacted && p.tryAddWork() {
		defer p.work.Done()
		p.runSessionStartHooks(ctx, s, "compact", state)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.startContext, nil
}

// beforeClose captures what SessionEnd's hooks cannot read from a closed session.
func (p *Plugin) beforeClose(_ context.Context, handle sdk.Session) error {
	s, err := p.getOrCreateSession(handle)
	if err != nil {
		return err
	}
	s.transcriptPath()
	dir := p.getWorkingDir(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finalDir = dir
	return nil
}

func (p *Plugin) getWorkingDir(s *session) string {
	s.mu.Lock()
	finalDir := s.finalDir
	s.mu.Unlock()
	if dirs, err := sdk.WorkingDirService.Lookup(p.host); err == nil && finalDir == "" {
		return dirs.WorkingDir(s.Session)
	}
	return cmp.Or(finalDir, p.workspace.Dir)
}

func (p *Plugin) onSession(handle sdk.Session, open bool) {
	if open {
		// An error means that the session has already closed, so it needs no hooks.
		if _, err := p.getOrCreateSession(handle); err != nil {
			p.logger.Debug("skip SessionStart hooks", "session", handle.ID(), "error", err)
		}
		return
	}
	p.sessionsMu.Lock()
	s, newest := p.sessions[handle.ID()], p.newestSession
	delete(p.sessions, handle.ID())
	p.sessionsMu.Unlock()
	if s == nil || s.isAgent() {
		return
	}
	s.turn.cancelIdleTimer()
	reason := "prompt_input_exit"
	switch {
	case s.turn.nonInteractive:
		reason = "other"
	case newest != s && newest.source == "clear":
		reason = "clear"
	case newest != s:
		reason = "resume"
	}
	p.runInBackground(func(ctx context.Context) {
		select {
		case <-s.started:
		case <-time.After(sessionStartWaitTimeout):
		}
		p.runHooks(ctx, s, hookEvent{Event: hookspec.SessionEnd, Reason: reason, subjects: []string{reason}})
	})
}

// transcriptPath returns "" for a session that is not stored yet, because ArtifactDir would store it.
func (s *session) transcriptPath() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journalPath != "" {
		return s.journalPath
	}
	if state, err := s.State(); err == nil && state.Generation > 0 {
		if dir, err := s.ArtifactDir(); err == nil {
			s.journalPath = filepath.Join(dir, "journal.jsonl")
		}
	}
	return s.journalPath
}

// fillCommonInput sets the fields of in that all events share. For a sub-agent, SessionID is the
// parent's.
func (p *Plugin) fillCommonInput(s *session, in *input) {
	in.SessionID, in.TranscriptPath = s.ID(), s.transcriptPath()
	if in.Dir == "" {
		in.Dir = p.getWorkingDir(s)
	}
	if rules, lookupErr := services.PermissionsKey.Lookup(p.host); lookupErr == nil {
		in.PermissionMode = rules.Mode(s.Session)
	}
	if !s.isAgent() {
		return
	}
	in.SessionID, in.AgentID, in.AgentType = s.header.Parent, s.ID(), s.header.Agent
	p.sessionsMu.Lock()
	parent, open := p.sessions[s.header.Parent]
	p.sessionsMu.Unlock()
	if open {
		in.TranscriptPath = parent.transcriptPath()
	}
}
