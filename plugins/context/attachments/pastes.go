package attachments

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"weft/plugins/internal/imageutil"
	"weft/plugins/internal/mention"
)

func (p *Plugin) pastesDir() string { return filepath.Join(p.workspace.DataDir, "pastes") }

func (p *Plugin) storePaste(_ context.Context, image []byte) (string, error) {
	if imageutil.DetectMediaType(image) != "image/png" {
		return "", errors.New("pasted data is not a PNG image")
	}
	if err := os.MkdirAll(p.pastesDir(), 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(p.pastesDir(), fmt.Sprintf("%.8x.png", sha256.Sum256(image)))
	return mention.Write(path), os.WriteFile(path, image, 0o600)
}

// deleteExpiredPastes deletes the files in dir that are older than pasteLifetime. A
// session stores its own copy of each image that was sent.
func deleteExpiredPastes(dir string, logger *slog.Logger) {
	entries, _ := os.ReadDir(dir) // dir may not exist yet
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) <= pasteLifetime {
			continue
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil { // retried at the next start
			logger.Warn("delete expired paste", "error", err)
		}
	}
}
