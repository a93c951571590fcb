// Package anthropic provides Claude and the models of other servers that implement Anthropic's Messages
// API.
package anthropic

import (
	"context"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

const (
	defaultModel = "claude-sonnet-5-5"

	apiKeyVar    = "ANTHROPIC_API_KEY"
	authTokenVar = "ANTHROPIC_AUTH_TOKEN"

	apiVersionKey = "api_version"
	thinkingKey   = "thinking"
)

func listPresets() []provider.Preset {
	return []provider.Preset{{
		ID: "anthropic", Title: "Anthropic", DefaultModel: defaultModel,
		BaseURL: "https://api.anthropic.com", BaseURLVar: "ANTHROPIC_BASE_URL",
		// The gateway token takes precedence, so that the Anthropic key is not sent to a gateway.
		KeyVars: []string{authTokenVar, apiKeyVar},
		KeysURL: "https://platform.claude.com/settings/keys",
	}}
}

// Plugin provides the models "anthropic/…", and those of the configured servers that use this API.
type Plugin struct{ servers provider.Servers }

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return provider.Manifest(sdk.Manifest{
		ID: "weft.anthropic", Version: "0.1.0", SDK: "^0.1",
		Summary: "Claude, and other models behind Anthropic's Messages API",
		Settings: []sdk.SettingSpec{
			{Key: "providers.*." + apiVersionKey, Type: sdk.String, Summary: "The anthropic-version header"},
			{
				Key: "providers.*." + thinkingKey, Type: sdk.Bool, AllowUntrusted: true,
				Summary: "Whether Claude thinks before it answers",
			},
		},
	}, listPresets())
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.servers = provider.Register(r, provider.Anthropic, listPresets(), messagesAPI{})
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.servers.Close()
	return nil
}
