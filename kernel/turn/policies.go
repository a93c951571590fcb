package turn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
)

const policyTimeout = 30 * time.Second

// An approvalReason is one reason for a permission prompt. The prompt offers "always" only if each reason
// has rules that its policy can add.
type approvalReason struct {
	reason string
	rules  []string
	policy registry.Owned[sdk.Policy]
}

// evaluatePolicies returns the reasons for a permission prompt, or a [denialError] if a policy denies c.
func (t *turn) evaluatePolicies(
	ctx context.Context, c *call, policies []registry.Owned[sdk.Policy],
) (approvalReasons []approvalReason, err error) {
	for _, p := range policies {
		decision, err := registry.CallWithTimeout(ctx, p.Owner, policyTimeout,
			func(ctx context.Context) (sdk.PolicyDecision, error) {
				return p.Value.Decide(ctx, t.newPolicyRequest(p, c))
			})
		switch {
		case err != nil:
			approvalReasons = append(approvalReasons, approvalReason{
				reason: "the permission policy failed: " + err.Error(),
			})
		case decision.Permission == sdk.PermissionDeny:
			return nil, &denialError{
				message: "permission denied: " + cmp.Or(decision.Reason, p.Owner.ID+" forbids this call"),
			}
		case decision.Permission != sdk.PermissionAllow:
			approvalReasons = append(approvalReasons, approvalReason{decision.Reason, decision.Rules, p})
		}
	}
	if id, found := t.plugins.FindDisabledGuard(); found {
		approvalReasons = append(approvalReasons, approvalReason{reason: id + " is disabled, so every call needs approval"})
	} else if len(policies) == 0 {
		approvalReasons = append(approvalReasons, approvalReason{
			reason: "no permission policy is loaded, so every call needs approval",
		})
	}
	for _, reason := range []string{c.hookPromptReason, c.Confirm} {
		if reason != "" {
			approvalReasons = append(approvalReasons, approvalReason{reason: reason})
		}
	}
	return approvalReasons, nil
}

func (t *turn) newPolicyRequest(p registry.Owned[sdk.Policy], c *call) sdk.PolicyRequest {
	return sdk.PolicyRequest{
		Session: t.session.PluginHandle(p.Owner.ID), Tool: c.Tool, Input: c.Input, Inspection: c.Inspection,
		TemporaryRules: c.pluginRequest.TemporaryRules,
	}
}

// installReadFilter lets the call read a file that it finds only if every policy agrees.
func (t *turn) installReadFilter(c *call, policies []registry.Owned[sdk.Policy]) error {
	var filters []registry.Owned[func(string) bool]
	for _, p := range policies {
		if p.Value.NewReadFilter == nil {
			continue
		}
		filter := registry.Owned[func(string) bool]{Owner: p.Owner}
		err := p.Owner.Do(func() error {
			filter.Value = p.Value.NewReadFilter(t.newPolicyRequest(p, c))
			return nil
		})
		if err != nil {
			return err
		}
		if filter.Value != nil {
			filters = append(filters, filter)
		}
	}
	c.mayRead = func(path string) bool {
		return !slices.ContainsFunc(filters, func(filter registry.Owned[func(string) bool]) bool {
			allowed := false
			// After a panic, allowed stays false.
			_ = filter.Owner.Do(func() error { allowed = filter.Value(path); return nil })
			return !allowed
		})
	}
	return nil
}

// newDeniedToolFilter returns a predicate for the tools whose calls some policy always denies.
func newDeniedToolFilter(plugins *registry.Registry) func(tool string) bool {
	policies := plugins.Policies()
	return func(tool string) bool {
		return slices.ContainsFunc(policies, func(p registry.Owned[sdk.Policy]) (isDenied bool) {
			// A panic has been reported.
			_ = p.Owner.Do(func() error { isDenied = p.Value.DeniesTool != nil && p.Value.DeniesTool(tool); return nil })
			return isDenied
		})
	}
}
