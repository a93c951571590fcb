package checkpoints

import (
	"slices"
	"testing"

	"weft/kernel/sdk"
)

// fakePromptService implements the prompt queries of [sdk.Derivation] for the fixture's session.
type fakePromptService struct {
	sdk.Derivation
	fixture *fixture
}

func (p fakePromptService) Prompts(query sdk.PromptQuery) (page sdk.PromptPage, err error) {
	state, err := p.fixture.Session.State()
	for _, item := range state.Items {
		if item.Prompt != nil {
			page.Total++
			page.Prompts = append(page.Prompts, sdk.PromptPreview{
				Number: page.Total, Seq: item.Seq, Text: item.Prompt.Text, Cutoff: item.Seq - 2,
			})
		}
	}
	slices.Reverse(page.Prompts)
	page.Prompts = page.Prompts[query.Skip:]
	return page, err
}

func (fakePromptService) Prompt(string, int64, int64) (sdk.Input, error) {
	return sdk.Input{Text: "go"}, nil
}

func (f *fixture) countTurns() int {
	state, _ := f.Session.State()
	return len(listConversationTurns(state))
}

func TestRewindRevertsOnlySelectedScope(t *testing.T) {
	for _, testCase := range []struct {
		args, content, expectedMessage string
		turns                          int
	}{
		{"2", "v1", "", 1},
		{"2 files", "v1", "put these files back", 3},
		{"2 conversation", "v3", "keep later changes: a", 1},
		{"1 both", "v0", "", 0},
	} {
		f := newFixture(t)
		f.WriteFile("a", "v0")
		for _, content := range []string{"v1", "v2", "v3"} {
			f.runTurn(func() { f.runWriteTool("a", content) })
		}
		latest := f.dumpTree()
		f.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: choiceYes} }
		out, err := f.Run("/rewind "+testCase.args, sdk.Capabilities{})
		requireNoError(t, err)
		assertContains(t, f.runShell("cat a"), testCase.content)
		assertContains(t, out.Record.Text, testCase.expectedMessage)
		if hasDraft := len(out.Effects) == 1; f.countTurns() != testCase.turns || hasDraft != (testCase.turns < 3) {
			t.Errorf("/rewind %s left %d turns, with the effects %v", testCase.args, f.countTurns(), out.Effects)
		}
		f.reopenSession()
		f.runWithAnswer("/redo", choiceYes)
		f.assertTree(latest)
		if f.countTurns() != 3 {
			t.Errorf("/redo of %s left %d turns", testCase.args, f.countTurns())
		}
	}
}

func TestRewindMarksAnEditBetweenTurns(t *testing.T) {
	f := newFixture(t)
	f.runTurn(func() { f.runWriteTool("a", "1") })
	f.WriteFile("a", "mine")
	f.runTurn(func() { f.runWriteTool("a", "mine, and 2") })
	before := f.dumpTree()
	assertContains(t, f.runWithAnswer("/rewind 1 files", choiceYes), "! a", "in between")
	f.assertTree(before)
}

func TestRewindRestoresFilesAtMidTurnPrompt(t *testing.T) {
	f := newFixture(t)
	f.runShell("git init -q")
	f.runTurn(func() {
		f.runBashTool("echo first > a")
		f.appendFrame(sdk.Frame{Prompt: &sdk.Prompt{}})
		f.runBashTool("echo second > a")
	})
	f.runWithAnswer("/rewind 2 files", choiceYes)
	assertContains(t, f.runShell("cat a"), "first")
}

func TestRedoNeverDropsANewPrompt(t *testing.T) {
	f := newFixture(t)
	f.runTurn(func() {})
	f.runWithAnswer("/rewind 1", choiceYes)
	f.runTurn(func() {})
	assertContains(t, f.runWithAnswer("/redo", choiceYes), "nothing to redo")
}

func TestRewindListsPromptsAndRejectsInvalidArguments(t *testing.T) {
	f := newFixture(t)
	assertContains(t, f.runWithAnswer("/rewind", ""), "no prompt")
	f.runTurn(func() {})
	assertContains(t, f.runWithAnswer("/rewind", ""), "1. go", "/rewind N")
	for _, args := range []string{"0", "2", "-1", "x", "1 all", "1 files now"} {
		if _, err := f.Run("/rewind "+args, sdk.Capabilities{}); err == nil || sdk.ToError(err).Hint == "" {
			t.Errorf("/rewind %s: %v", args, err)
		}
	}
}

func TestUndoRestoresFilesOfRewoundTurn(t *testing.T) {
	for _, line := range []string{"/undo", "/rewind 2 files"} {
		f := newFixture(t)
		f.runTurn(func() { f.runWriteTool("a", "1") })
		first := f.dumpTree()
		f.runTurn(func() { f.runWriteTool("b", "2") })
		f.runWithAnswer("/rewind 2 conversation", choiceYes)
		if line != "/undo" {
			f.runTurn(func() { f.runWriteTool("c", "3") })
		}
		f.runWithAnswer(line, choiceYes)
		f.assertTree(first)
	}
}
