package host_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"weft/kernel/sdk"
)

// withUsage gives the reply of next a cost in US dollars and an input token count.
func withUsage(next scriptedReply, cost float64, inputTokens int) scriptedReply {
	return func(ctx context.Context, out sdk.Stream) (sdk.Reply, error) {
		reply, err := next(ctx, out)
		reply.Cost, reply.Usage.Input = cost, inputTokens
		return reply, err
	}
}

// newCompactorPlugin returns a plugin that makes requestCount requests for each summary.
func newCompactorPlugin(requestCount int) testPluginSpec {
	compact := func(ctx context.Context, req sdk.CompactRequest) (sdk.Compaction, error) {
		for range requestCount {
			if _, err := req.CallModel(ctx, "system", "text"); err != nil {
				return sdk.Compaction{}, err
			}
		}
		return sdk.Compaction{SummarizedSeq: req.State.Generation, Summary: "summary"}, nil
	}
	return newPlugin("test.compactor", func(r *sdk.Registrar) { r.Compactor(sdk.Compactor{Compact: compact}) })
}

func newBudgetPlugin(maxCost float64) testPluginSpec {
	return newPlugin("test.budget", func(r *sdk.Registrar) {
		r.ProfileResolver(func(sdk.Session) (sdk.Profile, error) { return sdk.Profile{MaxCost: maxCost}, nil })
	})
}

func TestCompactionRequestsAreCheckedAndCounted(t *testing.T) {
	fixture := newHostFixture(t, slices.Repeat([]scriptedReply{withUsage(toolCallReply("Echo {}"), 1, 950)}, 10)...)
	fixture.contextWindow = 1000
	end := fixture.startHost(newAllowAllPolicy(), newEchoPlugin(), newCompactorPlugin(5), newBudgetPlugin(3)).runTurn("go")
	if end.Error == nil || !errors.Is(end.Error, sdk.ErrMaxCost) || len(fixture.requests) != 3 || fixture.state.Cost != 3 {
		t.Errorf("ended with %+v after %d requests and $%v, expected 3 and $3",
			end.Error, len(fixture.requests), fixture.state.Cost)
	}
}

func TestCompactionThrashingFailsTheTurn(t *testing.T) {
	overflow := func(context.Context, sdk.Stream) (sdk.Reply, error) { return sdk.Reply{}, sdk.ErrOverflow }
	nearLimit, small := withUsage(toolCallReply("Echo {}"), 0, 950), withUsage(toolCallReply("Echo {}"), 0, 100)
	for name, test := range map[string]struct {
		cycle    []scriptedReply
		expected sdk.TurnOutcome
	}{
		"full after each reply":     {[]scriptedReply{nearLimit}, sdk.TurnFailed},
		"overflow after each reply": {[]scriptedReply{small, overflow}, sdk.TurnFailed},
		"progress in between":       {[]scriptedReply{small, small, small, nearLimit}, sdk.TurnDone},
	} {
		t.Run(name, func(t *testing.T) {
			fixture := newHostFixture(t, slices.Repeat(test.cycle, 10)...)
			fixture.contextWindow = 1000
			end := fixture.startHost(newAllowAllPolicy(), newEchoPlugin(), newCompactorPlugin(0)).runTurn("go")
			if end.Outcome != test.expected {
				t.Fatalf("ended with %+v, expected %s", end, test.expected)
			}
			if end.Error != nil {
				assertContainsInOrder(t, end.Error.Message, "each of 4 compactions")
			}
		})
	}
}
