package checkpoints

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	projectSnapshotName = "project"
	namedSnapshotName   = "named"
	// snapshotsDirName contains one directory per session ID, so that a fork does not recover from the
	// snapshots that it inherits.
	snapshotsDirName = "snapshots"
)

func (t *tracker) getSnapshotsDir() (string, error) {
	dir, err := t.session.ArtifactDir()
	return filepath.Join(dir, snapshotsDirName), err
}

func (t *tracker) createSnapshot(name string) (*snapshot, error) {
	dir, err := t.getSnapshotsDir()
	if err != nil {
		return nil, err
	}
	return createSnapshot(filepath.Join(dir, t.session.ID(), name), t.workspace.Root)
}

func (t *tracker) removeSnapshots() error {
	dir, err := t.getSnapshotsDir()
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// recoverCalls records the changes of the calls that were running when weft crashed.
func (t *tracker) recoverCalls(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	state, err := t.session.State()
	if err != nil || len(state.Items) == 0 { // ArtifactDir would store a session that has no items.
		return err
	}
	dir, err := t.getSnapshotsDir()
	if err != nil {
		return err
	}
	dir = filepath.Join(dir, t.session.ID())
	t.namedSnapshot, t.runningCalls, err = replaySnapshot(filepath.Join(dir, namedSnapshotName), t.workspace.Root)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if len(t.runningCalls) > 0 {
		err = t.recordCrashedCalls(ctx, dir)
	}
	err = errors.Join(err, t.namedSnapshot.close(), t.project.stopBuild())
	t.project, t.namedSnapshot, t.runningCalls, t.recordedVersions = nil, nil, nil, nil
	if err != nil {
		return err
	}
	return t.removeSnapshots()
}

func (t *tracker) recordCrashedCalls(ctx context.Context, dir string) error {
	logInfo, err := t.namedSnapshot.log.Stat()
	if err := errors.Join(err, t.openLedger()); err != nil {
		return err
	}
	t.recordedVersions = map[string]version{}
	for _, c := range t.runningCalls {
		c.crashTime = logInfo.ModTime().Add(5 * heartbeatInterval)
		if !c.ScansProject {
			t.addTemporaryFiles(c)
		}
		// The crash may have occurred after an entry was saved but before its scan was logged.
		for _, e := range t.ledger.filterEntries(func(e *entry) bool { return e.Number > c.LastEntry }) {
			for _, recorded := range e.Changes {
				t.recordedVersions[recorded.Path] = recorded.After
			}
		}
	}
	if slices.ContainsFunc(t.runningCalls, func(c *trackedCall) bool { return c.ScansProject }) {
		t.project = &project{workspace: t.workspace, cancel: func() {}, done: make(chan struct{})}
		close(t.project.done)
		t.project.snapshot, _, err = replaySnapshot(filepath.Join(dir, projectSnapshotName), t.workspace.Root)
		if err != nil {
			return err
		}
		t.project.repository, err = openRepository(ctx, t.workspace, t.workspace.Root)
	}
	return errors.Join(err, t.recordRunning(ctx))
}

// addTemporaryFiles adds to c.Roots the temporary files of an interrupted atomic write to a root.
// Their names consist of a dot, the root's base name and a random number.
func (t *tracker) addTemporaryFiles(c *trackedCall) {
	for _, root := range slices.Clone(c.Roots) {
		entries, _ := os.ReadDir(filepath.Dir(root)) // An unreadable directory has no file to remove.
		for _, entry := range entries {
			suffix, ok := strings.CutPrefix(entry.Name(), "."+filepath.Base(root))
			if !ok || suffix == "" || strings.Trim(suffix, "0123456789") != "" {
				continue
			}
			path := filepath.Join(filepath.Dir(root), entry.Name())
			if stat, _ := statPath(path); !isBefore(stat.ChangeTime, c.StartTime) {
				c.Roots = append(c.Roots, path)
			}
		}
	}
}
