// Package gemini provides Google's Gemini and the models of other servers that implement its API.
package gemini

import (
	"context"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

const (
	defaultModel = "gemini-3.8-flash"
	googleHost   = "generativelanguage.googleapis.com"
)

func listPresets() []provider.Preset {
	return []provider.Preset{{
		ID: "gemini", Title: "Gemini", DefaultModel: defaultModel,
		BaseURL: "https://" + googleHost, BaseURLVar: "GOOGLE_GEMINI_BASE_URL",
		KeyVars: []string{"GEMINI_API_KEY"}, KeysURL: "https://aistudio.google.com/apikey",
	}}
}

// Plugin provides the models "gemini/…", and those of the configured servers that use this API.
type Plugin struct{ servers provider.Servers }

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return provider.Manifest(sdk.Manifest{
		ID: "weft.gemini", Version: "0.1.0", SDK: "^0.1",
		Summary: "Google's Gemini, and other models behind its API",
	}, listPresets())
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.servers = provider.Register(r, provider.Gemini, listPresets(), geminiAPI{})
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.servers.Close()
	return nil
}
