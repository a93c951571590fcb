package e2e

import (
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

// A hangupCase closes the terminal once screenText appears. After a resume, the model's history must
// contain expectedHistory.
type hangupCase struct {
	reply                       testenv.Reply
	screenText, expectedHistory string
}

func TestTerminalCloseExitsAndPreservesSession(t *testing.T) {
	t.Parallel()
	for phase, testCase := range map[string]hangupCase{
		"a stream":            {testenv.Reply{Text: "half a reply\n\n", Deltas: make(chan string)}, "half a reply", "half a reply"},
		"a command":           {toolCallReply("Bash", `{"command":"echo so-$((1+1))-far; echo $$ >pid; exec sleep 100"}`), "echo so-", "so-2-far"},
		"a job":               {toolCallReply("Bash", `{"command":"echo $$ >pid; exec sleep 100","run_in_background":true}`), "ALL DONE", "ALL DONE"},
		"a permission prompt": {toolCallReply("Write", `{"file_path":"unasked","content":"x"}`), "unasked", "Not run"},
	} {
		for _, surface := range []string{"--plain=false", "--plain"} {
			for signal, controlling := range map[string]bool{"with SIGHUP": true, "without SIGHUP": false} {
				t.Run(strings.Join([]string{phase, surface, signal}, "/"), func(t *testing.T) {
					t.Parallel()
					env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"echo finished-$((1+1))"}`), testCase.reply)
					testCase.closeTerminal(env, env.StartOnClosablePTY(controlling, surface, "--allowed-tools=Bash", "go"))
					env.assertSessionResumes()
					env.Model.AssertRequestContains(t, "finished-2", testCase.expectedHistory)
					env.assertUnapprovedCallDidNotRun()
				})
			}
		}
	}
}

func (testCase hangupCase) closeTerminal(env *testEnv, term *testenv.Terminal) {
	env.t.Helper()
	if testCase.reply.Tool == "Bash" {
		defer env.WaitForProcessExit(env.waitForCommandPID())
	}
	term.WaitForText(testCase.screenText)
	requireNoError(env.t, term.PTY.Close())
	if status := term.WaitForExit(); status != 0 && status != 1 && status != 129 {
		env.t.Errorf("weft exited with %d", status)
	}
	if journal := env.ReadJournal(); strings.Count(journal, `"turn_end"`) != 1 {
		env.t.Errorf("the turn has no end:\n%s", journal[len(journal)-1000:])
	}
}

func TestTerminalClosePreservesDraft(t *testing.T) {
	t.Parallel()
	for _, controlling := range []bool{true, false} {
		env := newTestEnv(t, "weft")
		term := env.StartOnClosablePTY(controlling)
		term.WaitForText("›")
		term.TypeKeys("my draft")
		term.WaitForText("› my draft")
		requireNoError(t, term.PTY.Close())
		term.WaitForExit()
		env.OpenTUI().WaitForText("› my draft")
	}
}
