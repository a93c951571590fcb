package gemini

import (
	"testing"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/providertest"
)

func TestRequestMatchesGoldenFile(t *testing.T) {
	loadAt := func(url string) sdk.Provider { return loadProvider(t, url) }
	providertest.CheckGoldenRequest(t, loadAt, defaultModel, allPartKindsStream())
}
