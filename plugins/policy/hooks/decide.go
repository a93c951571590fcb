package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
)

// maxStopBlocks is the maximum number of consecutive times that Stop hooks may block the end of a
// turn.
const maxStopBlocks = 8

// runBlockingHooks calls runHooks for a turn that waits for the result.
func (p *Plugin) runBlockingHooks(ctx context.Context, s *session, event hookEvent) (hookResult, error) {
	if !p.tryAddWork() {
		return hookResult{}, sdk.ErrClosed
	}
	defer p.work.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.lifetimeCtx, cancel)()
	return p.runHooks(ctx, s, event), ctx.Err()
}

func (p *Plugin) onSubmit(ctx context.Context, handle sdk.Session, in sdk.Input) (sdk.HookVerdict, error) {
	s, err := p.getOrCreateSession(handle)
	if err == nil {
		err = s.awaitStart(ctx)
	}
	if err != nil || s.isAgent() {
		return sdk.HookVerdict{}, err
	}
	result, err := p.runBlockingHooks(ctx, s, hookEvent{Event: hookspec.UserPromptSubmit, Prompt: in.Text})
	return result.toVerdict(hookspec.UserPromptSubmit), err
}

func (p *Plugin) beforeTool(ctx context.Context, handle sdk.Session, use sdk.ToolUse) (sdk.HookVerdict, error) {
	return p.runToolHooks(ctx, handle, hookspec.PreToolUse, use, nil)
}

func (p *Plugin) afterTool(
	ctx context.Context,
	handle sdk.Session,
	use sdk.ToolUse,
	result sdk.ToolResult,
) (sdk.HookVerdict, error) {
	if result.IsError {
		return p.runToolHooks(ctx, handle, hookspec.PostToolUseFailure, use, &result.Text)
	}
	return p.runToolHooks(ctx, handle, hookspec.PostToolUse, use, &result.Text)
}

func (p *Plugin) runToolHooks(
	ctx context.Context,
	handle sdk.Session,
	eventName hookspec.Event,
	use sdk.ToolUse,
	output *string,
) (sdk.HookVerdict, error) {
	p.matchersChecked.Do(p.reportUnusedMatchers)
	s, err := p.getOrCreateSession(handle)
	if err != nil {
		return sdk.HookVerdict{}, err
	}
	event, err := newToolEvent(eventName, use, p.workspace)
	if err != nil {
		return sdk.HookVerdict{}, err
	}
	if output != nil {
		event.setToolOutput(*output)
	}
	result, err := p.runBlockingHooks(ctx, s, event)
	return result.toVerdict(eventName), err
}

// reportUnusedMatchers warns about a matcher such as "Bsh" or "Bash(git *)". It runs at the first
// call, because tools may be registered after startup; MCP tools can appear at any time and are
// skipped.
func (p *Plugin) reportUnusedMatchers() {
	health, err := sdk.HealthService.Lookup(p.host)
	if err != nil {
		return
	}
	tools := health.Tools()
	for _, h := range p.hooks {
		if !isToolEvent(h.event) || strings.Contains(h.matcher.text, "mcp") || slices.ContainsFunc(tools, h.matcher.matches) {
			continue
		}
		hint := "a matcher names tools; a rule such as Bash(git *) goes under if"
		if closest := sdk.ClosestMatch(h.matcher.text, tools); closest != "" {
			hint = "the nearest tool is " + closest
		}
		p.host.Notify(sdk.Notification{
			Level: sdk.LevelWarning,
			Hint:  hint,
			Text:  fmt.Sprintf("The matcher %q of %s matches no tool.", h.matcher.text, h.displayName()),
		})
	}
}

func (p *Plugin) runStopHooks(ctx context.Context, handle sdk.Session, blockCount int) (sdk.HookVerdict, error) {
	s, err := p.getOrCreateSession(handle)
	if err != nil {
		return sdk.HookVerdict{}, err
	}
	state, err := s.State()
	if err != nil {
		return sdk.HookVerdict{}, err
	}
	event := hookEvent{
		Event: hookspec.Stop, StopHookActive: new(blockCount > 0), LastAssistantMessage: state.FinalReplyText(),
	}
	if s.isAgent() {
		event.Event, event.subjects, event.AgentTranscriptPath = hookspec.SubagentStop, []string{s.header.Agent}, s.transcriptPath()
	}
	result, err := p.runBlockingHooks(ctx, s, event)
	if result.decision < decisionDeny && result.context != "" { // the model can read it only if the turn continues
		result.decision, result.reason, result.context = decisionDeny, result.context, ""
	}
	switch {
	case result.decision == decisionEndTurn:
		s.Notify(sdk.Notification{Level: sdk.LevelInfo, Text: result.reason})
	case result.decision == decisionDeny && blockCount >= maxStopBlocks:
		s.Notify(sdk.Notification{
			Level: sdk.LevelWarning,
			Hint:  "make the hook check stop_hook_active",
			Text: fmt.Sprintf(
				"The turn ends although a %s hook has blocked it %d times in a row: %s",
				event.Event,
				blockCount,
				result.reason,
			),
		})
	case result.decision == decisionDeny:
		return sdk.HookVerdict{Action: sdk.ActionBlock, Reason: result.reason, Context: result.context}, err
	}
	return sdk.HookVerdict{}, err
}
