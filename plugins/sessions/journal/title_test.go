package journal

import (
	"os"
	"path/filepath"
	"testing"

	"weft/kernel/sdk"
)

func TestListedTitleFollowsTheJournal(t *testing.T) {
	s := newStore(t)
	expected := func(title string) {
		t.Helper()
		if found, err := s.List(sdk.SessionQuery{}); err != nil || len(found) != 1 || found[0].Title != title {
			t.Fatalf("listed %+v, %v; expected the title %q", found, err, title)
		}
	}
	j, err := s.Create(newHeader("a"), []sdk.Frame{{Seq: 1, Title: &sdk.Title{Text: "first"}}})
	requireNoError(t, err)
	expected("first")
	requireNoError(t, j.Append(sdk.Frame{Seq: 2, Title: &sdk.Title{Text: "second"}}, newPromptFrame(3, "one")))
	requireNoError(t, j.Release())
	expected("second")

	requireNoError(t, os.WriteFile(filepath.Join(s.ArtifactDir("a"), titleName), []byte("left by a crash"), fileMode))
	j, err = s.Acquire("a")
	requireNoError(t, err)
	replaySession(t, s, "a")
	requireNoError(t, j.Release())
	expected("second")
}
