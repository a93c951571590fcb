package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

// A Transaction changes several files, and ends with Commit or Rollback. Until then, it retains each replaced
// or removed inode under a temporary name, so that a rollback also works on a full disk.
type Transaction struct {
	Workspace sdk.Workspace
	BackupDir func() (string, error) // as for [Write]

	rollbackSteps []rollbackStep
	retainedPaths []string
}

type rollbackStep struct {
	path   string
	revert func() error
}

func (t *Transaction) addRollbackStep(path string, revert func() error) {
	t.rollbackSteps = append(t.rollbackSteps, rollbackStep{path, revert})
}

// Write is [Write], and also creates the parent directories of f.
func (t *Transaction) Write(f File, content []byte) error {
	if err := t.createParents(f.Path); err != nil {
		return err
	}
	retainedPath := t.retainInode(f)
	if err := Write(f, content, t.BackupDir); err != nil {
		return err
	}
	info, statErr := os.Lstat(f.Path)
	written := File{Path: f.Path, Info: info, Data: content}
	t.addRollbackStep(f.Path, func() error {
		switch {
		case statErr != nil || written.hasChanged():
			return ErrConcurrentChange
		case f.Info == nil:
			return os.Remove(f.Path)
		case retainedPath != "" && !os.SameFile(f.Info, info):
			return os.Rename(retainedPath, f.Path)
		}
		return Write(written, f.Data, t.BackupDir)
	})
	return nil
}

// retainInode returns the path of a new hard link to f, or "" if a rollback must rewrite f.Data instead.
func (t *Transaction) retainInode(f File) string {
	// In a sticky directory, a link to another user's file could not be removed.
	if f.Info == nil || int(f.Info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return ""
	}
	path := newTempPath(f.Path)
	if err := os.Link(f.Path, path); err != nil {
		return ""
	}
	t.retainedPaths = append(t.retainedPaths, path)
	t.addRollbackStep(f.Path, func() error {
		_ = os.Remove(path) // the rollback of the write may have renamed it
		return nil
	})
	return path
}

// Move renames f, and creates the parent directories of destination. It returns [ErrConcurrentChange] if f has
// changed or destination exists.
func (t *Transaction) Move(f File, destination string) error {
	if err := t.createParents(destination); err != nil {
		return err
	}
	if err := moveFile(f, destination); err != nil {
		return err
	}
	t.addRollbackStep(f.Path, func() error { return renameExclusive(destination, f.Path) })
	return nil
}

// Remove deletes f. It returns [ErrConcurrentChange] if f has changed.
func (t *Transaction) Remove(f File) error {
	path := newTempPath(f.Path)
	if err := t.Move(f, path); err != nil {
		return stripTempPath(err)
	}
	t.retainedPaths = append(t.retainedPaths, path)
	return nil
}

func (t *Transaction) createParents(path string) error {
	var missingDirs []string
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missingDirs = append(missingDirs, dir)
	}
	t.addRollbackStep(path, func() error {
		for _, dir := range missingDirs {
			_ = syscall.Rmdir(dir) // fails if dir was not created, or another program has added a file to it
		}
		return nil
	})
	return MkdirAll(t.Workspace, filepath.Dir(path), 0o777)
}

// Commit removes the retained inodes.
func (t *Transaction) Commit() {
	for _, path := range t.retainedPaths {
		_ = os.Remove(path) // the changes are complete, and a leftover only uses disk space
	}
}

// Rollback reverts the changes in reverse order. Its error names each file that it could not revert, such as
// one that another program has changed.
func (t *Transaction) Rollback() (err error) {
	for _, step := range slices.Backward(t.rollbackSteps) {
		if revertErr := step.revert(); revertErr != nil {
			err = errors.Join(err, fmt.Errorf("roll back %s: %w", t.Workspace.DisplayPath(step.path), revertErr))
		}
	}
	return err
}

// newTempPath returns a sibling of path, named like the temporary file of [Write].
func newTempPath(path string) string {
	const maxBaseBytes = 230 // a file name is limited to 255 bytes
	dir, base := filepath.Split(path)
	return fmt.Sprintf("%s.%s%d", dir, textutil.ClipBytes(base, maxBaseBytes), rand.Uint64())
}
