package compaction

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

type conversationFixture struct {
	sdktest.Session
	summaryRequests []string
}

func (session *conversationFixture) appendPrompt(text string) {
	session.Append(sdk.Frame{TurnStart: &sdk.TurnStart{}})
	session.Append(sdk.Frame{Prompt: &sdk.Prompt{Text: text}})
}

func (session *conversationFixture) appendRound(replyText string, results ...string) {
	reply := &sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: replyText}}}
	for i := range results {
		reply.Blocks = append(
			reply.Blocks, sdk.ContentBlock{Kind: sdk.BlockCall, CallID: fmt.Sprint(i), Tool: "Look", Input: []byte("{}")},
		)
	}
	session.Append(sdk.Frame{Reply: reply})
	for i, result := range results {
		session.Append(sdk.Frame{CallEnd: &sdk.CallEnd{CallID: fmt.Sprint(i), Text: result}})
	}
}

func (session *conversationFixture) endTurn() { session.Append(sdk.Frame{TurnEnd: &sdk.TurnEnd{}}) }

func newSummaryReply(text string) (sdk.Reply, error) {
	return sdk.Reply{Stop: sdk.StopDone, Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: text}}}, nil
}

func (session *conversationFixture) runCompaction(reason sdk.CompactReason, answer func(text string) (sdk.Reply, error)) error {
	state, _ := session.State()
	c, err := compactHistory(context.Background(), sdk.CompactRequest{
		Session: session, State: state, Reason: reason, Focus: "the parser", Model: sdk.Model{ContextWindow: 200_000},
		CallModel: func(_ context.Context, _, text string) (sdk.Reply, error) {
			session.summaryRequests = append(session.summaryRequests, text)
			return answer(text)
		},
	})
	if err == nil {
		session.Append(sdk.Frame{Compaction: &c})
	}
	return err
}

func (session *conversationFixture) requestText() (text string) {
	state, _ := session.State()
	for _, m := range state.Request().Messages {
		for _, b := range m.Blocks {
			text += b.Text + "\n"
		}
	}
	return text
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			t.Errorf("expectation %q failed for:\n%.600s", part, text)
		}
	}
}

func repeatWord(word string) string { return strings.Repeat(word+" ", 2000) }

func TestCompactionClearsOldResultsWithoutRequest(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("the request")
	session.appendRound("one", repeatWord("first"), repeatWord("second"))
	session.appendRound("two", repeatWord("third"))
	if err := session.runCompaction(sdk.CompactFull, nil); err != nil {
		t.Fatal(err)
	}
	assertContains(t, session.requestText(), "the request", "one", "!first", "!second", "cleared", "third")
}

func TestSummaryRetainsPromptAndLatestRound(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("an old request")
	session.appendRound(repeatWord("chatter"))
	session.endTurn()
	session.appendPrompt("the request")
	session.appendRound(repeatWord("more"), "a result")
	session.appendRound("the latest", "its result")
	for _, text := range []string{"SUMMARY ONE", "SUMMARY TWO"} {
		if err := session.runCompaction(sdk.CompactOverflow, func(string) (sdk.Reply, error) { return newSummaryReply(text) }); err != nil {
			t.Fatal(err)
		}
		assertContains(t, session.requestText(), text, "the request", "!an old request", "!chatter", "!more more", "its result")
		session.appendRound(repeatWord("more"))
		session.appendRound("the latest", "its result")
	}
	assertContains(t, session.summaryRequests[0], "an old request", "a result", "!the latest", "focus on: the parser")
	assertContains(t, session.summaryRequests[1], "SUMMARY ONE", "!chatter")
}

func TestSummaryRequestDropsOldestCallsFirst(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("the request")
	for i := range 40 {
		session.appendRound(fmt.Sprint("said", i, "."), repeatWord(fmt.Sprint("out", i, ".")))
	}
	session.appendRound("the answer")
	session.endTurn()
	err := session.runCompaction(sdk.CompactManual, func(text string) (sdk.Reply, error) {
		if len(text) > 40_000 {
			return sdk.Reply{}, sdk.ErrOverflow
		}
		return newSummaryReply("short")
	})
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, session.summaryRequests[len(session.summaryRequests)-1], "the request", "said0.", "!out0.", "out39.")
}

func TestSummaryFailureReturnsError(t *testing.T) {
	for expected, answer := range map[string]func(string) (sdk.Reply, error){
		"empty": func(string) (sdk.Reply, error) { return newSummaryReply(" \n") },
		"not finished": func(string) (sdk.Reply, error) {
			r, _ := newSummaryReply("half")
			r.Stop = sdk.StopLength
			return r, nil
		},
		"too long": func(string) (sdk.Reply, error) { return sdk.Reply{}, sdk.ErrOverflow },
		"offline":  func(string) (sdk.Reply, error) { return sdk.Reply{}, errors.New("offline") },
	} {
		var session conversationFixture
		session.appendPrompt("the request")
		session.appendRound("an answer")
		session.endTurn()
		if err := session.runCompaction(sdk.CompactManual, answer); err == nil ||
			!strings.Contains(err.Error(), expected) || len(session.summaryRequests) > maxAttempts {
			t.Errorf("error = %v after %d attempts, expected %q", err, len(session.summaryRequests), expected)
		}
	}
}

func TestCompactionPreservesCallResultPairs(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.SampledFrom([]string{"short", repeatWord("x"), strings.Repeat(repeatWord("y"), 8)})
	rapid.Check(t, func(t *rapid.T) {
		var session conversationFixture
		request := "request 0"
		session.appendPrompt(request)
		for step := range 20 {
			switch rapid.IntRange(0, 4).Draw(t, "step") {
			case 0:
				session.endTurn()
				request = fmt.Sprint("request ", step+1)
				session.appendPrompt(request)
			case 1:
				// There may be nothing to do.
				_ = session.runCompaction(sdk.CompactFull, func(string) (sdk.Reply, error) { return newSummaryReply("so far") })
			default:
				session.appendRound(text.Draw(t, "said"), rapid.SliceOfN(text, 0, 3).Draw(t, "results")...)
			}
			state, _ := session.State()
			openCallCount := 0
			for i, m := range state.Request().Messages {
				if results := len(m.Blocks); i == 0 && m.Role != sdk.RoleUser ||
					(m.Role == sdk.RoleTool) != (openCallCount > 0) || openCallCount > 0 && results != openCallCount {
					t.Fatalf("message %d is of %s, after %d calls", i, m.Role, openCallCount)
				}
				openCallCount = 0
				if m.Role == sdk.RoleAssistant {
					openCallCount = len(m.Blocks) - 1
				}
			}
			if openCallCount > 0 || !strings.Contains(session.requestText(), request+"\n") {
				t.Fatalf("%d calls are open, or %q is missing", openCallCount, request)
			}
		}
	})
}
