package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"weft/kernel/sdk"
)

func newBeforeToolPlugin(decide func(ctx context.Context) (sdk.HookVerdict, error)) testPluginSpec {
	return newHookPlugin(sdk.Hook{
		Match: []string{"Ec*"}, Timeout: 50 * time.Millisecond,
		BeforeTool: func(ctx context.Context, _ sdk.Session, _ sdk.ToolUse) (sdk.HookVerdict, error) { return decide(ctx) },
	})
}

func newVerdictPlugin(v sdk.HookVerdict) testPluginSpec {
	p := newBeforeToolPlugin(func(context.Context) (sdk.HookVerdict, error) { return v, nil })
	register := p.register
	p.register = func(r *sdk.Registrar) error {
		err := register(r)
		r.Hooks[0].Timeout = 0
		return err
	}
	return p
}

func TestAuthorizationFailsClosed(t *testing.T) {
	newStrictPolicy := func(p sdk.Permission) testPluginSpec {
		return newPolicyPlugin("test.strict", func(sdk.PolicyRequest) sdk.PolicyDecision {
			return sdk.PolicyDecision{Permission: p, Reason: "strict policy reason"}
		})
	}
	failingPolicy := testPluginSpec{ID: "test.half", register: func(r *sdk.Registrar) error {
		r.Policy(sdk.Policy{})
		return errors.New("bad rules")
	}}
	for name, test := range map[string]struct {
		plugins  []testPluginSpec
		expected string
	}{
		"no policy": {nil, "no permission policy"},
		"deny overrides allow": {[]testPluginSpec{newAllowAllPolicy(), newStrictPolicy(sdk.PermissionDeny)},
			"permission denied: strict policy reason"},
		"ask overrides allow": {[]testPluginSpec{newAllowAllPolicy(), newStrictPolicy(sdk.PermissionAsk)},
			"needs approval (strict policy reason)"},
		"an unknown answer": {[]testPluginSpec{newStrictPolicy("maybe")}, "needs approval"},
		"a policy that panics": {[]testPluginSpec{newAllowAllPolicy(),
			newPolicyPlugin("test.bad", func(sdk.PolicyRequest) sdk.PolicyDecision { panic("test failure") })},
			"test.bad is disabled"},
		"a policy fails to register": {[]testPluginSpec{newAllowAllPolicy(), failingPolicy}, "test.half is disabled"},
		"a hook denies": {[]testPluginSpec{newAllowAllPolicy(),
			newVerdictPlugin(sdk.HookVerdict{Action: sdk.ActionDeny, Reason: "hook reason"})}, "hook reason"},
		"a hook asks": {[]testPluginSpec{newAllowAllPolicy(), newVerdictPlugin(sdk.HookVerdict{Action: sdk.ActionAsk})},
			"needs approval"},
		"a hook fails": {[]testPluginSpec{newAllowAllPolicy(),
			newBeforeToolPlugin(func(context.Context) (sdk.HookVerdict, error) {
				return sdk.HookVerdict{}, errors.New("test failure")
			})}, "needs approval"},
		"a hook times out": {[]testPluginSpec{newAllowAllPolicy(),
			newBeforeToolPlugin(func(ctx context.Context) (sdk.HookVerdict, error) {
				<-ctx.Done()
				return sdk.HookVerdict{}, ctx.Err()
			})}, "did not answer within"},
	} {
		t.Run(name, func(t *testing.T) {
			fixture := newHostFixture(t, toolCallReply(`Echo {"n":1}`))
			fixture.nonInteractive = true
			fixture.startHost(append(test.plugins, newEchoPlugin())...).runTurn("go")
			assertContainsInOrder(t, fixture.lastRequestText(), "tool: ", test.expected)
			assertNotContains(t, fixture.lastRequestText(), `tool: {"n":1}`)
		})
	}
}

func TestRewrittenInputIsAuthorized(t *testing.T) {
	var evaluatedInput string
	policy := newPolicyPlugin("test.policy", func(req sdk.PolicyRequest) sdk.PolicyDecision {
		evaluatedInput = string(req.Input)
		return sdk.PolicyDecision{Permission: sdk.PermissionAllow}
	})
	rewriter := newVerdictPlugin(sdk.HookVerdict{Input: json.RawMessage(`{"n":2}`), Context: "I changed it"})
	fixture := newHostFixture(t, toolCallReply(`Echo {"n":1}`)).startHost(policy, newEchoPlugin(), rewriter)
	fixture.runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), `assistant: {"n":1}`, `tool: {"n":2}`, "I changed it")
	if evaluatedInput != `{"n":2}` {
		t.Errorf("the policy evaluated %s", evaluatedInput)
	}
}

