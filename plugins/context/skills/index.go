package skills

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
)

const (
	// The first frame needs only names, so the initial scan parses only files that may override their
	// name, among the first initialScanLimit. Other entries are named after their paths until the full
	// scan.
	initialScanLimit = 64
	unlimited        = math.MaxInt

	// recentIndex returns an index that is younger than indexTTL, or
	// waits up to rescanWaitTimeout for a rescan.
	indexTTL          = 250 * time.Millisecond
	rescanWaitTimeout = 10 * time.Millisecond
	// scanIntervalFactor is the minimum ratio of the interval between those rescans to their duration.
	scanIntervalFactor = 20
	// initialScanTimeout limits the wait for the initial scan on an unresponsive disk.
	initialScanTimeout = 2 * time.Second
)

// A skillIndex is the immutable result of one scan.
type skillIndex struct {
	entries  []entry // one for each name, in order of precedence
	shadowed []entry
	invalid  []entry
	commands []sdk.Command
}

// An indexLoader maintains the skillIndex. It scans only on demand, so it does no work while idle.
type indexLoader struct {
	workspace  sdk.Workspace
	newCommand func(entry) sdk.Command

	scanMu sync.Mutex
	cache  map[skillLocation]cachedEntry

	mu      sync.Mutex
	host    sdk.Host
	ready   <-chan struct{} // closed after the initial scan
	roots   []searchRoot
	index   *skillIndex
	staleAt time.Time
}

type cachedEntry struct {
	entry
	info os.FileInfo
}

func (l *indexLoader) startInitialScan(host sdk.Host) {
	ready, markReady := context.WithTimeout(context.Background(), initialScanTimeout)
	l.scanMu.Lock() // acquired here so that the initial scan runs first
	l.mu.Lock()
	l.host, l.ready, l.staleAt = host, ready.Done(), time.Now().Add(initialScanTimeout)
	l.mu.Unlock()
	host.Go(func(context.Context) {
		defer l.scanMu.Unlock()
		incomplete := l.scanRoots(initialScanLimit)
		markReady()
		if incomplete {
			l.scanRoots(unlimited)
		}
	})
}

// cachedIndex returns the last scan's result without I/O.
func (l *indexLoader) cachedIndex() *skillIndex {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index
}

// recentIndex returns the index after the initial scan. If the index is
// stale, it waits up to rescanWaitTimeout for a new one.
func (l *indexLoader) recentIndex() *skillIndex {
	l.mu.Lock()
	ready, stale := l.ready, time.Now().After(l.staleAt)
	if stale {
		l.staleAt = time.Now().Add(initialScanTimeout) // scanRoots sets the final value
	}
	l.mu.Unlock()
	if ready == nil { // the plugin has not started
		return l.cachedIndex()
	}
	<-ready
	if !stale {
		return l.cachedIndex()
	}
	ctx, cancel := context.WithTimeout(context.Background(), rescanWaitTimeout)
	defer cancel()
	return l.refreshIndex(ctx)
}

// refreshIndex rescans and returns the new index, or the cached index if ctx ends first.
func (l *indexLoader) refreshIndex(ctx context.Context) *skillIndex {
	done := make(chan struct{})
	l.host.Go(func(context.Context) {
		defer close(done)
		l.scanMu.Lock()
		defer l.scanMu.Unlock()
		l.scanRoots(unlimited)
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
	return l.cachedIndex()
}

// addRoot appends r with the lowest precedence, unless its path is already present.
func (l *indexLoader) addRoot(r searchRoot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.roots, func(other searchRoot) bool { return other.path == r.path }) {
		l.roots = append(l.roots, r)
	}
}

// scanRoots reads the files that have changed, and reports whether maxSkills
// left any unread. The caller must have locked l.scanMu.
func (l *indexLoader) scanRoots(maxSkills int) (incomplete bool) {
	l.mu.Lock()
	roots, startTime := l.roots, time.Now()
	l.mu.Unlock()

	next, cache, usedNames := &skillIndex{}, map[skillLocation]cachedEntry{}, map[string]bool{}
	for i, location := range findLocations(l.workspace, roots, maxSkills) {
		e := newEntryFromPath(location)
		switch {
		case location.err != nil:
		case maxSkills == unlimited, i < maxSkills && mayOverrideName(location):
			cache[location] = l.loadEntry(location)
			e = cache[location].entry
		default:
			incomplete = true
		}
		switch name := strings.ToLower(e.name); {
		case e.err != nil:
			next.invalid = append(next.invalid, e)
		case usedNames[name]:
			next.shadowed = append(next.shadowed, e)
		default:
			usedNames[name], next.entries = true, append(next.entries, e)
		}
	}
	// An invalid file also becomes a command, so that running it reports the error.
	for _, e := range slices.Concat(next.entries, next.invalid) {
		if e.userInvocable && isMarkdown(e.path) && (e.err == nil || !usedNames[strings.ToLower(e.name)]) {
			next.commands = append(next.commands, l.newCommand(e))
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cache, l.index = cache, next
	l.staleAt = time.Now().Add(max(indexTTL, scanIntervalFactor*time.Since(startTime)))
	return incomplete
}

func (l *indexLoader) loadEntry(location skillLocation) cachedEntry {
	info, err := os.Stat(location.target)
	if old := l.cache[location]; err == nil && old.info != nil && os.SameFile(old.info, info) &&
		old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()) {
		return old
	}
	f, err := readFile(location)
	if err != nil {
		location.err = err
		return cachedEntry{entry: newEntryFromPath(location)}
	}
	return cachedEntry{f.entry, info}
}

// findEntry returns the valid or invalid entry called name, or else the entry whose path implies name.
func (s *skillIndex) findEntry(name string) (entry, bool) {
	all := slices.Concat(s.entries, s.invalid)
	i := slices.IndexFunc(all, func(e entry) bool { return strings.EqualFold(e.name, name) })
	if i < 0 {
		i = slices.IndexFunc(all, func(e entry) bool { return strings.EqualFold(newEntryFromPath(e.skillLocation).name, name) })
	}
	if i < 0 {
		return entry{}, false
	}
	return all[i], true
}

func (s *skillIndex) listModelInvocable() []entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return !e.modelInvocable })
}
