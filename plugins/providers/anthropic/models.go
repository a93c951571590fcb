package anthropic

import (
	"cmp"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

// A thinkingMode identifies the thinking parameters that a model accepts.
type thinkingMode int

const (
	notClaude            thinkingMode = iota // receives no optional fields
	budgetedThinking                         // requires a token budget
	adaptiveThinking                         // adaptive thinking, which can be disabled
	betweenToolsThinking                     // adaptive thinking; the minimum is thinking between tool calls
	mandatoryThinking                        // adaptive thinking, which cannot be disabled
)

// A modelInfo contains the properties that are derived from a model ID.
type modelInfo struct {
	thinkingMode thinkingMode
	version      int // 405 for 4.5, and 0 if the id has none
}

// parseModelID derives the thinking mode from the family and version in id, so that it supports models that
// are newer than the catalog.
func parseModelID(id string) modelInfo {
	name, ok := strings.CutPrefix(id, "claude-")
	if !ok {
		return modelInfo{}
	}
	family, _, _ := strings.Cut(name, "-")
	m := modelInfo{thinkingMode: mandatoryThinking, version: parseVersion(name)}
	switch {
	case m.version == 0, family == "fable", family == "mythos":
	case m.version < 406:
		m.thinkingMode = budgetedThinking
	case m.version < 505, m.version == 505 && family == "haiku":
		m.thinkingMode = adaptiveThinking
	case m.version == 505 && family == "sonnet":
		m.thinkingMode = betweenToolsThinking
	}
	return m
}

func parseVersion(name string) (version int) {
	weight := 100
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if n, err := strconv.Atoi(word); err == nil && n < 100 { // larger numbers are dates
			version, weight = version+n*weight, weight/100
		}
	}
	return version
}

func (m modelInfo) isClaude() bool { return m.thinkingMode != notClaude }

func (m modelInfo) supportedEfforts() []string {
	if m.thinkingMode == budgetedThinking {
		return []string{"low", "medium", "high"}
	}
	return []string{"low", "medium", "high", "xhigh", "max"}
}

// ResolveModel implements [provider.APIFormat].
func (messagesAPI) ResolveModel(_ *provider.Server, id string, known sdk.Model) sdk.Model {
	const maxOutputTokens = 64_000 // reserved in the context window
	m := parseModelID(id)
	window, maxOutput := 32_768, 8_192
	switch {
	case m.version >= 500:
		window, maxOutput = 1_000_000, maxOutputTokens
	case m.isClaude():
		window, maxOutput = 200_000, 32_000
	}
	known.ContextWindow = cmp.Or(known.ContextWindow, window)
	known.MaxOutput = min(cmp.Or(known.MaxOutput, maxOutput), maxOutputTokens)
	if m.isClaude() {
		known.Reasoning, known.Images, known.Caching = true, true, true
		if len(known.Efforts) == 0 {
			known.Efforts = m.supportedEfforts()
		}
	}
	return known
}
