package host

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A Router connects a host to the other hosts of its project. The router package implements it.
type Router interface {
	// FindSession returns the open session with id, and the host that it belongs to.
	FindSession(id string) (*Host, *session.Session, error)
	// LockSession blocks other attempts to open or release the session with id until unlock is called.
	LockSession(ctx context.Context, id string) (unlock func(), err error)
	// RetainSession prevents ReleaseIdle from closing the session with id until release is called.
	RetainSession(id string) (release func())
	// ReleaseIdle closes the session with id if it has no clients and no running work,
	// so that another process can open it.
	ReleaseIdle(ctx context.Context, id string) error
	// AcquireHost returns origin if worktree is empty, and otherwise the worktree's host, which
	// it starts if necessary. The caller calls finish once its session is registered there.
	AcquireHost(ctx context.Context, origin *Host, worktree string) (h *Host, finish func(), err error)
	// NotifyChanged increments the revision of the session overview.
	NotifyChanged()
	// Watch blocks until the overview's revision differs from after.
	Watch(ctx context.Context, after int64) (sdk.SessionOverview, error)
	// Connect returns a connection to the host for opts, which may serve another project.
	Connect(opts Options) (*Client, error)
	// Close stops every host that the router has started.
	Close(ctx context.Context) error
}

// A Project is the state that all hosts of one project share.
type Project struct {
	Router
	activeRuns  sync.Map // the set of IDs of executing workflow runs
	controllers controllerTable
}

// Origin returns the host of the main workspace if h serves a worktree, and otherwise h.
func (h *Host) Origin() *Host { return h.origin }

// Root returns the root directory of the host's workspace.
func (h *Host) Root() string { return h.workspace.Root }

// StartWorktreeHost locks worktree and starts a host for it, with new instances of h's plugins.
// The caller calls release after it has stopped that host.
func (h *Host) StartWorktreeHost(ctx context.Context, worktree string) (started *Host, release func(), err error) {
	worktrees, err := h.origin.services.lookupWorktreeService()
	if err != nil {
		return nil, nil, err
	}
	release, err = worktrees.Acquire(ctx, worktree)
	if err != nil {
		return nil, nil, err
	}
	opts, mainWorkspace := h.options, h.workspace
	opts.Workspace.Root, opts.Workspace.Dir, opts.Workspace.Main = worktree, worktree, &mainWorkspace
	if subdir, err := filepath.Rel(mainWorkspace.Root, mainWorkspace.Dir); err == nil {
		if info, err := os.Stat(filepath.Join(worktree, subdir)); err == nil && info.IsDir() {
			opts.Workspace.Dir = filepath.Join(worktree, subdir)
		}
	}
	opts.Plugins = opts.Fresh()
	started, err = newHost(opts, h.project, h)
	if err != nil {
		release()
		return nil, nil, err
	}
	return started, release, nil
}

// describeProject returns the project's root, with the paths that plugins declare in their saved state.
func describeProject(workspace sdk.Workspace, plugins *registry.Registry) session.Project {
	project := session.Project{Root: workspace.Project().Root, SavedPaths: map[string]sdk.SavedPaths{}}
	for _, plugin := range plugins.All() {
		declared := plugin.SavedPaths
		if len(declared.KeyPrefixes)+len(declared.ValueKeys) > 0 {
			project.SavedPaths[plugin.ID] = declared
		}
	}
	return project
}

// findOpenSession returns the open session with id from any of the project's hosts.
func (p *Project) findOpenSession(id string) (*session.Session, error) {
	_, s, err := p.FindSession(id)
	return s, err
}

// OpenSessions returns the sessions that are open in this host.
func (h *Host) OpenSessions() []*session.Session { return h.sessions.listSessions() }
