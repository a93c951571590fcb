package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

func TestTruncatedJournalYieldsValidHistory(t *testing.T) {
	s := newStore(t)
	rapid.Check(t, func(t *rapid.T) {
		header, err := journalfmt.EncodeHeader(newHeader("a"))
		requireNoError(t, err)
		complete, err := journalfmt.AppendFrames(header, drawSession(t))
		requireNoError(t, err)
		// The offset is counted from the end, because rapid favors small numbers.
		truncated := string(complete[:len(complete)-rapid.IntRange(0, len(complete)).Draw(t, "bytes lost")])

		frames, err := resumeJournal(t, s, truncated)
		requireNoError(t, err)
		if expected := max(0, strings.Count(truncated, "\n")-1); len(frames) != expected {
			t.Fatalf("%d frames, expected every whole line: %d", len(frames), expected)
		}
	})
}

func TestSampleOpensAtEveryTruncationOffset(t *testing.T) {
	s := newStore(t)
	sample := readFile(t, "testdata/v1.jsonl")
	for end := range len(sample) + 1 {
		_, err := resumeJournal(t, s, sample[:end])
		requireNoError(t, err)
	}
}

func FuzzResume(f *testing.F) {
	f.Add(readFile(f, "testdata/v1.jsonl"))
	f.Add(headerLine + promptLine + `{"seq":2,"call_end":{"call_id":"c"}}` + "\n" + `{"seq":3,"ev`)
	f.Add(`{"version":2}` + "\n")
	s := newStore(f)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := resumeJournal(t, s, content); err != nil {
			assertError(t, err, "update weft")
		}
	})
}

// resumeJournal opens a journal with content and appends a prompt. It returns the frames that existed
// before, or the error from Acquire.
func resumeJournal(t fatalReporter, s *store, content string) ([]sdk.Frame, error) {
	t.Helper()
	writeJournal(t, s, "a", content)
	defer func() { requireNoError(t, s.Delete("a")) }()
	j, err := s.Acquire("a")
	if err != nil {
		return nil, err
	}
	defer func() { requireNoError(t, j.Release()) }()
	before, _ := replaySession(t, s, "a")
	checkHistory(t, foldFrames(before).Request().Messages)

	requireNoError(t, j.Append(sdk.Frame{Seq: 1 << 40, TurnStart: &sdk.TurnStart{}}, newPromptFrame(1<<40+1, "go on")))
	after, _ := replaySession(t, s, "a")
	if len(after) != len(before)+2 {
		t.Fatalf("%d frames and two more made %d", len(before), len(after))
	}
	checkHistory(t, foldFrames(after).Request().Messages)
	return before, nil
}

// checkHistory checks that messages satisfy the providers' constraints on blocks, calls and results.
func checkHistory(t fatalReporter, messages []sdk.Message) {
	t.Helper()
	var pendingCallIDs []string
	for i, m := range messages {
		var calls, results []string
		for _, b := range m.Blocks {
			switch {
			case b.Kind == sdk.BlockCall:
				calls = append(calls, b.CallID)
			case b.Kind == sdk.BlockResult && m.Role == sdk.RoleTool:
				results = append(results, b.CallID)
			case b.Kind == sdk.BlockText && strings.TrimSpace(b.Text) == "":
				t.Fatalf("message %d has a blank text block", i)
			}
		}
		if len(m.Blocks) == 0 || !slices.Equal(results, pendingCallIDs) {
			t.Fatalf("message %d has %d blocks and answers %q, expected %q", i, len(m.Blocks), results, pendingCallIDs)
		}
		pendingCallIDs = calls
	}
	if pendingCallIDs != nil {
		t.Fatalf("calls %q have no result", pendingCallIDs)
	}
}

func drawText(t *rapid.T) string {
	return rapid.OneOf(rapid.SampledFrom([]string{"", "\n\n", " "}), rapid.String()).Draw(t, "text")
}

func drawSession(t *rapid.T) []sdk.Frame {
	var frames []sdk.Frame
	for range rapid.IntRange(1, 3).Draw(t, "turns") {
		frames = append(frames, sdk.Frame{TurnStart: &sdk.TurnStart{}}, newPromptFrame(0, drawText(t)))
		for range rapid.IntRange(0, 3).Draw(t, "rounds") {
			frames = append(frames, drawRound(t, len(frames))...)
		}
		if rapid.Bool().Draw(t, "ended") {
			frames = append(frames, sdk.Frame{TurnEnd: &sdk.TurnEnd{Outcome: sdk.TurnDone}})
		}
	}
	for i := range frames {
		frames[i].Seq, frames[i].At = int64(i+1), newHeader("").Created
	}
	return frames
}

// drawRound returns a reply whose calls end in any order, interleaved with a context message.
func drawRound(t *rapid.T, round int) []sdk.Frame {
	reply := &sdk.Reply{Stop: sdk.StopDone, Blocks: []sdk.ContentBlock{
		{Kind: sdk.BlockThinking, Text: drawText(t)}, {Kind: sdk.BlockText, Text: drawText(t)},
	}}
	frames := []sdk.Frame{{Reply: reply}}
	ends := []sdk.Frame{{ContextMessage: &sdk.ContextMessage{Source: "hook", Text: drawText(t)}}}
	for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
		id := fmt.Sprint(round, "-", i)
		reply.Blocks = append(
			reply.Blocks,
			sdk.ContentBlock{Kind: sdk.BlockCall, CallID: id, Tool: "Read", Input: json.RawMessage("{}")},
		)
		if rapid.Bool().Draw(t, "started") {
			frames = append(frames, sdk.Frame{CallStart: &sdk.CallStart{CallID: id}})
		}
		ends = append(ends, sdk.Frame{CallEnd: &sdk.CallEnd{CallID: id, Text: drawText(t)}})
	}
	return append(frames, rapid.Permutation(ends).Draw(t, "order")...)
}
