package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// unseenName is the empty file that marks a session for [sdk.SessionQuery.Unseen].
const unseenName = "unseen"

// SetUnseen implements [sdk.Journal].
func (w *writer) SetUnseen(unseen bool) error {
	path := filepath.Join(filepath.Dir(w.path), unseenName)
	if unseen {
		return os.WriteFile(path, nil, fileMode)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// isUnseen reports whether the session is marked, and no process has it open.
func (s *store) isUnseen(sessions sessionsDirFD, id string) bool {
	if unix.Faccessat(int(sessions), id+"/"+unseenName, unix.F_OK, 0) != nil {
		return false
	}
	sessionLock := flock.New(filepath.Join(s.ArtifactDir(id), lockName), flock.SetPermissions(fileMode))
	defer sessionLock.Close()
	acquired, _ := sessionLock.TryLock() // if TryLock fails, Acquire would fail too
	return acquired
}
