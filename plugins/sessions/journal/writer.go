package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

// syncDelay batches writes into one sync, and is short enough for data to reach the disk within a
// second.
const syncDelay = 250 * time.Millisecond

// A writer implements [sdk.Journal]. It holds the lock of one session.
type writer struct {
	store *store
	id    string
	lock  *flock.Flock
	file  *os.File

	mu              sync.Mutex
	path            string         // the current path; file may have been opened in the staging directory
	size            int64          // the offset after the last complete line
	hasPartialWrite bool           // a failed write may have left bytes after size
	timer           *time.Timer    // non-nil while a sync is scheduled
	newDirs         []string       // directories whose entries are not synced yet
	syncErr         error          // returned by the next Append
	index           *artifactIndex // nil until the first scan
	released        bool
	pendingSyncs    sync.WaitGroup
}

// createJournal writes data to a locked staging directory, calls populateDir, and renames the
// directory to dir.
func (w *writer) createJournal(dir string, data []byte, populateDir func(stagingDir string) error) (err error) {
	if err := os.MkdirAll(w.store.sessionsDir(), dirMode); err != nil {
		return err
	}
	stagingDir, err := w.store.createStagingDir()
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			w.closeAfterFailure()
			_ = os.RemoveAll(stagingDir)
		}
	}()
	w.lock, err = tryLockDir(stagingDir)
	if err != nil {
		return err
	}
	w.path = filepath.Join(stagingDir, journalName)
	w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if err := w.writeAtomically(data); err != nil {
		return err
	}
	if err := populateDir(stagingDir); err != nil {
		return err
	}
	if err := os.Rename(stagingDir, dir); err != nil {
		return err
	}
	w.path = filepath.Join(dir, journalName)
	w.newDirs = []string{dir, w.store.sessionsDir(), w.store.dataDir}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.scheduleSync()
	return nil
}

// closeAfterFailure closes the file and the lock after createJournal or openJournal fails.
func (w *writer) closeAfterFailure() {
	if w.file != nil {
		_ = w.file.Close()
	}
	if w.lock != nil {
		_ = w.lock.Close()
	}
}

func (w *writer) Append(frames ...sdk.Frame) error {
	data, err := journalfmt.AppendFrames(nil, frames)
	if err != nil || len(data) == 0 {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.released {
		return sdk.ErrClosed
	}
	// After a failed scan the next one records the same files, at a sequence number that is no higher.
	if err := w.scanArtifacts(frames); err != nil {
		w.store.logger.Warn("scan artifacts", "session", w.id, "error", err)
	}
	err, w.syncErr = w.syncErr, nil
	if err == nil {
		err = w.writeAtomically(data)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == w.file.Name() {
			pathErr.Path = w.path
		}
		return w.store.wrapStorageError("store the session", err)
	}
	if title, ok := findLastTitle(frames); ok {
		writeTitle(filepath.Dir(w.path), title)
	}
	w.scheduleSync()
	return nil
}

// writeAtomically adds all of data, or none of it.
func (w *writer) writeAtomically(data []byte) error {
	if w.hasPartialWrite {
		if err := w.file.Truncate(w.size); err != nil {
			return err
		}
		w.hasPartialWrite = false
	}
	if _, err := w.file.Write(data); err != nil {
		w.hasPartialWrite = w.file.Truncate(w.size) != nil
		return err
	}
	w.size += int64(len(data))
	return nil
}

func (w *writer) scheduleSync() {
	if w.timer == nil {
		w.pendingSyncs.Add(1)
		w.timer = time.AfterFunc(syncDelay, w.syncToDisk)
	}
}

// syncToDisk runs on the timer's goroutine, and does not hold w.mu during disk I/O.
func (w *writer) syncToDisk() {
	defer w.pendingSyncs.Done()
	w.mu.Lock()
	dirs := w.newDirs
	w.timer, w.newDirs = nil, nil
	w.mu.Unlock()

	if err := w.file.Sync(); err != nil {
		w.mu.Lock()
		w.syncErr = err
		w.mu.Unlock()
	}
	for _, path := range dirs {
		// Some file systems cannot sync a directory, and that must not fail the turn.
		if dir, err := os.Open(path); err == nil {
			_ = dir.Sync()
			_ = dir.Close()
		}
	}
}

// Release starts the last sync and does not wait for it.
func (w *writer) Release() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.released {
		return nil
	}
	w.released = true
	isPending := w.timer != nil && w.timer.Stop()
	w.store.pendingCloses.Go(func() {
		if isPending {
			w.syncToDisk()
		}
		w.pendingSyncs.Wait()
		_ = w.file.Close()
	})
	w.store.repairWarnings.Delete(w.id)
	w.store.pendingTitleChecks.Delete(w.id)
	return errors.Join(w.syncErr, w.lock.Close())
}