func TestAlwaysAnswerAddsAllowRule(t *testing.T) {
	allowedTool := ""
	policy := newPlugin("test.policy", func(r *sdk.Registrar) {
		r.Policy(sdk.Policy{
			Decide: func(_ context.Context, req sdk.PolicyRequest) (sdk.PolicyDecision, error) {
				if allowedTool == req.Tool {
					return sdk.PolicyDecision{Permission: sdk.PermissionAllow}, nil
				}
				return sdk.PolicyDecision{Rules: []string{req.Tool}}, nil
			},
			AddAllowRules: func(_ context.Context, _ sdk.Session, rules []string, _ sdk.RuleScope) error {
				allowedTool = rules[0]
				return nil
			},
		})
	})
	fixture := newHostFixture(t, toolCallReply(`Echo {"n":1}`, `Echo {"n":2}`, `Echo {"n":3}`))
	fixture.startHost(policy, newEchoPlugin())
	fixture.submitPrompt("go")
	fixture.answerQuestion("no")
	q := fixture.waitForQuestion()
	fixture.answerQuestion("always")
	err := fixture.client.Answer(t.Context(), fixture.sessionID(), sdk.Answer{Question: q.ID, Choice: "no"})
	if !errors.Is(err, sdk.ErrNotFound) {
		t.Errorf("second Answer returned %v", err)
	}
	fixture.waitUntil(func() bool { return fixture.state.LastTurnEnd() != nil })
	assertContainsInOrder(t, fixture.lastRequestText(), "declined", `tool: {"n":2}`, `tool: {"n":3}`)
}

func TestConfirmForcesPromptWithoutAlwaysChoice(t *testing.T) {
	risky := newPlugin("test.risky", func(r *sdk.Registrar) {
		r.Tool(sdk.Tool{
			Spec:    sdk.ToolSpec{Name: "Risky", Schema: json.RawMessage(`{}`)},
			Inspect: func(sdk.Call) (sdk.Inspection, error) { return sdk.Inspection{Confirm: "it cannot be undone"}, nil },
		})
	})
	fixture := newHostFixture(t, toolCallReply("Risky {}")).startHost(newAllowAllPolicy(), risky)
	fixture.submitPrompt("go")
	if q := fixture.waitForQuestion(); q.Reason != "it cannot be undone" || len(q.Choices) != 3 {
		t.Errorf("the prompt is %+v", q)
	}
	fixture.requireNoError(fixture.client.Interrupt(t.Context(), fixture.sessionID(), false))
	if fixture.waitForTurnEnd().Outcome != sdk.TurnInterrupted || len(fixture.state.Questions) > 0 {
		t.Errorf("an interrupt left %+v", fixture.state.Questions)
	}
}

func TestSubmitAndStopHooksApplyVerdicts(t *testing.T) {
	fixture := newHostFixture(t).startHost(newHookPlugin(sdk.Hook{
		Submit: func(_ context.Context, _ sdk.Session, in sdk.Input) (sdk.HookVerdict, error) {
			if in.Text == "my password" {
				return sdk.HookVerdict{Action: sdk.ActionDeny, Reason: "that is a secret"}, nil
			}
			return sdk.HookVerdict{Context: "the branch is main"}, nil
		},
		Stop: func(_ context.Context, _ sdk.Session, blockCount int) (sdk.HookVerdict, error) {
			if blockCount == 0 {
				return sdk.HookVerdict{Action: sdk.ActionBlock, Reason: "run the tests"}, nil
			}
			return sdk.HookVerdict{}, nil
		},
	}))
	assertContainsInOrder(t, fixture.client.Submit(t.Context(), fixture.sessionID(), sdk.Input{Text: "my password"}).Error(),
		"that is a secret")
	fixture.runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), "user: go", "the branch is main", "assistant: done", "run the tests")
	assertNotContains(t, fixture.lastRequestText(), "password")
}

func TestHookRedirectsPromptAndBlocksTurn(t *testing.T) {
	var targetID string
	fixture := newHostFixture(t, toolCallReply("Echo {}", "Echo {}")).startHost(newAllowAllPolicy(), newEchoPlugin(),
		newHookPlugin(sdk.Hook{
			Submit: func(context.Context, sdk.Session, sdk.Input) (sdk.HookVerdict, error) {
				return sdk.HookVerdict{Action: sdk.ActionRedirect, Session: targetID}, nil
			},
			AfterTool: func(context.Context, sdk.Session, sdk.ToolUse, sdk.ToolResult) (sdk.HookVerdict, error) {
				return sdk.HookVerdict{Action: sdk.ActionBlock, Reason: "enough"}, nil
			},
		}))
	sourceID := fixture.sessionID()
	var err error
	fixture.state, err = fixture.client.Attach(t.Context(), sdk.Target{}, sdk.Capabilities{})
	fixture.requireNoError(err)
	targetID = fixture.sessionID()
	fixture.requireNoError(fixture.client.Submit(t.Context(), sourceID, sdk.Input{Text: "go"}))
	assertContainsInOrder(t, fixture.waitForTurnEnd().Error.Message, "enough")
	assertContainsInOrder(t, fixture.state.Request().Messages[2].Blocks[1].Text, "Not run")
}
