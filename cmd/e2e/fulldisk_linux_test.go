package e2e

import (
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

// setFileSizeLimit simulates a full disk: writes by process fail if they would grow a file beyond size
// bytes.
func setFileSizeLimit(t testing.TB, process *os.Process, size uint64) {
	t.Helper()
	requireNoError(t, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func simulateFullDisk(t testing.TB, term *testenv.Terminal) { setFileSizeLimit(t, term.Cmd.Process, 0) }
func removeFileSizeLimit(t testing.TB, term *testenv.Terminal) {
	setFileSizeLimit(t, term.Cmd.Process, unix.RLIM_INFINITY)
}

// runWithFileSizeLimit runs weft -p with a file size limit of size bytes, and returns its combined
// output and exit status.
func (env *testEnv) runWithFileSizeLimit(size int, args ...string) (output string, status int) {
	env.t.Helper()
	process := env.startHeadless(args...) // The process blocks until stdin is closed.
	setFileSizeLimit(env.t, process.Process, uint64(size))
	requireNoError(env.t, process.stdin.Close())
	data, _ := io.ReadAll(io.MultiReader(process.stdout, process.stderr))
	return string(data), process.waitForExit()
}

// snapshotFiles returns the content of each regular file in HomeDir by path, except lock files.
func (env *testEnv) snapshotFiles() map[string]string {
	contents := map[string]string{}
	requireNoError(env.t, filepath.WalkDir(env.HomeDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, "lock") {
			content, _ := os.ReadFile(path)
			contents[path] = string(content)
		}
		return err
	}))
	return contents
}

func (env *testEnv) assertFilesUnchanged(before map[string]string) {
	env.t.Helper()
	after := env.snapshotFiles()
	for path := range after {
		if _, ok := before[path]; !ok {
			env.t.Errorf("%s was left behind", path)
		}
	}
	for path, content := range before {
		if current, ok := after[path]; !ok || current != content {
			env.t.Errorf("%s went from %.200q to %.200q", path, content, current)
		}
	}
}

const (
	fileTooLargeText = "file too large"
	freeSpaceHint    = "free some space"
)

func TestSessionResumesAfterFullDiskAtEachFrame(t *testing.T) {
	t.Parallel()
	replies := []testenv.Reply{
		toolCallReply("Bash", `{"command":"echo ran >>log"}`),
		toolCallReply("TodoWrite", `{"todos":[{"content":"oil the hinge","status":"pending"}]}`),
	}
	sample := newTestEnv(t, "weft", replies...)
	sample.RunHeadless("--allowed-tools=Bash", "go")
	offset := 0
	for line := range strings.Lines(sample.ReadJournal()) {
		limit := offset + len(line)/2
		offset += len(line)
		t.Run(gjson.Get(line, "@keys.2").Str, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft", replies...)
			output, status := env.runWithFileSizeLimit(limit, "go")
			if status != 1 || strings.Count(output, fileTooLargeText) != 1 {
				t.Errorf("the status is %d, after:\n%s", status, output)
			}
			assertContains(t, output, "journal.jsonl", freeSpaceHint)
			if len(env.SessionIDs()) == 0 {
				env.Model.AssertRequestOmits(t, "go")
				return
			}
			stored := env.ReadJournal()
			if env.ReadFile("log") != "" && !strings.Contains(stored, `"call_start"`) {
				t.Error("a call ran that was not recorded")
			}
			env.Model.ClearReplies()
			env.assertSessionResumes()
			if !strings.HasPrefix(env.ReadJournal(), stored) {
				t.Error("what was stored has changed")
			}
		})
	}
}

