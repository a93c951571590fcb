// Package chatcompletions provides the models of servers that implement the Chat Completions API.
package chatcompletions

import (
	"context"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/provider"
)

// Plugin provides the presets, and the configured servers whose api is "chat".
type Plugin struct {
	servers provider.Servers
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return provider.Manifest(sdk.Manifest{
		ID: "weft.chat", Version: "0.1.0", SDK: "^0.1",
		Summary: "OpenRouter, local servers and others behind the Chat Completions API",
	}, listPresets())
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.servers = provider.Register(r, provider.Chat, listPresets(), &completionsAPI{})
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.servers.Close()
	return nil
}
