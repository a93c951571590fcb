package host_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A hostCapture exposes the [sdk.Host] that a plugin receives.
type hostCapture struct{ sdk.Host }

func (capture *hostCapture) newPlugin() testPluginSpec {
	return testPluginSpec{
		ID: "test.capture", Requires: []string{sdk.DerivationService.ManifestEntry()},
		start: func(h sdk.Host) error { capture.Host = h; return nil },
	}
}

func (capture *hostCapture) lookupServices(fixture *hostFixture) (sdk.Session, sdk.Derivation) {
	fixture.t.Helper()
	s, err := capture.Session(fixture.sessionID())
	fixture.requireNoError(err)
	derivation, err := sdk.DerivationService.Lookup(capture)
	fixture.requireNoError(err)
	return s, derivation
}

func TestPromptPagesArePinnedAndBounded(t *testing.T) {
	var capture hostCapture
	fixture := newHostFixture(t).startHost(capture.newPlugin())
	_, derivation := capture.lookupServices(fixture)
	longText := strings.Repeat("語", 5000)
	for i := range 205 {
		fixture.runTurn(fmt.Sprint(i+1, longText))
	}
	first, err := derivation.Prompts(sdk.PromptQuery{Session: fixture.sessionID(), Limit: 1000})
	fixture.requireNoError(err)
	fixture.runTurn("later")
	second, err := derivation.Prompts(sdk.PromptQuery{Session: fixture.sessionID(), Generation: first.Generation,
		Skip: len(first.Prompts)})
	fixture.requireNoError(err)
	if len(first.Prompts) != sdk.MaxPromptPage || first.Prompts[0].Number != 205 || second.Total != 205 ||
		len(second.Prompts) != 5 {
		t.Fatalf("the pages have %d and %d of %d", len(first.Prompts), len(second.Prompts), second.Total)
	}
	complete, err := derivation.Prompt(fixture.sessionID(), first.Generation, second.Prompts[4].Seq)
	if err != nil || complete.Text != "1"+longText || len(second.Prompts[4].Text) > 1000 {
		t.Errorf("the first prompt has %d bytes, and its preview %d: %v", len(complete.Text),
			len(second.Prompts[4].Text), err)
	}
}

func TestDerivedSessionOmitsPendingState(t *testing.T) {
	var capture hostCapture
	askPolicy := newPolicyPlugin("test.ask", func(sdk.PolicyRequest) sdk.PolicyDecision { return sdk.PolicyDecision{} })
	fixture := newHostFixture(t, toolCallReply("Echo {}")).startHost(capture.newPlugin(), askPolicy, newEchoPlugin())
	s, derivation := capture.lookupServices(fixture)
	fixture.requireNoError(sdk.SaveLocal(s, "mine", 1, true))
	fixture.requireNoError(sdk.Save(s, "shared", 1, true))
	fixture.submitPrompt("go")
	fixture.waitForQuestion()
	fixture.submitPrompt("queued")

	id, err := derivation.Derive(sdk.DeriveRequest{Session: fixture.sessionID(), Title: "child"})
	fixture.requireNoError(err)
	child, err := fixture.client.Attach(t.Context(), sdk.Target{Session: id}, sdk.Capabilities{})
	fixture.requireNoError(err)
	if child.Turn != nil || len(child.Queue)+len(child.Questions) > 0 || len(child.Saved) != 1 ||
		child.Header.Parent != fixture.sessionID() || child.Title != "child" {
		t.Errorf("the child is %+v", child)
	}
	fixture.answerQuestion("once")
	fixture.waitUntil(func() bool { return fixture.state.LastTurnEnd() != nil })
	assertContainsInOrder(t, fixture.lastRequestText(), "tool: {}", "user: queued")
}

func TestRewindCanBeUndone(t *testing.T) {
	var capture hostCapture
	fixture := newHostFixture(t, textReply("one"), textReply("two"), textReply("three")).startHost(capture.newPlugin())
	s, derivation := capture.lookupServices(fixture)
	setPanelAndLocalState := func(text string) {
		fixture.requireNoError(s.SetPanel("panel", view.NewText("", text)))
		fixture.requireNoError(sdk.SaveLocal(s, "local", 1, text))
	}
	rewind := func(seq int64) {
		fixture.requireNoError(s.Rewind(seq))
		state, _ := s.State()
		fixture.waitUntil(func() bool { return fixture.state.Generation == state.Generation })
	}
	fixture.runTurn("first")
	setPanelAndLocalState("early")
	fixture.runTurn("second")
	setPanelAndLocalState("late")
	page, err := derivation.Prompts(sdk.PromptQuery{Session: fixture.sessionID()})
	fixture.requireNoError(err)

	rewind(page.Prompts[0].Cutoff)
	if local, _ := sdk.Load[string](s, "local", 1); fixture.state.Panels[0].View.PlainText() != "early" || local != "late" {
		t.Errorf("the panel is %q, and the local state %q", fixture.state.Panels[0].View.PlainText(), local)
	}
	fixture.runTurn("instead")
	assertContainsInOrder(t, fixture.lastRequestText(), "first", "one", "instead")
	assertNotContains(t, fixture.lastRequestText(), "second")

	rewind(page.Generation)
	fixture = fixture.reopenSession().startHost()
	fixture.runTurn("next")
	assertContainsInOrder(t, fixture.lastRequestText(), "first", "one", "second", "two", "next")
	assertNotContains(t, fixture.lastRequestText(), "instead")
}

func TestCompactionRunsBeforeContextOverflow(t *testing.T) {
	var events []string
	nearLimitReply := func(ctx context.Context, out sdk.Stream) (sdk.Reply, error) {
		reply, err := toolCallReply("Echo {}")(ctx, out)
		reply.Usage.Input = 950
		return reply, err
	}
	compactor := func(result func(sdk.CompactRequest) sdk.Compaction) testPluginSpec {
		return newPlugin("test.compactor", func(r *sdk.Registrar) {
			r.Compactor(sdk.Compactor{Compact: func(_ context.Context, req sdk.CompactRequest) (sdk.Compaction, error) {
				return result(req), nil
			}})
			r.Hook(sdk.Hook{OnCompact: func(_ sdk.Session, done *sdk.Compaction) {
				events = append(events, fmt.Sprint(done != nil))
			}})
		})
	}
	fixture := newHostFixture(t, nearLimitReply)
	fixture.contextWindow = 1000
	fixture.startHost(newAllowAllPolicy(), newEchoPlugin(), compactor(func(req sdk.CompactRequest) sdk.Compaction {
		return sdk.Compaction{SummarizedSeq: req.State.Generation, Summary: "so far"}
	})).runTurn("go")
	fixture.close()
	assertContainsInOrder(t, fixture.lastRequestText()+strings.Join(events, " "), "so far", "false true")
	assertNotContains(t, fixture.lastRequestText(), "tool:")

	// A failing compactor is called once, and the turn continues without compaction.
	events, fixture = nil, newHostFixture(t, nearLimitReply, nearLimitReply, nearLimitReply)
	fixture.contextWindow = 1000
	failingCompactor := compactor(func(sdk.CompactRequest) sdk.Compaction { return sdk.Compaction{} })
	end := fixture.startHost(newAllowAllPolicy(), newEchoPlugin(), failingCompactor).runTurn("go")
	fixture.close()
	if end.Outcome != sdk.TurnDone || len(events) != 1 || strings.Count(fixture.lastRequestText(), "tool:") != 3 {
		t.Errorf("turn ended with %+v after %v, last request:\n%s", end, events, fixture.lastRequestText())
	}
}
