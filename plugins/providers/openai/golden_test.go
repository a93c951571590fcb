package openai

import (
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestMatchesGoldenFile(t *testing.T) {
	loadAt := func(url string) sdk.Provider { return loadProvider(t, openAI, withBaseURL(openAI, url)) }
	providertest.CheckGoldenRequest(t, loadAt, "gpt-9", buildStream(completedEvent, reasoningItem, messageItem, callItem))
}
