// Package router starts, shares and stops hosts, by project and by worktree.
package router

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"weft/kernel/config"
	"weft/kernel/host"
	"weft/kernel/sdk"
	"weft/kernel/trust"
)

// A Pool manages the hosts of several projects. Clients with equivalent options share a host, and clients of
// one project can access each other's sessions.
type Pool struct {
	cleanupRequests chan struct{}
	hostLocks       keyLock[[sha256.Size]byte] // by host key, held while that host starts

	mu       sync.Mutex
	projects map[string]*project // by the project's root
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{cleanupRequests: make(chan struct{}, 1), projects: map[string]*project{}}
}

// Connect returns a connection to the host for opts, and starts that host if necessary.
func (p *Pool) Connect(opts host.Options) (*host.Client, error) {
	entry, err := p.acquireHost(opts)
	if err != nil {
		return nil, err
	}
	client := entry.host.Connect()
	client.OnClose = func() {
		entry.clientCount.Add(-1)
		p.scheduleCleanup()
	}
	return client, nil
}

// StartHost starts a host in a new pool, which [host.Host.Close] closes.
func StartHost(opts host.Options) (*host.Host, error) {
	entry, err := NewPool().acquireHost(opts)
	if err != nil {
		return nil, err
	}
	return entry.host, nil
}

// acquireHost returns the host for opts with its client count incremented. It holds
// no pool-wide lock while plugins start, so other projects are not delayed.
func (p *Pool) acquireHost(opts host.Options) (*hostEntry, error) {
	key := hashOptions(opts)
	unlock, err := p.hostLocks.lock(context.Background(), key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	project, entry := p.findHost(opts.Workspace.Root, key)
	if entry != nil {
		return entry, nil
	}
	if opts.Plugins == nil && opts.Fresh != nil {
		opts.Plugins = opts.Fresh()
	}
	h, err := host.New(opts, project.shared)

	p.mu.Lock()
	defer p.mu.Unlock()
	project.startingCount--
	if err != nil {
		p.scheduleCleanup()
		return nil, err
	}
	entry = &hostEntry{host: h, key: key}
	entry.clientCount.Add(1)
	project.addEntry(entry)
	return entry, nil
}

// findHost increments the client count of the running host with key.
// If there is none, it increments the project's startingCount and returns a nil host.
func (p *Pool) findHost(root string, key [sha256.Size]byte) (*project, *hostEntry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	project := p.projects[root]
	if project == nil {
		project = newProject(p)
		p.projects[root] = project
	}
	for _, entry := range project.listEntries() {
		if entry.key == key {
			entry.clientCount.Add(1)
			return project, entry
		}
	}
	project.startingCount++
	return project, nil
}

// hashOptions hashes every input of a host, so that a client gets a new host once the settings or the trust
// record change.
func hashOptions(opts host.Options) [sha256.Size]byte {
	ws := opts.Workspace
	env := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(ws.Env), isTerminalSpecificVar)))
	return sha256.Sum256(fmt.Appendf(nil, "%q %v %q %q %q %q", ws.Dir, ws.Trusted, env, opts.Flags,
		config.Fingerprint(ws), trust.Fingerprint(ws)))
}

// isTerminalSpecificVar reports whether the environment entry differs between one user's terminal windows.
func isTerminalSpecificVar(entry string) bool {
	const prefixes = "_= SHLVL= PWD= OLDPWD= COLUMNS= LINES= COLORTERM= TERM TMUX STY= WINDOW " +
		"SSH_TTY= SSH_CLIENT= SSH_CONNECTION= GPG_TTY= XDG_SESSION_ KITTY_ WEZTERM_ ITERM_ ALACRITTY_ GHOSTTY_ " +
		"KONSOLE_ GNOME_TERMINAL_ VTE_ ZELLIJ WT_SESSION= STARSHIP_ ATUIN_"
	return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool {
		return strings.HasPrefix(entry, prefix)
	})
}

func (p *Pool) scheduleCleanup() {
	select {
	case p.cleanupRequests <- struct{}{}:
	default:
	}
}

// RunIdleCleanup releases unused sessions and hosts until ctx ends. After each pass it calls report with
// whether any host remains.
func (p *Pool) RunIdleCleanup(ctx context.Context, report func(busy bool)) {
	for {
		for _, project := range p.listProjects() {
			project.releaseIdleSessions(ctx)
		}
		unused, busy := p.removeUnusedHosts()
		for _, entry := range unused {
			stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
			if err := entry.stopHost(stopCtx); err != nil {
				entry.host.Logger().Warn("stop unused host", "error", err)
			}
			cancel()
		}
		report(busy)
		select {
		case <-p.cleanupRequests:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pool) listProjects() []*project {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.projects))
}

func newProject(pool *Pool) *project {
	p := &project{pool: pool, retainCounts: map[string]int{}, revision: 1, changed: make(chan struct{})}
	p.shared = &host.Project{Router: p}
	return p
}

// releaseIdleSessions closes idle sessions that have no client. A finished session
// remains open while any client is connected to the project and can display it.
func (p *project) releaseIdleSessions(ctx context.Context) {
	entries := p.listEntries()
	hasClients := slices.ContainsFunc(entries, func(entry *hostEntry) bool { return entry.clientCount.Load() > 0 })
	for _, entry := range entries {
		for _, s := range entry.host.OpenSessions() {
			summary := s.Summary()
			isIdle := summary.Activity == sdk.ActivityIdle || summary.Activity == sdk.ActivityDone && !hasClients
			if summary.HasClients || !isIdle {
				continue
			}
			if err := p.ReleaseIdle(ctx, s.ID()); err != nil {
				entry.host.Logger().Warn("release idle session", "session", s.ID(), "error", err)
			}
		}
	}
}

// removeUnusedHosts removes and returns the hosts without clients, sessions and worktree hosts.
func (p *Pool) removeUnusedHosts() (unused []*hostEntry, busy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for root, project := range p.projects {
		entries := project.listEntries()
		for _, entry := range entries {
			isWorktreeOfEntry := func(other *hostEntry) bool { return other != entry && other.host.Origin() == entry.host }
			isUsed := entry.clientCount.Load() > 0 || entry.hasSessions() || slices.ContainsFunc(entries, isWorktreeOfEntry)
			if !entry.isWorktree() && !isUsed {
				unused = append(unused, entry)
				project.removeEntry(entry)
			}
		}
		if len(project.listEntries()) == 0 && project.startingCount == 0 {
			delete(p.projects, root)
		}
	}
	return unused, len(p.projects) > 0
}

// Close interrupts and releases every session, then stops the plugins. It stops
// waiting for them when ctx ends.
func (p *Pool) Close(ctx context.Context) error {
	var entries []*hostEntry
	for _, project := range p.listProjects() {
		entries = append(entries, project.listEntries()...)
	}
	var group sync.WaitGroup
	for _, entry := range entries {
		for _, s := range entry.host.OpenSessions() {
			group.Go(func() { s.Stop(ctx) })
		}
	}
	group.Wait()
	errs := make([]error, len(entries))
	// Worktree hosts stop first, because each releases its lock through a plugin of its origin.
	for _, stopWorktrees := range []bool{true, false} {
		for i, entry := range entries {
			if stopWorktrees == entry.isWorktree() {
				group.Go(func() { errs[i] = entry.stopHost(ctx) })
			}
		}
		group.Wait()
	}
	return errors.Join(errs...)
}
