package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestUndoRevertsToolAndCommandChanges(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program,
			writeFileReply("new/made.txt", "made\n"),
			toolCallReply("Bash", `{"command": "echo spoiled > clean.txt; echo spoiled > dirty.txt; rm gone.txt"}`),
			textReply("turn over"), textReply("noted"))
		for _, name := range []string{"clean.txt", "dirty.txt", "gone.txt"} {
			env.WriteFile(name, "committed\n")
		}
		env.CommitAll()
		env.WriteFile("dirty.txt", "unsaved work\n")
		index := env.ReadFile(".git/index")

		term := env.OpenTUI("--permission-mode", "acceptEdits", "--allowed-tools=Bash")
		term.SubmitLine("change things")
		term.WaitForTurnEnd("turn over")
		term.WaitForText("Changes", "4 files")
		env.WriteFile("mine.txt", "mine\n")
		term.SubmitLine("/undo")
		term.ConfirmDialog("Undo the last turn")
		term.WaitForText("4 files restored")
		env.AssertFiles(map[string]string{
			"clean.txt": "committed\n", "dirty.txt": "unsaved work\n", "gone.txt": "committed\n", "mine.txt": "mine\n", ".git/index": index,
		})
		if _, err := os.Stat(filepath.Join(env.ProjectDir, "new")); err == nil {
			t.Error("the new directory still exists")
		}
		term.WaitForTextGone("Changes")
		term.SubmitLine("go on")
		term.WaitForTurnEnd("noted")
		env.Model.AssertRequestContains(t, "put these files back", "new/made.txt (deleted)")
	})
}

func TestUndoRestoresOnlySelectedFiles(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "echo new | tee a b c"}`), textReply("turn over"))
	for _, name := range []string{"a", "b", "c"} {
		env.WriteFile(name, "old\n")
	}
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	term.WaitForTurnEnd("turn over")
	term.SubmitLine("/undo b")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("1 file restored")
	env.AssertFiles(map[string]string{"a": "new\n", "b": "old\n", "c": "new\n"})

	term.SubmitLine("/undo")
	term.WaitForDialog("Undo the last turn")
	term.TypeKeys("f")
	term.WaitForText("Select the files", "back to the preview")
	term.WaitUntil(
		"the list to accept keys",
		func() bool { return regexp.MustCompile(`back to the preview +│`).MatchString(term.ScreenText()) },
	)
	term.TypeKeys("1\r")
	term.WaitForText("- a  excluded")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("skipped")
	env.AssertFiles(map[string]string{"a": "new\n", "c": "old\n"})
}

func TestUndoWorksAfterResume(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "echo spoiled > a.txt"}`), textReply("turn over"))
	env.WriteFile("a.txt", "committed\n")
	env.CommitAll()
	if status := env.StartOnPTY(env.Program, "--allowed-tools=Bash", "-p", "change it").WaitForExit(); status != 0 {
		t.Fatalf("the exit status is %d", status)
	}
	term := env.OpenTUI("--continue")
	term.SubmitLine("/diff")
	term.WaitForText("committed")
	term.SubmitLine("/undo")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("1 file restored")
	env.AssertFiles(map[string]string{"a.txt": "committed\n"})
}

func TestRedoReversesRewind(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(
			t,
			program,
			writeFileReply("a.txt", "one\n"),
			textReply("answer-one"),
			writeFileReply("a.txt", "two\n"),
			textReply("answer-two"),
		)
		term := env.OpenTUI("--permission-mode", "acceptEdits")
		term.SubmitLine("first prompt")
		term.WaitForTurnEnd("answer-one")
		term.SubmitLine("second prompt")
		term.WaitForTurnEnd("answer-two")

		term.SubmitLine("/rewind")
		term.WaitForText("2. second prompt")
		term.SubmitLine("")
		term.WaitForText("Files and conversation")
		term.SubmitLine("")
		term.ConfirmDialog("Go back to before prompt 2")
		term.WaitForText("1 file restored", "› second prompt", "answer-one")
		term.WaitForTextGone("answer-two")
		env.AssertFiles(map[string]string{"a.txt": "one\n"})

		term.TypeKeys(strings.Repeat("\x7f", len("second prompt")))
		term.SubmitLine("/redo")
		term.ConfirmDialog("Reapply the reverted changes")
		term.WaitForText("Redo", "answer-two")
		env.AssertFiles(map[string]string{"a.txt": "two\n"})
	})
}
