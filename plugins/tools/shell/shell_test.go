package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"go.uber.org/goleak"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// encodeInput returns the JSON input of a Bash call. Each of fields is a JSON member, such as
// `"tty":false`.
func encodeInput(command string, fields ...string) string {
	quoted, _ := json.Marshal(command)
	return "{" + strings.Join(append(fields, `"command":`+string(quoted)), ",") + "}"
}

func callBash(p *sdktest.LoadedPlugin, command string, fields ...string) sdk.ToolResult {
	return p.Call(toolName, encodeInput(command, fields...))
}

func assertText(t *testing.T, actual sdk.ToolResult, expected string) {
	t.Helper()
	if actual.Text != expected || actual.IsError {
		t.Errorf("got %q (error: %v), expected %q", actual.Text, actual.IsError, expected)
	}
}

func assertFailure(t *testing.T, actual sdk.ToolResult, summary string, parts ...string) {
	t.Helper()
	if !actual.IsError || actual.Summary != summary {
		t.Errorf("got summary %q (error: %v) with %q, expected the failure %q", actual.Summary, actual.IsError, actual.Text, summary)
	}
	for _, part := range parts {
		if !strings.Contains(actual.Text, part) {
			t.Errorf("%q lacks %q", actual.Text, part)
		}
	}
}

func TestBashReturnsScreenText(t *testing.T) {
	p := sdktest.Load(t, New(), sdktest.WithEnv("SHELL=/usr/bin/fish"))
	for name, c := range map[string]struct{ command, expected string }{
		"no output":              {"true", ""},
		"bash":                   {"[[ 1 -eq 1 ]] && echo $# $0", "0 bash"},
		"terminal":               {"test -t 0 -a -t 1 -a -t 2 && stty size </dev/tty", "50 200"},
		"both streams":           {"echo a; echo b >&2; echo c", "a\nb\nc"},
		"progress":               {`for i in 10 50 100; do printf '\r\033[32mfetch %s%%\033[0m' $i; done`, "fetch 100%"},
		"long line":              {`printf '%0500d\n' 0`, strings.Repeat("0", 500)},
		"tabs":                   {`printf 'one\ttwo\n'`, "one\ttwo"},
		"heredoc":                {"cat <<'EOF'\n$x 'y' %s\nEOF\n# done", "$x 'y' %s"},
		"own trap":               {"trap 'echo bye' EXIT; echo hi", "hi\nbye"},
		"exec":                   {"exec echo replaced", "replaced"},
		"tracing":                {"set -euxo pipefail; : traced", "++ : traced"},
		"descriptors":            {"exec 3>a 9>b; exec 2>&1; cat a b", ""},
		"late output":            {"exec > >(cat); echo late", "late"},
		"hidden argv":            {"ps -o args= -p $$ | grep -c 'needl[e]' || true # needle", "0"},
		"cursor query":           {`stty -echo; printf 'ab\033[6n'; read -rs -d R at; echo " ${at#*[}"`, "ab 1;3"},
		"unread query responses": {`stty -echo -icanon; for i in {1..20000}; do printf '\033[c'; done; echo through`, "through"},
	} {
		t.Run(name, func(t *testing.T) { assertText(t, callBash(p, c.command), c.expected) })
	}
}

func TestBashRunsOnPipesWithoutTTY(t *testing.T) {
	p := sdktest.Load(t, New())
	assertText(t, callBash(p, `test -t 1 || echo $TERM; cat; echo b >&2; printf '\033[6nx\ry\n'`, `"tty":false`), "dumb\nb\ny")
}

