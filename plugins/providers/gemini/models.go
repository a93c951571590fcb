package gemini

import (
	"cmp"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

// A generation is a set of models that accept the same request fields.
type generation int

const (
	noThinking     generation = iota // versions before 2.5, and Gemma
	budgetThinking                   // version 2.5: accepts a thinking token budget
	levelThinking                    // version 3 and later: requires signed calls, and accepts images in results
)

func trimModelPrefix(id string) string { return strings.TrimPrefix(id, "models/") }

// detectGeneration returns the generation of the model id. An unknown id is assigned to the newest
// generation.
func detectGeneration(id string) generation {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(trimModelPrefix(id), prefix) }
	switch {
	case hasPrefix("gemini-2.5"):
		return budgetThinking
	case hasPrefix("gemini-1."), hasPrefix("gemini-2."), hasPrefix("gemma"):
		return noThinking
	}
	return levelThinking
}

// ResolveModel implements [provider.APIFormat].
func (geminiAPI) ResolveModel(_ *provider.Server, id string, known sdk.Model) sdk.Model {
	window, maxOutput := 32_768, 8_192
	if strings.HasPrefix(trimModelPrefix(id), "gemini-") {
		window, known.Images, known.Caching = 1_048_576, true, true
		if g := detectGeneration(id); g != noThinking {
			maxOutput, known.Reasoning = 65_536, true
			if g == budgetThinking || len(known.Efforts) == 0 {
				known.Efforts = []string{"low", "medium", "high"}
			}
		}
	}
	known.ContextWindow, known.MaxOutput = cmp.Or(known.ContextWindow, window), cmp.Or(known.MaxOutput, maxOutput)
	return known
}
