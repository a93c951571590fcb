package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

// A repository is what a walk needs from git's configuration and index.
type repository struct {
	excludesFile string
	// listTracked returns sorted paths in NFC. It runs git only once an ignore rule has matched.
	listTracked func() []string
}

// openRepository falls back to git's default excludes file and an empty index if git cannot run.
// It calls onIndexError at most once, when the index is first needed and cannot be read.
func openRepository(ctx context.Context, workspace sdk.Workspace, repoRoot string, onIndexError func(error)) *repository {
	configDir := cmp.Or(workspace.Env.Get("XDG_CONFIG_HOME"), filepath.Join(workspace.Home, ".config"))
	r := &repository{excludesFile: filepath.Join(configDir, "git", "ignore")}
	workspace.Root, workspace.Dir = repoRoot, repoRoot
	repo, err := git.Open(ctx, workspace)
	if err == nil {
		configured, configErr := repo.Run(ctx, "", "config", "-z", "--path", "--get", "core.excludesFile")
		if configErr == nil {
			r.excludesFile = workspace.Abs(strings.TrimSuffix(string(configured), "\x00"))
		}
	}
	r.listTracked = sync.OnceValue(func() (tracked []string) {
		if err == nil {
			tracked, err = repo.RunAndSplit(ctx, "", "ls-files", "-z", "--cached")
		}
		if err != nil && mayHaveIndex(repoRoot) {
			onIndexError(fmt.Errorf("tracked files that match an ignore rule are omitted, because git failed (%w)", err))
		}
		for i, path := range tracked {
			tracked[i] = norm.NFC.String(path)
		}
		slices.Sort(tracked)
		return tracked
	})
	return r
}

// isTracked reports whether the index contains path, or a file below it.
func (r *repository) isTracked(path string) bool {
	tracked := r.listTracked()
	path = norm.NFC.String(path)
	_, found := slices.BinarySearch(tracked, path)
	index, _ := slices.BinarySearch(tracked, path+"/")
	return found || index < len(tracked) && strings.HasPrefix(tracked[index], path+"/")
}

// mayHaveIndex returns false only if the .git directory in repoRoot has no index, and therefore tracks no file.
func mayHaveIndex(repoRoot string) bool {
	_, err := os.Lstat(filepath.Join(repoRoot, ".git", "index"))
	return !errors.Is(err, fs.ErrNotExist)
}
