package sdk

import (
	"context"
	"encoding/json"

	"weft/kernel/sdk/view"
)

// A Policy decides whether a tool call may run. The strictest decision of all policies applies. If no policy
// is loaded, or one is disabled, every call requires a permission prompt.
type Policy struct {
	// Decide is called by the turn, or by [Session.Authorize], which waits for up to 30 seconds. It is called
	// again after a permission prompt. An error or a timeout forces a permission prompt.
	Decide func(ctx context.Context, req PolicyRequest) (PolicyDecision, error)
	// NewReadFilter returns the predicate behind [Call.MayRead], which tools call from any goroutine. If it is
	// nil, the call may read every file that it finds.
	NewReadFilter func(req PolicyRequest) func(path string) bool
	// DeniesTool, if set, reports whether every call of tool is denied, so that the tool can be omitted from
	// requests.
	DeniesTool func(tool string) bool
	// AddAllowRules installs the rules of a [PolicyDecision] that the user accepted. It runs on the goroutine that
	// authorizes the call. An error is shown as a warning, and the call still runs.
	AddAllowRules func(ctx context.Context, session Session, rules []string, scope RuleScope) error
	// Describe returns a view of the active rules. The host publishes it in [Config].
	Describe func(session Session) view.View
}

// A PolicyRequest is a call that awaits authorization.
type PolicyRequest struct {
	Session Session
	Tool    string
	Input   json.RawMessage
	Inspection
	// TemporaryRules apply to this call alone.
	TemporaryRules TemporaryRules
}

// TemporaryRules are permission rules that are not saved, such as a skill's.
type TemporaryRules struct {
	Origin      string // shown to the user as the source of the rules
	Allow, Deny []string
}

// An AuthorizeRequest describes a call that a plugin makes itself, such as
// reading an attached file or running a command that a skill embeds.
type AuthorizeRequest struct {
	// ToolUse is the equivalent call by the model. Its Tool need not be loaded. A hook
	// can refuse the call or force a prompt; a replacement for Input is not applied.
	ToolUse
	TemporaryRules TemporaryRules
	// PromptTitle and Preview, if set, replace the title and the body of the permission prompt.
	PromptTitle string
	Preview     view.View
}

// An Authorization is the result of a successful [Session.Authorize].
type Authorization struct {
	Prompted bool // the user approved the call in a permission prompt
}

// Permission is the outcome of a policy. The zero value requires a permission prompt.
type Permission string

// The permissions.
const (
	PermissionAsk   Permission = ""
	PermissionAllow Permission = "allow"
	PermissionDeny  Permission = "deny"
)

// A PolicyDecision is a policy's response, and unlike a [HookVerdict] it can allow a call. Reason appears in the
// permission prompt, or in the result of a denied call.
type PolicyDecision struct {
	Permission Permission
	Reason     string
	// Rules, if set, are the allow rules that the permission prompt offers to save.
	Rules []string
}

// RuleScope is how long a rule from a permission prompt lasts.
type RuleScope string

// The scopes.
const (
	ScopeSession RuleScope = "session"
	ScopeProject RuleScope = "project"
)
