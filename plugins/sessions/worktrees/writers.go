package worktrees

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
	"weft/plugins/internal/lineage"
	"weft/plugins/internal/paths"
)

// A writerRegistry tracks the open sessions, in any process, that have written to one working tree.
// Each session locks a file named after its ID, so a crash leaves no stale entry.
type writerRegistry struct {
	dir string
	// warnings limits each session to one warning, however many other writers there are.
	warnings sdk.SessionMap[sync.Once]

	mu    sync.Mutex
	locks map[string]*flock.Flock // by session
}

func newWriterRegistry(ws sdk.Workspace) *writerRegistry {
	return &writerRegistry{dir: filepath.Join(ws.DataDir, "writers", encodePathKey(ws.Root)), locks: map[string]*flock.Flock{}}
}

func (p *Plugin) afterTool(_ context.Context, s sdk.Session, use sdk.ToolUse, result sdk.ToolResult) (sdk.HookVerdict, error) {
	inTree := func(path string) bool { return paths.IsWithin(p.workspace.Root, path) }
	if result.IsError || !slices.ContainsFunc(use.Subjects.Writes, inTree) {
		return sdk.HookVerdict{}, nil
	}
	s = lineage.FindRootSession(p.host, s)
	for _, id := range p.writers.registerWriter(s.ID()) {
		p.writers.warnOnce(s, id)
		if other, err := p.host.Session(id); err == nil {
			p.writers.warnOnce(other, s.ID())
		}
	}
	return sdk.HookVerdict{}, nil
}

// registerWriter records sessionID as a writer, and returns the IDs of the other writers. A failure
// only suppresses the warning.
func (w *writerRegistry) registerWriter(sessionID string) (others []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Another process may have removed the file as stale before it was locked.
	if path := filepath.Join(w.dir, sessionID); w.locks[sessionID] == nil || !paths.Exists(path) {
		w.releaseLock(sessionID)
		_ = os.MkdirAll(w.dir, 0o700)
		w.locks[sessionID] = flock.New(path)
		if locked, _ := w.locks[sessionID].TryLock(); !locked {
			w.releaseLock(sessionID)
		}
	}
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		switch path := filepath.Join(w.dir, entry.Name()); {
		case entry.Name() == sessionID:
		case isLocked(path):
			others = append(others, entry.Name())
		default:
			_ = os.Remove(path)
		}
	}
	return others
}

func (w *writerRegistry) warnOnce(s sdk.Session, other string) {
	w.warnings.Get(s).Do(func() {
		s.Notify(sdk.Notification{
			Level: sdk.LevelWarning, Text: "Another session, " + other + ", is also changing the files of this tree.",
			Hint: "/clone --worktree continues in a copy of the files",
		})
	})
}

func (w *writerRegistry) releaseLock(sessionID string) {
	if lock := w.locks[sessionID]; lock != nil {
		_ = os.Remove(lock.Path())
		_ = lock.Close()
		delete(w.locks, sessionID)
	}
}

func (w *writerRegistry) unregisterWriter(sessionID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.releaseLock(sessionID)
}

func (w *writerRegistry) releaseAllLocks() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for sessionID := range w.locks {
		w.releaseLock(sessionID)
	}
}
