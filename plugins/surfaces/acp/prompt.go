package acp

import (
	"context"
	"errors"
	"slices"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
)

// enqueuePrompt returns a function that runs the prompt after all earlier prompts have their responses.
func (s *session) enqueuePrompt(blocks []acpsdk.ContentBlock) jsonrpc.Finish[acpsdk.PromptResponse] {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, previousDone, done := s.promptCtx, s.lastPromptDone, make(chan struct{})
	s.lastPromptDone = done
	return func(context.Context) (acpsdk.PromptResponse, error) {
		defer close(done)
		<-previousDone
		reason, err := s.runPrompt(ctx, blocks)
		if ctx.Err() != nil || errors.Is(err, sdk.ErrInterrupted) {
			s.abortTurn()
			return acpsdk.PromptResponse{StopReason: acpsdk.StopReasonCancelled}, nil
		}
		return acpsdk.PromptResponse{StopReason: reason}, toProtocolError(err)
	}
}

func (s *session) runPrompt(ctx context.Context, blocks []acpsdk.ContentBlock) (acpsdk.StopReason, error) {
	prompt, err := parsePrompt(blocks)
	if err != nil {
		return "", err
	}
	var startGeneration int64
	var hasModelError bool
	err = s.runAfterFlush(func() {
		startGeneration, hasModelError = s.tracker.Generation, s.tracker.Config.ModelError != nil
		s.inAgentMessage = false
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return "", err
	}
	menu, err := s.client.Menu(ctx)
	if err != nil {
		return "", err
	}
	// The menu's bindings are omitted, since composer prefixes are not commands in an editor.
	commandLine, isCommand := sdk.Menu{Commands: menu.Commands}.Resolve(prompt.commandText)
	if isCommand && prompt.Images == nil {
		err = s.runCommand(ctx, commandLine)
	} else {
		err = s.client.Submit(ctx, s.id, prompt.Input)
		if err != nil && hasModelError {
			err = jsonrpc.NumberedError{Number: codeAuthRequired, Err: err}
		}
	}
	if err != nil {
		return "", err
	}
	var reason acpsdk.StopReason
	var turnErr error
	err = s.waitUntil(ctx, func() bool {
		reason, turnErr = findTurnOutcome(s.tracker.Items, startGeneration)
		return s.tracker.Turn == nil && (turnErr != nil || !slices.ContainsFunc(s.tracker.Queue, isInput))
	})
	if err != nil {
		return "", err
	}
	return reason, turnErr
}

func isInput(entry sdk.QueueEntry) bool { return entry.Input != nil }

// findTurnOutcome returns how the last turn after startGeneration ended. If there is no such turn, as after
// most commands, the reason is end_turn.
func findTurnOutcome(items []sdk.Item, startGeneration int64) (acpsdk.StopReason, error) {
	for _, item := range slices.Backward(items) {
		switch end := item.End; {
		case item.Seq == 0: // an ephemeral notification
		case item.Seq <= startGeneration:
			return acpsdk.StopReasonEndTurn, nil
		case end != nil && end.Outcome == sdk.TurnInterrupted:
			return "", sdk.ErrInterrupted
		case end != nil && end.Error != nil && errors.Is(end.Error, sdk.ErrMaxRounds):
			return acpsdk.StopReasonMaxTurnRequests, nil
		case end != nil && end.Error != nil:
			if reason := findReplyStopReason(items, startGeneration); reason != acpsdk.StopReasonEndTurn {
				return reason, nil
			}
			return "", end.Error
		case end != nil:
			return findReplyStopReason(items, startGeneration), nil
		}
	}
	return acpsdk.StopReasonEndTurn, nil
}

// findReplyStopReason returns why the last reply after startGeneration stopped early, or end_turn if it did not.
func findReplyStopReason(items []sdk.Item, startGeneration int64) acpsdk.StopReason {
	for _, item := range slices.Backward(items) {
		switch {
		case item.Reply == nil:
		case item.Seq > startGeneration && item.Reply.Stop == sdk.StopLength:
			return acpsdk.StopReasonMaxTokens
		case item.Seq > startGeneration && item.Reply.Stop == sdk.StopRefused:
			return acpsdk.StopReasonRefusal
		default:
			return acpsdk.StopReasonEndTurn
		}
	}
	return acpsdk.StopReasonEndTurn
}

// abortTurn withdraws queued input, interrupts the turn, and waits until the turn's last updates are sent.
// It only logs errors, since a closed session has nothing to abort.
func (s *session) abortTurn() {
	err := s.runAfterFlush(func() {
		for _, entry := range s.tracker.Queue {
			if isInput(entry) || entry.Command != nil {
				s.logIfFailed("withdraw queue entry", s.client.Withdraw(s.lifetimeCtx, s.id, entry.ID))
			}
		}
	})
	s.logIfFailed("clear queue", err)
	s.interruptTurn()
	err = s.waitUntil(s.lifetimeCtx, func() bool { return s.tracker.Turn == nil })
	s.logIfFailed("wait for turn end", err)
}

// runCommand runs commandLine and sends its outcome as agent text.
func (s *session) runCommand(ctx context.Context, commandLine sdk.CommandLine) error {
	outcome, err := s.client.Run(ctx, s.id, commandLine)
	if err != nil {
		flushErr := s.runAfterFlush(func() {})
		return errors.Join(err, flushErr)
	}
	return s.runAfterFlush(func() {
		s.sendParagraph(escapeMarkdown(outcome.Message))
		s.sendParagraph(renderMarkdown(outcome.View))
		for _, effect := range outcome.Effects {
			s.sendParagraph(escapeMarkdown(describeEffect(effect, commandLine)))
		}
		s.syncMode()
	})
}

// describeEffect returns the text that replaces effect, which an editor cannot apply.
func describeEffect(effect sdk.Effect, commandLine sdk.CommandLine) string {
	switch {
	case effect.OpenSession != "":
		return "To continue, open session " + effect.OpenSession + " from the editor's session list."
	case effect.NewSession:
		return "Start a new session from the editor."
	case effect.Relaunch != nil:
		return "The change applies to the next new session."
	case effect.OpenScreen != nil:
		return commandLine.String() + " opens a screen, which requires weft in a terminal."
	case effect.Run != nil:
		return "To continue, run " + effect.Run.String()
	}
	return effect.Copy
}
