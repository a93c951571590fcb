package checkpoints

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"weft/kernel/sdk"
)

func TestWritesAreUndoneAndRedoneExactly(t *testing.T) {
	f := newFixture(t)
	f.runShell(`printf 'a\r\n\0\377' > odd; chmod 751 odd; echo t > target; ln -s target link; ln -s nowhere dangling
		echo h > hard; ln hard twin; mkdir empty`)
	before := f.dumpTree()
	f.runTurn(func() {
		for _, path := range []string{"odd", "link", "dangling", "hard", "empty/a/b/one", "empty/a/two"} {
			f.runWriteTool(path, "new\n")
		}
	})
	after := f.dumpTree()
	assertContains(t, f.runWithAnswer("/undo", choiceNo), "-new", "+t")
	f.assertTree(after)
	for range 2 {
		f.runWithAnswer("/undo", choiceYes)
		f.assertTree(before)
		f.runWithAnswer("/redo", choiceYes)
		f.assertTree(after)
	}
	assertContains(t, f.runWithAnswer("/redo", choiceYes), "nothing to redo")
}

func TestUndoRevertsOneTurnAtATime(t *testing.T) {
	f := newFixture(t)
	empty := f.dumpTree()
	f.runTurn(func() { f.runWriteTool("a", "1") })
	first := f.dumpTree()
	f.runTurn(func() {})
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "changed no file")
	f.assertTree(first)
	f.runTurn(func() { f.runWriteTool("a", "2"); f.runWriteTool("a", "3") })
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(first)
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(empty)
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "nothing to undo")
	f.runTurn(func() { f.runWriteTool("a", "4") })
	assertContains(t, f.runWithAnswer("/redo", choiceYes), "nothing to redo")
}

func TestUserChangesRequireExplicitOverwrite(t *testing.T) {
	for choice, expected := range map[string]string{choiceYes: "mine\nold\n", choiceAll: "old\nold\n"} {
		f := newFixture(t)
		f.runShell("echo old > a; echo old > b")
		f.runTurn(func() { f.runWriteTool("a", "new\n"); f.runWriteTool("b", "new\n") })
		f.runShell("echo mine > a")
		before := f.dumpTree()
		assertContains(t, f.runWithAnswer("/undo", choice), "! a", "changed since")
		assertContains(t, f.runShell("cat a b"), expected)
		f.runWithAnswer("/redo", choiceYes)
		f.assertTree(before)
	}
}

func TestUndoSkipsFileChangedDuringPreview(t *testing.T) {
	f := newFixture(t)
	f.runTurn(func() { f.runWriteTool("a", "new") })
	f.Session.Answer = func(sdk.Form) sdk.Answer {
		f.WriteFile("a", "mine")
		return sdk.Answer{Choice: choiceYes}
	}
	out, err := f.Run("/undo", sdk.Capabilities{})
	requireNoError(t, err)
	assertContains(t, out.Record.Display.PlainText()+f.runShell("cat a"), "skipped", "mine")
}

func TestTrackerRecordsOnlyExecutedCalls(t *testing.T) {
	f := newFixture(t)
	f.WriteFile("refused", "secret")
	f.runTurn(func() {
		f.proposeCall(f.newWriteSubjects("refused"))
		f.WriteFile("refused", "mine")
		f.proposeCall(sdk.Subjects{Commands: []string{"refused"}})
	})
	dir, _ := f.Session.ArtifactDir()
	if stored, _ := filepath.Glob(dir + "/*/*"); len(stored) > 0 {
		t.Errorf("stored files = %v, expected none", stored)
	}
	before := f.dumpTree()
	f.runTurn(func() {
		f.startCall(f.proposeCall(f.newWriteSubjects("interrupted")))
		f.WriteFile("interrupted", "new")
		f.WriteFile(".interrupted12345", "temporary")
		f.reopenSession()
	})
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestInterruptedUndoFinishesOnOpen(t *testing.T) {
	f := newFixture(t)
	f.runShell("echo old > a; echo old > b")
	before := f.dumpTree()
	f.runTurn(func() { f.runWriteTool("a", "new"); f.runWriteTool("b", "new"); f.runWriteTool("c/d", "new") })
	f.runWithAnswer("/undo", choiceYes)
	// Recreate the state after a crash that followed the first restored file.
	f.runShell("printf new > b; mkdir c; printf new > c/d; chmod 600 c/d")
	requireNoError(t, sdk.SaveLocal(f.Session, pendingKey, formatVersion, 4))
	f.reopenSession()
	f.assertTree(before)
	assertContains(t, f.Contribute("recovered"), "c/d (deleted)")
}

func TestFailedUndoRollsBack(t *testing.T) {
	f := newFixture(t)
	f.runShell("git init -q; echo old > a; mkdir z; echo old > z/file")
	f.runTurn(func() { f.runBashTool("echo new > a; rm -r z") })
	f.runShell("echo mine > z")
	before := f.dumpTree()
	f.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: choiceYes} }
	if _, err := f.Run("/undo", sdk.Capabilities{}); err == nil {
		t.Error("a file was restored inside another")
	}
	f.assertTree(before)
	f.runShell("rm z")
	f.runWithAnswer("/undo", choiceYes)
	assertContains(t, f.runShell("cat a z/file"), "old\nold\n")
}

