// Package testenv runs the weft binary in a temporary home directory, against a mock
// model server and optionally on an emulated terminal.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// TB is the subset of testing.TB that this package uses, so that a program other than
// a test can implement it. Fatalf must not return.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// An Env is a temporary home directory with a project and a mock model.
type Env struct {
	Program             string // path of the weft binary
	HomeDir, ProjectDir string
	Vars                []string // environment variables of the processes that Env starts
	Model               *MockModel

	t TB
}

// New returns an environment for the binary at the path program. Its model responds with replies in order.
func New(t TB, program string, replies ...Reply) *Env {
	t.Helper()
	env := &Env{t: t, Program: program, HomeDir: t.TempDir(), Model: NewMockModel(t.Errorf, replies...)}
	t.Cleanup(env.Model.Close)
	env.ProjectDir = filepath.Join(env.HomeDir, "project")
	env.Vars = append(env.Model.EnvVars(), "HOME="+env.HomeDir, "PATH="+os.Getenv("PATH"),
		"TERM=xterm-256color", "COLORTERM=truecolor", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	env.WriteFile(".git/HEAD", "ref: refs/heads/main\n")
	return env
}

// BuildWeft compiles weft into outputDir and returns the binary's path. The working
// directory must be inside the module.
func BuildWeft(outputDir string) (string, error) {
	program := filepath.Join(outputDir, "weft")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "weft/cmd/weft").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build weft: %w\n%s", err, output)
	}
	return program, nil
}

func requireNoError(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// WaitTimeout limits every wait. It elapses only in a failing test.
const WaitTimeout = 30 * time.Second

// WriteFile writes content to path, relative to ProjectDir, and creates its parent directories.
func (env *Env) WriteFile(path, content string) {
	env.t.Helper()
	path = filepath.Join(env.ProjectDir, path)
	requireNoError(env.t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(env.t, os.WriteFile(path, []byte(content), 0o600))
}

// WriteConfig replaces the user's config.toml with settings.
func (env *Env) WriteConfig(settings string) {
	env.WriteFile("../.config/weft/config.toml", settings)
}

// ReadFile returns the content of path, relative to ProjectDir, or "" if it cannot be read.
func (env *Env) ReadFile(path string) string {
	content, _ := os.ReadFile(filepath.Join(env.ProjectDir, path))
	return string(content)
}

// ReadJournal returns the journal of the only session. It fails the test unless there is exactly one.
func (env *Env) ReadJournal() string {
	env.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(env.HomeDir, ".local/share/weft/sessions/*/journal.jsonl"))
	if len(paths) != 1 {
		env.t.Fatalf("the journals are %v, expected one", paths)
	}
	content, err := os.ReadFile(paths[0])
	requireNoError(env.t, err)
	return string(content)
}

// ReadJournals returns the journals of the sessions of the given kind.
func (env *Env) ReadJournals(kind string) (journals []string) {
	for _, id := range env.SessionIDs() {
		if text := env.ReadFile("../.local/share/weft/sessions/" + id + "/journal.jsonl"); strings.Contains(text, `"kind":"`+kind+`"`) {
			journals = append(journals, text)
		}
	}
	return journals
}

// InstallScript installs a shell script as the program name, first on the PATH.
func (env *Env) InstallScript(name, script string) {
	env.t.Helper()
	env.WriteFile("../bin/"+name, "#!/bin/sh\n"+script)
	requireNoError(env.t, os.Chmod(filepath.Join(env.HomeDir, "bin", name), 0o700))
	env.Vars = append(env.Vars, "PATH="+filepath.Join(env.HomeDir, "bin")+":"+os.Getenv("PATH"))
}

// CommitAll initializes a git repository in ProjectDir and commits all its files.
func (env *Env) CommitAll() {
	env.t.Helper()
	cmd := exec.Command("bash", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first")
	cmd.Dir, cmd.Env = env.ProjectDir, env.Vars
	if output, err := cmd.CombinedOutput(); err != nil {
		env.t.Fatalf("%v: %s", err, output)
	}
}

// AssertFiles fails the test unless each path in files has the given content. A missing file matches "".
func (env *Env) AssertFiles(files map[string]string) {
	env.t.Helper()
	for path, expected := range files {
		if actual := env.ReadFile(path); actual != expected {
			env.t.Errorf("%s contains %q, expected %q", path, actual, expected)
		}
	}
}

// WaitForDataFile polls until a file that matches pattern in the data directory contains text. Writing
// such a file causes no screen update to wait for.
func (env *Env) WaitForDataFile(pattern, text string) {
	env.t.Helper()
	for deadline := time.Now().Add(WaitTimeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		paths, _ := filepath.Glob(filepath.Join(env.HomeDir, ".local/share/weft", pattern))
		for _, path := range paths {
			if rel, _ := filepath.Rel(env.ProjectDir, path); strings.Contains(env.ReadFile(rel), text) {
				return
			}
		}
	}
	env.t.Fatalf("no %s contains %q", pattern, text)
}

// SessionIDs returns the IDs of the stored sessions in lexical order.
func (env *Env) SessionIDs() (ids []string) {
	entries, _ := os.ReadDir(filepath.Join(env.HomeDir, ".local/share/weft/sessions"))
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// NewCommand returns an unstarted weft command with args, in ProjectDir.
func (env *Env) NewCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(env.Program, args...)
	cmd.Dir, cmd.Env = env.ProjectDir, env.Vars
	return cmd
}

// RunHeadless runs weft -p with args and returns its combined output. It fails the test if weft fails.
func (env *Env) RunHeadless(args ...string) string {
	env.t.Helper()
	output, err := env.NewCommand(append([]string{"-p"}, args...)...).CombinedOutput()
	if err != nil {
		env.t.Fatalf("weft -p %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// WaitForProcessExit polls until the process pid has exited. A zombie qualifies, because a container
// may have no process that reaps orphans.
func (env *Env) WaitForProcessExit(pid int) {
	env.t.Helper()
	env.PollUntil("the end of the process "+strconv.Itoa(pid), func() bool {
		if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err == nil {
			return strings.Contains(string(stat), ") Z")
		}
		return syscall.Kill(pid, 0) != nil
	})
}

// PollUntil polls condition, and fails the test after WaitTimeout. It is for effects of other
// processes that cause no notification.
func (env *Env) PollUntil(description string, condition func() bool) {
	env.t.Helper()
	for deadline := time.Now().Add(WaitTimeout); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			env.t.Fatalf("timed out after %v waiting for %s", WaitTimeout, description)
		}
	}
}

// RunWeft runs weft with args and returns its combined output. It fails the test if weft fails.
func (env *Env) RunWeft(args ...string) string {
	env.t.Helper()
	output, err := env.NewCommand(args...).CombinedOutput()
	if err != nil {
		env.t.Fatalf("weft %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// RunExpectingFailure runs weft with args and returns its combined output. It fails the test if weft
// succeeds.
func (env *Env) RunExpectingFailure(args ...string) string {
	env.t.Helper()
	output, err := env.NewCommand(args...).CombinedOutput()
	if err == nil {
		env.t.Errorf("weft %q succeeded:\n%s", args, output)
	}
	return string(output)
}
