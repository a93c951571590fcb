package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReadDecodesByteOrderMarkAndEnforcesLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, content := range []string{"hi", "\xef\xbb\xbfhi", "\xff\xfeh\x00i\x00", "\xfe\xff\x00h\x00i"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if actual, err := Read(path, int64(len(content))); actual != "hi" || err != nil {
			t.Errorf("Read of %q = %q, %v", content, actual, err)
		}
		if _, err := Read(path, int64(len(content)-1)); err == nil {
			t.Errorf("Read of %q ignored the limit", content)
		}
	}
	if _, err := Read(filepath.Dir(path), 1<<20); err == nil {
		t.Error("Read accepted a directory")
	}
}