func TestBashReportsFailures(t *testing.T) {
	p := sdktest.Load(t, New())
	for _, tty := range []string{`"tty":true`, `"tty":false`} {
		assertFailure(t, callBash(p, "echo oops >&2; exit 37", tty), "exit 37", "oops", "Exit status 37")
		assertFailure(t, callBash(p, "false", tty), "exit 1")
		assertFailure(t, callBash(p, "set -e; (exit 4); echo unreached", tty), "exit 4")
		assertFailure(t, callBash(p, "sleep 600 >/dev/null 2>&1 & exit 5", tty), "exit 5")
		assertFailure(t, callBash(p, "trap 'exit 6' EXIT", tty), "exit 6")
		assertFailure(t, callBash(p, "if", tty), "exit 2", "syntax error")
		assertFailure(t, callBash(p, "echo last; kill -9 $$", tty), "killed by SIGKILL", "last", "137")
		assertFailure(t, callBash(p, "kill $$", tty), "killed by SIGTERM")
	}
	assertFailure(t, callBash(p, " "), "", "empty")
	assertFailure(t, callBash(p, "echo \x00"), "", "NUL")
	assertFailure(t, callBash(p, ": "+strings.Repeat("x", 3<<20)), "", "too long", "file")
}

func TestBashProvidesInspectionAndPreview(t *testing.T) {
	p := sdktest.Load(t, New())
	const command = "echo one\necho two"
	tool, call := p.Prepare(toolName, encodeInput(command, `"description":"Count"`))
	actual, err := tool.Inspect(call)
	if err != nil || actual.Title != command || !slices.Equal(actual.Subjects.Commands, []string{command}) ||
		actual.Traits != (sdk.Traits{Trusted: true, Interruptible: true}) {
		t.Errorf("inspection: %+v, %v", actual, err)
	}
	preview, err := tool.Preview(t.Context(), call)
	if err != nil || *preview.Code != (view.Code{Source: command, Language: "bash"}) {
		t.Errorf("preview: %+v, %v", preview.Code, err)
	}
	if result := callBash(
		p,
		command,
	); result.Summary != "" || result.Display.PlainText() != "one\ntwo" ||
		!result.Display.Terminal.Reflow {
		t.Errorf("summary %q, display %+v", result.Summary, result.Display.Terminal)
	}
}

func TestBashSetsEnvironment(t *testing.T) {
	p := sdktest.Load(
		t,
		New(),
		sdktest.WithEnv(
			"KEY_A=a",
			"KEY_B=b",
			"TERM=xterm-kitty",
			"GPG_TTY=/dev/pts/9",
			"COLUMNS=7",
			"PAGER=less",
			"VISUAL=vim",
			"SSH_CLIENT=x",
		),
		sdktest.WithSetting(passEnvKey, `["KEY_B"]`),
		func(r *sdk.Registrar) { r.Workspace.SecretVars = []string{"KEY_A", "KEY_B"} },
	)
	p.WriteFile("~/.profile", "PATH=/profile")
	p.WriteFile("~/.bashrc", "PATH=/bashrc")
	assertText(t, callBash(p, `printenv PATH`), p.Workspace.Env.Get("PATH"))
	assertText(t, callBash(p, `env | grep -E '^(KEY_.|TERM|GPG_TTY|COLUMNS|PAGER|VISUAL|WEFT_COMMAND)=' | sort`),
		"KEY_B=b\nPAGER=cat\nTERM=xterm-256color\nVISUAL=false")
	if text := p.Contribute("shell"); text != "" {
		t.Errorf("with bash, context = %q", text)
	}
}

func TestShellFallsBackToSh(t *testing.T) {
	p := sdktest.Load(t, New(), sdktest.WithEnv("PATH="+t.TempDir()))
	assertText(t, callBash(p, "exec 8>a 9>b; cd ..; echo $0"), "sh")
	assertText(t, callBash(p, "pwd; test ! -s project/a"), p.Workspace.Home)
	assertFailure(t, callBash(p, "exit 3"), "exit 3")
	if text := p.Contribute("shell"); !strings.Contains(text, "no bash") {
		t.Errorf("context = %q", text)
	}
}

