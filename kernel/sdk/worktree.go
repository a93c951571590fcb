package sdk

import "context"

// WorktreeService is the key under which a plugin may provide [Worktrees].
const WorktreeService ServiceKey[Worktrees] = "weft.worktrees/v1"

// Worktrees gives sessions their own copies of the project's files. The host calls it outside any session's
// goroutine, and an error fails the operation that needs the worktree.
type Worktrees interface {
	// Create returns the root of a new worktree with the current contents of the directory from.
	Create(ctx context.Context, from string) (root string, err error)
	// Acquire ensures that the worktree at root exists until release is called. release may remove a worktree that
	// has no changes.
	Acquire(ctx context.Context, root string) (release func(), err error)
}

// WorkingDirService is the key under which a plugin may provide [WorkingDirs].
const WorkingDirService ServiceKey[WorkingDirs] = "weft.workdir/v1"

// WorkingDirs tracks each session's working directory. Without a provider, it is [Workspace.Dir].
type WorkingDirs interface {
	// WorkingDir returns an absolute path. It may be called from any goroutine.
	WorkingDir(s Session) string
}
