package tui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"pgregory.net/rapid"

	"weft/adapters/markdown"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/internal/task"
	"weft/tui/internal/tuitest"
	"weft/tui/paste"
	"weft/tui/terminal"
)

// A fakeTerminal records the last frame. The methods that it does not define panic.
type fakeTerminal struct {
	terminalDevice
	width, height  int
	frame          terminal.Frame
	clipboardImage []byte
}

func (f *fakeTerminal) Size() (width, height int)   { return f.width, f.height }
func (*fakeTerminal) Profile() colorprofile.Profile { return colorprofile.TrueColor }
func (*fakeTerminal) SetTitle(string)               {}
func (*fakeTerminal) Redraw()                       {}

func (f *fakeTerminal) Paint(frame terminal.Frame) error {
	f.frame = frame
	return nil
}

func (f *fakeTerminal) ReadClipboard(context.Context) (png []byte, text string) {
	return f.clipboardImage, ""
}

// A fakeClient serves one idle session with a panel. The methods that it does not define panic.
type fakeClient struct {
	sdk.Client
	submitErr   error
	storedImage []byte
}

func (*fakeClient) Attach(context.Context, sdk.Target, sdk.Capabilities) (sdk.State, error) {
	panel := sdk.KeyedView{View: view.NewText(view.RoleMuted, "panel text")}
	return sdk.State{Header: sdk.Header{ID: "s1"}, Panels: []sdk.KeyedView{panel}}, nil
}

func (*fakeClient) Menu(context.Context) (sdk.Menu, error) { return sdk.Menu{}, nil }

func (*fakeClient) Propose(context.Context, string, sdk.Size) ([]sdk.ViewportInput, error) {
	return nil, nil
}

func (c *fakeClient) Submit(context.Context, string, sdk.Input) error { return c.submitErr }

func (c *fakeClient) Call(_ context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	if key != string(sdk.PastesService) || operation != "keep" {
		return nil, sdk.NewServiceNotFoundError(key)
	}
	return json.RawMessage(`"@/host/1.png"`), json.Unmarshal(input, &c.storedImage)
}

func newTestModel(t *testing.T) (*model, *fakeTerminal, *fakeClient) {
	t.Helper()
	term, client := &fakeTerminal{width: 120, height: 30}, &fakeClient{}
	m, err := newModel(t.Context(), client, term, sdk.Launch{}, settings{
		themeName: themes.Dark, dataDir: t.TempDir(), logger: slog.New(slog.DiscardHandler),
		loadMarkdownStyle: func() (*markdown.Style, error) { return markdown.LoadStyle("", nil) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.writeQueue.Wait)
	return m, term, client
}

// deliverResults runs cmd, and passes its messages to m. It discards the commands that they cause.
func deliverResults(m *model, cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	msg := cmd()
	if batch, isBatch := msg.(tea.BatchMsg); isBatch {
		for _, cmd := range batch {
			deliverResults(m, cmd)
		}
		return
	}
	m.Update(msg)
}

func TestIdleModelStartsNoTimer(t *testing.T) {
	m, _, _ := newTestModel(t)
	_, proposalCmd := m.Update(task.RepaintMsg{})
	deliverResults(m, proposalCmd)
	if _, cmd := m.Update(task.RepaintMsg{}); cmd != nil {
		t.Error("Update() returned a command for an idle session")
	}
}

func TestSidebarCommandAndAliasTogglePanels(t *testing.T) {
	m, term, _ := newTestModel(t)
	for i, command := range []string{"/sidebar", "/rail"} {
		m.Update(paste.Burst{Text: command, EnterCount: 1})
		if text := tuitest.JoinLines(term.frame.Lines...); strings.Contains(text, "panel text") != (i == 1) {
			t.Errorf("window after %s:\n%s", command, text)
		}
	}
}

func TestPastedImageIsStoredOnHost(t *testing.T) {
	m, term, client := newTestModel(t)
	term.clipboardImage = []byte("\x89PNG data")
	_, cmd := m.Update(tuitest.NewKey("ctrl+v"))
	m.Update(tuitest.NewKey("x"))
	deliverResults(m, cmd)
	if !bytes.Equal(client.storedImage, term.clipboardImage) || m.draft.editor.Text() != "@/host/1.png x" {
		t.Errorf("storedImage = %q, draft = %q", client.storedImage, m.draft.editor.Text())
	}
}

func TestRejectedPromptReturnsToComposer(t *testing.T) {
	m, term, client := newTestModel(t)
	client.submitErr = errors.New("queue is full")
	m.draft.editor.SetText("hello")
	_, cmd := m.Update(tuitest.NewKey("enter"))
	deliverResults(m, cmd)
	if text := tuitest.JoinLines(term.frame.Lines...); m.draft.editor.Text() != "hello" || !strings.Contains(text, "queue is full") {
		t.Errorf("draft = %q, window:\n%s", m.draft.editor.Text(), text)
	}
}

func TestFrameFillsWindowAfterRandomKeys(t *testing.T) {
	tuitest.CheckProperty(t, func(rt *rapid.T) {
		m, term, _ := newTestModel(t)
		term.width, term.height = rapid.IntRange(20, 160).Draw(rt, "width"), rapid.IntRange(8, 40).Draw(rt, "height")
		m.Update(tea.WindowSizeMsg{})
		for range 20 {
			m.Update(tuitest.DrawKey(rt, "a / tab esc up down pgup backspace ctrl+j ctrl+p ctrl+f ctrl+s ctrl+n ctrl+r f1"))
			lines, cursor := term.frame.Lines, term.frame.Cursor
			if len(lines) != term.height || cursor != nil && (cursor.Y < 0 || cursor.Y >= term.height) {
				rt.Fatalf("frame has %d lines and the cursor at %v:\n%s", len(lines), cursor, tuitest.JoinLines(lines...))
			}
		}
	})
}
