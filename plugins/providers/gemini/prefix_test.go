package gemini

import (
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestPrefixIsStableAcrossRoundsAndResumes(t *testing.T) {
	providertest.PrefixTest{
		Load:   func(url string) sdk.Provider { return loadProvider(t, url) },
		Model:  defaultModel,
		Stream: allPartKindsStream(),
		ExtractPrefix: func(body string) string {
			prefix, _, _ := strings.Cut(body, `],"generationConfig"`)
			return prefix
		},
		CountReasoning: func(body string) int {
			return strings.Count(body, `"thought":true`) + strings.Count(body, "c2ln") + strings.Count(body, "Z2Fw")
		},
		ReasoningPerReply: 3,
	}.Run(t)
}
