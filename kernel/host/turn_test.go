package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func TestConcurrentCallsPreserveResultOrder(t *testing.T) {
	var barrier sync.WaitGroup
	barrier.Add(3)
	barrierTool := newToolPlugin("Barrier", sdk.Traits{Concurrent: true}, func(_ context.Context, call sdk.Call) string {
		barrier.Done()
		barrier.Wait()
		return string(call.Input)
	})
	fixture := newHostFixture(t, toolCallReply(`Barrier {"n":1}`, `Barrier {"n":2}`, `Barrier {"n":3}`,
		`Echo {"n":"four"}`, "Unknown {}", `Echo {"n":6}`))
	fixture.startHost(newAllowAllPolicy(), barrierTool, newEchoPlugin()).runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), `tool: {"n":1}`, `tool: {"n":2}`, `tool: {"n":3}`,
		"tool: invalid input", "tool: there is no tool", `tool: {"n":6}`)
}

func TestToolPanicAndOversizedOutputBecomeResults(t *testing.T) {
	fixture := newHostFixture(t, toolCallReply("Bad {}", "Bad {}", "Flood {}")).startHost(newAllowAllPolicy(),
		newToolPlugin("Bad", sdk.Traits{}, func(context.Context, sdk.Call) string { panic("oh") }),
		newToolPlugin("Flood", sdk.Traits{}, func(context.Context, sdk.Call) string {
			return "start" + strings.Repeat("é", 1<<20) + "end"
		}))
	fixture.runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), "test.Bad failed: panic: oh", "Bad is unavailable", "tool: start",
		"bytes left out", "end")
	if n := len(fixture.lastRequest().Messages[2].Blocks[2].Text); n > sdk.MaxResultBytes {
		t.Errorf("a result has %d bytes", n)
	}
}

func TestInterruptWaitsForUninterruptibleCall(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	uninterruptibleTool := newToolPlugin("Uninterruptible", sdk.Traits{}, func(ctx context.Context, _ sdk.Call) string {
		close(started)
		<-release
		return fmt.Sprint("finished with ", ctx.Err())
	})
	fixture := newHostFixture(t, toolCallReply("Uninterruptible {}", "Echo {}"))
	fixture.startHost(newAllowAllPolicy(), uninterruptibleTool, newEchoPlugin())
	fixture.submitPrompt("go")
	<-started
	fixture.requireNoError(fixture.client.Interrupt(t.Context(), fixture.sessionID(), false))
	close(release)
	if end := fixture.waitForTurnEnd(); end.Outcome != sdk.TurnInterrupted {
		t.Fatalf("the turn ended with %+v", end)
	}
	fixture.runTurn("next")
	assertContainsInOrder(t, fixture.lastRequestText(), "finished with <nil>", "Not run", "user: next")
}

func TestQueuedInputFollowsToolsAndCommandsFollowTurn(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	slow := newToolPlugin("Slow", sdk.Traits{}, func(context.Context, sdk.Call) string {
		close(started)
		<-release
		return "slept"
	})
	commands := newPlugin("test.commands", func(r *sdk.Registrar) {
		add := func(name string, instant bool, outcome sdk.CommandOutcome) {
			r.Command(sdk.Command{
				Spec: sdk.CommandSpec{Name: name, Instant: instant},
				Run:  func(context.Context, sdk.CommandContext) (sdk.CommandOutcome, error) { return outcome, nil },
			})
		}
		add("note", true, sdk.CommandOutcome{Record: &sdk.Record{Title: "note", Text: "noted at once"}})
		add("review", false, sdk.CommandOutcome{Prompt: "review the work"})
	})
	fixture := newHostFixture(t, toolCallReply("Slow {}")).startHost(newAllowAllPolicy(), slow, commands)
	fixture.submitPrompt("go")
	<-started
	fixture.submitPrompt("also this")
	_, err := fixture.client.Run(t.Context(), fixture.sessionID(), sdk.CommandLine{Name: "note"})
	fixture.requireNoError(err)
	commandErrors := make(chan error)
	go func() {
		_, err := fixture.client.Run(t.Context(), fixture.sessionID(), sdk.CommandLine{Name: "review"})
		commandErrors <- err
	}()
	fixture.waitUntil(func() bool { return len(fixture.state.Queue) == 3 })
	close(release)
	fixture.requireNoError(<-commandErrors)
	fixture.waitUntil(func() bool {
		return fixture.state.Turn == nil && slices.ContainsFunc(fixture.state.Items, func(i sdk.Item) bool {
			return i.Prompt != nil && i.Prompt.Command == "/review"
		})
	})
	assertContainsInOrder(t, fixture.lastRequestText(), "tool: slept", "user: also this", "noted at once",
		"assistant: done", "user: review the work")
}

func TestTruncatedReplyIsExcludedFromHistory(t *testing.T) {
	truncatedReply := func(ctx context.Context, out sdk.Stream) (sdk.Reply, error) {
		reply, err := toolCallReply(`Echo {"n":1}`)(ctx, out)
		reply.Stop = sdk.StopLength
		return reply, err
	}
	failingReply := func(_ context.Context, out sdk.Stream) (sdk.Reply, error) {
		out.Delta(sdk.Delta{Kind: sdk.BlockText, Text: "half"})
		return sdk.Reply{}, errors.New("connection reset")
	}
	fixture := newHostFixture(t, truncatedReply, truncatedReply, truncatedReply, failingReply)
	fixture.startHost(newAllowAllPolicy(), newEchoPlugin())
	assertContainsInOrder(t, fixture.runTurn("go").Error.Message, "cut off")
	assertContainsInOrder(t, fixture.runTurn("again").Error.Message, "connection reset")
	fixture.runTurn("once more")
	assertNotContains(t, fixture.lastRequestText(), "assistant")
}

