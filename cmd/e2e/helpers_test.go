package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

// A testEnv extends [testenv.Env] with the helpers that are specific to these tests.
type testEnv struct {
	*testenv.Env
	t testing.TB
}

// newTestEnv returns an environment that runs program from binDir.
func newTestEnv(t testing.TB, program string, replies ...testenv.Reply) *testEnv {
	t.Helper()
	return &testEnv{Env: testenv.New(t, filepath.Join(binDir, program), replies...), t: t}
}

// runWithEachTransport runs test against the built binary, and again with every client call serialized
// as JSON.
func runWithEachTransport(t *testing.T, test func(t *testing.T, program string)) {
	t.Helper()
	t.Parallel()
	for _, program := range []string{"weft", jsonVariant} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			test(t, program)
		})
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFileReply(path, content string) testenv.Reply {
	return toolCallReply("Write", fmt.Sprintf(`{"file_path": %q, "content": %q}`, path, content))
}

func bracketedPaste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func repeatNumbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

// waitForRequest blocks until the mock model has received the request for reply and is streaming it.
func waitForRequest(reply testenv.Reply) { reply.Deltas <- "" }

// assertUnapprovedCallDidNotRun fails the test if the file "unasked" exists. Calls that must not run
// create it.
func (env *testEnv) assertUnapprovedCallDidNotRun() {
	env.t.Helper()
	if _, err := os.Lstat(filepath.Join(env.ProjectDir, "unasked")); err == nil {
		env.t.Error("an unapproved call ran")
	}
}

// assertSessionResumes continues the newest session and fails the test on any output other than the
// default reply.
func (env *testEnv) assertSessionResumes() {
	env.t.Helper()
	if output := env.RunHeadless("--continue", "go on"); strings.TrimSpace(output) != "ALL DONE" {
		env.t.Errorf("unexpected output from the resumed session:\n%s", output)
	}
}

func textReply(text string) testenv.Reply { return testenv.Reply{Text: text} }

func toolCallReply(tool, input string) testenv.Reply {
	return testenv.Reply{Tool: tool, Input: json.RawMessage(input)}
}

const sleepCommandInput = `{"command":"echo $$ >pid; exec sleep 100"}`

func (env *testEnv) waitForCommandPID() (pid int) {
	env.t.Helper()
	env.PollUntil("the command", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(env.ReadFile("pid")))
		return pid > 0
	})
	return pid
}

func assertContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func numberedParagraphs(from, to int) (text string) {
	for i := from; i < to; i++ {
		text += fmt.Sprintf("Paragraph %d of the answer, which is long enough to wrap in a narrow window.\n\n", i)
	}
	return text
}
