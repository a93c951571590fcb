// Package walk lists the files of a directory tree in parallel, omitting those that git ignores.
package walk

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/panics"
	"golang.org/x/sync/errgroup"

	"weft/kernel/sdk"
)

// A File is a regular file or a symbolic link. Links are never followed.
type File struct {
	Path string // relative to the directory that was walked
	Link bool
}

// ErrLink is the reason that [Options.OnSkip] receives for a symbolic link.
var ErrLink = errors.New("symbolic link; pass it as path to search it")

// Options restrict a walk.
type Options struct {
	// MaxDepth, if set, is the maximum number of components in a path.
	MaxDepth int
	// IncludeDirs also lists the directories at MaxDepth, with a trailing slash.
	IncludeDirs bool
	// Include, if set, selects files by their relative path. It is called concurrently.
	Include func(path string) bool
	// OnSkip, if set, receives each directory that was not searched completely. reason is [ErrLink], the error
	// from reading the directory, or git's failure to list its tracked files. It is called concurrently.
	OnSkip func(path string, reason error)
}

// Files returns the files under the absolute path dir, sorted by path. It includes hidden and tracked files, and
// skips .git and unreadable directories. If dir is itself ignored, the rules of its ancestors do not apply.
func Files(ctx context.Context, workspace sdk.Workspace, dir string, options Options) ([]File, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	w := &walker{Options: options, root: dir, workspace: workspace}
	w.group.SetLimit(runtime.GOMAXPROCS(0))
	w.visitDir(ctx, "", entries, w.loadInheritedRules(ctx, dir))
	_ = w.group.Wait() // the workers always return nil
	w.panics.Repanic()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	files := slices.Concat(w.found...)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

type walker struct {
	Options
	root      string
	workspace sdk.Workspace
	group     errgroup.Group
	panics    panics.Catcher // rethrown in the caller, where the host recovers them

	mu    sync.Mutex
	found [][]File // one slice per directory
}

func (w *walker) visitDir(ctx context.Context, rel string, entries []fs.DirEntry, inherited ignoreRules) {
	dir := filepath.Join(w.root, rel)
	rules := inherited
	if containsEntry(entries, ".git") {
		rules = w.loadRepositoryRules(ctx, dir)
	}
	if slices.ContainsFunc(ignoreFiles, func(name string) bool { return containsEntry(entries, name) }) {
		rules = rules.withIgnoreFiles(dir)
	}
	prefix := strings.TrimPrefix(rel+"/", "/")
	found := make([]File, 0, len(entries))
	for _, entry := range entries {
		name, link := prefix+entry.Name(), entry.Type() == fs.ModeSymlink
		switch {
		case ctx.Err() != nil:
			return
		case entry.Name() == ".git":
		case entry.IsDir():
			children, listed := rules.checkEntry(dir, entry.Name(), true)
			switch {
			case !listed:
			case w.isWithinDepth(name):
				w.visitSubdir(ctx, name, children)
			case w.IncludeDirs:
				found = append(found, File{Path: name + "/"})
			}
		case link || entry.Type().IsRegular():
			included := w.Include == nil || w.Include(name)
			if !included && !link {
				continue
			}
			_, listed := rules.checkEntry(dir, entry.Name(), false)
			if listed && included {
				found = append(found, File{Path: name, Link: link})
			}
			if listed && link {
				w.reportLinkedDirectory(name)
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found = append(w.found, found)
}

func (w *walker) reportLinkedDirectory(rel string) {
	if w.OnSkip == nil || !w.isWithinDepth(rel) {
		return
	}
	info, err := os.Stat(filepath.Join(w.root, rel))
	if err == nil && info.IsDir() {
		w.OnSkip(rel, ErrLink)
	}
}

// reportIndexError passes err to OnSkip for the repository at repoRoot, or for the walk's root if repoRoot is
// above it.
func (w *walker) reportIndexError(repoRoot string, err error) {
	if w.OnSkip != nil {
		w.OnSkip(strings.TrimPrefix(repoRoot[min(len(repoRoot), len(w.root)):], "/"), err)
	}
}

func (w *walker) isWithinDepth(dir string) bool {
	return w.MaxDepth == 0 || strings.Count(dir, "/")+1 < w.MaxDepth
}

// visitSubdir visits rel on a free worker or else inline, because waiting for a worker could deadlock.
func (w *walker) visitSubdir(ctx context.Context, rel string, rules ignoreRules) {
	work := func() error {
		w.panics.Try(func() {
			entries, err := os.ReadDir(filepath.Join(w.root, rel)) // entries may be partial after an error
			if err != nil && w.OnSkip != nil {
				w.OnSkip(rel, cmp.Or(errors.Unwrap(err), err))
			}
			w.visitDir(ctx, rel, entries, rules)
		})
		return nil
	}
	if !w.group.TryGo(work) {
		_ = work()
	}
}

func containsEntry(entries []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(
		entries,
		name,
		func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) },
	)
	return found
}