func TestModelHistoryIsAppendOnly(t *testing.T) {
	newContextPlugin := func(date string) testPluginSpec {
		return newPlugin("test.context", func(r *sdk.Registrar) {
			texts := map[sdk.Placement]string{
				sdk.PlacementSystem: date, sdk.PlacementRoundStart: "same board", sdk.PlacementBarrier: "barrier",
			}
			for placement, text := range texts {
				r.ContextContributor(sdk.ContextContributor{
					ID: string(placement), Placement: placement,
					Contribute: func(context.Context, sdk.Session) (string, error) { return text, nil },
				})
			}
		})
	}
	fixture := newHostFixture(t, toolCallReply("Echo {}"))
	fixture.startHost(newAllowAllPolicy(), newEchoPlugin(), newContextPlugin("Monday"))
	fixture.runTurn("first")
	earlier := fixture.lastRequest()
	fixture = fixture.reopenSession().startHost(newAllowAllPolicy(), newEchoPlugin(), newContextPlugin("Tuesday"))
	fixture.runTurn("second")
	later := fixture.lastRequest()
	assertContainsInOrder(t, fixture.lastRequestText(), "first", "same board", "barrier", "second", "Tuesday")
	if strings.Count(fixture.lastRequestText(), "same board") != 1 {
		t.Errorf("context that had not changed was sent again:\n%s", fixture.lastRequestText())
	}
	later.Messages = later.Messages[:len(earlier.Messages)]
	if !reflect.DeepEqual(earlier, later) {
		t.Errorf("earlier messages changed:\n%+v\n%+v", earlier, later)
	}
}

func TestJournalFailurePreventsToolCall(t *testing.T) {
	wasCalled := false
	fixture := newHostFixture(t, toolCallReply("Mark {}"))
	isDiskFull := true
	fixture.store.shouldFail = func(f sdk.Frame) bool { return isDiskFull && (f.CallStart != nil || f.TurnEnd != nil) }
	fixture.startHost(newAllowAllPolicy(), newToolPlugin("Mark", sdk.Traits{},
		func(context.Context, sdk.Call) string { wasCalled = true; return "" }))
	assertContainsInOrder(t, fixture.runTurn("go").Error.Message, "the disk is full")
	isDiskFull = false
	fixture.runTurn("again")
	if wasCalled {
		t.Error("the call ran")
	}
	assertContainsInOrder(t, fixture.lastRequestText(), "user: go", "Not run", "user: again")
}

func TestSessionResumesFromAnyJournalPrefix(t *testing.T) {
	askPolicy := newPolicyPlugin("test.ask", func(sdk.PolicyRequest) sdk.PolicyDecision { return sdk.PolicyDecision{} })
	original := newHostFixture(t, toolCallReply(`Echo {"n":1}`, `Echo {"n":2}`), textReply("\n\n"))
	original.startHost(askPolicy, newEchoPlugin())
	original.submitPrompt("go")
	original.answerQuestion("once")
	original.submitPrompt("queued")
	original.answerQuestion("no")
	original.waitUntil(func() bool { return original.state.LastTurnEnd() != nil })
	original.close()

	for frameCount := range original.store.lines[original.sessionID()] {
		fixture := original.reopenSession()
		fixture.store = newMemoryStore()
		fixture.store.headers = original.store.headers
		fixture.store.lines[original.sessionID()] = slices.Clone(original.store.lines[original.sessionID()][:frameCount])
		fixture.startHost(askPolicy, newEchoPlugin())
		if fixture.state.Turn != nil || len(fixture.state.Questions) > 0 {
			t.Fatalf("after %d frames, a turn or question is still open: %+v", frameCount, fixture.state)
		}
		if end := fixture.runTurn("next"); end.Outcome != sdk.TurnDone {
			t.Fatalf("after %d frames, the turn ended with %+v", frameCount, end)
		}
		calls := strings.Count(fixture.lastRequestText(), "assistant: ")
		results := strings.Count(fixture.lastRequestText(), "tool: ")
		if calls != results {
			t.Fatalf("after %d frames, the history is:\n%s", frameCount, fixture.lastRequestText())
		}
	}
}

func TestSlowClientConvergesToSessionState(t *testing.T) {
	for _, saveCount := range []int{3, 3000} { // 3 tests frame merging, and 3000 overflows the subscription
		done := make(chan struct{})
		verboseTool := newToolPlugin("Verbose", sdk.Traits{}, func(_ context.Context, call sdk.Call) string {
			defer close(done)
			for i := range 3000 {
				call.Session.SetLiveView("a", view.NewText("", fmt.Sprint(i)))
				call.Session.SetLiveView("b", []view.View{{}, view.NewText("", "on")}[i%2])
				if i < saveCount {
					_ = sdk.Save(call.Session, "n", 1, i)
				}
			}
			return "ok"
		})
		fixture := newHostFixture(t, toolCallReply("Verbose {}")).startHost(newAllowAllPolicy(), verboseTool)
		fixture.submitPrompt("go")
		<-done
		fixture.waitForTurnEnd()
		target := sdk.Target{Session: fixture.sessionID()}
		snapshot, err := fixture.host.Connect().Attach(t.Context(), target, sdk.Capabilities{})
		fixture.requireNoError(err)
		actual, _ := json.Marshal(fixture.state)
		if expected, _ := json.Marshal(snapshot); string(actual) != string(expected) {
			t.Errorf("the client has\n%s\nand the session\n%s", actual, expected)
		}
	}
}
