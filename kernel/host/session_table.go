package host

import (
	"context"
	"slices"
	"sync"

	"weft/kernel/session"
)

// A sessionTable lists a host's open sessions. Its zero value is empty.
type sessionTable struct {
	mu           sync.Mutex
	sessions     []*session.Session
	initializing map[*session.Session]chan struct{} // each is closed once the open hooks have run
}

func (t *sessionTable) listSessions() []*session.Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.sessions)
}

// addSession adds s, whose turns wait for [sessionTable.markInitialized].
func (t *sessionTable) addSession(s *session.Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.initializing == nil {
		t.initializing = map[*session.Session]chan struct{}{}
	}
	t.sessions = append(t.sessions, s)
	t.initializing[s] = make(chan struct{})
}

func (t *sessionTable) removeSession(s *session.Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sessions = slices.DeleteFunc(t.sessions, func(other *session.Session) bool { return other == s })
}

func (t *sessionTable) markInitialized(s *session.Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.initializing[s])
	delete(t.initializing, s)
}

// waitUntilInitialized blocks until [sessionTable.markInitialized] is called for s, or ctx ends.
func (t *sessionTable) waitUntilInitialized(ctx context.Context, s *session.Session) {
	t.mu.Lock()
	initialized, pending := t.initializing[s]
	t.mu.Unlock()
	if pending {
		select {
		case <-initialized:
		case <-ctx.Done():
		}
	}
}
