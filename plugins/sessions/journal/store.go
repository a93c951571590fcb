package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

const (
	journalName = "journal.jsonl"
	dirMode     = 0o700
	fileMode    = 0o600
	maxIDLength = 128
	// staleStagingAge is the age after which a staging directory is treated as left by a crash.
	staleStagingAge = time.Hour
)

type store struct {
	dataDir string
	root    string
	logger  *slog.Logger
	// repairWarnings maps the ID of a locked session to a description of the repair that Acquire made.
	repairWarnings sync.Map
	// pendingTitleChecks contains the IDs of locked sessions whose title file the next Replay verifies.
	pendingTitleChecks sync.Map
	// pendingCloses tracks released journals whose final sync is in progress.
	pendingCloses sync.WaitGroup
}

func (s *store) sessionsDir() string { return filepath.Join(s.dataDir, "sessions") }

// stagingDir returns the directory for sessions that are being created or deleted, so that no process
// observes a partial session.
func (s *store) stagingDir() string { return filepath.Join(s.dataDir, "staging") }

// resolveSessionDir validates id, which may be user input, and returns its directory. Every conversion
// from an ID to a path must use it.
func (s *store) resolveSessionDir(id string) (string, bool) {
	if !isValidID(id) {
		return "", false
	}
	return filepath.Join(s.sessionsDir(), id), true
}

func isValidID(id string) bool {
	return id != "" && id[0] != '.' && len(id) <= maxIDLength && !strings.ContainsAny(id, "/\x00")
}

// ArtifactDir implements [sdk.Store]. It returns "" if id is invalid.
func (s *store) ArtifactDir(id string) string {
	dir, _ := s.resolveSessionDir(id)
	return dir
}

func (s *store) Create(header sdk.Header, frames []sdk.Frame) (sdk.Journal, error) {
	dir, ok := s.resolveSessionDir(header.ID)
	if !ok {
		return nil, fmt.Errorf("invalid session ID %q", header.ID)
	}
	data, err := journalfmt.EncodeProjectHeader(header, s.registerProject(header.Root))
	if err != nil {
		return nil, err
	}
	data, err = journalfmt.AppendFrames(data, frames)
	if err != nil {
		return nil, err
	}
	s.removeStaleStagingDirs()
	w := &writer{store: s, id: header.ID}
	populateDir := func(stagingDir string) error {
		if title, ok := findLastTitle(frames); ok {
			writeTitle(stagingDir, title)
		}
		var generation int64
		if len(frames) > 0 {
			generation = frames[len(frames)-1].Seq
		}
		return s.inheritArtifacts(header, generation, stagingDir)
	}
	err = w.createJournal(dir, data, populateDir)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("session %s already exists", header.ID)
	case err != nil:
		return nil, s.wrapStorageError("store the session", err)
	}
	return w, nil
}

func (s *store) Acquire(id string) (sdk.Journal, error) {
	dir, sessionLock, err := s.lockSession(id)
	if err != nil {
		return nil, err
	}
	w := &writer{store: s, id: id, lock: sessionLock}
	if err := w.openJournal(dir); err != nil {
		w.closeAfterFailure()
		return nil, err
	}
	s.pendingTitleChecks.Store(id, true)
	s.updateSessionProject(id)
	return w, nil
}

func (s *store) Delete(id string) error {
	dir, sessionLock, err := s.lockSession(id)
	if err != nil {
		return err
	}
	defer sessionLock.Close()
	if err := s.removeSessionDir(dir); err != nil {
		return s.wrapStorageError("delete session "+id, err)
	}
	return nil
}

func (s *store) removeSessionDir(dir string) error {
	s.removeStaleStagingDirs()
	trashDir, err := s.createStagingDir()
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(dir, filepath.Join(trashDir, "deleted")), os.RemoveAll(trashDir))
}

func (s *store) createStagingDir() (string, error) {
	if err := os.MkdirAll(s.stagingDir(), dirMode); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.stagingDir(), "")
}

// removeStaleStagingDirs removes directories left by a killed Create or Delete. The next call retries
// any failure.
func (s *store) removeStaleStagingDirs() {
	entries, _ := os.ReadDir(s.stagingDir())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleStagingAge {
			_ = os.RemoveAll(filepath.Join(s.stagingDir(), entry.Name()))
		}
	}
}
