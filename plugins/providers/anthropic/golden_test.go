package anthropic

import (
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestMatchesGoldenFile(t *testing.T) {
	loadAt := func(url string) sdk.Provider { return loadProvider(t, withBaseURL(url)) }
	providertest.CheckGoldenRequest(t, loadAt, defaultModel, allBlockKindsStream())
}
