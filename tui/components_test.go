package tui

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/commands"
	"weft/tui/composer"
	"weft/tui/internal/tuitest"
	"weft/tui/transcript"
)

func expectAction(t *testing.T, actual action, expected ...tea.Msg) {
	t.Helper()
	if !reflect.DeepEqual(actual, action(expected)) {
		t.Errorf("action = %#v, expected %#v", actual, expected)
	}
}

func TestDispatcherDefersEffectsAfterSessionChange(t *testing.T) {
	d := dispatcher{state: &sdk.State{}}
	effects := []sdk.Effect{{Copy: "a"}, {OpenSession: "s2"}, {Close: true}}
	expectAction(t, d.applyEffects(effects), copyTextMsg{"a"}, attachSessionMsg{sdk.Target{Session: "s2"}, effects[2:]})
}

func TestDraftModelRestoresDisplacedDraft(t *testing.T) {
	d := draftModel{displacedDrafts: map[string]composer.Draft{}}
	d.editor.SetText("first")
	d.replaceDraft("second", "s1")
	d.restoreDisplacedDraft("s1", "s2")
	if d.editor.Text() != "first" || d.displacedDrafts["s2"].Text() != "second" {
		t.Errorf("draft = %q, displacedDrafts = %v", d.editor.Text(), d.displacedDrafts)
	}
}

func TestClipboardPastesDroppedImageAsMention(t *testing.T) {
	var c clipboard
	t.Chdir(t.TempDir())
	path, _ := filepath.Abs("a.png")
	expectAction(t, c.pasteText(path, "@"), insertPasteMsg{path})
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	expectAction(t, c.pasteText(path, "@"), insertImageMsg{"@" + path})
}

func TestMouseHandlerCopiesDraggedSelection(t *testing.T) {
	header := func(int) []styled.Line { return []styled.Line{styled.Text(themes.Style{}, "hello world")} }
	h := mouseHandler{transcript: transcript.New(&sdk.State{}, tuitest.NewRenderer(), header)}
	env := mouseEnv{h.transcript.Draw(40, 5, time.Now()), 40}
	h.handleMouse(env, tea.MouseClickMsg{Button: tea.MouseLeft})
	h.handleMouse(env, tea.MouseMotionMsg{X: 20})
	expectAction(t, h.handleMouse(env, tea.MouseReleaseMsg{X: 20}), copyTextMsg{"hello world"})
}

func TestConnectionReturnsRejectedPrompt(t *testing.T) {
	c := connection{ctx: t.Context(), client: &fakeClient{submitErr: sdk.ErrClosed}, state: &sdk.State{}}
	expectAction(t, action{c.submitPrompt("hello")()}, restoreDraftMsg{"hello", sdk.ErrClosed})
}

// An editingTerminal overwrites the file that is the program's last argument.
type editingTerminal struct{ terminalDevice }

func (editingTerminal) RunProgram(_ context.Context, args ...string) (programErr, terminalErr error) {
	return os.WriteFile(args[len(args)-1], []byte("edited\n"), 0o600), nil
}

func TestExternalEditorReturnsEditedText(t *testing.T) {
	e := externalEditor{term: editingTerminal{}}
	expectAction(t, e.editDraft(t.Context(), filepath.Join(t.TempDir(), "draft.md"), "text"), readSizeMsg{}, setDraftMsg{"edited"})
}

func TestInterruptKeysQuitOnSecondCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var k interruptKeys
		expectAction(t, k.handleCancel("", true), clearDraftMsg{})
		expectAction(t, k.handleCancel("", false)[:1], interruptMsg{})
		expectAction(t, k.handleCancel("", false), runBuiltinMsg{id: commands.Quit})
		time.Sleep(quitConfirmTimeout)
		expectAction(t, k.handleCancel("", false)[:1], interruptMsg{})
	})
}
