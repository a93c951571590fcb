package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

const partialLinePrefix = "torn-"

// openJournal opens the journal of the locked session in dir for appending.
func (w *writer) openJournal(dir string) (err error) {
	w.path = filepath.Join(dir, journalName)
	w.file, err = os.OpenFile(w.path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return w.store.wrapOpenError(w.id, err)
	}
	// Replay reports a damaged header. Only a journal in a newer format must not be modified.
	line, _ := readHeaderLine(w.file)
	first, _ := journalfmt.DecodeHeader(line)
	if err := first.CheckVersion(w.id); err != nil {
		return err
	}
	if err := w.repairLastLine(); err != nil {
		return w.store.wrapStorageError("repair session "+w.id, err)
	}
	return nil
}

// repairLastLine moves a partial last line to a separate file, so that the next append starts on a new
// line.
func (w *writer) repairLastLine() error {
	end, err := w.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	w.size, err = findLastLineEnd(w.file, end)
	if err != nil {
		return err
	}
	tail := make([]byte, end-w.size)
	if len(tail) > 0 {
		if _, err := w.file.ReadAt(tail, w.size); err != nil {
			return err
		}
		savedPath, err := savePartialLine(tail, filepath.Dir(w.path))
		if err != nil {
			return err
		}
		if err := w.file.Truncate(w.size); err != nil {
			return err
		}
		w.store.repairWarnings.Store(
			w.id,
			fmt.Sprintf("the journal's last line was truncated; its %d bytes were saved to %s", len(tail), savedPath),
		)
	}
	var lines []byte
	if w.size == 0 {
		lines, err = journalfmt.EncodeHeader(w.store.newFallbackHeader(w.id))
		if err != nil {
			return err
		}
	}
	lines, err = journalfmt.AppendFrames(lines, recoverFrames(tail))
	if err != nil || len(lines) == 0 {
		return err
	}
	return w.writeAtomically(lines)
}

// newFallbackHeader returns a replacement for an unreadable header. It assigns the session to the
// project that opens it.
func (s *store) newFallbackHeader(id string) sdk.Header {
	return sdk.Header{ID: id, Root: s.root, Kind: sdk.KindUser}
}

// findLastLineEnd returns the offset after the last line feed before end, or 0.
func findLastLineEnd(file io.ReaderAt, end int64) (int64, error) {
	buffer := make([]byte, 4096)
	for end > 0 {
		start := max(0, end-int64(len(buffer)))
		chunk := buffer[:end-start]
		if _, err := file.ReadAt(chunk, start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, nil
}

// savePartialLine writes line to a new file in dir, and returns the file's path.
func savePartialLine(line []byte, dir string) (string, error) {
	file, err := os.CreateTemp(dir, partialLinePrefix+"*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(line)
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
