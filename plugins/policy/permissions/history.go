package permissions

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

// historyCache caches the paths in each repository's commits, so that a later call reads only new commits.
type historyCache struct {
	mu     sync.Mutex
	byRepo map[string]historyEntry
}

type historyEntry struct {
	tips  []string
	files map[string]bool // immutable once stored
}

// listChangedPaths returns the set of paths that any commit of repo contains.
func (h *historyCache) listChangedPaths(g *gitCache, repo string) (map[string]bool, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	out, err := g.queryHistory(repo, "", "rev-list", "--no-walk", "--all", "--reflog")
	tips, cached := strings.Fields(strings.Join(out, "")), h.byRepo[repo]
	if err != nil || len(tips) == 0 || slices.Equal(tips, cached.tips) {
		return cached.files, err
	}
	revisions := strings.Join(append([]string{strings.Join(tips, "\n")}, cached.tips...), "\n^") + "\n"
	names, err := g.queryHistory(repo, revisions, "log", "--stdin", "--ignore-missing", "-z", "--format=",
		"--name-only", "--diff-filter=A",
		"--root", "-c", "--no-renames", "--no-show-signature", "--relative")
	if err != nil {
		return nil, err
	}
	updated := historyEntry{tips, map[string]bool{}}
	maps.Copy(updated.files, cached.files)
	for _, name := range names {
		updated.files[filepath.Join(repo, name)] = true
	}
	if h.byRepo == nil {
		h.byRepo = map[string]historyEntry{}
	}
	h.byRepo[repo] = updated
	return updated.files, nil
}

// describeRestrictedHistory checks the rules against deleted files that a git command can print from history.
func (c *call) describeRestrictedHistory(a access, describeRestriction func(file) string) string {
	if a.tree.Git == shellscan.NotGit {
		return ""
	}
	repo := resolvePath(cmp.Or(a.tree.Query.TopLevel, c.findProjectDir(a.resolvedPath), a.resolvedPath))
	var files map[string]bool
	switch a.tree.Git {
	case shellscan.NotGit, shellscan.Tracked:
	case shellscan.Head:
		files = c.git.listFiles(repo, "--with-tree=HEAD")
	case shellscan.History:
		var err error
		files, err = c.history.listChangedPaths(&c.git, repo)
		if err != nil {
			return "git's history could not be checked for files under a deny or ask rule"
		}
	}
	for path := range files {
		if !paths.IsWithin(a.resolvedPath, path) {
			continue
		}
		if reason := describeRestriction(file{path, path}); reason != "" {
			return fmt.Sprintf("the call could show %s from git's history, which %s", c.workspace.DisplayPath(path), reason)
		}
	}
	return ""
}
