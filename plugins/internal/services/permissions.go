package services

import "weft/kernel/sdk"

// PermissionsKey is the key of the [Permissions] service.
const PermissionsKey sdk.ServiceKey[Permissions] = "weft.permissions/v1"

// PermissionsHookOrder is the [sdk.Hook.Order] of the policy's lifecycle hook. A BeforeTurn
// hook with a higher order may call [Permissions.GrantForTurn].
const PermissionsHookOrder = -100

// Permissions evaluates the active permission rules. If the service is missing, a plugin uses the most restrictive
// result.
type Permissions interface {
	// Mode returns the session's mode, such as "acceptEdits".
	Mode(s sdk.Session) string
	// Matches reports whether rule matches any part of use. It returns an error if rule is malformed.
	Matches(rule string, use sdk.ToolUse) (bool, error)
	// MatchesAllParts reports whether every part of use matches one of patterns, each of which is the text
	// between the parentheses of an allow rule for use.Tool. It returns an error if a pattern is malformed.
	MatchesAllParts(patterns []string, use sdk.ToolUse) (bool, error)
	// NamesHost reports whether an allow rule names exactly this host, with no wildcard.
	NamesHost(s sdk.Session, host string) bool
	// GrantForTurn adds rules to the running turn, if there is one. If a rule is malformed, the error names it and the
	// other rules are still added.
	GrantForTurn(s sdk.Session, rules sdk.TemporaryRules) error
}

// PermissionModes is the result of [ListModes] and [SetMode].
type PermissionModes struct {
	Current   string           `json:"current"`
	Available []PermissionMode `json:"available"`
}

// A PermissionMode is a mode that /mode can select.
type PermissionMode struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}
