package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestSessionContinuesAfterItsProjectMoves(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"continue": {"--continue"}, "copy": {"--continue", "--fork-session"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(
				t,
				"weft",
				toolCallReply("Read", `{"file_path":"sub/file.txt"}`),
				toolCallReply("Bash", `{"command":"cd sub"}`),
				textReply("first-answer"),
			)
			env.Model.AllowBranching.Store(true)
			env.WriteFile("sub/file.txt", "before")
			env.RunHeadless("--allowed-tools=Bash", "first")
			oldRoot, newRoot := env.ProjectDir, filepath.Join(env.HomeDir, "renamed")
			requireNoError(t, os.Rename(oldRoot, newRoot))
			env.WriteFile(".git/HEAD", "ref: refs/heads/main\n")
			env.WriteFile("sub/file.txt", "another project")

			env.ProjectDir = newRoot
			env.Model.QueueReplies(
				toolCallReply("Write", `{"file_path":"`+newRoot+`/sub/file.txt","content":"after"}`),
				toolCallReply("Bash", `{"command":"touch made"}`),
				textReply("second-answer"),
			)
			env.RunHeadless(append(flags, "--allowed-tools=Bash,Write", "second")...)
			env.Model.AssertRequestContains(t, "first-answer", "The project has moved")
			env.Model.QueueReplies(toolCallReply("Bash", `{"command":"echo again > made"}`), textReply("third-answer"))
			env.RunHeadless("--continue", "--allowed-tools=Bash", "third")
			if written, made := env.ReadFile("sub/file.txt"), env.ReadFile("sub/made"); written != "after" || made != "again\n" {
				t.Errorf("sub/file.txt = %q, sub/made = %q", written, made)
			}

			env.ProjectDir = oldRoot
			if output, err := env.NewCommand("session", "list").Output(); err != nil || len(output) > 0 {
				t.Errorf("the project at the old path lists %q, %v", output, err)
			}
			output, err := env.NewCommand("--resume", env.SessionIDs()[0], "-p", "fourth").CombinedOutput()
			if err == nil || !strings.Contains(string(output), "belongs to "+newRoot) {
				t.Errorf("--resume at the old path: %v\n%s", err, output)
			}
		})
	}
}

func TestContinueAndForkIgnoreFileTimes(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		textReply("older-answer"),
		toolCallReply("Bash", `{"command":"echo one"}`),
		textReply("answer-one"),
		toolCallReply("Bash", `{"command":"echo two"}`),
		textReply("answer-two"),
	)
	env.Model.AllowBranching.Store(true)
	env.RunHeadless("older")
	sessionsDir := filepath.Join(env.HomeDir, ".local/share/weft/sessions")
	older := filepath.Join(sessionsDir, env.SessionIDs()[0], "journal.jsonl")
	env.RunHeadless("--allowed-tools=Bash", "first")
	env.RunHeadless("--continue", "--allowed-tools=Bash", "second")
	requireNoError(t, exec.Command("find", sessionsDir, "-exec", "touch", "{}", "+").Run())
	requireNoError(t, exec.Command("touch", "-t", "203001010000", older).Run())

	term := env.OpenTUI("--continue")
	term.WaitForTurnEnd("answer-two")
	term.SubmitLine("/fork 2")
	term.WaitForText("Forked from the session")
	// The source has two recordings, and the fork inherits the first.
	if recordings, _ := filepath.Glob(filepath.Join(sessionsDir, "*", "recordings", "*.cast")); len(recordings) != 3 {
		t.Errorf("recordings = %q", recordings)
	}
}

func TestAttachOpensSessionWithUnseenReply(t *testing.T) {
	t.Parallel()
	deltas := make(chan string)
	server := newTestEnv(
		t,
		"weft",
		testenv.Reply{Text: "unseen-answer", Deltas: deltas},
		textReply("piped-answer"),
	).newSocketHost().startHost()
	server.Model.AllowBranching.Store(true)
	term := server.OpenTUI("attach", "go")
	term.WaitForText("unseen-answer")
	term.Kill()
	server.PollUntil("the host marks the session", func() bool {
		marks, _ := filepath.Glob(filepath.Join(server.HomeDir, ".local/share/weft/sessions/*/unseen"))
		return len(marks) == 1
	})
	close(deltas)
	server.PollUntil("the turn ends", func() bool { return strings.Contains(server.ReadJournal(), "turn_end") })
	requireNoError(t, server.NewCommand("serve", "stop").Run())
	<-server.exited
	server.startHost()

	headless := server.NewCommand("attach", "-p")
	headless.Stdin = strings.NewReader("piped")
	requireNoError(t, headless.Run())
	server.Model.AssertRequestOmits(t, "unseen-answer")

	term = server.OpenTUI("attach")
	term.WaitForTurnEnd("unseen-answer")
	term.SubmitLine("/quit")
	term.WaitForExit()
	term = server.OpenTUI("attach")
	term.WaitForText("ctrl+p commands")
	if text := term.ScreenText(); strings.Contains(text, "unseen-answer") {
		t.Errorf("attach returned to a session that was already seen:\n%s", text)
	}
}
