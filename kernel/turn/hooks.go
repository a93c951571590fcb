package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A hookRunner calls the hooks for one session.
type hookRunner struct {
	session *session.Session
	all     []registry.Owned[sdk.Hook]
}

// A combinedVerdict is the strictest of the hooks' verdicts, with the additions of all of them.
type combinedVerdict struct {
	sdk.HookVerdict
	hookName         string
	contextMessages  []sdk.ContextMessage
	completedIndexes []int // the indexes of the hooks that returned a verdict
}

type verdictFunc func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error)

// rankAction returns the strictness of a. An unknown action ranks as ActionDeny, so that it fails closed.
func rankAction(a sdk.HookAction) int {
	order := []sdk.HookAction{sdk.ActionContinue, sdk.ActionAsk, sdk.ActionRedirect, sdk.ActionDeny, sdk.ActionBlock}
	if i := slices.Index(order, a); i >= 0 {
		return i
	}
	return slices.Index(order, sdk.ActionDeny)
}

func (v combinedVerdict) isRefusal() bool { return rankAction(v.Action) >= rankAction(sdk.ActionDeny) }

func (v combinedVerdict) toError() error {
	return fmt.Errorf("refused by %s: %s", v.hookName, cmp.Or(v.Reason, "no reason given"))
}

// collectVerdicts calls each hook for which selectFunc returns a function, until one refuses. A hook that
// fails is treated as having returned onFailure.
func (h hookRunner) collectVerdicts(
	ctx context.Context, onFailure sdk.HookAction, selectFunc func(sdk.Hook, combinedVerdict) verdictFunc,
) (combined combinedVerdict) {
	for index, hook := range h.all {
		getVerdict := selectFunc(hook.Value, combined)
		if getVerdict == nil || combined.isRefusal() {
			continue
		}
		name := "the hook " + hook.Value.ID
		timeout := cmp.Or(hook.Value.Timeout, sdk.DefaultHookTimeout)
		v, err := registry.CallWithTimeout(ctx, hook.Owner, timeout, func(ctx context.Context) (sdk.HookVerdict, error) {
			return getVerdict(ctx, h.session.PluginHandle(hook.Owner.ID))
		})
		if err == nil {
			combined.completedIndexes = append(combined.completedIndexes, index)
		} else {
			err = fmt.Errorf("%s failed: %w", name, err)
			v = sdk.HookVerdict{Action: onFailure, Reason: err.Error()}
			if onFailure == sdk.ActionContinue && ctx.Err() == nil && !hook.Owner.Disabled() &&
				!errors.Is(err, sdk.ErrReported) {
				h.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
			}
		}
		if v.Context != "" {
			combined.contextMessages = append(combined.contextMessages, sdk.ContextMessage{Source: name, Text: v.Context})
		}
		combined.Images = append(combined.Images, v.Images...)
		combined.Attached = append(combined.Attached, v.Attached...)
		if v.Input != nil {
			combined.Input = v.Input
		}
		if v.Output != nil {
			combined.Output = v.Output
		}
		if rankAction(v.Action) > rankAction(combined.Action) {
			combined.Action, combined.Reason, combined.Session, combined.hookName = v.Action, v.Reason, v.Session, name
		}
	}
	return combined
}

func (h hookRunner) beforeTool(ctx context.Context, use sdk.ToolUse) combinedVerdict {
	return h.collectVerdicts(ctx, sdk.ActionAsk, func(hook sdk.Hook, previous combinedVerdict) verdictFunc {
		if hook.BeforeTool == nil || !matchesTool(hook, use.Tool) {
			return nil
		}
		current := use
		if previous.Input != nil {
			current.Input = previous.Input
		}
		return func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error) {
			return hook.BeforeTool(ctx, s, current)
		}
	})
}

const withheldOutput = "[The tool ran, but its output is withheld because a hook that may redact it did not finish.]"

// afterTool runs the AfterTool hooks, unless ctx has ended. The verdict's Output is
// withheldOutput if a hook that may replace the output gave no verdict.
func (h hookRunner) afterTool(ctx context.Context, use sdk.ToolUse, result sdk.ToolResult) combinedVerdict {
	combined := h.collectVerdicts(ctx, sdk.ActionContinue, func(hook sdk.Hook, previous combinedVerdict) verdictFunc {
		if hook.AfterTool == nil || !matchesTool(hook, use.Tool) || ctx.Err() != nil {
			return nil
		}
		current := result
		if previous.Output != nil {
			current.Text, current.Images = *previous.Output, nil
		}
		return func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error) {
			return hook.AfterTool(ctx, s, use, current)
		}
	})
	for index, hook := range h.all {
		if hook.Value.MayReplaceOutput == nil || !matchesTool(hook.Value, use.Tool) ||
			slices.Contains(combined.completedIndexes, index) {
			continue
		}
		mayReplace := true
		// After a panic, mayReplace stays true.
		_ = hook.Owner.Do(func() error { mayReplace = hook.Value.MayReplaceOutput(use); return nil })
		if mayReplace {
			combined.Output = new(withheldOutput)
		}
	}
	return combined
}

func (h hookRunner) runStop(ctx context.Context, blockCount int) combinedVerdict {
	return h.collectVerdicts(ctx, sdk.ActionContinue, func(hook sdk.Hook, _ combinedVerdict) verdictFunc {
		if hook.Stop == nil {
			return nil
		}
		return func(ctx context.Context, s sdk.Session) (sdk.HookVerdict, error) {
			return hook.Stop(ctx, s, blockCount)
		}
	})
}

// matchesTool reports whether hook applies to tool. A malformed pattern matches, so that its hook is not skipped.
func matchesTool(hook sdk.Hook, tool string) bool {
	return len(hook.Match) == 0 || slices.ContainsFunc(hook.Match, func(pattern string) bool {
		ok, err := path.Match(pattern, tool)
		return ok || err != nil
	})
}