func TestFullDiskLeavesEditedFileIntact(t *testing.T) {
	t.Parallel()
	const limit = 256 << 10
	lines := func(size int) string { return "first\n" + strings.Repeat("the same line\n", size/14) }
	growingEdit := toolCallReply("Edit", `{"file_path":"big","old_string":"first","new_string":"`+strings.Repeat("longer ", 100)+`"}`)
	for name, testCase := range map[string]struct {
		old    string
		linked bool // A hard link makes weft write in place.
	}{
		"the new file": {lines(limit - 100), false},
		"the file":     {lines(limit - 100), true},
		"the backup":   {lines(2 * limit), true},
	} {
		t.Run("no space for "+name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft", toolCallReply("Read", `{"file_path":"big","limit":1}`), growingEdit)
			env.WriteFile("big", testCase.old)
			if testCase.linked {
				requireNoError(t, os.Link(filepath.Join(env.ProjectDir, "big"), filepath.Join(env.HomeDir, "twin")))
			}
			env.runWithFileSizeLimit(limit, "--permission-mode=acceptEdits", "go")
			if env.ReadFile("big") != testCase.old {
				t.Errorf("the file contains %.100q", env.ReadFile("big"))
			}
			env.Model.AssertRequestContains(t, fileTooLargeText)
			for path := range env.snapshotFiles() {
				if name := filepath.Base(path); name[0] == '.' || filepath.Ext(name) == ".new" {
					t.Errorf("%s was left behind", path)
				}
			}
		})
	}
}

func TestCheckpointWriteFailureIsReportedAndCleanedUp(t *testing.T) {
	t.Parallel()
	const limit = 256 << 10
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"rm noise"}`))
	requireNoError(t, exec.Command("git", "init", "-q", env.ProjectDir).Run())
	randomBytes := make([]byte, 2*limit)
	_, _ = rand.Read(randomBytes)
	env.WriteFile("noise", string(randomBytes))
	term := env.OpenTUI("--allowed-tools=Bash")
	setFileSizeLimit(t, term.Cmd.Process, limit)
	term.SubmitLine("go")
	term.WaitForText("checkpoints:", freeSpaceHint)
	env.AssertFiles(map[string]string{"noise": string(randomBytes)})
	term.ConfirmDialog("without a checkpoint")
	term.WaitForTurnEnd("ALL DONE")
	term.SubmitLine("/undo")
	term.WaitForText("no copy")
	term.Kill()
	for path := range env.snapshotFiles() {
		if filepath.Ext(path) == ".new" {
			t.Errorf("%s was left behind", path)
		}
	}
	env.assertSessionResumes()
}

func TestFullDiskLeavesNoPartialFile(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("x", 100<<10)
	env := newTestEnv(t, "weft", toolCallReply("Write", `{"file_path":"unasked","content":"`+content+`"}`))
	term := env.OpenTUI("go")
	term.WaitForText("y once")
	simulateFullDisk(t, term)
	term.AnswerPermissionPrompt("y")
	term.WaitForTurnEnd(freeSpaceHint)
	env.assertUnapprovedCallDidNotRun()
}

func TestCommandResultIsStoredAfterDiskRecovers(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Bash", `{"command":"echo $$ >pid; until [ -e go-on ]; do sleep 0.01; done; echo result-$((1+1))"}`),
	)
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	env.waitForCommandPID()
	simulateFullDisk(t, term)
	env.WriteFile("go-on", "")
	term.WaitForTurnEnd("cannot store the session")
	removeFileSizeLimit(t, term)
	env.PollUntil("the end of the turn to be stored", func() bool { return strings.Contains(env.ReadJournal(), `"turn_end"`) })
	term.Kill()
	env.assertSessionResumes()
	env.Model.AssertRequestContains(t, "result-2")
}

func TestCommandSucceedsWhenRecordingFails(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"seq 100000; echo the-$((1+1))-end"}`))
	output, status := env.runWithFileSizeLimit(256<<10, "go")
	if status != 0 {
		t.Errorf("the status is %d, after:\n%s", status, output)
	}
	assertContains(t, output, fileTooLargeText)
	env.Model.AssertRequestContains(t, "the-2-end", "could not be saved")
	for path := range env.snapshotFiles() {
		if strings.HasPrefix(filepath.Base(path), "output-") {
			t.Errorf("%s was left behind", path)
		}
	}
	env.assertSessionResumes()
}

