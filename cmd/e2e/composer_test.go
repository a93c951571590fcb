package e2e

import (
	"strings"
	"testing"
)

func TestLongPasteIsSentInFullFromHistory(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("first answer"), textReply("second answer"))
	env.Model.AllowBranching.Store(true)
	term := env.OpenTUI()
	term.TypeKeys("see " + bracketedPaste(repeatNumbered("row %d\r", 200)))
	term.WaitForText("200\u00a0lines\u00a0pasted]")
	term.SubmitLine("")
	term.WaitForTurnEnd("first answer")
	env.WaitForDataFile("history/*.jsonl", "row 200")
	term.Kill()

	term = env.OpenTUI()
	term.TypeKeys("\x1b[A")
	term.WaitForText("› see [#1")
	term.SubmitLine("")
	term.WaitForTurnEnd("second answer")
	if sent := env.Model.LastRequest(); !strings.Contains(sent, repeatNumbered(`row %d\n`, 200)) || strings.Contains(sent, "pasted]") {
		t.Errorf("the model got %.300s", sent)
	}
	term.TypeKeys("\x12see")
	term.WaitForText("Earlier prompts")
	term.SubmitLine("")
	term.WaitForText("› see [#1")
}

func TestDraftPersistsAcrossCrashAndSessionSwitch(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("an answer"))
	term := env.OpenTUI("hello")
	term.WaitForTurnEnd("an answer")
	term.TypeKeys("half a thought")
	env.WaitForDataFile("drafts/*/[0-9]*", "half a thought")
	term.Kill()

	term = env.OpenTUI("--continue")
	term.WaitForText("› half a thought", "an answer")
	term.TypeKeys("\x0e")
	term.WaitForText("Start another session")
	term.SubmitLine("another")
	term.WaitForTextGone("an answer")
	term.WaitForText("› half a thought")
}

func TestExternalEditorReceivesExpandedDraft(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteFile("../edit.sh", `n=$(wc -l < "$1"); echo "it had $((n)) lines" > "$1"`)
	env.Vars = append(env.Vars, "EDITOR=sh ../edit.sh")
	term := env.OpenTUI()
	term.TypeKeys(bracketedPaste(repeatNumbered("row %d\r", 200)) + "\x07")
	term.WaitForText("› it had 200 lines")
	term.TypeKeys("\x1f")
	term.WaitForText("lines\u00a0pasted]")
}

func TestSettingsRebindKeysAndEnableViMode(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteConfig("vi = true\n[keys]\nsearch = 'Ctrl+K'\n'/mode plan' = ['f2']\nserch = 'f3'\nundo = 'u'\n")
	term := env.OpenTUI()
	term.WaitForText(`"serch"`, "the nearest is search", `"u"`)
	term.TypeKeys("\x1bOQ")
	term.WaitForText("plan mode")
	term.TypeKeys("\x0b")
	term.WaitForText("enter earlier")
	term.PressEscape()
	term.TypeKeys("one two")
	term.PressEscape()
	term.TypeKeys("0dwAs")
	term.WaitForText("› twos")
}

func TestComposerDecodesExtendedKeySequences(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.TypeKeys("a\x1b[27;2;13~b\x1b[13;2u日本語abc")
	term.WaitForText("› a", "   b", "   日本語abc")
	term.WaitUntil("the cursor at the insertion point", func() bool {
		return term.CursorColumn() == 3+9
	})
	term.TypeKeys("\x1b[1089::99;5u") // Ctrl+C on a Cyrillic layout
	term.WaitForTextGone("日本語")
}

func TestLargePasteDoesNotBlockInput(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.TypeKeys(bracketedPaste(strings.Repeat("a line of a log, fifty bytes long, to be pasted.\r", 100_000)) + " and more")
	term.WaitForText("100000\u00a0lines\u00a0pasted] and more")
}

func TestCtrlCTerminatesOnlyExternalEditor(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteFile("../edit.sh", `echo editing; exec sleep 600`)
	env.Vars = append(env.Vars, "EDITOR=sh ../edit.sh")
	term := env.OpenTUI()
	term.TypeKeys("my draft\x07")
	term.WaitForText("editing")
	term.TypeKeys("\x03")
	term.WaitForText("the draft is unchanged")
	term.TypeKeys("!")
	term.WaitForText("› my draft!")
}

func TestBackslashEnterInsertsNewline(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	term := env.OpenTUI()
	term.SubmitLine(`one\`)
	term.SubmitLine(bracketedPaste(`C:\`))
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, `one\nC:\\`)
}
