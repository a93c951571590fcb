package permissions

import (
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"weft/plugins/internal/shellscan"
)

const (
	// maxTraversalCost bounds one traversal. A directory costs 1, plus 1 for each entry if it has changed since
	// the last traversal.
	maxTraversalCost = 200_000
	maxDirectories   = 30_000
	// minStableAge is the minimum age of a directory's modification time that guarantees a different time after
	// any later change, even with coarse timestamps.
	minStableAge = 2 * time.Second
)

// A listing holds the entries of one directory that are relevant to permissions.
type listing struct {
	modTime    time.Time
	isComplete bool // the directory could be read
	dirs       []string
	// candidates are the symbolic links, and the files that may need approval.
	candidates []string
	// hasSearchIgnoreFile is set if the directory has ignore rules that git does not read.
	hasSearchIgnoreFile bool
	// hasSplittableName is set if xargs would split the name of an entry.
	hasSplittableName bool
}

// listingCache caches each directory's listing until the directory or the rules change.
type listingCache struct {
	mu      sync.Mutex
	ruleKey string
	byDir   map[string]listing
}

// listDirectory returns a directory's listing and the number of entries that it had to read.
func (ls *listingCache) listDirectory(
	dir, ruleKey string, isCandidate func(path string) bool,
) (_ listing, entryCount int) {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return listing{}, 0
	}
	ls.mu.Lock()
	l, ok := ls.byDir[dir]
	ok = ok && ls.ruleKey == ruleKey && l.modTime.Equal(info.ModTime())
	ls.mu.Unlock()
	if ok {
		return l, 0
	}

	entries, err := os.ReadDir(dir) // a command cannot read an unlistable directory either
	l = listing{modTime: info.ModTime(), isComplete: err == nil}
	for _, entry := range entries {
		name := entry.Name()
		l.hasSplittableName = l.hasSplittableName || shellscan.IsSplitByXargs(name)
		switch {
		case entry.IsDir():
			l.dirs = append(l.dirs, name)
		case entry.Type()&fs.ModeSymlink != 0 || isCandidate(strings.TrimSuffix(dir, "/")+"/"+name):
			l.candidates = append(l.candidates, name)
		case name == ".ignore" || name == ".rgignore":
			l.hasSearchIgnoreFile = true
		}
	}
	if l.isComplete && time.Since(l.modTime) > minStableAge {
		ls.storeListing(dir, ruleKey, l)
	}
	return l, len(entries)
}

func (ls *listingCache) storeListing(dir, ruleKey string, l listing) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byDir == nil || ls.ruleKey != ruleKey || len(ls.byDir) >= 2*maxDirectories {
		ls.ruleKey, ls.byDir = ruleKey, map[string]listing{}
	}
	ls.byDir[dir] = l
}
