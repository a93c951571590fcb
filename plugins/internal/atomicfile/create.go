package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
)

// MkdirAll is [os.MkdirAll], except that it never recreates a project root that was moved or deleted.
func MkdirAll(workspace sdk.Workspace, dir string, perm fs.FileMode) error {
	for _, rootPath := range []string{workspace.Root, workspace.Project().Root} {
		if !paths.IsWithin(rootPath, dir) {
			continue
		}
		_, err := os.Stat(rootPath)
		if errors.Is(err, fs.ErrNotExist) {
			return sdk.WithHint(
				fmt.Errorf("the project root %s was moved or deleted", rootPath),
				"Restore it, or start weft in its new location.",
			)
		}
		return mkdirBelow(rootPath, dir, perm)
	}
	return os.MkdirAll(dir, perm)
}

// mkdirBelow creates the directories between root and dir, and never root itself.
func mkdirBelow(root, dir string, perm fs.FileMode) error {
	_, err := os.Stat(dir)
	if dir == root || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := mkdirBelow(root, filepath.Dir(dir), perm); err != nil {
		return err
	}
	if err := os.Mkdir(dir, perm); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// moveFile renames f. It returns [ErrConcurrentChange] if f has changed or destination exists.
func moveFile(f File, destination string) error {
	if f.hasChanged() {
		return ErrConcurrentChange
	}
	return renameExclusive(f.Path, destination)
}

// renameExclusive uses a hard link, which unlike a rename fails atomically if destination exists.
func renameExclusive(source, destination string) error {
	if os.Link(source, destination) == nil {
		err := os.Remove(source)
		if err != nil {
			_ = os.Remove(destination) // source is intact
		}
		return err
	}
	if _, err := os.Lstat(destination); err == nil {
		return ErrConcurrentChange
	}
	return os.Rename(source, destination) // the file system has no hard links
}
