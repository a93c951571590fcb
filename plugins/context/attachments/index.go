package attachments

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/walk"
)

const (
	// A tree of more than maxFiles files, such as a home directory, is indexed only to shallowDepth.
	maxFiles     = 500_000
	shallowDepth = 3

	// walkIntervalFactor is the minimum ratio of the interval between slow walks to their duration.
	walkIntervalFactor = 10
	// refreshWaitTimeout is how long a completion waits for a new walk,
	// if the previous walk was faster than this.
	refreshWaitTimeout = 15 * time.Millisecond
	// firstWalkTimeout is how long a completion waits when there is no index. The host's timeout is 2 s.
	firstWalkTimeout = 1800 * time.Millisecond
	indexTTL         = time.Minute
)

// A pathIndex caches the project's paths. It walks the tree only on a completion
// request, and releases the paths indexTTL after the last request.
type pathIndex struct {
	host      sdk.Host
	workspace sdk.Workspace

	mu           sync.Mutex
	entries      []indexEntry
	walkedAt     time.Time // when the last walk ended; zero if nothing is cached
	walkDuration time.Duration
	walkDone     chan struct{} // closed when the running walk ends
	expiry       *time.Timer
}

// loadEntries returns the newest entries that are available within the timeout. An empty query
// matches only top-level entries, so it does not wait for the first walk.
func (x *pathIndex) loadEntries(ctx context.Context, query string) []indexEntry {
	done, wait := x.startRefresh()
	if query == "" && wait == firstWalkTimeout {
		// An error yields no completions.
		top, _ := walk.Files(ctx, x.workspace, x.workspace.Dir, walk.Options{MaxDepth: 1, IncludeDirs: true})
		return buildEntries(top)
	}
	if done != nil && wait > 0 {
		select {
		case <-done:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.entries
}

// startRefresh starts a walk if one is due, and returns how long the caller should wait for done.
func (x *pathIndex) startRefresh() (done <-chan struct{}, wait time.Duration) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.extendExpiry()
	isFast := x.walkDuration < refreshWaitTimeout
	if x.walkDone == nil && (isFast || time.Since(x.walkedAt) > walkIntervalFactor*x.walkDuration) {
		x.walkDone = make(chan struct{})
		x.host.Go(x.rebuildEntries)
	}
	switch {
	case x.walkedAt.IsZero():
		wait = firstWalkTimeout
	case isFast:
		wait = refreshWaitTimeout
	}
	return x.walkDone, wait
}

// extendExpiry resets the expiry timer. The caller must have locked x.mu.
func (x *pathIndex) extendExpiry() {
	if x.expiry == nil {
		x.expiry = time.AfterFunc(indexTTL, x.releaseEntries)
	}
	x.expiry.Reset(indexTTL)
}

func (x *pathIndex) releaseEntries() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.entries, x.walkedAt, x.walkDuration = nil, time.Time{}, 0
	if x.expiry != nil {
		x.expiry.Stop()
	}
}

func (x *pathIndex) rebuildEntries(ctx context.Context) {
	startTime := time.Now()
	list := buildEntries(x.walkFiles(ctx))
	x.mu.Lock()
	defer x.mu.Unlock()
	if ctx.Err() == nil {
		x.entries, x.walkedAt, x.walkDuration = list, time.Now(), time.Since(startTime)
		x.extendExpiry()
	}
	close(x.walkDone)
	x.walkDone = nil
}

func (x *pathIndex) walkFiles(ctx context.Context) []walk.File {
	for _, depth := range []int{0, shallowDepth, 1} {
		ctx, cancel := context.WithCancel(ctx)
		var count atomic.Int64
		files, err := walk.Files(ctx, x.workspace, x.workspace.Dir, walk.Options{MaxDepth: depth, Include: func(string) bool {
			if count.Add(1) > maxFiles {
				cancel()
			}
			return true
		}})
		cancel()
		if err == nil {
			return files
		}
	}
	return nil
}

// buildEntries returns entries for files, which must be sorted by path, and for their parent directories.
func buildEntries(files []walk.File) []indexEntry {
	entries := make([]indexEntry, 0, len(files)+len(files)/8)
	previous := ""
	for _, f := range files {
		for i := range len(f.Path) {
			if f.Path[i] == '/' && !strings.HasPrefix(previous, f.Path[:i+1]) {
				entries = appendEntry(entries, f.Path[:i+1])
			}
		}
		previous = f.Path
		if !strings.HasSuffix(f.Path, "/") {
			entries = appendEntry(entries, f.Path)
		}
	}
	return entries
}
