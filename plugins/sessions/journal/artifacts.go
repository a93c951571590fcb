package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// indexName is the append-only file that gives each artifact its sequence number.
const indexName = "artifacts.jsonl"

// unknownSeq marks an artifact that was written before its session had an index.
const unknownSeq = -1

// An indexRecord is one line of the index. If Path is set, Seq is that artifact's sequence number.
// Otherwise the record marks a scan at generation Seq.
type indexRecord struct {
	Path string `json:"path,omitempty"`
	Seq  int64  `json:"seq"`
}

// An artifactIndex is the folded content of a session's index file.
type artifactIndex struct {
	seqByPath map[string]int64
	// scannedSeq is the generation of the last scan, or unknownSeq.
	scannedSeq int64
}

// readIndex reads the index in dir. It skips damaged lines, whose artifacts are then treated as
// unrecorded.
func readIndex(dir string) (*artifactIndex, error) {
	data, err := os.ReadFile(filepath.Join(dir, indexName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseIndex(data), nil
}

func parseIndex(data []byte) *artifactIndex {
	index := &artifactIndex{seqByPath: map[string]int64{}, scannedSeq: unknownSeq}
	for line := range bytes.Lines(data) {
		var record indexRecord
		if json.Unmarshal(line, &record) == nil && record.Seq >= unknownSeq && record.Seq < math.MaxInt64 {
			index.applyRecord(record)
		}
	}
	return index
}

// applyRecord keeps the lowest sequence number of a path, so that recording an
// artifact again never removes it from a fork.
func (x *artifactIndex) applyRecord(record indexRecord) {
	if record.Path == "" {
		x.scannedSeq = record.Seq
		return
	}
	previous, found := x.seqByPath[record.Path]
	if !found || record.Seq < previous {
		x.seqByPath[record.Path] = record.Seq
	}
}

// lookupSeq returns the recorded sequence number of an artifact. For one that is
// not recorded, it returns the lowest that is possible: the first after the last scan.
func (x *artifactIndex) lookupSeq(path string) int64 {
	seq, found := x.seqByPath[path]
	switch {
	case found:
		return seq
	case x.scannedSeq == unknownSeq:
		return unknownSeq
	}
	return x.scannedSeq + 1
}

// appendRecords appends records to the index in dir. It writes a line feed first, to terminate a
// partial line left by a crash.
func appendRecords(dir string, records ...indexRecord) error {
	lines := bytes.NewBufferString("\n")
	encoder := json.NewEncoder(lines)
	for _, record := range records {
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(filepath.Join(dir, indexName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(lines.Bytes())
	return errors.Join(err, file.Close())
}

// listArtifacts returns the relative paths of a session's artifacts. Files may
// disappear during the walk, since the session may be in the middle of a turn.
func listArtifacts(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && isArtifact(path) {
			paths = append(paths, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return paths, err
}

func isArtifact(path string) bool {
	reserved := []string{journalName, lockName, titleName, newTitleName, indexName, unseenName}
	return !slices.Contains(reserved, path) && !strings.HasPrefix(path, partialLinePrefix)
}

// RecordArtifact implements [sdk.Journal].
func (w *writer) RecordArtifact(path string, seq int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.released {
		return sdk.ErrClosed
	}
	if err := w.addRecords(indexRecord{Path: path, Seq: seq}); err != nil {
		return w.store.wrapStorageError("record the artifact "+path, err)
	}
	return nil
}

func (w *writer) addRecords(records ...indexRecord) error {
	if err := appendRecords(filepath.Dir(w.path), records...); err != nil {
		return err
	}
	if w.index != nil {
		for _, record := range records {
			w.index.applyRecord(record)
		}
	}
	return nil
}

// scanArtifacts records the files that no plugin has recorded. It runs before
// each prompt, which is where a user can fork.
func (w *writer) scanArtifacts(frames []sdk.Frame) (err error) {
	first := slices.IndexFunc(frames, func(f sdk.Frame) bool { return f.TurnStart != nil || f.Prompt != nil })
	if first < 0 {
		return nil
	}
	dir, generation := filepath.Dir(w.path), max(frames[first].Seq-1, 0)
	if w.index == nil {
		w.index, err = readIndex(dir)
		if err != nil {
			return err
		}
	}
	paths, err := listArtifacts(dir)
	if err != nil {
		return err
	}
	var records []indexRecord
	for _, path := range paths {
		if _, found := w.index.seqByPath[path]; !found {
			records = append(records, indexRecord{Path: path, Seq: min(w.index.lookupSeq(path), generation)})
		}
	}
	return w.addRecords(append(records, indexRecord{Seq: generation})...)
}
