package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecoverWritesRestoresOnlyTornFiles(t *testing.T) {
	const oldContent = "old content"
	for name, c := range map[string]struct{ newContent, current, expected string }{
		"partly written":     {"NEW CONTENT, LONGER", "NEW content", oldContent},
		"partly extended":    {"NEW CONTENT, LONGER", "NEW CONTENT, \x00\x00", oldContent},
		"not truncated":      {"NEW", "NEW content", oldContent},
		"not started":        {"NEW", oldContent, oldContent},
		"complete":           {"NEW", "NEW", "NEW"},
		"edited afterward":   {"NEW", "user's text", "user's text"},
		"emptied afterward":  {"NEW", "", ""},
		"extended afterward": {"NEW", "NEW content!", "NEW content!"},
	} {
		t.Run(name, func(t *testing.T) {
			backupDir, path := t.TempDir(), filepath.Join(t.TempDir(), "file")
			requireNoError(t, os.WriteFile(path, []byte(c.current), 0o600))
			requireNoError(t, os.Link(path, path+".link"))
			requireNoError(t, writeDurably(filepath.Join(backupDir, "backup"), []byte(oldContent)))
			_, err := saveWriteRecord(backupDir, writeRecord{path, "backup", []byte(c.newContent)})
			requireNoError(t, err)

			restoredPaths, err := RecoverWrites(t.Context(), backupDir)
			requireNoError(t, err)
			actual, err := os.ReadFile(path + ".link")
			requireNoError(t, err)
			if string(actual) != c.expected || (len(restoredPaths) == 1) != (c.current != c.expected) {
				t.Errorf("content = %q, expected %q; restoredPaths = %v", actual, c.expected, restoredPaths)
			}
			if entries, _ := os.ReadDir(backupDir); len(entries) != 0 {
				t.Errorf("backupDir still contains %v", entries)
			}
		})
	}
}
