package anthropic

import (
	"strings"

	"weft/plugins/providers/internal/httpstream"
)

// reasoningOptions are the request fields that configure thinking.
type reasoningOptions struct {
	Thinking     thinking     `json:"thinking,omitzero"`
	OutputConfig outputConfig `json:"output_config,omitzero"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitempty"`
	Budget  int    `json:"budget_tokens,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

// buildReasoningOptions returns the thinking fields for effort. A non-empty effort overrides a setting that
// disables thinking.
func (e encoder) buildReasoningOptions(effort string) reasoningOptions {
	// Newer models return no thinking text unless Display is set.
	summarized := thinking{Type: "adaptive", Display: "summarized"}
	isEnabled, budget := e.thinkingEnabled || effort != "", min(e.capabilities.MaxOutput/2, effortToBudget(effort))

	switch g := e.model.thinkingMode; {
	case g == notClaude: // supports efforts only if the settings list them
		return reasoningOptions{OutputConfig: outputConfig{Effort: effort}}
	case g == budgetedThinking && (!isEnabled || budget < minBudget):
		return reasoningOptions{}
	case g == budgetedThinking:
		return reasoningOptions{Thinking: thinking{Type: "enabled", Budget: budget}}
	case isEnabled:
		return reasoningOptions{Thinking: summarized, OutputConfig: outputConfig{Effort: effort}}
	case g == adaptiveThinking:
		return reasoningOptions{Thinking: thinking{Type: "disabled"}}
	case g == betweenToolsThinking:
		return reasoningOptions{Thinking: thinking{Type: "between_tools"}}
	default:
		return reasoningOptions{Thinking: summarized, OutputConfig: outputConfig{Effort: "low"}}
	}
}

const minBudget = 1_024

func effortToBudget(effort string) int {
	switch effort {
	case "low":
		return 4_000
	case "high":
		return 32_000
	}
	return 16_000
}

// isThinkingRejection reports whether err rejects thinking that was signed by another server or for another
// history.
func isThinkingRejection(err error) bool {
	detailContains := func(fragment string) bool { return strings.Contains(httpstream.RejectionDetail(err), fragment) }
	return detailContains("bound to a different conversation") || detailContains("thinking") && detailContains("signature")
}
