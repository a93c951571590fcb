package permissions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// maxSuggestedRules is the maximum number of rules that one prompt offers.
const maxSuggestedRules = 5

func (p *Plugin) decidePolicy(_ context.Context, req sdk.PolicyRequest) (sdk.PolicyDecision, error) {
	if len(req.TemporaryRules.Allow)+len(req.TemporaryRules.Deny) == 0 {
		return p.evaluateRequest(req), nil
	}
	temporary, err := p.parseTemporaryRules(req.TemporaryRules)
	if err != nil { // GrantForTurn reports the same error to its caller.
		p.logger.Debug("skip malformed temporary rules", "error", err)
	}
	return p.evaluateRequest(req, temporary), nil
}

func (p *Plugin) evaluateRequest(req sdk.PolicyRequest, ruleSets ...temporaryRuleSet) sdk.PolicyDecision {
	c := p.buildCall(req, ruleSets...)
	decision := c.evaluateRules()
	if c.mode == modeDontAsk && decision.Permission == sdk.PermissionAsk {
		return newDenial(fmt.Sprintf("the call needs approval (%s), and the mode is dontAsk", decision.Reason))
	}
	return decision
}

// evaluateRules checks deny rules, plan mode, ask rules and allow rules, in that order of precedence.
func (c *call) evaluateRules() sdk.PolicyDecision {
	denyRule, denyMatch := c.findBestMatch(c.denyRules)
	if denyMatch == definiteMatch {
		return newDenial(fmt.Sprintf("the rule %s denies the call", denyRule))
	}
	if c.mode == modePlan && !c.isReadOnly() {
		return newDenial("plan mode is on, so only reading and plain read-only commands may run; present " +
			"your plan with " + exitPlanTool)
	}
	if reasons := c.listForcedReasons(); len(reasons) > 0 {
		return sdk.PolicyDecision{Reason: joinDistinct(append(reasons, buildDecision(c.listRequirements()).Reason))}
	}
	return buildDecision(c.listRequirements())
}

// listForcedReasons returns the reasons to ask that no allow rule and no mode overrides.
func (c *call) listForcedReasons() (reasons []string) {
	var possibleReasons []string
	for _, r := range slices.Concat(c.denyRules, c.ask) {
		switch c.matchRule(r) {
		case definiteMatch: // a deny rule that matches has already refused the call
			reasons = append(reasons, fmt.Sprintf("the rule %s always requires approval", r))
		case possibleMatch:
			possibleReasons = append(possibleReasons, c.describePossibleMatch(r))
		case noMatch:
		}
	}
	// A command that cannot be parsed may match every rule, so one is named.
	reasons = append(reasons, possibleReasons[:min(len(possibleReasons), 1)]...)
	if c.req.Confirm != "" {
		reasons = append(reasons, "the tool requires confirmation") // the kernel appends the tool's reason
	}
	if c.unreadableRulesPath != "" {
		reasons = append(reasons, c.unreadableRulesPath+" may contain deny rules and cannot be read, so every "+
			"call needs approval")
	}
	if reason := c.describeRestrictedDescendant(); reason != "" {
		reasons = append(reasons, reason)
	}
	return reasons
}

func (c *call) describePossibleMatch(r *rule) string {
	reason := fmt.Sprintf("the rule %s may match the call", r)
	for _, l := range slices.Concat(c.lines, c.terminalLines) {
		if l.MayRunUnlisted {
			return l.UnresolvedReason + ", so " + reason
		}
	}
	return reason
}

// joinDistinct joins the non-empty reasons in order, each once.
func joinDistinct(reasons []string) string {
	seen := map[string]bool{"": true}
	var distinct []string
	for _, reason := range reasons {
		if !seen[reason] {
			seen[reason] = true
			distinct = append(distinct, reason)
		}
	}
	return strings.Join(distinct, "; ")
}

// An approvalRequirement is a part of a call that neither a rule nor the mode allows.
type approvalRequirement struct {
	reason string
	rule   string // a narrow rule that would allow it, or ""
}

// buildDecision allows a call without requirements. It suggests rules only if they cover every
// requirement.
func buildDecision(requirements []approvalRequirement) sdk.PolicyDecision {
	if len(requirements) == 0 {
		return sdk.PolicyDecision{Permission: sdk.PermissionAllow}
	}
	var reasons, suggestedRules []string
	for _, requirement := range requirements {
		reasons = append(reasons, requirement.reason)
		if len(suggestedRules) <= maxSuggestedRules && !slices.Contains(suggestedRules, requirement.rule) {
			suggestedRules = append(suggestedRules, requirement.rule)
		}
	}
	if len(suggestedRules) > maxSuggestedRules || slices.Contains(suggestedRules, "") {
		suggestedRules = nil
	}
	return sdk.PolicyDecision{Reason: joinDistinct(reasons), Rules: suggestedRules}
}

func newDenial(reason string) sdk.PolicyDecision {
	return sdk.PolicyDecision{Permission: sdk.PermissionDeny, Reason: reason}
}

// deniesTool implements [sdk.Policy.DeniesTool].
func (p *Plugin) deniesTool(tool string) bool { return p.deny.findToolRule(tool) != nil }
