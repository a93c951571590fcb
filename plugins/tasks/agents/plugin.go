// Package agents runs sub-agents, and applies agent profiles to them and to the main session.
package agents

import (
	"context"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const agentSetting = "agent"

// Plugin provides the tool Agent, /agents and --agent.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
	models    sdk.Models
	loader    *profileLoader
	// defaultProfile is the profile that the settings select for a user session.
	defaultProfile    string
	isProfileFromFlag bool
	restrictions      sync.Map // session id → sessionRestriction
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.agents", Version: "0.1.0", SDK: "^0.1", Summary: "Sub-agents and agent profiles",
		Provides: []string{"tool:" + toolName, "command:agents"},
		Requires: []string{sdk.SessionsService.ManifestEntry(), sdk.ModelsService.ManifestEntry()},
		Uses: []string{
			sdk.SessionRepositoryService.ManifestEntry(), services.JobsKey.ManifestEntry(),
			services.WorktreeInspectorKey.ManifestEntry(), services.PermissionsKey.ManifestEntry(),
		},
		Settings: []sdk.SettingSpec{{Key: agentSetting, Type: sdk.String, Summary: "the agent profile of the main session"}},
		Flags:    []sdk.Flag{{Name: "agent", Key: agentSetting, Usage: "use the agent profile with this `name`"}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.loader = r.Workspace, newProfileLoader(r.Workspace.Project())
	for _, setting := range r.Settings.Entries(agentSetting) {
		p.defaultProfile, p.isProfileFromFlag = setting.Decode[string](), setting.Layer == sdk.LayerFlag
	}
	r.Tool(p.newTool())
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "agents", Args: "[ID]", Summary: "List agent profiles and sub-agents, or open one's transcript", Instant: true,
		},
		Run: p.runAgents, Complete: p.completeAgents,
	})
	r.ProfileResolver(p.resolveSessionProfile)
	r.ContextContributor(
		sdk.ContextContributor{ID: "listing", Placement: sdk.PlacementSystem, Order: 45, Contribute: p.contributeListing},
	)
	r.ContextContributor(
		sdk.ContextContributor{ID: "role", Placement: sdk.PlacementSystem, Order: 60, Contribute: p.contributeRolePrompt},
	)
	// BeforeRun repeats the check of BeforeTool, because another hook may have replaced the call's input.
	r.Hook(sdk.Hook{
		ID: "agents", Submit: rejectInputAfterEnd, OnSession: p.onSession,
		BeforeTool: p.denyUnmatchedCall, BeforeRun: p.checkPatterns,
	})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.models, err = sdk.ModelsService.Lookup(host)
	return err
}