func TestWorkingDirectoryPersistsBetweenCalls(t *testing.T) {
	p := sdktest.Load(t, New())
	assertSaveCount := func(expected int) {
		t.Helper()
		if actual := int(getSessionSnapshot(p).Generation); actual != expected {
			t.Errorf("saved %d times, expected %d", actual, expected)
		}
	}
	quotedDir := filepath.Join(p.Workspace.Dir, "a 'b'")
	callBash(p, `mkdir "a 'b'"`)
	assertSaveCount(0)
	callBash(p, `cd "a 'b'"; exit 1`)
	assertText(t, callBash(p, "pwd"), quotedDir)
	assertSaveCount(1)
	callBash(p, "trap : EXIT; mkdir c; cd c")
	assertText(t, callBash(p, `pwd; rmdir "$PWD"`), quotedDir+"/c")

	if actual := callBash(
		p,
		"pwd",
	); actual.IsError || !strings.Contains(actual.Text, "is gone") ||
		!strings.HasSuffix(actual.Text, "\n"+p.Workspace.Dir) {
		t.Errorf("after its removal: %q", actual.Text)
	}
	assertText(t, callBash(p, "pwd"), p.Workspace.Dir)
	assertSaveCount(3)
}

func readSpillFile(t *testing.T, p *sdktest.LoadedPlugin, result sdk.ToolResult) string {
	t.Helper()
	dir, _ := p.Session.ArtifactDir()
	files, _ := filepath.Glob(dir + "/output-*")
	if len(files) != 1 || !strings.Contains(result.Text, files[0]) {
		t.Fatalf("the result does not name the one file of %q", files)
	}
	if len(result.Text) > maxExcerptBytes+500 || !utf8.ValidString(result.Text) {
		t.Errorf("the result has %d bytes, or is not UTF-8", len(result.Text))
	}
	data, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLongOutputSpillsToFile(t *testing.T) {
	p := sdktest.Load(t, New())
	result := callBash(p, "seq 1 50000")
	var expected strings.Builder
	for i := range 50000 {
		fmt.Fprintln(&expected, i+1)
	}
	if readSpillFile(t, p, result) != expected.String() {
		t.Error("the file differs from the output")
	}
	parts := strings.Split(result.Text, "\n\n")
	head, tail := strings.Fields(parts[0]), strings.Fields(parts[2])
	gap := fmt.Sprintf("from line %d to line %d.", len(head)+1, 50000-len(tail))
	if !strings.HasPrefix(expected.String(), parts[0]+"\n") || !strings.HasSuffix(expected.String(), "\n"+parts[2]+"\n") ||
		!strings.Contains(parts[1], gap) {
		t.Errorf("the ends are not whole lines, or %q lacks %q", parts[1], gap)
	}
}

func TestLongLineIsTruncated(t *testing.T) {
	p := sdktest.Load(t, New())
	result := callBash(p, `printf a; yes 日本語日本語日本語 | head -n 400000 | tr -d '\n'; echo z`, `"tty":false`)
	if file := readSpillFile(t, p, result); len(file) > maxSpillBytes || len(file) < maxSpillBytes-3 || !utf8.ValidString(file) {
		t.Errorf("the file has %d bytes, or is not UTF-8", len(file))
	}
	if !strings.HasPrefix(result.Text, "a日") || !strings.HasSuffix(result.Text, "語z") ||
		!strings.Contains(result.Text, "first 8 MiB") {
		t.Error("the result lacks an end of the line, or the limit of the file")
	}
}

func TestLongOutputReportsSpillFailure(t *testing.T) {
	out := unreadOutput{getDir: func() (string, error) { return "", errors.New("disk full") }}
	out.appendText([]byte(strings.Repeat("line\n", 200_000) + "end"))
	if text := out.takeText(nil, false); !strings.Contains(text, "disk full") || !strings.HasSuffix(text, "line\nend") {
		t.Errorf("the text lacks the cause or the end: %.100q", text[maxExcerptBytes/2-50:])
	}
	if retainedBytes := len(out.excerpt.tail); retainedBytes > 4*maxExcerptBytes {
		t.Errorf("%d bytes are kept", retainedBytes)
	}
}

// runAndInterrupt runs a command until its progress shows the word "ready".
func runAndInterrupt(t *testing.T, p *sdktest.LoadedPlugin, command string, fields ...string) sdk.ToolResult {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tool, call := p.Prepare(toolName, encodeInput(command, fields...))
	call.Progress = func(_ string, v view.View) {
		if strings.Contains(v.PlainText(), "ready") {
			cancel()
		}
	}
	result, err := tool.Call(ctx, call)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// readPIDFile returns the process ID that a command wrote to file.
func readPIDFile(t *testing.T, p *sdktest.LoadedPlugin, file string) int {
	t.Helper()
	data, _ := os.ReadFile(p.Workspace.Abs(file))
	pid, err := strconv.Atoi(strings.TrimSpace(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func isRunning(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestInterruptLetsScriptsCleanUp(t *testing.T) {
	for _, tty := range []string{`"tty":true`, `"tty":false`} {
		p := sdktest.Load(t, New())
		lock := p.WriteFile("lock", "")
		p.WriteFile("script", `trap 'seq 1 200000 >/dev/null && rm lock' EXIT; sleep 600 & echo $! >child; echo ready; wait`)
		assertFailure(t, runAndInterrupt(t, p, "bash script; touch after", tty), "interrupted", "ready", "Interrupted")
		if _, err := os.Stat(lock); err == nil {
			t.Errorf("%s: the script could not remove its lock", tty)
		}
		if _, err := os.Stat(p.Workspace.Abs("after")); err == nil || isRunning(readPIDFile(t, p, "child")) {
			t.Errorf("%s: the command or its child survived the interrupt", tty)
		}
	}
}

func TestInterruptKillsGroupsThatIgnoreSIGTERM(t *testing.T) {
	t.Parallel()
	p := sdktest.Load(t, New())
	assertFailure(
		t,
		runAndInterrupt(t, p, `set -m; sh -c 'trap "" TERM HUP; echo $$ >pid; echo ready; exec sleep 600' & wait`),
		"interrupted",
	)
	if isRunning(readPIDFile(t, p, "pid")) {
		t.Error("a process in another group survived")
	}
}

func TestInterruptStopsUnboundedOutput(t *testing.T) {
	assertFailure(t, runAndInterrupt(t, sdktest.Load(t, New()), "yes ready"), "interrupted", "ready\nready")
}

func TestInterruptLeavesDaemonRunning(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	plugin := New()
	p := sdktest.Load(t, plugin)
	runAndInterrupt(t, p, `setsid sh -c 'echo $$ >pid; echo ready; exec sleep 600' & wait`)
	pid := readPIDFile(t, p, "pid")
	if err := plugin.Stop(t.Context()); err != nil || !isRunning(pid) {
		t.Fatalf("the daemon was terminated, or Stop failed: %v", err)
	}
	if daemon, err := os.FindProcess(pid); err == nil {
		_ = daemon.Kill()
	}
}

func TestTimeoutStopsCommand(t *testing.T) {
	t.Parallel()
	p := sdktest.Load(t, New())
	assertFailure(t, callBash(p, "printf 'Password: '; read -rs secret", `"timeout":1000`), "timed out", "Password:", "after 1s")
}

func TestBackgroundChildrenRunUntilPluginStops(t *testing.T) {
	plugin := New()
	p := sdktest.Load(t, plugin)
	// The child writes more than the PTY buffer size, and only after its call has returned.
	assertText(
		t,
		callBash(p, `mkfifo go done; (read <go; seq 1 100000; echo >done; exec sleep 600) & echo $! >quiet; echo left`),
		"left\n\n"+backgroundOutputNote,
	)
	assertText(t, callBash(p, "echo >go; read <done; echo alive"), "alive")
	if actual := callBash(p, "yes & echo $! >verbose"); actual.IsError {
		t.Errorf("with a verbose child: %s", actual.Summary)
	}
	assertText(t, callBash(p, `trap '' HUP; sleep 600 & echo $! >orphan; exec true`), backgroundOutputNote)

	files := []string{"quiet", "verbose", "orphan"}
	for _, file := range files {
		if !isRunning(readPIDFile(t, p, file)) {
			t.Errorf("the %s child ended early", file)
		}
	}
	if err := plugin.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if isRunning(readPIDFile(t, p, file)) {
			t.Errorf("the %s child outlived Stop", file)
		}
	}
	assertFailure(t, callBash(p, "true"), "", "shutting down")
}
