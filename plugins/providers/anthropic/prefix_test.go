package anthropic

import (
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestPrefixIsStableAcrossRoundsAndResumes(t *testing.T) {
	providertest.PrefixTest{
		Load:   func(url string) sdk.Provider { return loadProvider(t, withBaseURL(url)) },
		Model:  defaultModel,
		Stream: allBlockKindsStream(),
		ExtractPrefix: func(body string) string {
			return strings.TrimSuffix(strings.ReplaceAll(body, `,"cache_control":`+ephemeralCacheControl, ""), "]}")
		},
		CountReasoning:    func(body string) int { return strings.Count(body, `"redacted_thinking"`) },
		ReasoningPerReply: 1,
	}.Run(t)
}
