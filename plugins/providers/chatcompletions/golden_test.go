package chatcompletions

import (
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestMatchesGoldenFile(t *testing.T) {
	loadAt := func(url string) sdk.Provider { return loadProvider(t, "openrouter", url) }
	providertest.CheckGoldenRequest(t, loadAt, "anthropic/claude-sonnet-4.6", signedStream)
}
