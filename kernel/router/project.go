package router

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/host"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// releaseTimeout limits the wait for observers and a worktree's plugins when a session closes.
const releaseTimeout = 2 * time.Second

// A project implements [host.Router]. It has one host for each distinct set of client
// options and one for each worktree. A connection reaches the sessions of all of them.
type project struct {
	pool          *Pool
	shared        *host.Project
	sessionLocks  keyLock[string] // by session ID, held while that session opens or closes
	worktreeLocks keyLock[string] // by worktree root, held while its host starts or stops
	startingCount int             // hosts that [Pool.acquireHost] is starting; guarded by pool.mu

	mu           sync.Mutex
	entries      []*hostEntry
	retainCounts map[string]int // by session ID
	revision     int64
	changed      chan struct{} // closed and replaced with each revision
}

// A hostEntry is a running host with its reference counts.
type hostEntry struct {
	host            *host.Host
	key             [sha256.Size]byte // zero for a worktree's host
	clientCount     atomic.Int64      // clients that connected through the pool
	openingCount    atomic.Int64      // sessions that are bound to the host and not yet registered
	releaseWorktree func()            // nil unless the host serves a worktree
}

func (e *hostEntry) isWorktree() bool { return e.releaseWorktree != nil }

func (e *hostEntry) hasSessions() bool {
	return e.openingCount.Load() > 0 || len(e.host.OpenSessions()) > 0
}

// beginOpening keeps the host running until finish is called.
func (e *hostEntry) beginOpening() (finish func()) {
	e.openingCount.Add(1)
	return func() { e.openingCount.Add(-1) }
}

func (e *hostEntry) stopHost(ctx context.Context) error {
	if e.isWorktree() {
		defer e.releaseWorktree()
	}
	return e.host.Stop(ctx)
}

func (p *project) listEntries() []*hostEntry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.entries)
}

func (p *project) addEntry(entry *hostEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries = append(p.entries, entry)
}

func (p *project) removeEntry(entry *hostEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries = slices.DeleteFunc(p.entries, func(other *hostEntry) bool { return other == entry })
}

// findEntry returns the entry of h, or nil if h is not running.
func (p *project) findEntry(h *host.Host) *hostEntry {
	for _, entry := range p.listEntries() {
		if entry.host == h {
			return entry
		}
	}
	return nil
}

// FindSession implements [host.Router].
func (p *project) FindSession(id string) (*host.Host, *session.Session, error) {
	for _, entry := range p.listEntries() {
		for _, s := range entry.host.OpenSessions() {
			if s.ID() == id {
				return entry.host, s, nil
			}
		}
	}
	return nil, nil, &sdk.Error{Code: sdk.ErrNotFound.Code, Message: fmt.Sprintf("the session %q is not open", id)}
}

// LockSession implements [host.Router].
func (p *project) LockSession(ctx context.Context, id string) (unlock func(), err error) {
	return p.sessionLocks.lock(ctx, id)
}

// Connect implements [host.Router].
func (p *project) Connect(opts host.Options) (*host.Client, error) { return p.pool.Connect(opts) }

// Close implements [host.Router].
func (p *project) Close(ctx context.Context) error { return p.pool.Close(ctx) }

// AcquireHost implements [host.Router].
func (p *project) AcquireHost(ctx context.Context, origin *host.Host, worktree string) (*host.Host, func(), error) {
	if worktree == "" {
		if entry := p.findEntry(origin); entry != nil {
			return origin, entry.beginOpening(), nil
		}
		return origin, func() {}, nil // a plugin of origin opens a session while origin starts or stops
	}
	unlock, err := p.worktreeLocks.lock(ctx, worktree)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	for _, entry := range p.listEntries() {
		if entry.host.Origin() == origin && entry.host.Root() == worktree {
			return entry.host, entry.beginOpening(), nil
		}
	}
	h, release, err := origin.StartWorktreeHost(ctx, worktree)
	if err != nil {
		return nil, nil, err
	}
	entry := &hostEntry{host: h, releaseWorktree: release}
	finish := entry.beginOpening()
	p.addEntry(entry)
	return h, finish, nil
}

// stopUnusedWorktreeHost stops h if it serves a worktree and its last session has closed.
func (p *project) stopUnusedWorktreeHost(ctx context.Context, h *host.Host) error {
	if h == h.Origin() {
		return nil
	}
	unlock, err := p.worktreeLocks.lock(context.WithoutCancel(ctx), h.Root())
	if err != nil {
		return err
	}
	defer unlock()
	entry := p.findEntry(h)
	if entry == nil || entry.hasSessions() {
		return nil
	}
	p.removeEntry(entry)
	return entry.stopHost(ctx)
}

// NotifyChanged implements [host.Router].
func (p *project) NotifyChanged() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.pool.scheduleCleanup()
	p.revision, p.changed = p.revision+1, make(chan struct{})
}

// Watch implements [host.Router].
func (p *project) Watch(ctx context.Context, afterRevision int64) (sdk.SessionOverview, error) {
	for {
		p.mu.Lock()
		overview, changed := sdk.SessionOverview{Revision: p.revision}, p.changed
		p.mu.Unlock()
		if overview.Revision != afterRevision {
			for _, entry := range p.listEntries() {
				for _, s := range entry.host.OpenSessions() {
					overview.Sessions = append(overview.Sessions, s.Summary())
				}
			}
			return overview, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return sdk.SessionOverview{}, ctx.Err()
		}
	}
}

// ReleaseIdle implements [host.Router].
func (p *project) ReleaseIdle(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	unlock, err := p.sessionLocks.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	sessionHost, s, findErr := p.FindSession(id)
	if findErr != nil || p.isRetained(id) || !s.Idle() {
		return nil // findErr means that the session is already closed
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	closeErr := sessionHost.CloseSession(ctx, s)
	stopErr := p.stopUnusedWorktreeHost(ctx, sessionHost)
	return errors.Join(closeErr, stopErr)
}

// RetainSession implements [host.Router].
func (p *project) RetainSession(id string) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retainCounts[id]++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retainCounts[id]--
		if p.retainCounts[id] == 0 {
			delete(p.retainCounts, id)
		}
		p.pool.scheduleCleanup()
	}
}

func (p *project) isRetained(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.retainCounts[id] > 0
}
