package checkpoints

import (
	"fmt"
	"testing"

	"weft/kernel/sdk"
)

func TestUndoPathRestoresOneFile(t *testing.T) {
	f := newFixture(t)
	f.runShell(setupScript)
	before := f.dumpTree()
	f.runTurn(func() { f.runBashTool("echo x > clean; rm -r dir; mkdir new; touch new/a new/b") })
	f.runTurn(func() { f.runWriteTool("dirty", "later") })
	for _, path := range []string{"dir/deep", "new/a"} {
		f.runWithAnswer("/undo "+path, choiceYes)
	}
	assertContains(t, f.runShell("ls new; cat dir/deep clean dirty"), "b\ndir/deep\nx\nlater")
	assertContains(t, f.runWithAnswer("/undo new/a", choiceYes), "no change to new/a")
	f.runWithAnswer("/undo", choiceYes)
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(before)
}

func TestPreviewIncludesAndExcludesFiles(t *testing.T) {
	f := newFixture(t)
	empty := f.dumpTree()
	f.runTurn(func() {
		for i := range selectionPageSize + 1 {
			f.runWriteTool(fmt.Sprint("dir/", i), "new")
		}
	})
	f.WriteFile("dir/0", "mine")
	answers := []sdk.Answer{{Choice: choiceSelect}, {Choice: choiceNextPage, Selected: []string{"1", "2"}},
		{Choice: "1"}, {Choice: choiceYes}}
	var preview string
	f.Session.Answer = func(form sdk.Form) (answer sdk.Answer) {
		preview, answer, answers = form.Body.PlainText(), answers[0], answers[1:]
		return answer
	}
	_, err := f.Run("/undo", sdk.Capabilities{})
	requireNoError(t, err)
	assertContains(t, preview, "D dir/0", "- dir/1", "- dir/9")
	if actual := f.runShell("ls dir"); actual != "1\n9\n" {
		t.Errorf("dir contains %q, expected 1 and 9", actual)
	}
	f.runWithAnswer("/undo", choiceYes)
	f.assertTree(empty)
}
