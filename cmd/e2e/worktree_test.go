package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

// listWorktrees returns the worktree directories, relative to ProjectDir.
func (env *testEnv) listWorktrees() (dirs []string) {
	gitFiles, _ := filepath.Glob(filepath.Join(env.HomeDir, ".local/share/weft/worktrees/*/*/.git"))
	for _, path := range gitFiles {
		dir, err := filepath.Rel(env.ProjectDir, filepath.Dir(path))
		requireNoError(env.t, err)
		dirs = append(dirs, dir)
	}
	return dirs
}

func (env *testEnv) requireSingleWorktree() string {
	env.t.Helper()
	dirs := env.listWorktrees()
	if len(dirs) != 1 {
		env.t.Fatalf("the worktrees are %v, expected one", dirs)
	}
	return dirs[0]
}

func TestWorktreeIsRemovedOnlyIfUnchanged(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Read", `{"file_path":"a.txt"}`),
		textReply("looked"),
		writeFileReply("a.txt", "by the model\n"),
	)
	env.WriteFile("a.txt", "committed\n")
	env.CommitAll()
	env.WriteFile("a.txt", "uncommitted\n")
	env.RunHeadless("--worktree", "look")
	env.Model.AssertRequestContains(t, "uncommitted", "You work in a git worktree")
	if len(env.listWorktrees()) > 0 {
		t.Errorf("an empty worktree stays: %v", env.listWorktrees())
	}
	env.RunHeadless("--continue", "--permission-mode=acceptEdits", "change it")
	worktree := env.requireSingleWorktree()
	env.AssertFiles(map[string]string{"a.txt": "uncommitted\n", worktree + "/a.txt": "by the model\n"})
	if output := env.RunHeadless(
		"/worktrees",
	); !strings.Contains(output, "1 changed file") ||
		!strings.Contains(output, "merge weft/"+filepath.Base(worktree)) {
		t.Errorf("/worktrees says:\n%s", output)
	}
}

func TestWorktreeRequiresGitRepository(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("x", "apart"))
	requireNoError(t, os.RemoveAll(env.ProjectDir+"/.git"))
	env.WriteFile(".weft/agents/apart.md", "---\nisolation: worktree\n---\nWork apart.")
	if output, err := env.NewCommand(
		"-p",
		"--worktree",
		"go",
	).CombinedOutput(); err == nil ||
		!bytes.Contains(output, []byte("needs a git repository")) {
		t.Errorf("weft returned %v: %s", err, output)
	}
	env.RunHeadless("go")
	env.Model.AssertRequestContains(t, "needs a git repository")
}

func TestWorktreeForkDoesNotModifyProject(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(
			t,
			program,
			writeFileReply("sub/a.txt", "first\n"),
			toolCallReply("Bash", `{"command":"cd sub"}`),
			textReply("answer-one"),
			textReply("answer-two"),
		)
		env.Model.AllowBranching.Store(true)
		env.WriteFile("sub/keep", "")
		env.CommitAll()
		env.Model.QueueReplies(toolCallReply("Bash", `{"command":"echo here > made"}`), writeFileReply("a.txt", "second\n"),
			writeFileReply(env.ProjectDir+"/sub/a.txt", "reached back\n"), textReply("answer-three"))
		term := env.OpenTUI("--allowed-tools=Bash,Write", "first")
		term.WaitForTurnEnd("answer-one")
		term.WaitForText("· main ·")
		term.SubmitLine("second")
		term.WaitForTurnEnd("answer-two")
		term.SubmitLine("/clone --work-tree")
		term.WaitForText("unknown option")
		term.TypeKeys("\x15/fork --worktree\r")
		term.WaitForText("into a worktree")
		term.SubmitLine("")
		term.WaitForText("Forked from", "worktree weft/", "› second")
		term.SubmitLine("")
		term.WaitForTurnEnd("answer-three")
		worktree := env.requireSingleWorktree()
		env.AssertFiles(
			map[string]string{"sub/a.txt": "first\n", "sub/made": "", worktree + "/sub/a.txt": "second\n", worktree + "/sub/made": "here\n"},
		)
		term.SubmitLine("/undo")
		term.ConfirmDialog("Undo the last turn")
		term.WaitForText("2 files restored")
		term.SubmitLine("/undo")
		term.ConfirmDialog("Undo an earlier turn")
		term.WaitForText("1 file restored")
		env.AssertFiles(map[string]string{"sub/a.txt": "first\n", worktree + "/sub/a.txt": ""})
	})
}

func TestIsolatedSubagentReportsItsWorktree(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.Model.AllowBranching.Store(true)
	env.WriteFile(".claude/agents/apart.md", "---\nisolation: worktree\n---\nWork apart.")
	env.CommitAll()
	models := env.newSubagentModels(map[string][]testenv.Reply{"write": {writeFileReply("made", "x")}, "idle": nil})
	models.parallelCalls.Store(&[]string{agentInput("write", "apart"), agentInput("idle", "apart")})
	env.RunHeadless("--permission-mode=acceptEdits", "go")
	worktree := env.requireSingleWorktree()
	env.AssertFiles(map[string]string{"made": "", worktree + "/made": "x"})
	env.Model.AssertRequestContains(
		t,
		"worktree has no changes",
		"1 changed file",
		"the branch weft/"+filepath.Base(worktree),
		strings.TrimPrefix(worktree, ".."),
	)

	models.children["write"].QueueReplies(writeFileReply("made", "x"))
	models.parallelCalls.Store(&[]string{agentInput("write", "apart")})
	env.RunHeadless("--permission-mode=plan", "--allowed-tools=Write", "go")
	env.requireSingleWorktree()
}

func TestConcurrentWriterIsWarnedOnceOutsideWorktree(t *testing.T) {
	t.Parallel()
	const warning = "is also changing the files"
	env := newTestEnv(t, "weft")
	env.Model.AllowBranching.Store(true)
	env.WriteFile("a.txt", "")
	env.CommitAll()
	queueWrites := func(names ...string) {
		for _, name := range names {
			env.Model.QueueReplies(writeFileReply(name, "x"))
		}
	}
	queueWrites("one")
	term := env.OpenTUI("--allowed-tools=Write", "first")
	term.WaitForTurnEnd("ALL DONE")
	queueWrites("two", "three")
	if output := env.RunHeadless("--allowed-tools=Write", "second"); strings.Count(output, warning) != 1 {
		t.Errorf("a second process got:\n%s", output)
	}
	queueWrites("four")
	if output := env.RunHeadless("--allowed-tools=Write", "--worktree", "apart"); strings.Contains(output, warning) {
		t.Errorf("a session in a worktree got:\n%s", output)
	}
	term.Kill()
	queueWrites("five")
	if output := env.RunHeadless("--allowed-tools=Write", "alone"); strings.Contains(output, warning) {
		t.Errorf("after the other was killed, it got:\n%s", output)
	}
}

func TestStatusLineTracksCurrentBranch(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteFile("a.txt", "")
	env.CommitAll()
	term := env.OpenTUI()
	term.WaitForText("· main")
	term.SubmitLine("!git switch -qc topic$((1+1))")
	term.WaitForText("· topic2")
}
