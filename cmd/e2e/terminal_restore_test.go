package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"
)

// startInShell starts weft from an interactive shell, which first saves the terminal settings to the
// file "before".
func startInShell(env *testEnv, args string) (term *testenv.Terminal, pid int) {
	env.Vars = append(env.Vars, "PS1=shell$ ", "HISTFILE=/dev/null")
	term = env.StartOnPTY("bash", "--norc", "--noediting", "-i")
	term.WaitForText("shell$")
	term.SubmitLine(`stty -g >before; sh -c 'echo $$ >pid; exec "$0" "$@"' ` + env.Program + " " + args)
	term.WaitForText("›")
	pid, err := strconv.Atoi(strings.TrimSpace(env.ReadFile("pid")))
	requireNoError(env.t, err)
	env.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return term, pid
}

func assertTerminalRestored(env *testEnv, term *testenv.Terminal, status string) {
	env.t.Helper()
	term.WaitUntil("the shell", func() bool { return strings.HasSuffix(strings.TrimSpace(term.ScreenText()), "shell$") })
	term.SubmitLine(`s=$?; stty -g >after; echo "status=$s."`)
	term.WaitForText("status=" + status + ".")
	if env.ReadFile("before") != env.ReadFile("after") {
		env.t.Errorf("the terminal's settings went from %s to %s", env.ReadFile("before"), env.ReadFile("after"))
	}
	for _, reset := range []string{"\x1b[?1049l", "\x1b[?2004l", "\x1b[?1006l", "\x1b[<1u", "\x1b[>4m", "\x1b[?25h"} {
		if !term.OutputContains(reset) {
			env.t.Errorf("weft never wrote %q", reset)
		}
	}
}

func TestExitRestoresTerminal(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(*testenv.Terminal, int) {
		return func(_ *testenv.Terminal, pid int) { requireNoError(t, syscall.Kill(pid, s)) }
	}
	for _, testCase := range []struct {
		name, program, status string
		end                   func(term *testenv.Terminal, pid int)
	}{
		{"quit", "weft", "0", func(term *testenv.Terminal, _ int) { term.TypeKeys("\x03\x03") }},
		{"SIGTERM", "weft", "143", signal(syscall.SIGTERM)},
		{"SIGHUP", "weft", "129", signal(syscall.SIGHUP)},
		{"panic", jsonVariant, "1", func(term *testenv.Terminal, _ int) {
			term.SubmitLine("break the surface")
			term.WaitUntil("the panic's text", func() bool { return term.OutputContains("the surface broke") })
		}},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, testCase.program)
			term, pid := startInShell(env, "")
			testCase.end(term, pid)
			assertTerminalRestored(env, term, testCase.status)
		})
	}
}

func TestSuspendPreservesDraft(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(term *testenv.Terminal, pid int){
		"by key":    func(term *testenv.Terminal, _ int) { term.TypeKeys("\x1a") },
		"by signal": func(_ *testenv.Terminal, pid int) { requireNoError(t, syscall.Kill(pid, syscall.SIGTSTP)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft")
			term, pid := startInShell(env, "")
			term.TypeKeys("my draft")
			term.WaitForText("› my draft")
			stop(term, pid)
			assertTerminalRestored(env, term, strconv.Itoa(128+int(syscall.SIGSTOP)))
			term.SubmitLine("bg; echo in-the-back$((1+1))")
			term.WaitForText("in-the-back2")
			term.SubmitLine("fg")
			term.WaitForText("› my draft")
			term.TypeKeys("!")
			term.WaitForText("› my draft!")
		})
	}
}

func TestSIGHUPTerminatesCommandAndRecordsTurn(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"echo $$ >child; echo started$((1+1)); exec sleep 600"}`))
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	term.WaitForText("started2")
	requireNoError(t, term.Cmd.Process.Signal(syscall.SIGHUP))
	if status := term.WaitForExit(); status != 129 {
		t.Errorf("weft exited with %d", status)
	}
	child, err := strconv.Atoi(strings.TrimSpace(env.ReadFile("child")))
	requireNoError(t, err)
	if process, _ := os.FindProcess(child); process.Signal(syscall.Signal(0)) == nil {
		t.Error("the command outlived weft")
	}
	if !strings.Contains(env.ReadJournal(), `"outcome":"interrupted"`) {
		t.Errorf("the turn was not recorded as interrupted:\n%s", env.ReadJournal())
	}
}

func TestSuspendWithoutJobControlResumes(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.TypeKeys("my draft\x1a")
	term.WaitUntil("the alternate screen to close", func() bool { return term.OutputContains("\x1b[?1049l") })
	term.WaitForText("› my draft")
}
