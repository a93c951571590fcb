package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// A fileStat holds the fields of lstat that reveal a change. It is zero for an absent path.
type fileStat struct {
	Inode, LinkCount          uint64
	Size, ModTime, ChangeTime int64
	Mode                      uint32
}

func statPath(path string) (fileStat, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fileStat{}, nil
	case err != nil:
		return fileStat{}, err
	}
	return fileStat{
		Inode: stat.Ino, LinkCount: uint64(stat.Nlink), Mode: uint32(stat.Mode), //nolint:unconvert // The types differ by platform.
		Size: stat.Size, ModTime: stat.Mtim.Nano(), ChangeTime: stat.Ctim.Nano(),
	}, nil
}

func (s fileStat) getKind() fileKind {
	switch s.Mode & unix.S_IFMT {
	case 0:
		return kindAbsent
	case unix.S_IFREG:
		return kindRegular
	case unix.S_IFLNK:
		return kindSymlink
	case unix.S_IFDIR:
		return kindDirectory
	}
	return kindOther
}

// isBefore reports whether a file timestamp is certainly before moment. File
// systems use a coarse clock, and some store whole seconds.
func isBefore(timestamp int64, moment time.Time) bool {
	resolution := 12 * time.Millisecond
	if timestamp%int64(time.Second) == 0 {
		resolution = 2 * time.Second
	}
	return timestamp < moment.Add(-resolution).UnixNano()
}

// A fileState is a snapshot's record of one path. Its fields are exported for encoding/gob.
type fileState struct {
	Stat fileStat
	// Racy means that a later write could leave Stat equal, so the next scan reads the path again.
	Racy bool
	// Excluded means that scans skip the path and its descendants.
	Excluded bool
	// Missing means that an excluded path has been deleted or renamed.
	Missing bool
	// Hash and Extent locate the content in the snapshot's pack.
	Hash   string
	Extent extent
	// Object is set instead if the repository at Repository has a blob with the same bytes.
	Object, Repository string
}

func (s fileState) getVersion() version { return newVersion(s.Stat, s.Hash) }

// A node stays in its tree after its path is deleted, so that a tracked
// file that an ignore rule matches is still scanned if it reappears.
type node struct {
	fileState
	children map[string]*node
}

func (n *node) addChild(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	child := &node{}
	n.children[name] = child
	return child
}

// walkTree calls visit for n, which is at path, and for all its descendants.
func (n *node) walkTree(path string, visit func(path string, n *node)) {
	visit(path, n)
	for name, child := range n.children {
		child.walkTree(filepath.Join(path, name), visit)
	}
}

// A transition is a node whose state a scan has replaced.
type transition struct {
	path   string
	before fileState
	node   *node
}

// An excludeFunc returns the subset of newPaths that a snapshot must not cover.
type excludeFunc func(ctx context.Context, newPaths []string) (map[string]bool, error)

// A treeScan updates the Stat of nodes from the file system. It reads no file content.
type treeScan struct {
	startTime time.Time
	group     errgroup.Group

	mu          sync.Mutex
	transitions []transition
	discovered  []transition // nodes of the next depth, which exclude has not seen
}

// scanTree returns the transitions at and below rootPath, sorted by path. If exclude
// fails, the new paths are covered, and the result is valid despite the error.
func scanTree(ctx context.Context, rootPath string, root *node, exclude excludeFunc) ([]transition, error) {
	scan := &treeScan{startTime: time.Now()}
	scan.group.SetLimit(runtime.GOMAXPROCS(0))
	if root.Stat.getKind() != kindDirectory && !root.Excluded && readSample(rootPath, 0).Kind == kindDirectory {
		scan.discovered = []transition{{path: rootPath, node: root}}
	} else {
		scan.visitNode(rootPath, root)
	}
	var excludeErr error
	for {
		_ = scan.group.Wait() // the goroutines return no error
		batch := scan.discovered
		if len(batch) == 0 || ctx.Err() != nil {
			break
		}
		scan.discovered = nil
		newPaths := make([]string, len(batch))
		for i, item := range batch {
			newPaths[i] = item.path
		}
		excluded, err := exclude(ctx, newPaths)
		excludeErr = cmp.Or(excludeErr, err)
		for _, item := range batch {
			item.node.Excluded = excluded[item.path]
			if item.node.Excluded {
				scan.appendTransition(item)
			} else {
				scan.visitConcurrently(item.path, item.node)
			}
		}
	}
	slices.SortFunc(scan.transitions, func(a, b transition) int { return cmp.Compare(a.path, b.path) })
	return scan.transitions, cmp.Or(ctx.Err(), excludeErr)
}

func (s *treeScan) appendTransition(item transition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.transitions = append(s.transitions, item)
}

// visitConcurrently runs on the caller's goroutine if no worker is idle, because waiting could deadlock.
func (s *treeScan) visitConcurrently(path string, n *node) {
	visit := func() error {
		s.visitNode(path, n)
		return nil
	}
	if !s.group.TryGo(visit) {
		s.visitNode(path, n)
	}
}

func (s *treeScan) visitNode(path string, n *node) {
	if n.Excluded {
		return
	}
	stat, err := statPath(path)
	if err != nil { // An inaccessible path keeps its last known state.
		return
	}
	isStale := stat != n.Stat || n.Racy
	if isStale {
		if stat.getKind() != kindDirectory {
			s.markDescendantsAbsent(path, n)
		}
		s.appendTransition(transition{path, n.fileState, n})
		n.fileState = fileState{Stat: stat, Racy: stat.getKind() != kindAbsent && !isBefore(stat.ChangeTime, s.startTime)}
	}
	if stat.getKind() != kindDirectory {
		return
	}
	// A child's state must not be read once another goroutine visits it.
	var excludedNames []string
	for name, child := range n.children {
		switch {
		case child.Excluded:
			excludedNames = append(excludedNames, name)
		case child.Stat.getKind() == kindDirectory:
			s.visitConcurrently(path+"/"+name, child)
		default:
			s.visitNode(path+"/"+name, child)
		}
	}
	if isStale {
		s.discoverChildren(path, n, excludedNames)
	}
}

func (s *treeScan) markDescendantsAbsent(path string, n *node) {
	n.walkTree(path, func(path string, descendant *node) {
		if descendant != n && descendant.Stat.getKind() != kindAbsent {
			s.appendTransition(transition{path, descendant.fileState, descendant})
			descendant.fileState = fileState{}
		}
	})
}

func (s *treeScan) discoverChildren(path string, n *node, excludedNames []string) {
	entries, _ := os.ReadDir(path) // A change of the directory's mode makes it stale again.
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range excludedNames {
		child := n.children[name]
		_, exists := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int {
			return cmp.Compare(e.Name(), name)
		})
		if child.Missing == exists {
			s.transitions = append(s.transitions, transition{path + "/" + name, child.fileState, child})
			child.Missing = !exists
		}
	}
	for _, entry := range entries {
		if name := entry.Name(); name != ".git" && n.children[name] == nil {
			s.discovered = append(s.discovered, transition{path: path + "/" + name, node: n.addChild(name)})
		}
	}
}
