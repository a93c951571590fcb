// Command gendocs generates docs/reference and the man page from the code. Run it in
// the module's root directory, or with "task docs".
package main

import (
	"fmt"
	"os"
	"slices"

	"weft/cmd/internal/testenv"
)

func main() {
	r := &runner{}
	for path, content := range generatePages(r) {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			r.Fatalf("%v", err)
		}
	}
	r.runCleanups()
}

// generatePages returns the content of each generated file by its path relative to the module root.
func generatePages(t testenv.TB) map[string]string {
	program, err := testenv.BuildWeft(t.TempDir())
	if err != nil {
		t.Fatalf("%v", err)
	}
	help, root := readHelpScreen(t, program), newDocumentedRoot()
	return map[string]string{
		"docs/reference/keys.md":     generateKeysPage(help),
		"docs/reference/commands.md": generateCommandsPage(help, root),
		"docs/reference/settings.md": generateSettingsPage(),
		"docs/reference/tools.md":    generateToolsPage(t),
		"packaging/weft.1":           generateManPage(root),
	}
}

// A runner implements [testenv.TB] outside a test. Any error exits the program.
type runner struct{ cleanups []func() }

func (*runner) Helper() {}

func (r *runner) Cleanup(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *runner) Errorf(format string, args ...any) { r.Fatalf(format, args...) }

func (r *runner) Fatalf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "gendocs:", fmt.Sprintf(format, args...))
	r.runCleanups()
	os.Exit(1)
}

func (r *runner) TempDir() string {
	dir, err := os.MkdirTemp("", "weft-gendocs")
	if err != nil {
		r.Fatalf("create a temporary directory: %v", err)
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (r *runner) runCleanups() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}
