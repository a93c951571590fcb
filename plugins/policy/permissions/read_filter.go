package permissions

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
)

// newReadFilter restricts a search to the files that Read may open without approval, and to the paths
// that the user approved for req.
func (p *Plugin) newReadFilter(req sdk.PolicyRequest) func(path string) bool {
	req.Subjects.Commands, req.Subjects.TerminalInput = nil, nil
	c := p.buildCall(req)
	restrictions := slices.DeleteFunc(c.listReadRestrictions(), func(r *rule) bool {
		return !r.isDeny && slices.ContainsFunc(c.files, func(a access) bool { return !a.isWrite && r.matchesFile(a.file) })
	})
	toolRule := c.getAllowRules().findToolRule(c.listAllowNames()...)
	allowsAnyPath := toolRule != nil && toolRule.learnedScope == ""
	cache := directoryCache{treeSearch: c.newTreeSearch()}
	return func(path string) bool {
		if cache.isReadableWithoutCheck(path) {
			return true
		}
		f := p.resolveFile(path)
		if restrictions.findFirst(func(r *rule) bool { return r.matchesFile(f) }) != nil {
			return false
		}
		if c.mode == modeBypass ||
			slices.ContainsFunc(c.files, func(a access) bool { return !a.isWrite && a.lexicalPath == path }) {
			return true
		}
		if c.isSecret(f) {
			return c.allowsFile(access{file: f}, true)
		}
		return allowsAnyPath || c.findProjectDir(f.resolvedPath) != "" || c.isWithinApprovedPath(f.resolvedPath) ||
			c.isAlwaysReadable(f.resolvedPath) || c.allowsFile(access{file: f}, false)
	}
}

// directoryCache caches listings during one call, which saves a system call for each file.
type directoryCache struct {
	*treeSearch
	byPath sync.Map
}

// isReadableWithoutCheck reports whether path needs no individual check, because its directory is
// readable and contains no symbolic link, secret file or file that a rule matches.
func (d *directoryCache) isReadableWithoutCheck(path string) bool {
	dir, name := filepath.Split(path)
	l := d.getListing(strings.TrimSuffix(dir, "/"))
	return l.isComplete && len(l.candidates) == 0 && strings.Trim(name, ".") != "" && !slices.Contains(l.dirs, name)
}

// getListing returns an empty listing unless dir is reachable without symbolic links from the project
// root or from a path that was approved for the call.
func (d *directoryCache) getListing(dir string) *listing {
	if l, ok := d.byPath.Load(dir); ok {
		return l.(*listing)
	}
	var l listing
	isRoot := dir == d.workspace.Root ||
		slices.ContainsFunc(d.files, func(a access) bool { return !a.isWrite && a.resolvedPath == dir })
	parent, name := filepath.Split(dir)
	if parent != "" && (isRoot || slices.Contains(d.getListing(parent[:len(parent)-1]).dirs, name)) {
		l, _ = d.listings.listDirectory(dir, d.ruleKey, d.isCandidate)
	}
	d.byPath.Store(dir, &l)
	return &l
}

// isWithinApprovedPath reports whether target is within a path that was approved for the call to read.
func (c *call) isWithinApprovedPath(target string) bool {
	return slices.ContainsFunc(c.files, func(a access) bool { return !a.isWrite && paths.IsWithin(a.resolvedPath, target) })
}
