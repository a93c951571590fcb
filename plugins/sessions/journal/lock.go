package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"weft/kernel/sdk"
)

const lockName = "lock"

// lockSession makes this process the only writer of session id, until sessionLock is closed or the
// process exits.
func (s *store) lockSession(id string) (dir string, sessionLock *flock.Flock, err error) {
	dir, ok := s.resolveSessionDir(id)
	if !ok {
		return "", nil, newNotFoundError(id)
	}
	sessionLock, err = tryLockDir(dir)
	switch {
	case err != nil:
		return "", nil, s.wrapOpenError(id, err)
	case !sessionLock.Locked():
		return "", nil, newInUseError(id, sessionLock.Path())
	}
	return dir, sessionLock, nil
}

// tryLockDir tries to lock dir without blocking. Go opens every file close-on-exec, so a command that
// outlives weft does not inherit the lock.
func tryLockDir(dir string) (*flock.Flock, error) {
	sessionLock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(fileMode))
	locked, err := sessionLock.TryLock()
	if locked {
		// The process ID is used only in an error message, so a full disk must not prevent locking.
		_ = os.WriteFile(sessionLock.Path(), []byte(strconv.Itoa(os.Getpid())), fileMode)
	}
	return sessionLock, err
}

func newInUseError(id, lockPath string) error {
	lockHolder := "another process"
	content, _ := os.ReadFile(lockPath)
	if pid, err := strconv.Atoi(string(content)); err == nil {
		lockHolder = fmt.Sprintf("process %d", pid)
	}
	return &sdk.Error{
		Code:    sdk.ErrInUse.Code,
		Message: fmt.Sprintf("session %s is in use by %s", id, lockHolder),
		Hint:    "quit weft there first, or start a new session",
	}
}
