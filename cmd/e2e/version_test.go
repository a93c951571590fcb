package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestVersionMatchesLatestChangelogEntry(t *testing.T) {
	t.Parallel()
	changelog, err := os.ReadFile("../../CHANGELOG.md")
	requireNoError(t, err)
	newest := regexp.MustCompile(`(?m)^## (\d\S*)`).FindSubmatch(changelog)
	if newest == nil {
		t.Fatal("CHANGELOG.md has no heading such as ## 1.2.3")
	}
	printed, err := exec.Command(filepath.Join(binDir, "weft"), "--version").Output()
	requireNoError(t, err)
	if expected := "weft version " + string(newest[1]) + "\n"; string(printed) != expected {
		t.Errorf("weft --version prints %q, expected %q; change Release in cmd/internal/cli/version.go", printed, expected)
	}
}
