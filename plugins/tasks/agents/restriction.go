package agents

import (
	"context"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// A sessionRestriction is the toolset with which a session's profile was last resolved. The kernel resolves the
// profiles of a session and of its ancestors before each turn.
type sessionRestriction struct {
	profileName string
	tools       toolset
	parentID    string
}

// checkPatterns returns an error unless use matches the entries, such as Bash(git *), of the profiles of s and
// of its ancestors.
func (p *Plugin) checkPatterns(_ context.Context, s sdk.Session, use sdk.ToolUse) error {
	if use.CallID == "" { // a profile restricts only the model's calls
		return nil
	}
	for sessionID := s.ID(); ; {
		stored, found := p.restrictions.Load(sessionID)
		if !found {
			return nil
		}
		restriction := stored.(sessionRestriction)
		for _, entries := range [][]string{restriction.tools.Only, restriction.tools.Allowed} {
			if err := p.checkAllowList(entries, use); err != nil {
				return fmt.Errorf("the profile %s refuses the call: %w", restriction.profileName, err)
			}
		}
		sessionID = restriction.parentID
	}
}

func (p *Plugin) checkAllowList(entries []string, use sdk.ToolUse) error {
	patterns := listPatterns(entries, use)
	if len(patterns) == 0 {
		return nil
	}
	permissions, err := services.PermissionsKey.Lookup(p.host)
	if err != nil {
		return fmt.Errorf("patterns for %s require the plugin weft.permissions: %w", use.Tool, err)
	}
	matches, err := permissions.MatchesAllParts(patterns, use)
	if err != nil || matches {
		return err
	}
	return fmt.Errorf(
		"every part of a %s call must match %[1]s(%s)", use.Tool, strings.Join(patterns, ") or "+use.Tool+"("),
	)
}

// denyUnmatchedCall applies checkPatterns before the permission prompt.
func (p *Plugin) denyUnmatchedCall(ctx context.Context, s sdk.Session, use sdk.ToolUse) (verdict sdk.HookVerdict, _ error) {
	if err := p.checkPatterns(ctx, s, use); err != nil {
		verdict = sdk.HookVerdict{Action: sdk.ActionDeny, Reason: err.Error()}
	}
	return verdict, nil
}
