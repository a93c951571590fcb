package screen

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/internal/tuitest"
)

// A recordingClient answers each event with an empty scene.
type recordingClient struct {
	keyNames  []string
	closedIDs []string
}

func (*recordingClient) OpenScreen(context.Context, string, sdk.ScreenRef) (string, error) {
	return "screen1", nil
}

func (c *recordingClient) SendEvent(_ context.Context, _ string, event sdk.ScreenEvent) (sdk.Scene, error) {
	if event.Key != nil {
		c.keyNames = append(c.keyNames, event.Key.Name)
	}
	return sdk.Scene{}, nil
}

func (c *recordingClient) CloseScreen(_ context.Context, id string) error {
	c.closedIDs = append(c.closedIDs, id)
	return nil
}

func newTestEnv() Env { return Env{Width: 80, Height: 24, Renderer: tuitest.NewRenderer()} }

func TestKeysReachHostInOrderWithOneRequestPending(t *testing.T) {
	env := newTestEnv()
	tuitest.CheckProperty(t, func(t *rapid.T) {
		client := &recordingClient{}
		m, pendingRequest := Open(t.Context(), client, "s1", sdk.ScreenRef{})
		var expected []string
		for i := 0; i < 30 || pendingRequest != nil; i++ {
			if i < 30 && rapid.Bool().Draw(t, "pressKey") {
				key := tuitest.DrawKey(t, "a b up enter")
				expected = append(expected, key.Keystroke())
				m.QueueInput(key)
			} else if pendingRequest != nil {
				m.Update(pendingRequest().(Msg))
				pendingRequest = nil
			}
			for action, ok := m.Step(env); ok; action, ok = m.Step(env) {
				if action.Cmd != nil && pendingRequest != nil {
					t.Fatal("Step() started a second request")
				}
				if action.Cmd != nil {
					pendingRequest = action.Cmd
				}
			}
		}
		if !slices.Equal(client.keyNames, expected) {
			t.Fatalf("host received %q, expected %q", client.keyNames, expected)
		}
	})
}

func TestExitKeyClosesUnresponsiveScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, env := &recordingClient{}, newTestEnv()
		m, openCmd := Open(t.Context(), client, "s1", sdk.ScreenRef{})
		for _, keystroke := range []string{"a", "ctrl+c", "b"} {
			m.QueueInput(tuitest.NewKey(keystroke))
		}
		if _, ok := m.Step(env); ok {
			t.Fatal("Step() processed input before the first scene")
		}
		time.Sleep(ResponseTimeout)
		if action, _ := m.Step(env); !action.Close {
			t.Fatalf("action = %+v, expected Close", action)
		}
		if unprocessed, _ := m.Close(); !slices.Equal(unprocessed, []tea.Msg{tuitest.NewKey("b")}) {
			t.Errorf("unprocessed input = %v, expected the key after ctrl+c", unprocessed)
		}
		m.Update(openCmd().(Msg)).Cmd()
		if !slices.Equal(client.closedIDs, []string{"screen1"}) {
			t.Errorf("closedIDs = %q, expected the screen that opened late", client.closedIDs)
		}
	})
}

func TestLocalPickerSubmitsFilteredOption(t *testing.T) {
	picker := view.Picker{ID: "fruit", Options: []view.Option{{ID: "1", Text: "apple"}}}
	m, env := OpenLocal(NewPicker("Fruit", "choose", picker, func(id string) tea.Msg { return id })), newTestEnv()
	m.SetPickerOptions(append(picker.Options, view.Option{ID: "2", Text: "cherry"}))
	m.QueueInput(tuitest.NewKey("c"))
	m.QueueInput(tuitest.NewKey("enter"))
	action, ok := m.Step(env)
	for ok && !action.Close {
		action, ok = m.Step(env)
	}
	if action.Result != "2" {
		t.Errorf("action = %+v, expected Close with the result 2", action)
	}
}
