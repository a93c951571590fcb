package hooks

import (
	"time"

	"weft/plugins/policy/internal/hookspec"
)

func isPostToolEvent(e hookspec.Event) bool {
	return e == hookspec.PostToolUse || e == hookspec.PostToolUseFailure
}

func isToolEvent(e hookspec.Event) bool { return e == hookspec.PreToolUse || isPostToolEvent(e) }

func isDecidingEvent(e hookspec.Event) bool {
	return isToolEvent(e) || e == hookspec.UserPromptSubmit || e == hookspec.Stop || e == hookspec.SubagentStop
}

func defaultTimeout(e hookspec.Event) time.Duration {
	switch e {
	case hookspec.SessionEnd:
		return 1500 * time.Millisecond
	case hookspec.UserPromptSubmit:
		return 30 * time.Second
	case hookspec.SessionStart:
		return time.Minute
	default:
		return 10 * time.Minute
	}
}
