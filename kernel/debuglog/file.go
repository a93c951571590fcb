package debuglog

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const maxFileBytes = 8 << 20

// A rotatingFile appends to path, and renames it to path+".1" before it would exceed maxBytes.
// Several processes may append to the same path.
type rotatingFile struct {
	path     string
	maxBytes int64

	mu   sync.Mutex
	file *os.File
}

// openFile replaces r.file. It rejects a terminal or a pipe, so that records cannot corrupt a surface's output.
func (r *rotatingFile) openFile() error {
	if info, err := os.Stat(r.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", r.path)
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Chmod(0o600); err != nil {
		file.Close()
		return err
	}
	if r.file != nil {
		r.file.Close()
	}
	r.file = file
	return nil
}

func (r *rotatingFile) Write(record []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	info, err := r.file.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size()+int64(len(record)) > r.maxBytes {
		// The files differ if another process has already rotated the log.
		if current, err := os.Stat(r.path); err == nil && os.SameFile(info, current) {
			if err := os.Rename(r.path, r.path+".1"); err != nil {
				return 0, err
			}
		}
		if err := r.openFile(); err != nil {
			return 0, err
		}
	}
	return r.file.Write(record)
}

func (r *rotatingFile) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.file.Close()
}
