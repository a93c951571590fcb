package skills

import (
	"context"
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// A grantQueue stores the rules of one session's commands until their prompts reach the model. A prompt
// may be rejected or queued behind another turn, and that turn must not receive the rules.
type grantQueue struct {
	mu      sync.Mutex
	pending []pendingGrant
}

type pendingGrant struct {
	invocation *invocation
	prompt     string
	generation int64 // the session's generation when the grant was enqueued
}

func (q *grantQueue) enqueueGrant(u *invocation, prompt string) error {
	if len(u.file.allow)+len(u.file.deny) == 0 {
		return nil
	}
	state, err := u.session.State()
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, pendingGrant{u, prompt, state.Generation})
	return nil
}

// dequeueReady returns the invocations whose prompts are in the running turn. It
// retains only the grants whose prompts are still queued.
func (q *grantQueue) dequeueReady(s sdk.Session) (invocations []*invocation, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) == 0 {
		return nil, nil
	}
	state, err := s.State()
	if err != nil {
		return nil, err
	}
	q.pending = slices.DeleteFunc(q.pending, func(p pendingGrant) bool {
		for _, item := range slices.Backward(state.Items) {
			if item.End != nil {
				break
			}
			if item.Seq > p.generation && item.Prompt != nil && p.matchesInput(&item.Prompt.Input) {
				invocations = append(invocations, p.invocation)
				return true
			}
		}
		return !slices.ContainsFunc(state.Queue, func(q sdk.QueueEntry) bool { return p.matchesInput(q.Input) })
	})
	return invocations, nil
}

func (p pendingGrant) matchesInput(in *sdk.Input) bool {
	return in != nil && in.Command != "" && in.Text == p.prompt
}

// applyPendingGrants adds the rules of each command whose prompt has entered the running turn.
func (p *Plugin) applyPendingGrants(_ context.Context, s sdk.Session) error {
	invocations, err := p.grants.Get(s).dequeueReady(s)
	for _, u := range invocations {
		u.grantRules()
	}
	return err
}

// beforeTool applies the grant of a queued prompt that joins a turn after its start.
func (p *Plugin) beforeTool(ctx context.Context, s sdk.Session, _ sdk.ToolUse) (sdk.HookVerdict, error) {
	return sdk.HookVerdict{}, p.applyPendingGrants(ctx, s)
}

func (u *invocation) grantRules() {
	policy, err := services.PermissionsKey.Lookup(u.host)
	if err != nil || len(u.file.allow)+len(u.file.deny) == 0 {
		return // without a policy, every call needs approval
	}
	if len(u.file.allow) > 0 && u.trustError() != nil {
		u.notifyWarning("allowed-tools is ignored", u.trustError())
	}
	if err := policy.GrantForTurn(u.session, u.buildTemporaryRules()); err != nil {
		u.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
	}
}

// buildTemporaryRules returns the file's deny rules and, if the file is trusted, its allow rules.
func (u *invocation) buildTemporaryRules() sdk.TemporaryRules {
	rules := sdk.TemporaryRules{Origin: u.displayPath(u.file.path), Deny: u.expandRuleVariables(u.file.deny)}
	if len(u.file.allow) > 0 && u.trustError() == nil {
		rules.Allow = u.expandRuleVariables(u.file.allow)
	}
	return rules
}

// expandRuleVariables substitutes the variables in rules. In a file
// rule, an absolute path starts with two slashes.
func (u *invocation) expandRuleVariables(rules []string) (expanded []string) {
	for _, rule := range rules {
		for name, value := range u.args.variables {
			variable := "${" + name + "}"
			for _, tool := range []string{"Read(", "Edit(", "Write("} {
				rule = strings.Replace(rule, tool+variable, tool+"/"+variable, 1)
			}
			rule = strings.ReplaceAll(rule, variable, value)
		}
		expanded = append(expanded, rule)
	}
	return expanded
}
