package search

import (
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"weft/plugins/tools/internal/charset"
)

const (
	maxFileBytes = 64 << 20
	// headBytes is the size of the first read. It covers most source files, and no more is read of a binary
	// file.
	headBytes = 64 << 10
)

var errTooLarge = errors.New("file exceeds the 64 MiB limit")

// A fileLoader reads files for one worker, and reuses its buffer. It makes system calls directly, because
// creating an [os.File] takes about as long as reading a small file.
type fileLoader struct {
	data []byte
	// The last file's directory stays open, so that opening a sibling does not resolve the full path again.
	dir   string
	dirFD int
}

func (l *fileLoader) close() {
	if l.dir != "" {
		l.dir = ""
		unix.Close(l.dirFD)
	}
}

func (l *fileLoader) openFile(path string) (int, error) {
	openAt := func(dirFD int, name string, flags int) (int, error) {
		return retryOnEINTR(func() (int, error) { return unix.Openat(dirFD, name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0) })
	}
	// The file may have been replaced by a pipe or a link since it was listed.
	const fileFlags = unix.O_NONBLOCK | unix.O_NOFOLLOW
	dir, name := filepath.Split(path)
	if dir != l.dir {
		l.close()
		fd, err := openAt(unix.AT_FDCWD, dir, unix.O_DIRECTORY)
		if err != nil {
			return openAt(unix.AT_FDCWD, path, fileFlags) // the file may be readable although dir is not
		}
		l.dir, l.dirFD = dir, fd
	}
	return openAt(l.dirFD, name, fileFlags)
}

// loadFile returns a file's bytes, which are valid until the next load. It reads no more
// than the head of a file that is binary under encodingName, or under detection if that is empty.
func (l *fileLoader) loadFile(path, encodingName string) ([]byte, error) {
	fd, err := l.openFile(path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	l.data = l.data[:0]
	if err := l.readUpTo(fd, headBytes); err != nil {
		return nil, err
	}
	if len(l.data) < headBytes {
		return l.data, nil
	}
	if charset.HasNUL(l.data) {
		if _, _, err := charset.Decode(l.data[:charset.HeadBytes], encodingName); err != nil {
			return nil, err
		}
	}
	err = l.readRest(fd)
	return l.data, err
}

func (l *fileLoader) readRest(fd int) error {
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return err
	}
	if info.Size > maxFileBytes {
		return errTooLarge
	}
	return l.readUpTo(fd, int(info.Size))
}

// readUpTo reads until l.data has size bytes or the file ends.
func (l *fileLoader) readUpTo(fd, size int) error {
	for len(l.data) < size {
		l.data = slices.Grow(l.data, size-len(l.data))
		n, err := retryOnEINTR(func() (int, error) { return unix.Read(fd, l.data[len(l.data):size]) })
		if n <= 0 {
			return err
		}
		l.data = l.data[:len(l.data)+n]
	}
	return nil
}

// retryOnEINTR repeats call while it fails with EINTR.
func retryOnEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