func TestSubcommandsChangeNoFilesOnFullDisk(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"echo new-key | weft auth login groq",
		"weft auth logout groq",
		"weft trust",
		"weft plugin disable weft.board",
		"weft plugin new fresh",
		"weft mcp add other true",
		"weft session export $ID out.md",
		"weft session export $ID >/dev/full",
		"weft -p --continue /export",
		"weft -p --continue /clone",
		"weft -p --continue '/rename other'",
		"weft -p --continue '/board add a card'",
		"weft -p --continue '/model anthropic/claude-opus-4-6'",
		"weft -p --continue '/mode plan'",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft")
			runShell := func(line string) (string, error) {
				cmd := exec.Command("sh", "-c", line)
				cmd.Dir, cmd.Env = env.ProjectDir, env.Vars
				cmd.Env = append(cmd.Env, "PATH="+binDir+":"+os.Getenv("PATH"), "ID="+strings.Join(env.SessionIDs(), ""))
				output, err := cmd.CombinedOutput()
				return string(output), err
			}
			env.WriteConfig("theme = 'auto'\n")
			if output, err := runShell("weft -p go && echo old-key | weft auth login groq"); err != nil {
				t.Fatal(output)
			}
			if strings.Contains(line, "trust") {
				env.WriteFile(".weft/config.toml", "[permissions]\nallow = ['Bash']\n")
			}
			before := env.snapshotFiles()
			output, err := runShell("ulimit -f 0; " + line)
			if err == nil || !strings.Contains(output, fileTooLargeText) && !strings.Contains(output, "no space left") ||
				!strings.Contains(output, freeSpaceHint) {
				t.Errorf("weft exited with %v, after:\n%s", err, output)
			}
			env.assertFilesUnchanged(before)
			if output, err := runShell(strings.TrimSuffix(line, ">/dev/full")); err != nil {
				t.Errorf("the command failed without the file size limit:\n%s", output)
			}
		})
	}
}

func TestFullDiskPreservesPromptAndSession(t *testing.T) {
	t.Parallel()
	slow := testenv.Reply{Text: "second answer", Deltas: make(chan string)}
	env := newTestEnv(t, "weft", textReply("first answer"), slow)
	term := env.OpenTUI("first")
	term.WaitForTurnEnd("first answer")
	simulateFullDisk(t, term)
	term.SubmitLine("my words")
	term.WaitForText(freeSpaceHint, "› my words")
	removeFileSizeLimit(t, term)
	term.SubmitLine("")
	term.WaitForText("second answer")
	simulateFullDisk(t, term)
	close(slow.Deltas)
	term.WaitForTextGone("esc to interrupt")
	removeFileSizeLimit(t, term)
	term.SubmitLine("third")
	term.WaitForTurnEnd("ALL DONE")
	term.Kill()
	env.assertSessionResumes()
	env.Model.AssertRequestContains(t, "first answer", "my words", "second answer", "third")
}

func TestDraftIsSavedAfterDiskRecovers(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	term := env.OpenTUI()
	simulateFullDisk(t, term)
	term.TypeKeys("my draft")
	term.WaitForText("the draft was not saved: " + fileTooLargeText)
	removeFileSizeLimit(t, term)
	requireNoError(t, term.Cmd.Process.Signal(syscall.SIGTERM))
	term.WaitForExit()
	env.OpenTUI().WaitForText("› my draft")
}

func TestFailedRuleSaveDoesNotRunCall(t *testing.T) {
	t.Parallel()
	touch := toolCallReply("Bash", `{"command":"touch unasked"}`)
	env := newTestEnv(t, "weft", touch, touch)
	term := env.OpenTUI("go")
	term.AnswerPermissionPrompt("p")
	term.WaitForText("in every session of this project?")
	simulateFullDisk(t, term)
	term.SubmitLine("")
	term.WaitForText(freeSpaceHint)
	term.Kill()
	env.OpenTUI("--continue", "again").WaitForText("y once")
	env.assertUnapprovedCallDidNotRun()
}
