package trust

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func writeFile(t testing.TB, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestContentChangeRevokesTrust(t *testing.T) {
	for _, changedFile := range []string{"settings", "check.sh", "later.sh", "plugins/a/new.py", "plugins/a/main.py"} {
		root, _ := filepath.EvalSymlinks(t.TempDir())
		ws := sdk.Workspace{Root: root, Dir: root, DataDir: t.TempDir()}
		for _, name := range []string{"settings", "check.sh", "plugins/a/main.py"} {
			writeFile(t, root, name, "one")
		}
		openProject := func() *Project {
			return Open(ws, func() []sdk.TrustItem {
				return []sdk.TrustItem{
					{Path: filepath.Join(root, "settings"), Text: "./check.sh >> log; sh later.sh"},
					{Path: filepath.Join(root, "plugins")},
				}
			})
		}
		untrusted := openProject()
		if untrusted.Trusted() || untrusted.Check() == nil || len(untrusted.Pending()) != 2 || untrusted.Grant() != nil {
			t.Fatal("new project is already trusted, or Grant failed")
		}
		running := openProject()
		writeFile(t, root, "log", "a line")
		if err := running.Check(); !running.Trusted() || err != nil {
			t.Fatalf("project is not trusted after Grant: %v", err)
		}
		if !running.Covers(filepath.Join(root, "plugins/a/x")) || !running.Covers(filepath.Join(root, "check.sh")) ||
			running.Covers(filepath.Join(root, "log")) {
			t.Error("Covers matches the wrong files")
		}
		writeFile(t, root, changedFile, "two")
		if running.Check() == nil || openProject().Trusted() {
			t.Errorf("project is still trusted after a change to %s", changedFile)
		}
	}
}

func TestFindScriptsReturnsExecutedFiles(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.sh", "bin/plain", "my dir/b.py", "Makefile", "data.db", "out.sh"} {
		writeFile(t, root, name, "")
	}
	for text, expected := range map[string]string{
		`"$CLAUDE_PROJECT_DIR"/a.sh --db data.db > out.sh`: "a.sh",
		`${ROOT:-.}/a.sh`:                           "a.sh",
		`$ROOT/a.sh&&bash -e bin/plain`:             "a.sh bin/plain",
		`python3 "my dir/b.py"; make lint`:          "Makefile my dir/b.py",
		`my\ dir/b.py`:                              "my dir/b.py",
		`{"command":"node","args":["bin/plain"]}`:   "bin/plain",
		root + `/a.sh /etc/profile ../a.sh data.db`: "a.sh",
	} {
		actual := findScripts(text, root)
		for i := range actual {
			actual[i] = strings.TrimPrefix(actual[i], root+"/")
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("findScripts(%s) = %q, expected %q", text, actual, expected)
		}
	}
}

func FuzzScripts(f *testing.F) {
	root := f.TempDir()
	writeFile(f, root, "a.sh", "")
	f.Add(`sh "$X"/a.sh ../x`)
	f.Fuzz(func(t *testing.T, text string) {
		actual := findScripts(text, root)
		if slices.ContainsFunc(actual, func(path string) bool { return path != filepath.Join(root, "a.sh") }) {
			t.Errorf("found %q", actual)
		}
	})
}
