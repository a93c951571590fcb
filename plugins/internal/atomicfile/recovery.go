package atomicfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const writeRecordPrefix = "pending-write-"

// A writeRecord describes an in-place write that is in progress.
type writeRecord struct {
	Path       string
	BackupName string // the file, in the record's directory, that has the old content
	NewContent []byte
}

func saveWriteRecord(backupDir string, record writeRecord) (path string, err error) {
	path = filepath.Join(backupDir, writeRecordPrefix+record.BackupName)
	var encoded bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&encoded, gzip.BestSpeed) // the level is valid
	if err := errors.Join(gob.NewEncoder(compressor).Encode(record), compressor.Close()); err != nil {
		return path, err
	}
	return path, writeDurably(path, encoded.Bytes())
}

func loadWriteRecord(path string) (record writeRecord, err error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(encoded))
	if err != nil {
		return record, err
	}
	err = gob.NewDecoder(decompressor).Decode(&record)
	return record, err
}

// removeBackup ignores errors, because a leftover file only uses disk space.
func removeBackup(recordPath, backupPath string) {
	_ = os.Remove(recordPath)
	_ = os.Remove(backupPath)
}

// RecoverWrites rolls back the in-place writes with a backup in backupDir that a crash left incomplete, and
// returns their paths. It does not modify a file that was written completely or has been edited since.
func RecoverWrites(ctx context.Context, backupDir string) (restoredPaths []string, err error) {
	entries, err := os.ReadDir(backupDir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), writeRecordPrefix) {
			continue
		}
		recordPath := filepath.Join(backupDir, entry.Name())
		record, loadErr := loadWriteRecord(recordPath)
		if loadErr != nil {
			err = errors.Join(err, fmt.Errorf("read %s: %w", recordPath, loadErr))
			continue
		}
		backupPath := filepath.Join(backupDir, record.BackupName)
		isRestored, restoreErr := record.restoreIfTorn(ctx, backupPath)
		if restoreErr != nil && !errors.Is(restoreErr, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("restore %s from %s: %w", record.Path, backupPath, restoreErr))
			continue
		}
		if isRestored {
			restoredPaths = append(restoredPaths, record.Path)
		}
		if restoreErr == nil { // a missing file may be in a project that was moved
			removeBackup(recordPath, backupPath)
		}
	}
	return restoredPaths, err
}

func (r writeRecord) restoreIfTorn(ctx context.Context, backupPath string) (isRestored bool, err error) {
	unlock, err := Lock(ctx, r.Path)
	if err != nil {
		return false, err
	}
	defer unlock()
	oldContent, err := os.ReadFile(backupPath)
	if err != nil {
		return false, err
	}
	info, err := os.Lstat(r.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > int64(max(len(oldContent), len(r.NewContent))) {
		return false, err
	}
	current, err := os.ReadFile(r.Path)
	if err != nil || !isTornWrite(current, oldContent, r.NewContent) {
		return false, err
	}
	w, err := os.OpenFile(r.Path, os.O_WRONLY, 0)
	if err != nil {
		return false, err
	}
	defer w.Close()
	err = writeAndTruncate(w, oldContent)
	return err == nil, err
}

// isTornWrite reports whether current is an intermediate state of overwriting oldContent with newContent. After
// a power failure, any subset of the blocks may have been written, and an appended block may read as zeros.
func isTornWrite(current, oldContent, newContent []byte) bool {
	hasPossibleLength := len(current) >= len(oldContent) || len(current) == len(newContent)
	if !hasPossibleLength || bytes.Equal(current, oldContent) || bytes.Equal(current, newContent) {
		return false
	}
	for offset, value := range current {
		isOld := offset < len(oldContent) && value == oldContent[offset]
		isNew := offset < len(newContent) && value == newContent[offset]
		isUnwritten := offset >= len(oldContent) && value == 0
		if !isOld && !isNew && !isUnwritten {
			return false
		}
	}
	return true
}
