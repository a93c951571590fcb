package debuglog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogRotatesAtSizeLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "debug.log")
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	log.file.maxBytes = 1000
	for i := range 100 {
		log.Logger().Info("record", "index", i)
	}
	for _, name := range []string{path, path + ".1"} {
		info, err := os.Stat(name)
		if err != nil || info.Size() == 0 || info.Size() > 1000 || info.Mode().Perm() != 0o600 {
			t.Errorf("Stat(%s) = %v, %v; expected mode 0600 and 1 to 1000 bytes", name, info, err)
		}
	}
}

func TestOpenRejectsNonRegularFile(t *testing.T) {
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("Open of a directory returned %v", err)
	}
}
