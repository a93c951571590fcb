package vendorauth

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"uuid"

	"github.com/google/renameio/v2"
)

// loadOrCreateHostID returns the ID that identifies this installation to OpenAI. The ID is not secret, and
// persists after a logout.
func loadOrCreateHostID(dataDir string) (string, error) {
	const prefix = "urn:uuid:"
	path := filepath.Join(dataDir, "host-id")
	if text, err := os.ReadFile(path); err == nil && strings.HasPrefix(string(text), prefix) {
		return strings.TrimSpace(string(text)), nil
	}
	id := prefix + uuid.NewV4().String()
	err := os.MkdirAll(dataDir, 0o700)
	if err == nil {
		err = renameio.WriteFile(path, []byte(id+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("save the host ID to %s: %w", path, err)
	}
	return id, nil
}
