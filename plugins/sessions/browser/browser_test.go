package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/sessions/internal/sessionlist/repositorytest"
)

// loadPlugin loads the plugin with the open session and several pages of older ones. Only the oldest
// contains "quince".
func loadPlugin(t *testing.T, external ...sdk.ExternalSession) (*sdktest.LoadedPlugin, *repositorytest.Repository) {
	repository := &repositorytest.Repository{}
	repository.Add("test", "", "This one")
	for i := range 3 * firstPageSize {
		repository.Add(fmt.Sprint("s", i), "", fmt.Sprint("Task ", i), fmt.Sprint("do task ", i))
	}
	repository.Add("old", "", "Jam", "peel the quince")
	return sdktest.Load(
		t,
		New(),
		sdktest.WithService(string(sdk.SessionRepositoryService), repository),
		sdktest.WithService(string(sdk.ImportService), fakeImports(external)),
	), repository
}

// fakeImports implements [sdk.Imports] with a fixed list of external sessions.
type fakeImports []sdk.ExternalSession

func (o fakeImports) List(context.Context) ([]sdk.ExternalSession, error) {
	return slices.Clone(o), nil
}

func (fakeImports) Import(_ context.Context, importer, key string) (sdk.ImportResult, error) {
	return sdk.ImportResult{Session: importer + " " + key}, nil
}

func TestResumeListsUnimportedExternalSessions(t *testing.T) {
	p, _ := loadPlugin(
		t,
		sdk.ExternalSession{ID: "a1", Key: "a", Title: "Sloe gin", Importer: "pi", Program: "pi"},
		sdk.ExternalSession{ID: "b1", Key: "b", Title: "Sloe jam", Session: "old"},
	)
	s := p.Open(sdk.ScreenRef{ID: screenID})
	waitUntil(s, func() bool { return strings.Contains(s.Scene.View.PlainText(), "Sloe gin") })
	options := s.Scene.View.Picker.Options
	s.Submit(options[len(options)-1].ID)
	if len(options) != 3*firstPageSize+3 || s.Scene.Effects[1].OpenSession != "pi a" {
		t.Errorf("the last of %d options returned %+v", len(options), s.Scene.Effects)
	}
	if outcome, _ := p.Run("/resume SLOE", sdk.Capabilities{}); !strings.Contains(outcome.View.PlainText(), "a1  Sloe gin") || strings.Contains(outcome.View.PlainText(), "jam") {
		t.Errorf("the list is:\n%s", outcome.View.PlainText())
	}
	if outcome, err := p.Run("/resume a1", sdk.Capabilities{}); err != nil || outcome.Effects[0].OpenSession != "pi a" {
		t.Errorf("an external ID returned %+v, %v", outcome, err)
	}
}

func waitUntil(s *sdktest.Screen, condition func() bool) {
	for !condition() {
		<-s.Refreshed
		s.Send(sdk.ScreenEvent{Tick: true})
	}
}

func TestPickerReadsOnlyTheSelectedSession(t *testing.T) {
	p, repository := loadPlugin(t)
	s := p.Open(sdk.ScreenRef{ID: screenID})
	if list := s.Scene.View.Picker; len(list.Options) < firstPageSize || list.Selected != "s0" ||
		list.Options[0].Note != "current" {
		t.Fatalf("the first page selects %q of %d", list.Selected, len(list.Options))
	}
	waitUntil(s, func() bool {
		options := s.Scene.View.Picker.Options
		return len(options) == 3*firstPageSize+2 && strings.Contains(options[1].Preview.PlainText(), "› do task 0")
	})
	if reads := repository.ReadCount.Load(); reads != 1 {
		t.Errorf("read %d sessions, expected 1", reads)
	}
}

func TestPickerSearchesContent(t *testing.T) {
	p, _ := loadPlugin(t)
	s := p.Open(sdk.ScreenRef{ID: screenID, Args: "medlar"})
	waitUntil(s, func() bool { return strings.Contains(s.Scene.View.PlainText(), "No session") })
	s.Press("tab")
	s.Submit("QUINCE")
	waitUntil(s, func() bool { return !strings.Contains(s.Scene.Title, "searching") })
	if options := s.Scene.View.Picker.Options; len(options) != 1 ||
		!strings.HasPrefix(options[0].Preview.PlainText(), "peel the quince") {
		t.Fatalf("found %+v", options)
	}
	s.Submit("old")
	if len(s.Scene.Effects) != 2 || s.Scene.Effects[1].OpenSession != "old" {
		t.Errorf("Enter returned %+v", s.Scene.Effects)
	}
	s.Press("shift+tab")
	if len(s.Scene.View.Picker.Options) < firstPageSize {
		t.Errorf("all sessions are:\n%s", s.Scene.View.PlainText())
	}
}

func TestResumeListsSessionsWithoutScreens(t *testing.T) {
	p, _ := loadPlugin(t)
	if outcome, err := p.Run("/resume old", sdk.Capabilities{CanOpenScreens: true}); err != nil ||
		outcome.Effects[0].OpenSession != "old" {
		t.Errorf("an id returned %+v, %v", outcome, err)
	}
	for line, expected := range map[string]string{
		"/resume":        "There are more",
		"/resume quince": "old  Jam · peel the quince",
		"/resume medlar": "No session",
	} {
		if outcome, err := p.Run(line, sdk.Capabilities{}); err != nil ||
			!strings.Contains(outcome.Message+outcome.View.PlainText(), expected) {
			t.Errorf("%s returned %q, %v", line, outcome.Message+outcome.View.PlainText(), err)
		}
	}
}

func TestFirstPromptSetsTitleUntilRenamed(t *testing.T) {
	p, _ := loadPlugin(t)
	submitPrompt := func(text string) string {
		f := sdk.Frame{Prompt: &sdk.Prompt{Text: text}}
		p.Session.Append(f)
		p.Hooks[0].OnFrame(p.Session, f)
		state, _ := p.Session.State()
		return state.Title
	}
	first, second := submitPrompt("Fix\n  the \x1b[1mparser"), submitPrompt("Now the lexer")
	if first != "Fix the parser" || second != first {
		t.Errorf("the titles are %q and %q", first, second)
	}
	if _, err := p.Run("/rename \x07", sdk.Capabilities{}); err == nil {
		t.Error("an empty title was accepted")
	}
	if _, err := p.Run("/rename Mine", sdk.Capabilities{}); err != nil || submitPrompt("More") != "Mine" {
		t.Errorf("the user's title was overwritten: %v", err)
	}
}
