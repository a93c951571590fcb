package walk

import (
	"context"
	"errors"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weft/kernel/sdk"
)

// newWorkspace creates a project with files, each given as "path" or "path=content".
func newWorkspace(t *testing.T, files ...string) sdk.Workspace {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	root := filepath.Join(home, "project")
	for _, file := range files {
		path, content, _ := strings.Cut(file, "=")
		path = filepath.Join(root, path)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return sdk.Workspace{Root: root, Dir: root, Home: home}
}

func assertFiles(t *testing.T, w sdk.Workspace, dir string, options Options, expected ...string) {
	t.Helper()
	files, err := Files(t.Context(), w, w.Abs(dir), options)
	requireNoError(t, err)
	var actual []string
	for _, f := range files {
		actual = append(actual, f.Path)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("under %s:\n actual %q\nexpected %q", dir, actual, expected)
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	w := newWorkspace(t,
		".gitignore=# note\r\n*.log\r\n!keep.log\n/top\ngen/\nlogs/**\n!logs/.keep\n[!a]x\na/**/b/c\n\\#hash\n",
		"a/.gitignore=!gen/\n/local\n", "../.config/git/ignore=*.swp\n",
		"x.log", "keep.log", "top", "a/top", "gen/f", "a/gen/f", "b/gen", "logs/day", "logs/.keep", "ax", "bx",
		"a/b/z/b/c", "#hash", "a/local", "a/b/local", "local", "f.swp", "private", ".github/ci.yml", "my dir/ünï.go")
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = w.Root, []string{"HOME=" + w.Home, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		requireNoError(t, err)
		return string(out)
	}
	git("init")
	requireNoError(t, os.WriteFile(w.Abs(".git/info/exclude"), []byte("private\n"), 0o600))
	for _, dir := range []string{".", "a", "a/b"} {
		listed := git("-C", dir, "ls-files", "-z", "--others", "--exclude-standard")
		assertFiles(t, w, dir, Options{}, strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")...)
	}
}

func TestIgnoreRulesApplyOutsideGit(t *testing.T) {
	assertFiles(t, newWorkspace(t, ".gitignore=*.o", "src/a.c", "src/a.o"), "src", Options{}, "a.c")
}

func TestIgnoredDirectoryCanBeWalkRoot(t *testing.T) {
	w := newWorkspace(t, ".git/HEAD", ".gitignore=deps\n*.js", "deps/lib/a.js")
	assertFiles(t, w, ".", Options{}, ".gitignore")
	assertFiles(t, w, "deps", Options{}, "lib/a.js")
	assertFiles(t, w, "deps/lib", Options{}, "a.js")
}

func TestWorktreeUsesOwnIgnoreRules(t *testing.T) {
	w := newWorkspace(t, ".gitignore=*.txt", "inner/a.txt", "inner/private", "inner/.git=gitdir: ../../main/.git/worktrees/w\n",
		"../main/.git/worktrees/w/commondir=../..\n", "../main/.git/info/exclude=private")
	assertFiles(t, w, ".", Options{}, ".gitignore", "inner/a.txt")
}

func TestLinksAreListedAndPipesAreNot(t *testing.T) {
	w := newWorkspace(t, "d/f")
	requireNoError(t, os.Symlink("..", w.Abs("d/up")))
	requireNoError(t, syscall.Mkfifo(w.Abs(".gitignore"), 0o600))
	actual, err := Files(t.Context(), w, w.Root, Options{})
	if expected := []File{{"d/f", false}, {"d/up", true}}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("actual %v, %v", actual, err)
	}
}

func TestOptionsLimitDepthAndPaths(t *testing.T) {
	w := newWorkspace(t, "a", "d/b", "d/e/c")
	assertFiles(t, w, ".", Options{MaxDepth: 2}, "a", "d/b")
	assertFiles(t, w, ".", Options{Include: func(path string) bool { return path == "d/e/c" }}, "d/e/c")
}

func TestFilesStopsOnCancellation(t *testing.T) {
	w := newWorkspace(t, "a", "b", "c/d")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	visited := 0
	_, err := Files(ctx, w, w.Root, Options{Include: func(string) bool { visited++; cancel(); return true }})
	if !errors.Is(err, context.Canceled) || visited != 1 {
		t.Errorf("visited %d files, with error %v", visited, err)
	}
}

func BenchmarkFiles(b *testing.B) {
	for b.Loop() {
		_, err := Files(b.Context(), sdk.Workspace{Home: b.TempDir()}, filepath.Join(build.Default.GOROOT, "src"), Options{})
		requireNoError(b, err)
	}
}
