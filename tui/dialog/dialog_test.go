package dialog

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/tui/internal/tuitest"
)

func newTestEnv() Env {
	question := sdk.Question{ID: "q1", Title: "Run make?", Choices: []sdk.Choice{
		{ID: "allow", Key: "y", Label: "allow"},
		{ID: "always", Key: "a", Label: "always", Confirm: "Save a rule?"},
	}}
	return Env{SessionID: "s1", Questions: []sdk.Question{question}, Now: time.Unix(1000, 0)}
}

func TestTextAfterUnconfirmedChoiceReturnsItsKeyToDraft(t *testing.T) {
	var m Model
	env := newTestEnv()
	m.Update(env, nil)
	env.Now = env.Now.Add(sdk.DialogInputDelay)
	if action := m.Update(env, tuitest.NewKey("a")); action != (Action{Handled: true}) {
		t.Fatalf("action for the choice key = %+v, expected only Handled", action)
	}
	if action := m.Update(env, tuitest.NewKey("n")); action != (Action{InsertText: "a"}) {
		t.Errorf("action for the next letter = %+v, expected only InsertText", action)
	}
}

func TestSecretFieldCapturesAndMasksInput(t *testing.T) {
	var m Model
	env := newTestEnv()
	env.HasDraft = true
	env.Questions = []sdk.Question{{ID: "q1", Field: &sdk.Field{Label: "Key", Secret: true}}}
	if !m.Update(env, tuitest.NewKey("x")).Handled || !m.Update(env, tea.PasteMsg{Content: " yz\n"}).Handled {
		t.Fatal("secret input was passed on to the composer")
	}
	lines, _ := m.Draw(env, tuitest.NewRenderer(), sdk.Size{Width: 60, Height: 20})
	if text := tuitest.JoinLines(lines...); !strings.Contains(text, "Key: •••") {
		t.Errorf("Draw() does not mask the field:\n%s", text)
	}
	if answer := m.Update(env, tuitest.NewKey("enter")).Answer; answer == nil || answer.Text != "xyz" {
		t.Errorf("Answer = %+v, expected the text xyz", answer)
	}
}

func TestChoiceKeyAnswersOnlyAfterInputDelayAndOnlyOnce(t *testing.T) {
	renderer := tuitest.NewRenderer()
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		env, isAnswered := newTestEnv(), false
		m.Update(env, nil)
		for range 20 {
			pause := time.Duration(rapid.IntRange(0, 700).Draw(t, "pause")) * time.Millisecond
			env.Now = env.Now.Add(pause)
			expected := pause >= sdk.DialogInputDelay && !isAnswered
			if actual := m.Update(env, tuitest.NewKey("y")).Answer != nil; actual != expected {
				t.Fatalf("answered = %v after a pause of %v, expected %v", actual, pause, expected)
			}
			isAnswered = isAnswered || expected
			size := sdk.Size{Width: rapid.IntRange(10, 120).Draw(t, "width"), Height: rapid.IntRange(0, 30).Draw(t, "height")}
			if lines, _ := m.Draw(env, renderer, size); len(lines) > size.Height {
				t.Fatalf("Draw() returned %d lines for %+v", len(lines), size)
			}
		}
	})
}
