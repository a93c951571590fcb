package tree

import (
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/sessions/internal/sessionlist/repositorytest"
)

// loadPlugin stores sessions, each given as "id" or "id<parent". The open session is "test".
func loadPlugin(t *testing.T, sessions ...string) *sdktest.LoadedPlugin {
	var repository repositorytest.Repository
	for _, s := range sessions {
		id, parent, _ := strings.Cut(s, "<")
		repository.Add(id, parent, strings.ToUpper(id), "asked in "+id)
	}
	return sdktest.Load(t, New(), sdktest.WithService(string(sdk.SessionRepositoryService), &repository))
}

func TestTreeCommandRendersAncestorsAndForks(t *testing.T) {
	for sessions, expected := range map[string]string{
		"other":                     "● Untitled  test · current",
		"a b<a test<b c<a other":    "○ A  a · just now\n  ○ B  b · just now\n    ● TEST  test · current\n  ○ C  c · just now",
		"test<gone b<gone":          "× An earlier session  gone · deleted\n  ○ B  b · just now\n  ● TEST  test · current",
		"test<test":                 "● TEST  test · current",
		"a<b b<a test<b other<lost": "○ B  b · just now\n  ○ A  a · just now\n  ● TEST  test · current",
	} {
		outcome, err := loadPlugin(t, strings.Fields(sessions)...).Run("/tree", sdk.Capabilities{})
		if actual := outcome.View.PlainText(); err != nil || actual != expected {
			t.Errorf("%s: %v\n%s\nexpected:\n%s", sessions, err, actual, expected)
		}
	}
}

func TestScreenPreviewsAndSwitches(t *testing.T) {
	s := loadPlugin(t, "b<gone", "test<gone").Open(sdk.ScreenRef{ID: screenID})
	s.Press("up")
	for !strings.Contains(s.Scene.View.PlainText(), "› asked in b") {
		<-s.Refreshed
		s.Send(sdk.ScreenEvent{Tick: true})
	}
	s.Press("up", "up", "enter")
	if s.Scene.Effects != nil {
		t.Errorf("a deleted session returned %+v", s.Scene.Effects)
	}
	s.Send(sdk.ScreenEvent{Action: selectActionPrefix + "b"})
	if s.Scene.Effects != nil {
		t.Errorf("a first click returned %+v", s.Scene.Effects)
	}
	s.Press("enter")
	if len(s.Scene.Effects) != 2 || s.Scene.Effects[1].OpenSession != "b" {
		t.Errorf("Enter returned %+v", s.Scene.Effects)
	}
}

func TestDeepForkChainRendersEveryAncestor(t *testing.T) {
	sessions := []string{"test<99", "0"}
	for i := 1; i < 100; i++ {
		sessions = append(sessions, fmt.Sprintf("%d<%d", i, i-1))
	}
	s := loadPlugin(t, sessions...).Open(sdk.ScreenRef{ID: screenID})
	if actual := strings.Count(s.Scene.View.PlainText(), "○"); actual != 100 {
		t.Errorf("%d ancestors, expected 100", actual)
	}
}
