// Package worktrees creates git worktrees for sessions, shows the current branch, and warns sessions
// that write to the same working tree.
package worktrees

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/services"
)

// Plugin provides [sdk.Worktrees] and /worktrees.
type Plugin struct {
	workspace          sdk.Workspace
	host               sdk.Host
	manager            *worktreeManager
	writers            *writerRegistry
	releaseStartupLock func() // releases the lock of the worktree in which weft was started
	// branches stores the branch last shown in each session's status line.
	branches sdk.SessionMap[atomic.Pointer[string]]
}

var (
	_ sdk.Worktrees              = (*worktreeManager)(nil)
	_ services.WorktreeInspector = (*worktreeManager)(nil)
)

// New returns the plugin.
func New() *Plugin { return &Plugin{releaseStartupLock: func() {}} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.worktrees", Version: "0.1.0", SDK: "^0.1", Summary: "Git worktrees for sessions, and the branch in the status line",
		Provides: []string{sdk.WorktreeService.ManifestEntry(), "command:worktrees"},
		Uses:     []string{sdk.SessionRepositoryService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.writers = r.Workspace, newWriterRegistry(r.Workspace)
	p.manager = &worktreeManager{project: r.Workspace.Project(), logger: r.Logger}
	r.Provide[sdk.Worktrees](sdk.WorktreeService, p.manager)
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "worktrees", Summary: "List this project's worktrees, and their unmerged changes", Instant: true,
		},
		Run: p.runListCommand,
	})
	r.Hook(sdk.Hook{
		ID:          "worktrees",
		AfterOpen:   p.afterOpen,
		BeforeClose: p.beforeClose,
		OnSession:   p.onSession,
		OnTurn:      p.onTurn,
		OnFrame:     p.onFrame,
	})
	if r.Workspace.Main != nil {
		r.ContextContributor(sdk.ContextContributor{
			ID: "tree", Placement: sdk.PlacementSystem, Order: -40, Contribute: p.describeWorktree,
		})
	}
	r.Hook(sdk.Hook{ID: "writers", AfterTool: p.afterTool})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	if root := p.workspace.Root; p.workspace.Main == nil &&
		filepath.Base(filepath.Dir(filepath.Dir(root))) == worktreesDirName && paths.Exists(recordPath(root)) {
		if lock, err := acquireSharedLock(root); err == nil {
			p.releaseStartupLock = func() { _ = lock.Close() }
		}
	}
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.releaseStartupLock()
	p.writers.releaseAllLocks()
	return nil
}

func (p *Plugin) afterOpen(_ context.Context, s sdk.Session) error {
	if p.workspace.Main == nil {
		return nil
	}
	s.Notify(sdk.Notification{
		Level: sdk.LevelInfo,
		Text:  "This session works in the worktree " + p.workspace.Root + ".",
		Hint:  "/worktrees shows how to merge its work",
	})
	if warning := describeUnfiltered(readRecord(p.workspace.Root).Unfiltered); warning != "" {
		s.Notify(sdk.Notification{Level: sdk.LevelWarning, Text: warning})
	}
	return nil
}

func (p *Plugin) beforeClose(_ context.Context, s sdk.Session) error {
	p.writers.unregisterWriter(s.ID())
	return nil
}

func (p *Plugin) onSession(s sdk.Session, open bool) {
	if open {
		p.showBranch(s)
	}
}

func (p *Plugin) onTurn(s sdk.Session, _ *sdk.TurnEnd) { p.showBranch(s) }

// onFrame refreshes the branch after a tool call or a user command, either of which may have run git.
func (p *Plugin) onFrame(s sdk.Session, f sdk.Frame) {
	if f.CallEnd != nil || f.Record != nil {
		p.showBranch(s)
	}
}

func (p *Plugin) describeWorktree(context.Context, sdk.Session) (string, error) {
	text := fmt.Sprintf("You work in a git worktree, %s, on a branch of its own. It is a copy of the project at %s, "+
		"without ignored files and submodules. "+
		"Leave that one alone: where you are given a path in it, use the same path in the worktree.", p.workspace.Root, p.workspace.Main.Root)
	return strings.TrimSpace(text + " " + describeUnfiltered(readRecord(p.workspace.Root).Unfiltered)), nil
}
