package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockTimeout       = 30 * time.Second
	lockRetryInterval = 2 * time.Millisecond
)

// Lock takes an exclusive advisory lock on each regular file in paths. Hold it from reading the file until
// [Write] returns. The lock is on the inode, so it applies across processes, users and links. A missing file
// needs no lock, because [Write] never creates a file over an existing one.
func Lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for {
		// Holding no lock while waiting rules out a deadlock.
		var acquired lockSet
		busyIndex := slices.IndexFunc(paths, func(path string) bool { return !acquired.tryLock(path) })
		if busyIndex < 0 {
			return acquired.unlock, nil
		}
		acquired.unlock()
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf(
				"%s is locked by another process; retry when it has finished: %w",
				paths[busyIndex],
				ctx.Err(),
			)
		case <-time.After(lockRetryInterval):
		}
	}
}

type lockSet struct {
	locks []*flock.Flock
	files []fs.FileInfo
}

// tryLock returns false if the file is locked elsewhere or was replaced meanwhile.
func (s *lockSet) tryLock(path string) bool {
	info, err := os.Stat(path)
	isSameFile := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(s.files, isSameFile) {
		return true
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
	locked, err := lock.TryLock()
	if err != nil {
		// On a file system without locks, the check before the rename remains.
		return !errors.Is(err, fs.ErrNotExist)
	}
	if !locked {
		return false
	}
	s.locks, s.files = append(s.locks, lock), append(s.files, info)
	lockedInfo, lockedErr := lock.Stat()
	currentInfo, currentErr := os.Stat(path)
	return lockedErr == nil && currentErr == nil && isSameFile(lockedInfo) && isSameFile(currentInfo)
}

func (s *lockSet) unlock() {
	for _, lock := range s.locks {
		_ = lock.Close() // closing the descriptor releases the lock in any case
	}
}
