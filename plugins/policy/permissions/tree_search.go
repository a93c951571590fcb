package permissions

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

// describeRestrictedDescendant returns why a recursive command may access a file under a deny or ask
// rule, or "". No allow rule or mode overrides the result.
func (c *call) describeRestrictedDescendant() string {
	var restrictions rules
	for _, a := range c.files {
		if a.tree == nil || a.resolvedPath == "" {
			continue
		}
		if restrictions == nil {
			restrictions = c.listReadRestrictions()
			if restrictions == nil {
				return ""
			}
		}
		describeMatchingRule := func(f file) string {
			if r := restrictions.findFirst(func(r *rule) bool { return r.matchesFile(f) }); r != nil {
				return fmt.Sprintf("matches the rule %s", r)
			}
			return ""
		}
		if reason := c.searchTree(a, describeMatchingRule); reason != "" {
			return reason
		}
		if reason := c.describeRestrictedHistory(a, describeMatchingRule); reason != "" {
			return reason
		}
	}
	return ""
}

// describeSensitiveDescendant returns why a recursive command may read a secret file or follow a
// symbolic link out of the project, or "". File names and tracked files are not secret.
func (c *call) describeSensitiveDescendant(a access) string {
	if a.tree == nil || a.tree.NamesOnly && !a.tree.FollowsLink || a.tree.Git == shellscan.Tracked {
		return ""
	}
	if a.tree.Git != shellscan.NotGit {
		return c.findCommittedSecret(a)
	}
	return c.searchTree(a, func(f file) string {
		secret := !a.tree.NamesOnly && c.isSecret(f)
		switch {
		case c.allowsFile(access{file: f}, secret):
			return ""
		case secret:
			return "may contain secrets"
		case c.findProjectDir(f.resolvedPath) == "" && !c.isAlwaysReadable(f.resolvedPath):
			return "is outside the project"
		}
		return ""
	})
}

// A treeSearch traverses the files that a recursive command would access.
type treeSearch struct {
	*call
	tree                *shellscan.Tree
	describeRestriction func(file) string // returns why a file needs approval, or ""
	rules               rules
	ruleKey             string
	repo                string

	visited      map[string]bool
	cost         int
	reason       string
	skipsIgnored bool
	exceedsLimit bool
}

func (c *call) newTreeSearch() *treeSearch {
	restrictions := c.listReadRestrictions()
	return &treeSearch{call: c, rules: restrictions, ruleKey: fmt.Sprint(restrictions), visited: map[string]bool{}}
}

func (c *call) searchTree(a access, describeRestriction func(file) string) string {
	s := c.newTreeSearch()
	s.tree, s.describeRestriction, s.repo = a.tree, describeRestriction, c.findProjectDir(a.resolvedPath)
	if a.tree.Git != shellscan.NotGit {
		return s.searchTrackedFiles(a.resolvedPath)
	}
	s.walkDirectory(a.resolvedPath)
	// Listing git's ignored files is slower than the traversal, so it is deferred until a file matches.
	if (s.reason != "" || s.exceedsLimit) && a.tree.SkipsIgnored && s.repo != "" &&
		!s.hasAncestorIgnoreFile(a.resolvedPath) {
		s.restartSkippingIgnored()
		s.walkDirectory(a.resolvedPath)
	}
	return s.getResult(a.resolvedPath)
}

// restartSkippingIgnored clears the results, so that the next traversal skips the files that git
// ignores.
func (s *treeSearch) restartSkippingIgnored() {
	s.visited, s.cost, s.reason, s.exceedsLimit, s.skipsIgnored = map[string]bool{}, 0, "", false, true
}

func (s *treeSearch) getResult(root string) string {
	if s.reason == "" && s.exceedsLimit {
		return fmt.Sprintf("%s contains too many files to check", s.workspace.DisplayPath(root))
	}
	return s.reason
}

// hasAncestorIgnoreFile reports whether an ancestor of root has search-specific ignore rules.
func (s *treeSearch) hasAncestorIgnoreFile(root string) bool {
	for dir := filepath.Dir(root); paths.IsWithin(s.repo, dir) && dir != "/"; dir = filepath.Dir(dir) {
		if dirListing, _ := s.listings.listDirectory(dir, s.ruleKey, s.isCandidate); dirListing.hasSearchIgnoreFile {
			return true
		}
	}
	return false
}

func (s *treeSearch) isCandidate(path string) bool {
	return isSecretName(s.getRelativePath(path)) ||
		s.rules.findFirst(func(r *rule) bool { return r.matchesFile(file{path, path}) }) != nil
}

func (s *treeSearch) walkDirectory(dir string) {
	if s.visited[dir] || s.exceedsLimit || s.reason != "" {
		return
	}
	s.visited[dir] = true
	dirListing, entryCount := s.listings.listDirectory(dir, s.ruleKey, s.isCandidate)
	s.cost += entryCount + 1
	if s.cost > maxTraversalCost || len(s.visited) > maxDirectories {
		s.exceedsLimit = true
		return
	}
	if dirListing.hasSplittableName && s.tree.PassesThroughXargs {
		s.reason = s.workspace.DisplayPath(dir) + " contains a file name that xargs would split"
		return
	}
	if dirListing.hasSearchIgnoreFile && s.skipsIgnored {
		s.skipsIgnored = false
		defer func() { s.skipsIgnored = true }()
	}
	for _, name := range dirListing.candidates {
		s.inspectPath(filepath.Join(dir, name))
	}
	for _, name := range dirListing.dirs {
		path := filepath.Join(dir, name)
		if !matchAnyPattern(s.tree.SkipDirs, name) && !s.isIgnored(path) {
			s.walkDirectory(path)
		}
	}
}

func (s *treeSearch) isIgnored(path string) bool {
	return s.skipsIgnored && s.git.listIgnored(s.repo)[path]
}

func (s *treeSearch) inspectPath(path string) {
	f, name, isDir := file{path, path}, filepath.Base(path), false
	if isSymlink(path) {
		info, err := os.Stat(path)
		if !s.tree.FollowsLink || err != nil {
			return
		}
		f.resolvedPath, isDir = resolvePath(path), info.IsDir()
	}
	isFilteredOut := matchAnyPattern(s.tree.SkipFiles, name) || s.tree.IncludeFiles != nil && !matchAnyPattern(s.tree.IncludeFiles, name)
	if !isDir && isFilteredOut || s.isIgnored(path) {
		return
	}
	if reason := s.describeRestriction(f); reason != "" {
		if s.reason == "" {
			s.reason = fmt.Sprintf("the call would access %s, which %s", s.workspace.DisplayPath(path), reason)
		}
	} else if isDir {
		s.walkDirectory(f.resolvedPath)
	}
}

// searchTrackedFiles checks the tracked files below root against the rules. describeRestrictedHistory
// checks the files in commits.
func (s *treeSearch) searchTrackedFiles(root string) string {
	repo := resolvePath(cmp.Or(s.tree.Query.TopLevel, s.repo, root))
	for path := range s.git.listTracked(repo) { // includes files deleted from the working tree
		if paths.IsWithin(root, path) && s.isCandidate(path) {
			s.inspectPath(path)
		}
	}
	return s.reason
}
