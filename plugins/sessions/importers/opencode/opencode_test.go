package opencode

import (
	"path/filepath"
	"strings"
	"testing"

	"weft/plugins/sessions/importers/internal/importtest"
)

func TestImportMatchesArchives(t *testing.T) { importtest.Run(t, New()) }

func FuzzRead(f *testing.F) { importtest.Fuzz(f, New()) }

func TestImportReadsWriteAheadLog(t *testing.T) {
	path, _ := filepath.Abs("internal/sqlite/testdata/opencode.db")
	const expected = "# New\nses_1 \"New\", skipped 0\n> hello\nreply text:from the log\ndone\nnote "
	actual := importtest.Describe(t, New(), t.TempDir(), "OPENCODE_DB="+path)
	if !strings.HasPrefix(actual, expected) || strings.Count(actual, "# ") != 1 {
		t.Errorf("actual:\n%s", actual)
	}
}
