// Package mcp provides the tools and resources of MCP servers to the model, and their prompts as commands.
package mcp

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const (
	configKey      = "mcp.config"
	strictKey      = "mcp.strict"
	otherAgentsKey = "mcp.other_agents"
	disabledKey    = "mcp.disabled"
	startupKey     = "mcp.startup_timeout_ms"
	timeoutKey     = "mcp.tool_timeout_ms"
	outputKey      = "mcp.max_output_tokens"
)

// Plugin provides the servers, /mcp and "weft mcp".
type Plugin struct {
	workspace   sdk.Workspace // the main project, to which trust applies
	workDir     string        // outside workspace if the session uses a worktree
	settings    sdk.Settings
	credentials sdk.Credentials
	logger      *slog.Logger
	host        sdk.Host
	loaded      chan struct{} // closed once the files have been read

	mu          sync.Mutex
	servers     []*server // sorted by name
	openScreens map[*sdk.ScreenContext]bool
}

// New returns the plugin.
func New() *Plugin {
	return &Plugin{loaded: make(chan struct{}), openScreens: map[*sdk.ScreenContext]bool{}}
}

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       "weft.mcp",
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "Tools, prompts and resources from MCP servers",
		Provides: []string{"command:mcp", services.MCPKey.ManifestEntry()},
		Uses: []string{
			sdk.AuthService.ManifestEntry(),
			sdk.HealthService.ManifestEntry(),
			sdk.TrustService.ManifestEntry(),
		},
		Settings: []sdk.SettingSpec{
			{Key: configKey, Type: sdk.Strings, Accumulate: true, Summary: "Additional servers, each a file path or JSON text"},
			{Key: strictKey, Type: sdk.Bool, Summary: "Whether to use only the servers of mcp.config"},
			{Key: otherAgentsKey, Type: sdk.Bool, Summary: "Whether to use the servers of Claude Code, Codex, opencode and pi"},
			{Key: disabledKey, Type: sdk.Strings, Accumulate: true, AllowUntrusted: true, Summary: "Servers that never start"},
			{Key: startupKey, Type: sdk.Int, Env: "MCP_TIMEOUT", Summary: "Timeout for connecting to a server"},
			{
				Key:     timeoutKey,
				Type:    sdk.Int,
				Env:     "MCP_TOOL_TIMEOUT",
				Summary: "Timeout for a call without a response or progress",
			},
			{
				Key:     outputKey,
				Type:    sdk.Int,
				Env:     "MAX_MCP_OUTPUT_TOKENS",
				Summary: "Maximum tokens of a result that the model receives",
			},
		},
		Flags: []sdk.Flag{
			{Name: "mcp-config", Key: configKey, Usage: "add the MCP servers of this `FILE` or JSON text; repeatable"},
			{Name: "strict-mcp-config", Key: strictKey, Value: "true", Usage: "use only the servers of --mcp-config"},
		},
		Subcommands: []sdk.SubcommandSpec{subcommandSpec()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.workDir, p.settings, p.credentials = r.Workspace.Project(), r.Workspace.Dir, r.Settings, r.Credentials
	p.logger = r.Logger
	r.Source(p.listContributions)
	r.Command(sdk.Command{Run: p.runCommand, Complete: p.completeCommand, Spec: sdk.CommandSpec{
		Name: "mcp", Args: "[reconnect NAME]", Summary: "Show the MCP servers", Instant: true,
	}})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openScreen})
	r.Subcommand(sdk.Subcommand{Name: "mcp", Run: p.runSubcommand})
	r.ProvideOperations(services.MCPKey, sdk.Operations{services.AddMCPServers.Name: sdk.NewOperation(p.addTemporaryServers)})
	r.Hook(sdk.Hook{ID: "servers", OnSession: p.onSession, AfterTurn: p.afterTurn})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	load := func() { p.putServers(p.loadEntries()); close(p.loaded) }
	if !p.hasLargeClaudeConfig() {
		load()
		return nil
	}
	host.Go(func(context.Context) {
		load()
		debug.FreeOSMemory() // an idle process would not otherwise release the file's buffer
	})
	return nil
}

func (p *Plugin) awaitLoaded(ctx context.Context) error {
	select {
	case <-p.loaded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Plugin) listContributions() (contributions sdk.DynamicContributions) {
	if !isClosed(p.loaded) {
		// The first prompt waits for the configuration to load; the first frame does not.
		contributions.Hooks = []sdk.Hook{
			{ID: "files", Submit: func(ctx context.Context, _ sdk.Session, _ sdk.Input) (sdk.HookVerdict, error) {
				return sdk.HookVerdict{}, p.awaitLoaded(ctx)
			}},
		}
		// While a discovery exists, the host does not report tool names in the settings as unknown.
		contributions.Discoveries = []sdk.Discovery{
			{ID: "files", Discover: func(context.Context) (sdk.ToolListing, error) { return sdk.ToolListing{}, nil }},
		}
		return contributions
	}
	for _, s := range p.enabledServers() {
		contributions.Discoveries = append(
			contributions.Discoveries,
			sdk.Discovery{ID: s.name, Revision: s.revision.Load(), Discover: s.discoverTools},
		)
		contributions.Commands = append(contributions.Commands, s.promptCommands()...)
		contributions.ContextContributors = append(contributions.ContextContributors, s.instructionContributors()...)
		if s.URL != "" {
			contributions.Auths = append(contributions.Auths, s.newAuth())
		}
	}
	return contributions
}

func (p *Plugin) onSession(_ sdk.Session, open bool) {
	<-p.loaded
	if open {
		p.startConnections()
	}
}

func (p *Plugin) startConnections() {
	for _, s := range p.enabledServers() {
		_, _ = s.getOrStartConnection(0) // tool discovery reports the error
	}
}

func (p *Plugin) afterTurn(context.Context, sdk.Session, sdk.TurnEnd) error {
	for _, s := range p.enabledServers() {
		if conn := s.currentConnection(); conn != nil && conn.timedOut.Load() {
			conn.isOptional.Store(true)
		}
	}
	return nil
}

func (p *Plugin) notifyWarning(err error) {
	p.host.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
}

// resolveTimeout returns the first positive value of entryMillis, the setting key and defaultTimeout.
func (p *Plugin) resolveTimeout(entryMillis float64, key string, defaultTimeout time.Duration) time.Duration {
	for _, millis := range []float64{entryMillis, float64(p.settings.Get(key, 0))} {
		if millis > 0 {
			const maxMillis = 1e12 // avoids overflow of time.Duration
			return time.Duration(min(millis, maxMillis) * float64(time.Millisecond))
		}
	}
	return defaultTimeout
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
