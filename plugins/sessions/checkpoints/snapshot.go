package checkpoints

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"weft/plugins/internal/paths"
)

// maxPackBytes bounds the compressed copies of one snapshot.
const maxPackBytes = 1 << 30

// An extent is the byte range of one gzip stream in a pack.
type extent struct{ Offset, Length int64 }

// A logRecord is one of: the project's root, the state of a path, or the set of running calls.
type logRecord struct {
	ProjectRoot string

	Root, Path string
	State      fileState

	HasCalls bool
	Calls    []*trackedCall
}

// A snapshot is the last scanned state of some directory trees. Its write-ahead
// log and its pack of file contents let another process rebuild it after a crash.
type snapshot struct {
	roots     map[string]*node
	log, pack *os.File

	unwritten  bytes.Buffer // log records since the last commit
	encoder    *gob.Encoder
	compressor compressor
	extents    map[string]extent // by hash
	packSize   int64
	// baseline, if set, names the files that need no copy.
	baseline *baseline
	// fileCount is read concurrently, to show progress.
	fileCount atomic.Int64
}

func openSnapshotFiles(basePath string, flags int) (*snapshot, error) {
	log, err := os.OpenFile(basePath+".log", flags, 0o600)
	if err != nil {
		return nil, err
	}
	pack, err := os.OpenFile(basePath+".pack", flags, 0o600)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	s := &snapshot{roots: map[string]*node{}, extents: map[string]extent{}, log: log, pack: pack}
	s.encoder = gob.NewEncoder(&s.unwritten)
	return s, nil
}

func createSnapshot(basePath, projectRoot string) (*snapshot, error) {
	if err := os.MkdirAll(filepath.Dir(basePath), 0o700); err != nil {
		return nil, err
	}
	s, err := openSnapshotFiles(basePath, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	s.appendRecord(logRecord{ProjectRoot: projectRoot})
	return s, nil
}

// replaySnapshot rebuilds a snapshot from its log, up to the first incomplete record,
// and returns the calls that were running. The caller must not call commitLog on the result. Paths are
// rebased onto projectRoot, in case the project has moved.
func replaySnapshot(basePath, projectRoot string) (*snapshot, []*trackedCall, error) {
	s, err := openSnapshotFiles(basePath, os.O_RDWR)
	if err != nil {
		return nil, nil, err
	}
	var calls []*trackedCall
	var loggedRoot string
	rebase := func(path string) string { return paths.Rebase(path, loggedRoot, projectRoot) }
	for decoder := gob.NewDecoder(bufio.NewReader(s.log)); ; {
		var record logRecord
		if decoder.Decode(&record) != nil {
			break
		}
		switch {
		case record.ProjectRoot != "":
			loggedRoot = record.ProjectRoot
		case record.HasCalls:
			calls = record.Calls
		case paths.IsWithin(record.Root, record.Path):
			record.State.Repository = rebase(record.State.Repository)
			s.findNode(rebase(record.Root), rebase(record.Path), true).fileState = record.State
			s.packSize = max(s.packSize, record.State.Extent.Offset+record.State.Extent.Length)
		}
	}
	for _, c := range calls {
		for i, root := range c.Roots {
			c.Roots[i] = rebase(root)
		}
	}
	return s, calls, nil
}

// findNode returns the node of path in the tree at root. Unless create is set, it
// returns nil for a path that the tree lacks.
func (s *snapshot) findNode(root, path string, create bool) *node {
	if s.roots[root] == nil && create {
		s.roots[root] = &node{}
	}
	n := s.roots[root]
	if n == nil || !paths.IsWithin(root, path) {
		return nil
	}
	for name := range strings.FieldsFuncSeq(path[len(root):], func(r rune) bool { return r == '/' }) {
		switch {
		case n.children[name] != nil:
			n = n.children[name]
		case create:
			n = n.addChild(name)
		default:
			return nil
		}
	}
	return n
}

func (s *snapshot) appendRecord(record logRecord) {
	_ = s.encoder.Encode(record) // The type is encodable, and a bytes.Buffer does not fail.
}

// commitLog writes the buffered records. After a failure, the next commit writes the remainder.
func (s *snapshot) commitLog() error {
	_, err := s.unwritten.WriteTo(s.log)
	if s.unwritten.Len() == 0 {
		s.unwritten = bytes.Buffer{}
	}
	return err
}

func (s *snapshot) syncFiles() error { return errors.Join(s.pack.Sync(), s.log.Sync()) }

func (s *snapshot) close() error {
	if s == nil {
		return nil
	}
	return errors.Join(s.pack.Close(), s.log.Close())
}

// refreshTree scans the tree at root and copies every changed file. The transitions are valid even if
// it returns an error.
func (s *snapshot) refreshTree(ctx context.Context, root string, exclude excludeFunc) ([]transition, error) {
	transitions, err := scanTree(ctx, root, s.findNode(root, root, true), exclude)
	// Small files are copied first, so that large files cannot exhaust maxPackBytes before them.
	bySize := slices.SortedStableFunc(slices.Values(transitions), func(a, b transition) int {
		return cmp.Compare(a.node.Stat.Size, b.node.Stat.Size)
	})
	for _, item := range bySize {
		if ctx.Err() != nil {
			return transitions, ctx.Err()
		}
		if copyErr := s.copyContent(item.path, item.node); copyErr != nil {
			item.node.Racy = true // The next scan retries.
			err = cmp.Or(err, copyErr)
		}
		if item.node.fileState != item.before {
			s.appendRecord(logRecord{Root: root, Path: item.path, State: item.node.fileState})
		}
	}
	return transitions, err
}

func (s *snapshot) copyContent(path string, n *node) error {
	if n.Stat.getKind() != kindRegular && n.Stat.getKind() != kindSymlink {
		return nil
	}
	s.fileCount.Add(1)
	if blob, ok := s.baseline.findBlob(path, n.Stat); ok {
		n.Object, n.Repository = blob.object, blob.repository
		return nil
	}
	if s.packSize > maxPackBytes {
		return nil
	}
	content := readSample(path, maxFileBytes)
	if content.Hash == "" {
		return nil
	}
	n.Hash = content.Hash
	if known, ok := s.extents[n.Hash]; ok {
		n.Extent = known
		return nil
	}
	compressed, err := s.compressor.compressBytes(content.data)
	if err != nil {
		return err
	}
	if _, err := s.pack.WriteAt(compressed, s.packSize); err != nil {
		return errors.Join(err, s.pack.Truncate(s.packSize))
	}
	n.Extent = extent{s.packSize, int64(len(compressed))}
	s.extents[n.Hash] = n.Extent
	s.packSize += n.Extent.Length
	return nil
}

// exportContent copies the content of state from the pack to store, if the pack has it.
func (s *snapshot) exportContent(state fileState, store *blobStore) error {
	if state.Extent.Length == 0 || store.hasContent(state.Hash) {
		return nil
	}
	compressed := make([]byte, state.Extent.Length)
	if _, err := s.pack.ReadAt(compressed, state.Extent.Offset); err != nil {
		return err
	}
	return store.writeCompressed(state.Hash, compressed)
}
