package journal

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"weft/kernel/sdk"
)

// inheritArtifacts links the parent's artifacts into stagingDir, and writes the new session's index.
// generation is the sequence number of the new session's last frame.
func (s *store) inheritArtifacts(header sdk.Header, generation int64, stagingDir string) error {
	parent, ok := s.resolveSessionDir(header.Parent)
	var records []indexRecord
	if ok && header.InheritsArtifacts() {
		var err error
		records, err = listIndexedArtifacts(parent)
		if err != nil {
			return err
		}
	}
	var inherited []indexRecord
	for _, record := range records {
		if header.ForkSeq > 0 && record.Seq >= header.ForkSeq {
			continue
		}
		err := linkOrCopy(filepath.Join(parent, record.Path), filepath.Join(stagingDir, record.Path))
		// The parent may be in the middle of a turn, or deleted.
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		// After a rewind, the parent's sequence numbers exceed those of the frames that were copied.
		record.Seq = min(record.Seq, generation)
		inherited = append(inherited, record)
	}
	return appendRecords(stagingDir, append(inherited, indexRecord{Seq: generation})...)
}

// listIndexedArtifacts returns every artifact in dir with its sequence number.
func listIndexedArtifacts(dir string) ([]indexRecord, error) {
	paths, err := listArtifacts(dir)
	if err != nil {
		return nil, err
	}
	index, err := readIndex(dir)
	if err != nil {
		return nil, err
	}
	unindexed := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return index.lookupSeq(path) != unknownSeq })
	inferred, err := inferSeqs(dir, unindexed)
	if err != nil {
		return nil, err
	}
	records := make([]indexRecord, len(paths))
	for i, path := range paths {
		records[i] = indexRecord{Path: path, Seq: max(index.lookupSeq(path), inferred[path])}
	}
	return records, nil
}

func linkOrCopy(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), dirMode); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	return copyFile(from, to, info.ModTime())
}

// copyFile keeps the modification time, as a hard link does.
func copyFile(from, to string, modTime time.Time) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, modTime, modTime))
}
