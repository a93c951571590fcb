// Package storage locates and writes the TUI's files in the data directory.
package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// ProjectPath returns the path in dataDir/category that is reserved for the project at projectRoot.
func ProjectPath(dataDir, category, projectRoot string) string {
	sum := sha256.Sum256([]byte(projectRoot))
	return filepath.Join(dataDir, category, hex.EncodeToString(sum[:12]))
}

// WriteFile atomically replaces the file at path, and creates its directory if necessary.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// A SaveFailedMsg reports that a background write failed.
type SaveFailedMsg struct {
	Subject string // such as "the draft"
	Err     error
}

// Summary returns the text for the status line. It omits the path, which would push the cause off the line.
func (m SaveFailedMsg) Summary() string {
	cause := m.Err
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return m.Subject + " was not saved: " + cause.Error()
}
