package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
)

// maxTextRunes bounds each text that a hook gives the model or the user.
const maxTextRunes = 10_000

// decision is a hook's effect on the event, in increasing order of severity.
type decision int

const (
	decisionNone    decision = iota
	decisionAsk              // the call requires a permission prompt
	decisionDeny             // the effect depends on the event
	decisionEndTurn          // the turn ends
)

// hookResult is the result of one hook run, or the merged result of several.
type hookResult struct {
	decision      decision
	reason        string
	context       string
	input         json.RawMessage
	output        *string // replaces the tool's output
	notifications []sdk.Notification
}

// hookOutput is the JSON that a hook may print.
type hookOutput struct {
	Continue      json.RawMessage `json:"continue"`
	StopReason    string          `json:"stopReason"`
	SystemMessage string          `json:"systemMessage"`
	Decision      string          `json:"decision"`
	Reason        string          `json:"reason"`
	// These fields belong under hookSpecificOutput, but a denial at the top level also applies.
	specificOutput
	Specific specificOutput `json:"hookSpecificOutput"`
}

type specificOutput struct {
	PermissionDecision       string          `json:"permissionDecision"`
	PermissionDecisionReason string          `json:"permissionDecisionReason"`
	AdditionalContext        string          `json:"additionalContext"`
	UpdatedInput             json.RawMessage `json:"updatedInput"`
}

// newFailureResult returns the result of a hook that failed with cause.
func (h hook) newFailureResult(cause error) hookResult {
	cause = fmt.Errorf("%s failed: %w", h.displayName(), cause)
	if h.event == hookspec.PreToolUse && !h.async {
		return hookResult{decision: decisionAsk, reason: cause.Error()}
	}
	return hookResult{notifications: []sdk.Notification{sdk.NewErrorNotification(sdk.LevelWarning, cause)}}
}

// interpretResult reads a hook's exit status and output. tool is "" unless the event is a tool's.
func (h hook) interpretResult(exit processResult, tool string) hookResult {
	const blocking, notExecutable, notFound, signalBase, lastSignal = 2, 126, 127, 128, 64
	var result hookResult
	stdout := strings.TrimSpace(strings.TrimPrefix(exit.stdout, "\uFEFF"))
	if strings.HasPrefix(stdout, "{") {
		result = h.interpretJSON(stdout)
	} else if exit.status == 0 && (h.event == hookspec.UserPromptSubmit || h.event == hookspec.SessionStart) {
		result.context = truncateText(stdout)
	}
	if isPostToolEvent(h.event) {
		result.output = parseReplacement(stdout, tool)
	}
	stderr := truncateText(exit.stderr)
	detail := strings.TrimSuffix(": "+stderr, ": ")
	switch {
	case exit.status == 0:
	case exit.status == blocking && isDecidingEvent(h.event) && !h.async:
		if result.decision < decisionDeny || stderr != "" {
			result.mergeResult(hookResult{decision: decisionDeny, reason: cmp.Or(stderr, h.displayName()+" gave no reason")})
		}
	case exit.status == notExecutable || exit.status == notFound:
		result.mergeResult(h.newFailureResult(fmt.Errorf("command could not start%s", detail)))
	case exit.status > signalBase && exit.status <= signalBase+lastSignal:
		result.mergeResult(h.newFailureResult(fmt.Errorf("command was killed by signal %d", exit.status-signalBase)))
	default:
		result.notifications = append(
			result.notifications,
			sdk.Notification{
				Level: sdk.LevelWarning,
				Text:  fmt.Sprintf("%s exited with status %d%s", h.displayName(), exit.status, detail),
			},
		)
	}
	return result
}

func (h hook) interpretJSON(text string) (result hookResult) {
	var out hookOutput
	if err := json.Unmarshal([]byte(text), &out); err != nil {
		// After a type error, the other decoded fields still apply.
		result = h.newFailureResult(fmt.Errorf("invalid output JSON: %w", err))
	}
	result.context = truncateText(cmp.Or(out.Specific.AdditionalContext, out.AdditionalContext))
	if message := truncateText(out.SystemMessage); message != "" {
		result.notifications = append(result.notifications, sdk.Notification{Level: sdk.LevelInfo, Text: message})
	}
	reason := truncateText(cmp.Or(out.Specific.PermissionDecisionReason, out.PermissionDecisionReason, out.Reason))
	for _, decision := range []string{out.Decision, out.PermissionDecision, out.Specific.PermissionDecision} {
		switch hookspec.NormalizeName(decision) {
		case "", "allow", "approve": // only a policy can grant a permission
		case "ask", "defer":
			result.mergeResult(hookResult{decision: decisionAsk, reason: cmp.Or(reason, h.displayName()+" asks for approval")})
		case "deny", "block":
			result.mergeResult(hookResult{decision: decisionDeny, reason: cmp.Or(reason, h.displayName()+" gave no reason")})
		default:
			result.mergeResult(h.newFailureResult(fmt.Errorf("decision %q is unknown", truncateText(decision))))
		}
	}
	if string(out.Continue) == "false" {
		result.mergeResult(
			hookResult{decision: decisionEndTurn, reason: cmp.Or(truncateText(out.StopReason), h.displayName()+" ended the turn")},
		)
	}
	if h.event == hookspec.PreToolUse && string(out.Specific.UpdatedInput) != "null" {
		result.input = out.Specific.UpdatedInput
	}
	return result
}

// mergeResult merges other into r: the more severe decision applies, and context and notifications are
// concatenated.
func (r *hookResult) mergeResult(other hookResult) {
	switch {
	case other.decision > r.decision:
		r.decision, r.reason = other.decision, other.reason
	case other.decision == r.decision:
		r.reason = joinDistinct(r.reason, other.reason)
	}
	r.context, r.notifications = joinDistinct(r.context, other.context), slices.Concat(r.notifications, other.notifications)
	r.output = cmp.Or(other.output, r.output)
	switch {
	case r.input == nil:
		r.input = other.input
	case other.input != nil && !bytes.Equal(r.input, other.input):
		r.mergeResult(
			hookResult{decision: decisionAsk, reason: "hooks rewrote this call in different ways, and only the first rewrite applies"},
		)
	}
}

func joinDistinct(first, second string) string {
	if first == "" || second == "" || first == second {
		return cmp.Or(first, second)
	}
	return first + "\n" + second
}

func truncateText(text string) string {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	count := 0
	for offset := range text {
		count++
		if count > maxTextRunes {
			return text[:offset] + "\n[output truncated]"
		}
	}
	return text
}

// toVerdict converts r to the verdict for a prompt or tool event.
func (r hookResult) toVerdict(e hookspec.Event) sdk.HookVerdict {
	v := sdk.HookVerdict{Reason: r.reason, Context: r.context, Input: r.input, Output: r.output}
	switch {
	case r.decision == decisionEndTurn:
		v.Action = sdk.ActionBlock
	case r.decision == decisionDeny:
		v.Action = sdk.ActionDeny
	case r.decision == decisionAsk && e == hookspec.PreToolUse:
		v.Action = sdk.ActionAsk
	}
	return v
}
