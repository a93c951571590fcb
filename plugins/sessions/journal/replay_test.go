package journal

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

const (
	headerLine = `{"version":1,"id":"a","root":"/project","kind":"person","created":"2027-01-12T09:00:00Z"}` + "\n"
	promptLine = `{"seq":1,"prompt":{"text":"one"}}` + "\n"
)

// The sample represents journals that users have stored. Never change it; add a new sample for a new
// format.
func TestVersion1StillOpens(t *testing.T) {
	s := newStore(t)
	sample := readFile(t, "testdata/v1.jsonl")
	writeJournal(t, s, "sample", sample)
	frames, replayed := replaySession(t, s, "sample")
	if replayed.Warnings != nil || replayed.Header.Root != "/src/parser" || replayed.Header.Parent != "origin" {
		t.Errorf("replayed = %+v", replayed)
	}
	for _, f := range frames {
		if f.Unknown != nil {
			t.Errorf("no longer understood: %s", *f.Unknown)
		}
	}
	state := foldFrames(frames)
	if state.Generation != 17 || state.Cost != 0.75 || len(state.Panels) != 1 || len(state.Request().Messages) != 6 ||
		state.FinalReplyText() != "The loop stops before it flushes." {
		t.Errorf("state = %+v", state)
	}

	requireNoError(t, s.Delete("sample"))
	storeSession(t, s, replayed.Header, frames...)
	if copied := readFile(t, s.journalPath("sample")); copied != sample {
		t.Errorf("a copy lost or changed a field:\n%s", copied)
	}
}

// This sample must not change either.
func TestVersion1WithARewindStillOpens(t *testing.T) {
	s := newStore(t)
	sample := readFile(t, "testdata/v1-branched.jsonl")
	writeJournal(t, s, "branched", sample)
	frames, replayed := replaySession(t, s, "branched")
	if replayed.Warnings != nil || replayed.Header.Cutoff.IsZero() ||
		slices.ContainsFunc(frames, func(f sdk.Frame) bool { return f.Unknown != nil }) {
		t.Errorf("replayed = %+v, frames = %+v", replayed, frames)
	}
	state := sdk.Fold(frames)
	if state.Generation != 19 || state.Cost != 0.875 || state.Title != "The flush" || state.FinalReplyText() != "Added." ||
		string(state.Saved["acme.board/cards"].Data) != `["Fix the flush"]` || string(state.Saved["acme.undo/redo"].Data) != `{"to":11}` {
		t.Errorf("state = %+v", state)
	}
	sent := fmt.Sprint(state.Request().Messages)
	for text, expected := range map[string]bool{
		"The flush was fixed.": true,
		"Fix the parser.":      true,
		"Add a test.":          true,
		"It now flushes.":      false,
		"Rewrit":               false,
	} {
		if strings.Contains(sent, text) != expected {
			t.Errorf("expected %q sent: %v, in %s", text, expected, sent)
		}
	}

	requireNoError(t, s.Delete("branched"))
	storeSession(t, s, replayed.Header, frames...)
	if copied := readFile(t, s.journalPath("branched")); copied != sample {
		t.Errorf("a copy lost or changed a field:\n%s", copied)
	}
}

func TestPartialLineIsSavedAndReportedOnce(t *testing.T) {
	s := newStore(t)
	torn := `{"seq":2,"prompt":{"text":"` + strings.Repeat("x", 10_000)
	writeJournal(t, s, "a", headerLine+promptLine+torn)
	if warnings := assertPrompts(t, s, "one"); len(warnings) != 1 || !strings.Contains(warnings[0], "line 3") {
		t.Errorf("without the lock, warnings = %q", warnings)
	}

	j, err := s.Acquire("a")
	requireNoError(t, err)
	requireNoError(t, j.Append(newPromptFrame(2, "two")))
	savedPaths, _ := filepath.Glob(filepath.Join(s.ArtifactDir("a"), "torn-*"))
	if len(savedPaths) != 1 || readFile(t, savedPaths[0]) != torn {
		t.Fatalf("saved files: %q", savedPaths)
	}
	if warnings := assertPrompts(t, s, "one two"); len(warnings) != 1 || !strings.Contains(warnings[0], savedPaths[0]) {
		t.Errorf("with the lock, warnings = %q", warnings)
	}

	requireNoError(t, j.Release())
	if warnings := assertPrompts(t, s, "one two"); warnings != nil {
		t.Errorf("afterwards, warnings = %q", warnings)
	}
}

func TestDamagedLinesAreSkipped(t *testing.T) {
	s := newStore(t)
	for name, c := range map[string]struct {
		content, last string
		count         int
	}{
		"zeros":      {headerLine + "\x00\x00\x00\n" + promptLine, "line 2 of", 1},
		"wrong type": {headerLine + promptLine + `{"seq":2,"prompt":7}` + "\n", "line 3 of", 1},
		"no frame":   {headerLine + "\nnull\n{}\n" + promptLine, "line 4 of", 2},
		"bad header": {"garbage\n" + promptLine, "line 1 of", 1},
		"many lines": {headerLine + strings.Repeat("?\n", 100) + promptLine, "90 more", maxLineWarnings + 1},
	} {
		writeJournal(t, s, "a", c.content)
		if warnings := assertPrompts(t, s, "one"); len(warnings) != c.count || !strings.Contains(warnings[c.count-1], c.last) {
			t.Errorf("%s: warnings = %q", name, warnings)
		}
	}
}

func TestUnknownKindSurvivesACopy(t *testing.T) {
	s := newStore(t)
	unknown := `{"seq":2, "hologram": {"depth":"<3"}}` + "\n"
	writeJournal(t, s, "a", headerLine+promptLine+unknown)
	frames, replayed := replaySession(t, s, "a")
	if replayed.Warnings != nil || foldFrames(frames).Generation != 2 {
		t.Fatalf("frames = %+v, warnings = %q", frames, replayed.Warnings)
	}
	storeSession(t, s, newHeader("b"), frames...)
	if copied := readFile(t, s.journalPath("b")); !strings.HasSuffix(copied, promptLine+unknown) {
		t.Errorf("the copy contains %q", copied)
	}
}

func TestNewerFormatIsRejectedAndUnmodified(t *testing.T) {
	s := newStore(t)
	for _, content := range []string{`{"version":2,"root":{"uri":"x"}}` + "\n", `{"version":2,"root":"/project"}` + "\ntail"} {
		writeJournal(t, s, "a", content)
		_, err := s.Acquire("a")
		assertError(t, err, "format 2", "update weft")
		_, err = s.Replay("a", nil)
		assertError(t, err, "format 2", "update weft")
		if actual := readFile(t, s.journalPath("a")); actual != content {
			t.Errorf("the journal became %q", actual)
		}
	}
	if found, _ := s.List(sdk.SessionQuery{Root: "/project"}); len(found) != 1 {
		t.Errorf("listed %+v", found)
	}
	requireNoError(t, s.Delete("a"))
}

func TestReplayReadsVeryLongLine(t *testing.T) {
	s := newStore(t)
	long := strings.Repeat("x", 20<<20)
	storeSession(t, s, newHeader("a"), newPromptFrame(1, long), newPromptFrame(2, "after"))
	assertPrompts(t, s, long+" after")
}
