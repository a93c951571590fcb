package e2e

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

// A headlessProcess is weft -p with pipes for its standard streams.
type headlessProcess struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
}

func (env *testEnv) startHeadless(args ...string) *headlessProcess {
	env.t.Helper()
	ctx, cancel := context.WithTimeout(env.t.Context(), 2*testenv.WaitTimeout)
	env.t.Cleanup(cancel)
	process := &headlessProcess{Cmd: exec.CommandContext(ctx, env.Program, append([]string{"-p", "--allowed-tools=Bash"}, args...)...)}
	process.Dir, process.Env = env.ProjectDir, env.Vars
	var err error
	process.stdin, err = process.StdinPipe()
	requireNoError(env.t, err)
	process.stdout, err = process.StdoutPipe()
	requireNoError(env.t, err)
	process.stderr, err = process.StderrPipe()
	requireNoError(env.t, err)
	requireNoError(env.t, process.Start())
	return process
}

func (process *headlessProcess) waitForExit() int {
	_ = process.Wait()
	return process.ProcessState.ExitCode()
}

func TestSignalTerminatesHeadlessRunAndCommand(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		for _, stalled := range []bool{false, true} {
			call := toolCallReply("Bash", sleepCommandInput)
			if stalled {
				call.Text = strings.Repeat("more than a pipe holds ", 20_000)
			}
			env := newTestEnv(t, "weft", call)
			process := env.startHeadless("--output-format=stream-json", "go")
			requireNoError(t, process.stdin.Close())
			pid := env.waitForCommandPID()
			requireNoError(t, process.Process.Signal(signal))
			if !stalled {
				if output, _ := io.ReadAll(process.stdout); !strings.Contains(string(output), `"errors":["ended by a signal`) {
					t.Errorf("there is no result after %v:\n%s", signal, output)
				}
			}
			if actual := process.waitForExit(); actual != 128+int(signal) || syscall.Kill(pid, 0) == nil ||
				!strings.Contains(env.ReadJournal(), `"interrupted"`) {
				t.Errorf("after %v the status is %d, and the journal ends:\n%s", signal, actual, env.ReadJournal()[len(env.ReadJournal())-500:])
			}
		}
	}
}

func TestClosedStdoutInterruptsTurn(t *testing.T) {
	t.Parallel()
	call := toolCallReply("Bash", sleepCommandInput)
	call.Deltas = make(chan string)
	env := newTestEnv(t, "weft", call)
	process := env.startHeadless("--output-format=stream-json", "go")
	requireNoError(t, process.stdin.Close())
	_, err := bufio.NewReader(process.stdout).ReadString('\n')
	requireNoError(t, err)
	requireNoError(t, process.stdout.Close())
	close(call.Deltas)
	stderr, _ := io.ReadAll(process.stderr)
	if actual := process.waitForExit(); actual != 141 || len(stderr) > 0 || !strings.Contains(env.ReadJournal(), `"interrupted"`) {
		t.Errorf("status %d: %s", actual, stderr)
	}
	resumed := env.startHeadless("--continue", "go on")
	requireNoError(t, resumed.stdin.Close())
	if resumed.waitForExit() != 0 {
		t.Error("the session could not be resumed")
	}
}

func TestSlowReaderReceivesAllMessages(t *testing.T) {
	t.Parallel()
	const rounds = 400 // The frames exceed a client's queue capacity.
	replies := make([]testenv.Reply, rounds)
	for i := range replies {
		replies[i] = toolCallReply("Glob", `{"pattern":"x`+strconv.Itoa(i)+`"}`)
		replies[i].Text = strconv.Itoa(i)
	}
	replies[0].Text += strings.Repeat(" ", 1<<16)
	env := newTestEnv(t, "weft", replies...)
	env.Model.AllowBranching.Store(true) // Comparing each history with the previous one is slow.
	process := env.startHeadless("--output-format=stream-json", "go")
	requireNoError(t, process.stdin.Close())
	env.PollUntil("the last request", func() bool { return strings.Contains(env.Model.LastRequest(), "call"+strconv.Itoa(rounds)) })
	output, err := io.ReadAll(process.stdout)
	requireNoError(t, err)
	results := gjson.GetBytes(output, `..#(type=="user")#.message.content.0.tool_use_id`).Array()
	for i, id := range results {
		if id.Str != "call"+strconv.Itoa(i+1) {
			t.Fatalf("result %d is of %s", i, id)
		}
	}
	if replies := strings.Count(
		string(output),
		`{"type":"assistant"`,
	); len(results) != rounds || replies != 2*rounds+1 ||
		process.waitForExit() != 0 {
		t.Errorf("%d results and %d blocks", len(results), replies)
	}
}

func TestHeadlessReportsWaitingForStdin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	process := env.startHeadless("sum up")
	if output, _ := bufio.NewReader(process.stderr).ReadString('\n'); !strings.Contains(output, "Waiting") {
		t.Errorf("stderr = %q, expected a waiting message", output)
	}
	_, err := io.WriteString(process.stdin, "late @news")
	requireNoError(t, err)
	requireNoError(t, process.stdin.Close())
	if process.waitForExit() != 0 || !strings.Contains(env.ReadJournal(), `"text":"sum up\n\nlate @news","piped":12`) {
		t.Errorf("the journal is:\n%s", env.ReadJournal())
	}
}

func TestRedirectedPromptFailsHeadlessRun(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, jsonVariant, textReply("first"), textReply("answered elsewhere"))
	env.RunHeadless("start")
	output, err := env.NewCommand("-p", "redirect to "+env.SessionIDs()[0]).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "sent the prompt to another session") {
		t.Errorf("weft ended with %v: %s", err, output)
	}
	env.WaitForDataFile("sessions/*/journal.jsonl", "answered elsewhere")
}
