package turn

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/kernel/session"
)

// Every call, whether the model, a workflow or a plugin makes it, passes through
// applyBeforeToolHooks and then authorizeCall.

// A denialError reports that a hook, a policy or the user refused a call.
type denialError struct {
	message   string // for the user
	modelText string // if set, what the model gets instead of message
}

func (e *denialError) Error() string { return e.message }

// newRejectedResult returns the result of a call that did not run because of err.
func newRejectedResult(err error) sdk.ToolResult {
	result := sdk.ErrorResult(err)
	denial, isDenial := errors.AsType[*denialError](err)
	result.Denied = isDenial
	if isDenial && denial.modelText != "" {
		result.Text, result.Display = denial.modelText, view.NewText(view.RoleError, denial.message)
	}
	return truncateResult(result)
}

// applyBeforeToolHooks returns the hooks' combined verdict on c, with a [denialError] if they refuse it.
// If a hook requires a permission prompt, it records the reason in c.
func (t *turn) applyBeforeToolHooks(ctx context.Context, c *call) (combinedVerdict, error) {
	verdict := t.hooks.beforeTool(ctx, c.ToolUse)
	if verdict.isRefusal() {
		return verdict, &denialError{message: verdict.toError().Error()}
	}
	if verdict.Action != sdk.ActionContinue {
		c.hookPromptReason = cmp.Or(verdict.Reason, verdict.hookName+" asks for approval")
	}
	return verdict, nil
}

// authorizeCall evaluates the policies and, if they require it, shows a permission prompt. It returns nil if c may run.
func (t *turn) authorizeCall(ctx context.Context, c *call) error {
	policies := t.plugins.Policies()
	reasons, err := t.evaluatePolicies(ctx, c, policies)
	if err != nil {
		return err
	}
	if len(reasons) > 0 {
		if err := t.installReadFilter(c, policies); err != nil { // the preview may read files
			return err
		}
		if err := t.promptForPermission(ctx, c, reasons); err != nil {
			return err
		}
		// The rules or the mode may have become stricter while the prompt was open.
		if _, err := t.evaluatePolicies(ctx, c, policies); err != nil {
			return err
		}
	}
	return t.installReadFilter(c, policies)
}

// Authorize implements [sdk.Session.Authorize].
func Authorize(
	ctx context.Context, s *session.Session, plugins *registry.Registry, req sdk.AuthorizeRequest,
) (sdk.Authorization, error) {
	t := &turn{session: s, plugins: plugins, hooks: hookRunner{s, plugins.Hooks()}}
	c := &call{ToolUse: req.ToolUse, pluginRequest: req}
	if _, err := t.applyBeforeToolHooks(ctx, c); err != nil {
		return sdk.Authorization{}, err
	}
	err := t.authorizeCall(ctx, c)
	return sdk.Authorization{Prompted: c.prompted}, cmp.Or(err, ctx.Err())
}

// EvaluatePolicies implements [sdk.Session.EvaluatePolicies].
func EvaluatePolicies(
	ctx context.Context, s *session.Session, plugins *registry.Registry, req sdk.AuthorizeRequest,
) sdk.PolicyDecision {
	t := &turn{session: s, plugins: plugins}
	approvalReasons, err := t.evaluatePolicies(ctx, &call{ToolUse: req.ToolUse, pluginRequest: req}, plugins.Policies())
	if err != nil {
		return sdk.PolicyDecision{Permission: sdk.PermissionDeny, Reason: err.Error()}
	}
	if len(approvalReasons) == 0 {
		return sdk.PolicyDecision{Permission: sdk.PermissionAllow}
	}
	var reasons []string
	for _, r := range approvalReasons {
		reasons = append(reasons, r.reason)
	}
	return sdk.PolicyDecision{Permission: sdk.PermissionAsk, Reason: strings.Join(reasons, "; ")}
}
