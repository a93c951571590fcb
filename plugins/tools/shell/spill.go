package shell

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"weft/plugins/internal/asciicast"
)

const maxSpillBytes = 8 << 20

// spillFile stores output that is too long for the model. It is created on the first write, and a
// write error does not fail the command.
type spillFile struct {
	getDir    func() (string, error)
	file      *os.File
	writer    *bufio.Writer
	hash      hash.Hash // of the bytes written
	path      string    // set by finishFile, if the file was saved
	size      int
	truncated bool
	isNew     bool // no earlier command saved the same content
	err       error
}

func (s *spillFile) writeText(text []byte) {
	if s.file == nil && s.err == nil {
		s.err = s.createFile()
	}
	if s.truncated || s.err != nil {
		return
	}
	if remaining := maxSpillBytes - s.size; len(text) > remaining {
		text, s.truncated = text[:findRuneStart(text, remaining)], true
	}
	s.size += len(text)
	_, s.err = s.writer.Write(text)
}

func (s *spillFile) createFile() error {
	dir, err := s.getDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s.file, err = os.CreateTemp(dir, asciicast.TextPrefix+"*.txt")
	if err != nil {
		return err
	}
	s.hash = sha256.New()
	s.writer = bufio.NewWriterSize(io.MultiWriter(s.file, s.hash), 64<<10)
	return nil
}

// removeFile deletes the partially written file.
func (s *spillFile) removeFile() {
	if s.file != nil {
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
}

// finishFile closes the file and returns a sentence with its path. The file is named by its
// content, so that equal output gives an equal result and a repeated command is detectable.
func (s *spillFile) finishFile() string {
	if s.file != nil {
		s.err = errors.Join(s.writer.Flush(), s.file.Close())
	}
	if s.err == nil {
		s.path = filepath.Join(filepath.Dir(s.file.Name()), fmt.Sprintf("%s%x.txt", asciicast.TextPrefix, s.hash.Sum(nil)[:12]))
		_, statErr := os.Lstat(s.path)
		s.isNew = statErr != nil
		s.err = os.Rename(s.file.Name(), s.path)
	}
	switch {
	case s.err != nil:
		s.removeFile()
		s.path = ""
		if errno, ok := errors.AsType[syscall.Errno](s.err); ok {
			s.err = errno // omits the random name of the temporary file
		}
		return fmt.Sprintf("The output could not be saved: %v", s.err)
	case s.truncated:
		return fmt.Sprintf("The first %d MiB of the output are in %s", maxSpillBytes>>20, s.path)
	}
	return "The whole output is in " + s.path
}
