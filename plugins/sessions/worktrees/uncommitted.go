package worktrees

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

// Limits on the uncommitted files that are copied to a new worktree.
const (
	maxCopiedFiles = 50_000
	maxCopiedBytes = 2 << 30
)

// A fileChange is one line of git status.
type fileChange struct {
	code string // the two-letter status: index, then working tree
	path string // ends in a slash for a directory that git does not descend into
}

func (c fileChange) isDeleted() bool { return c.code == "D " || c.code[1] == 'D' && c.code[0] != 'U' }

func readStatus(ctx context.Context, repo git.Repo, options ...string) (changes []fileChange, err error) {
	args := []string{"status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"}
	lines, err := repo.RunAndSplit(ctx, "", slices.Concat(args, options)...)
	for _, line := range lines {
		changes = append(changes, fileChange{line[:2], line[3:]})
	}
	return changes, err
}

func checkCopyLimits(from string, changes []fileChange) error {
	var total, largestSize int64
	var largest string
	for _, c := range changes {
		if info, err := os.Lstat(filepath.Join(from, c.path)); err == nil {
			total += info.Size()
			if info.Size() > largestSize {
				largestSize, largest = info.Size(), c.path
			}
		}
	}
	const hint = "commit them, or add them to .gitignore"
	switch {
	case len(changes) > maxCopiedFiles:
		return sdk.WithHint(
			fmt.Errorf(
				"%d files are uncommitted, which exceeds the limit of %d for a new worktree",
				len(changes),
				maxCopiedFiles,
			),
			hint,
		)
	case total > maxCopiedBytes:
		return sdk.WithHint(
			fmt.Errorf(
				"the uncommitted files, such as %s, exceed the limit of %d GiB for a new worktree",
				largest,
				maxCopiedBytes>>30,
			),
			hint,
		)
	}
	return nil
}

// copyUncommittedFiles applies changes from one working tree to another. It copies files directly, so
// that no uncommitted content enters the object database.
func copyUncommittedFiles(ctx context.Context, from, to string, changes []fileChange) error {
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	// Remove every path first, because a file may have replaced a directory, or a directory a file.
	for _, c := range changes {
		if _, err := target.Lstat(c.path); err == nil {
			if err := target.RemoveAll(strings.TrimSuffix(c.path, "/")); err != nil {
				return err
			}
		}
	}
	for _, c := range changes {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if c.isDeleted() {
			continue
		}
		if err := copyInto(target, from, c.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// copyInto copies from/name into target. It skips anything but regular files and symbolic links, such
// as a nested repository.
func copyInto(target *os.Root, from, name string) error {
	path := filepath.Join(from, name)
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return err
	}
	if err := target.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if link, err := os.Readlink(path); err == nil {
		return target.Symlink(link, name)
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
