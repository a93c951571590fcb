package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
)

// sessionState contains the running commands and the jobs of one session.
type sessionState struct {
	// recordingFailed limits the warning to one: NotifyOnce would not, because each error names another file.
	recordingFailed atomic.Bool
	loadOnce        sync.Once
	// publishMu serializes updates of the live view and the stored job list.
	publishMu sync.Mutex

	mu              sync.Mutex
	running         []*invocation
	jobs            []*job // includes the most recently ended jobs
	lastJobID       int
	lastEnded       *invocation // the most recently ended command
	lastEndedAt     time.Time
	pendingMessages []string // undelivered context messages about an earlier process's jobs
}

func (p *Plugin) getSessionState(s sdk.Session) *sessionState { return p.sessions.Get(s) }

func (state *sessionState) addInvocation(inv *invocation) {
	state.mu.Lock()
	defer state.mu.Unlock()
	state.running = append(state.running, inv)
}

func (state *sessionState) removeInvocation(inv *invocation) {
	state.mu.Lock()
	defer state.mu.Unlock()
	state.running = slices.DeleteFunc(state.running, func(other *invocation) bool { return other == inv })
	state.lastEnded, state.lastEndedAt = inv, time.Now()
}

// findRecentlyEnded returns the last command if it just exited at a prompt that the user may still be
// answering.
func (state *sessionState) findRecentlyEnded() *invocation {
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.lastEnded == nil || !state.lastEnded.waiting.Load() || time.Since(state.lastEndedAt) > closeDelayAfterFailure {
		return nil
	}
	return state.lastEnded
}

// findInvocation returns the newest running invocation that matches, or nil.
func (state *sessionState) findInvocation(match func(*invocation) bool) *invocation {
	state.mu.Lock()
	running := slices.Clone(state.running)
	state.mu.Unlock()
	for _, inv := range slices.Backward(running) {
		if match(inv) {
			return inv
		}
	}
	return nil
}

func (state *sessionState) findForeground() *invocation {
	return state.findInvocation(func(inv *invocation) (ok bool) {
		inv.withLock(func() { ok = !inv.background })
		return ok
	})
}

func (state *sessionState) listJobs() []*job {
	state.mu.Lock()
	defer state.mu.Unlock()
	return slices.Clone(state.jobs)
}

func (state *sessionState) countRunningJobs() int {
	return len(slices.DeleteFunc(state.listJobs(), (*job).hasEnded))
}

func (state *sessionState) findJob(id string) (*job, error) {
	id = strings.TrimSpace(strings.TrimPrefix(strings.ToLower(id), "job"))
	var ids []string
	for _, j := range state.listJobs() {
		if j.id == id {
			return j, nil
		}
		ids = append(ids, j.id)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("job %q not found: the session has no jobs", id)
	}
	return nil, sdk.WithHint(fmt.Errorf("job %q not found", id), "the jobs are "+strings.Join(ids, ", "))
}