func TestUndoRejectsCorruptCopy(t *testing.T) {
	f := newFixture(t)
	f.WriteFile("a", "old")
	f.runTurn(func() { f.runWriteTool("a", "new") })
	after := f.dumpTree()
	requireNoError(t, os.WriteFile(f.plugin.getTracker(f.Session).ledger.getPath(version{Hash: computeHash([]byte("old"))}), []byte("junk"), 0o600))
	assertContains(t, f.runWithAnswer("/undo", choiceYes), "cannot be restored", "damaged")
	f.assertTree(after)
}

func TestSidebarDiffAndServiceListSameChanges(t *testing.T) {
	f := newFixture(t)
	f.runTurn(func() { f.runWriteTool("a", "one\n") })
	state, _ := f.Session.State()
	f.runTurn(func() { f.runWriteTool("b", "two\n") })
	assertChanges := func(seq int64, expected ...string) {
		t.Helper()
		set, err := f.plugin.Since("test", seq)
		requireNoError(t, err)
		if set.Partial || !slices.EqualFunc(set.Paths, expected,
			func(path, name string) bool { return path == f.Workspace.Abs(name) }) {
			t.Errorf("since %d: %v, expected %v", seq, set, expected)
		}
	}
	assertChanges(0, "a", "b")
	assertChanges(state.Generation, "b")
	assertContains(t, f.runWithAnswer("/diff", ""), "+one", "+two")
	currentState, _ := f.Session.State()
	assertContains(t, currentState.Panels[0].View.PlainText(), "2 files", "+1")
	f.runWithAnswer("/undo", choiceYes)
	assertChanges(state.Generation)
	f.runWithAnswer("/undo", choiceYes)
	currentState, _ = f.Session.State()
	if len(currentState.Panels) > 0 {
		t.Errorf("the panel was not removed: %s", currentState.Panels[0].View.PlainText())
	}
}

func TestUndoOffersSkippedFilesAgain(t *testing.T) {
	for secondChoice, expected := range map[string]string{choiceAll: "", choiceYes: "b\n"} {
		f := newFixture(t)
		f.runTurn(func() { f.runWriteTool("a", "1") })
		f.runTurn(func() { f.runWriteTool("b", "2"); f.runWriteTool("c", "2") })
		f.WriteFile("b", "mine")
		f.runWithAnswer("/undo", choiceYes)
		f.Session.Answer = func(form sdk.Form) sdk.Answer {
			assertContains(t, form.Title+form.Body.PlainText(), "“go”", "! b")
			return sdk.Answer{Choice: secondChoice}
		}
		_, err := f.Run("/undo", sdk.Capabilities{})
		requireNoError(t, err)
		f.runShell("test -e a")
		f.runWithAnswer("/undo", choiceYes)
		if actual := f.runShell("ls"); actual != expected {
			t.Errorf("after %s the files are %q, expected %q", secondChoice, actual, expected)
		}
	}
}

func TestServiceReportsIncompleteChanges(t *testing.T) {
	f := newFixture(t)
	assertChanges := func(description string) {
		if set, err := f.plugin.Since("test", 0); err != nil || !set.Partial {
			t.Errorf("%s: %+v, %v", description, set, err)
		}
	}
	f.runTurn(func() { assertChanges("during a turn"); f.runBashTool("echo x > a") })
	assertChanges("without git")
}
