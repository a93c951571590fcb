// Package openai provides OpenAI's models and those of other servers that implement the Responses API.
package openai

import (
	"context"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
	"weft/plugins/providers/internal/vendorauth"
)

const (
	openAI = "openai"
	azure  = "azure"
)

func listPresets() []provider.Preset {
	return []provider.Preset{
		{
			ID: openAI, Title: "OpenAI", BaseURL: "https://api.openai.com/v1", BaseURLVar: "OPENAI_BASE_URL",
			KeyVars: []string{"OPENAI_API_KEY"}, KeysURL: "https://platform.openai.com/api-keys", DefaultModel: "gpt-6.1-sol",
			AddSignInMethods: vendorauth.AddChatGPTMethod,
		},
		// Azure has no default model, because a model ID is the name of the user's deployment.
		{ID: azure, Title: "Azure OpenAI", KeyVars: []string{"AZURE_OPENAI_API_KEY"}},
	}
}

// Plugin provides the models "openai/…" and "azure/…", and those of the configured servers whose api is
// "responses".
type Plugin struct {
	servers provider.Servers
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return provider.Manifest(sdk.Manifest{
		ID: "weft.openai", Version: "0.1.0", SDK: "^0.1",
		Summary: "GPT, and other models behind OpenAI's Responses API",
	}, listPresets())
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.servers = provider.Register(r, provider.Responses, listPresets(), responsesAPI{})
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.servers.Close()
	return nil
}
