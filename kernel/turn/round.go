package turn

import (
	"context"
	"errors"
	"slices"

	"weft/kernel/sdk"
)

// finishRound runs the AfterRound hooks, appends the context messages, and dequeues the queued input. calls[i] is
// the finished call for blocks[i].
func (t *turn) finishRound(ctx context.Context, blocks []sdk.ContentBlock, calls []*call) error {
	var messages []sdk.ContextMessage
	finished := make([]sdk.FinishedCall, len(calls))
	for i, c := range calls {
		messages = append(messages, c.contextMessages...)
		finished[i] = sdk.FinishedCall{Tool: blocks[i].Tool, Input: blocks[i].Input, Traits: c.Traits, Result: c.result}
	}
	verdict := t.hooks.collectVerdicts(ctx, sdk.ActionContinue, func(hook sdk.Hook, _ combinedVerdict) verdictFunc {
		if hook.AfterRound == nil {
			return nil
		}
		return func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error) {
			return hook.AfterRound(ctx, s, finished)
		}
	})
	messages = slices.Concat(messages, verdict.contextMessages, t.collectContext(ctx, sdk.PlacementBarrier))
	if err := t.appendContext(messages); err != nil {
		return err
	}
	if verdict.isRefusal() {
		return verdict.toError()
	}
	if verdict.Action == sdk.ActionAsk {
		if err := t.confirmContinuation(ctx, verdict.Reason); err != nil {
			return err
		}
	}
	_, err := t.session.DequeueInput()
	return err
}

// confirmContinuation returns nil only if the user lets the turn continue despite reason.
func (t *turn) confirmContinuation(ctx context.Context, reason string) error {
	const choiceContinue, choiceStop = "continue", "stop"
	answer, err := t.session.Ask(ctx, sdk.Form{
		Title: "Continue this turn?", Reason: reason,
		Choices: []sdk.Choice{
			{ID: choiceContinue, Key: "y", Label: "continue", Kind: sdk.ChoiceAllow},
			{ID: choiceStop, Key: "n", Label: "stop", Kind: sdk.ChoiceDeny},
		},
	})
	if errors.Is(err, sdk.ErrNonInteractive) || err == nil && answer.Choice != choiceContinue {
		return sdk.WithHint(errors.New("the turn was stopped: "+reason),
			"send a prompt with more guidance, or try another model")
	}
	return err
}
