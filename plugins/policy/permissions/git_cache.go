package permissions

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/git"
)

const (
	gitTimeout = 3 * time.Second
	// historyTimeout is for queries that may walk every commit.
	historyTimeout = 20 * time.Second
)

var errHistoryTimeout = fmt.Errorf("git did not finish within %v", historyTimeout)

// gitCache runs git queries about the project's files, each at most once. It serves one call, and is
// safe for concurrent use.
type gitCache struct {
	workspace sdk.Workspace

	mu    sync.Mutex
	repos map[string]git.Repo
	lists map[string]map[string]bool
}

// runGit runs git in dir and returns its NUL-separated output. It fails outside a repository. The
// caller must hold g.mu.
func (g *gitCache) runGit(ctx context.Context, dir, input string, args ...string) ([]string, error) {
	repo, ok := g.repos[dir]
	if !ok {
		w := g.workspace
		w.Root = dir
		var err error
		if repo, err = git.Open(ctx, w); err != nil {
			return nil, err
		}
		if g.repos == nil {
			g.repos = map[string]git.Repo{}
		}
		g.repos[dir] = repo
	}
	return repo.RunAndSplit(ctx, input, args...)
}

// queryHistory runs git with historyTimeout. The caller must not hold g.mu.
func (g *gitCache) queryHistory(dir, input string, args ...string) ([]string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), historyTimeout)
	defer cancel()
	fields, err := g.runGit(ctx, dir, input, args...)
	if err != nil && ctx.Err() != nil {
		return nil, errHistoryTimeout
	}
	return fields, err
}

// listFiles returns absolute paths from git ls-files, or nil if that fails.
func (g *gitCache) listFiles(dir string, options ...string) map[string]bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := dir + "\x00" + strings.Join(options, " ")
	paths, ok := g.lists[key]
	if ok || dir == "" {
		return paths
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	if names, err := g.runGit(ctx, dir, "", append([]string{"ls-files", "-z"}, options...)...); err == nil {
		paths = make(map[string]bool, len(names))
		for _, name := range names {
			paths[filepath.Join(dir, name)] = true
		}
	}
	if g.lists == nil {
		g.lists = map[string]map[string]bool{}
	}
	g.lists[key] = paths
	return paths
}

func (g *gitCache) listTracked(dir string) map[string]bool {
	return g.listFiles(dir, "--recurse-submodules")
}

func (g *gitCache) listIgnored(dir string) map[string]bool {
	return g.listFiles(dir, "--others", "--ignored", "--exclude-standard", "--directory")
}

// isSecret reports whether f has the name of a secret file and is untracked.
func (c *call) isSecret(f file) bool {
	return f.matchesAnyPath(func(path string) bool {
		if !isSecretName(c.getRelativePath(path)) {
			return false
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return false // such as a Python environment named .env
		}
		path = filepath.Join(resolvePath(filepath.Dir(path)), filepath.Base(path))
		return !c.git.listTracked(c.findProjectDir(path))[path]
	})
}
