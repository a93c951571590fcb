package worktrees

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
	"weft/plugins/internal/paths"
)

const (
	worktreesDirName  = "worktrees"
	branchPrefix      = "weft/"
	lockRetryInterval = 20 * time.Millisecond
	// releaseTimeout bounds the inspection that precedes a removal. On timeout the worktree is retained.
	releaseTimeout = 20 * time.Second
)

// A worktreeManager manages one project's worktrees. Each worktree directory has two sibling files:
// its record, and a lock that is shared by every process that uses it.
type worktreeManager struct {
	project sdk.Workspace
	logger  *slog.Logger
}

// A worktreeRecord stores the origin of a worktree.
type worktreeRecord struct {
	From string `json:"from"` // the working tree from which uncommitted files were copied
	Base string `json:"base"` // the commit at which the branch started
	// Unfiltered lists the files that were checked out in their stored form.
	Unfiltered []string `json:"unfiltered,omitempty"`
}

func recordPath(root string) string    { return root + ".json" }
func lockPath(root string) string      { return root + ".lock" }
func getBranchName(root string) string { return branchPrefix + filepath.Base(root) }

// readRecord returns the zero value if the record of root is missing or invalid, so that more changes
// are treated as unmerged work.
func readRecord(root string) (r worktreeRecord) {
	if data, err := os.ReadFile(recordPath(root)); err != nil || json.Unmarshal(data, &r) != nil {
		return worktreeRecord{}
	}
	return r
}

func writeRecord(root string, r worktreeRecord) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(recordPath(root), data, 0o600)
}

// encodePathKey returns a file name that identifies root.
func encodePathKey(root string) string {
	sum := sha256.Sum256([]byte(root))
	return fmt.Sprintf("%.40s-%x", filepath.Base(root), sum[:4])
}

func (m *worktreeManager) worktreesDir() string {
	return filepath.Join(m.project.DataDir, worktreesDirName, encodePathKey(m.project.Root))
}

func (m *worktreeManager) openRepo(ctx context.Context, root string) (git.Repo, error) {
	ws := m.project
	ws.Root = root
	return git.Open(ctx, ws)
}

// runWithDirLock runs operation while no other process can create, acquire or remove a
// worktree in dir. It passes dir to operation with symbolic links resolved.
func (m *worktreeManager) runWithDirLock(ctx context.Context, dir string, operation func(resolvedDir string) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetryInterval); err != nil {
		return err
	}
	defer lock.Close()
	return operation(dir)
}

func acquireSharedLock(root string) (*flock.Flock, error) {
	lock := flock.New(lockPath(root))
	return lock, lock.RLock()
}

// isLocked reports whether any process holds the file lock at path.
func isLocked(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	acquired, _ := lock.TryLock() // an error is treated as locked
	return !acquired
}

// Create implements [sdk.Worktrees].
func (m *worktreeManager) Create(ctx context.Context, from string) (root string, err error) {
	if !paths.Exists(filepath.Join(m.project.Root, ".git")) {
		return "", sdk.WithHint(
			fmt.Errorf("a worktree needs a git repository, and %s is not in one", m.project.Root),
			"run git init and commit, or omit the worktree option",
		)
	}
	if !paths.Exists(from) { // from was removed, so it had no changes
		from = m.project.Root
	}
	if err := m.repairLink(ctx, from); err != nil {
		return "", err
	}
	err = m.runWithDirLock(ctx, m.worktreesDir(), func(dir string) error {
		root = filepath.Join(dir, strings.ToLower(rand.Text()[:6]))
		return m.createWorktree(ctx, root, from)
	})
	return root, err
}

// Acquire implements [sdk.Worktrees].
func (m *worktreeManager) Acquire(ctx context.Context, root string) (release func(), err error) {
	var lock *flock.Flock
	if err := os.MkdirAll(m.worktreesDir(), 0o700); err != nil {
		return nil, err
	}
	lockDir := m.worktreesDir()
	if m.isManaged(root) {
		lockDir = filepath.Dir(root)
	}
	err = m.runWithDirLock(ctx, lockDir, func(string) (err error) {
		switch {
		case paths.Exists(root):
			err = m.repairLink(ctx, root)
		case !m.isManaged(root):
			return sdk.WithHint(
				fmt.Errorf("the session's worktree %s no longer exists", root),
				"run weft session export to get the transcript",
			)
		default:
			err = m.restoreWorktree(ctx, root)
		}
		if err == nil {
			lock, err = acquireSharedLock(root)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() {
		_ = lock.Close()
		m.removeIfUnused(root)
	}, nil
}

// removeIfUnused removes the worktree at root if no process uses it and it has no changes. On any
// error the worktree is retained.
func (m *worktreeManager) removeIfUnused(root string) {
	if !m.isManaged(root) || m.isLinkedElsewhere(root) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	err := m.runWithDirLock(ctx, filepath.Dir(root), func(string) error {
		if isLocked(lockPath(root)) {
			return nil
		}
		if state, err := m.Inspect(ctx, root); err != nil || state.ChangeSummary != "" {
			return err
		}
		return m.removeWorktree(ctx, root)
	})
	if err != nil {
		m.logger.Warn("remove unused worktree", "root", root, "error", err)
	}
}
