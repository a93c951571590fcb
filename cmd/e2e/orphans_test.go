package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// The first copy ignores SIGTERM and SIGHUP, and the second reports whether it is still running.
const orphanScript = `if [ -e pid ]; then
	case $(ps -o stat= -p "$(cat pid)") in ""|Z*) echo alone;; *) echo overlap;; esac >outcome; exit
fi
trap '' TERM HUP; echo $$ >pid; while [ -e step.sh ]; do sleep 0.05; done`

func TestResumedWorkflowTerminatesItsOrphanedCommand(t *testing.T) {
	t.Parallel()
	for block, inputs := range map[string]string{"command": `command = "sh step.sh"`, "agent": `prompt = "run it"`} {
		t.Run(block, func(t *testing.T) {
			t.Parallel()
			call := toolCallReply("Bash", `{"command":"sh step.sh"}`)
			env := newWorkflowEnv(t, "[[steps]]\nid = \"only\"\nblock = \""+block+"\"\nwith."+inputs, call, call, textReply("done"))
			env.WriteFile("step.sh", orphanScript)
			first := env.NewCommand("workflow", "run", "mine", allowBashAndWrite)
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			env.PollUntil("the first copy", func() bool { return strings.HasSuffix(env.ReadFile("pid"), "\n") })
			_ = first.Process.Kill()
			_ = first.Wait()
			pid, _ := strconv.Atoi(strings.TrimSpace(env.ReadFile("pid")))
			if err := syscall.Kill(pid, 0); err != nil {
				t.Fatalf("the first copy did not survive: %v", err)
			}
			env.runWorkflowCommand(0, "resume", "--again", allowBashAndWrite)
			assertContains(t, env.ReadFile("outcome"), "alone")
		})
	}
}

func TestLogoutFindsCredentialOfPreviousPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	runAuth := func(api string, args ...string) string {
		env.WriteConfig("[providers.corp]\napi = \"" + api + "\"\nbase_url = \"http://127.0.0.1:1\"\n")
		cmd := env.NewCommand(append([]string{"auth"}, args...)...)
		cmd.Stdin = strings.NewReader("sk-0123456789\n")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("weft auth %q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	runAuth("chat", "login", "corp")
	assertContains(t, runAuth("anthropic", "logout", "corp"), "Nothing is stored", "weft.chat/corp")
	assertContains(t, runAuth("anthropic", "logout", "weft.chat/corp"), "Signed out")
	assertContains(t, runAuth("chat", "logout", "corp"), "Nothing is stored")
}
