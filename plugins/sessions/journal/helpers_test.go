package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// fatalReporter is the subset of methods shared by testing.T and rapid.T.
type fatalReporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func requireNoError(t fatalReporter, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newStore(t testing.TB) *store {
	t.Helper()
	return sdktest.Load(t, New()).Stores[0].(*store)
}

func newHeader(id string) sdk.Header {
	return sdk.Header{ID: id, Root: "/project", Kind: sdk.KindUser, Created: time.Date(2027, 1, 12, 9, 0, 0, 0, time.UTC)}
}

func newPromptFrame(seq int64, text string) sdk.Frame {
	return sdk.Frame{Seq: seq, Prompt: &sdk.Prompt{Text: text}}
}

func (s *store) journalPath(id string) string { return filepath.Join(s.ArtifactDir(id), journalName) }

// storeSession creates a session and releases it.
func storeSession(t fatalReporter, s *store, header sdk.Header, frames ...sdk.Frame) {
	t.Helper()
	j, err := s.Create(header, frames)
	requireNoError(t, err)
	requireNoError(t, j.Release())
}

// writeJournal creates session id with content as its journal.
func writeJournal(t fatalReporter, s *store, id, content string) {
	t.Helper()
	requireNoError(t, os.MkdirAll(s.ArtifactDir(id), dirMode))
	requireNoError(t, os.WriteFile(s.journalPath(id), []byte(content), fileMode))
}

func readFile(t fatalReporter, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}

func replaySession(t fatalReporter, s *store, id string) ([]sdk.Frame, sdk.ReplayResult) {
	t.Helper()
	var frames []sdk.Frame
	replayed, err := s.Replay(id, func(f sdk.Frame) { frames = append(frames, f) })
	requireNoError(t, err)
	return frames, replayed
}

// assertPrompts compares the space-separated prompts of session "a" with expected, and returns the
// replay warnings.
func assertPrompts(t fatalReporter, s *store, expected string) []string {
	t.Helper()
	frames, replayed := replaySession(t, s, "a")
	var texts []string
	for _, f := range frames {
		if f.Prompt != nil {
			texts = append(texts, f.Prompt.Text)
		}
	}
	if actual := strings.Join(texts, " "); actual != expected {
		t.Fatalf("prompts = %.100q, expected %.100q", actual, expected)
	}
	return replayed.Warnings
}

// assertError checks that err has a hint, and that its message or hint contains each of parts.
func assertError(t fatalReporter, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, expected one with %q", parts)
	}
	described := sdk.ToError(err)
	for _, part := range parts {
		if described.Hint == "" || !strings.Contains(described.Message+"\n"+described.Hint, part) {
			t.Fatalf("error %q with hint %q, expected a hint and %q", described.Message, described.Hint, part)
		}
	}
}

func foldFrames(frames []sdk.Frame) *sdk.State {
	var state sdk.State
	for _, f := range frames {
		state.Apply(f)
	}
	return &state
}

// newRoundFrames returns n rounds of a reply, a call and a result of about 2 KB.
func newRoundFrames(n int) []sdk.Frame {
	var frames []sdk.Frame
	for i := range n {
		id := fmt.Sprint("call", i)
		frames = append(frames,
			sdk.Frame{Reply: &sdk.Reply{Model: "acme/large", Stop: sdk.StopDone, Blocks: []sdk.ContentBlock{
				{Kind: sdk.BlockText, Text: strings.Repeat("Let me look at the parser. ", 8)},
				{Kind: sdk.BlockCall, CallID: id, Tool: "Read", Input: json.RawMessage(`{"file_path":"parser/read.go"}`)},
			}}},
			sdk.Frame{CallStart: &sdk.CallStart{CallID: id, Title: "parser/read.go"}},
			sdk.Frame{
				CallEnd: &sdk.CallEnd{
					CallID: id,
					Text:   strings.Repeat("41\treturn append(out, \"last\"), nil\n", 60),
				},
			},
		)
	}
	for i := range frames {
		frames[i].Seq, frames[i].At = int64(i+1), newHeader("").Created
	}
	return frames
}
