// Package instructions provides the system prompt, the environment description,
// and the instruction files of the user and the project.
package instructions

import (
	"context"
	_ "embed"
	"path/filepath"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const pluginID = "weft.instructions"

//go:embed prompt.md
var systemPrompt string

//go:embed init.md
var initPrompt string

const introduction = "# Instructions from the user and the project\n" +
	"Follow these files. Where they differ, a later one outranks an earlier one, " +
	"and what the user says in the conversation outranks them all."

const filesRemoved = "The instruction files from the user and the project have been removed. Their instructions no longer apply."

// Plugin provides the system prompt.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: pluginID, Version: "0.1.0", SDK: "^0.1",
		Summary: "The system prompt, the environment, AGENTS.md, CLAUDE.md and /init",
		Uses:    []string{services.PermissionsKey.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	addSystemContext := func(name string, order int, text func(sdk.Session) string) {
		r.ContextContributor(sdk.ContextContributor{
			ID: name, Placement: sdk.PlacementSystem, Order: order,
			Contribute: func(_ context.Context, s sdk.Session) (string, error) { return text(s), nil },
		})
	}
	// The most stable text comes first, so that sessions share a cached prefix.
	// Each contribution is resent separately when it changes.
	addSystemContext("prompt", -100, func(sdk.Session) string { return strings.TrimSpace(systemPrompt) })
	addSystemContext("environment", -50, func(sdk.Session) string { return describeEnvironment(p.workspace) })
	addSystemContext("files", 50, p.contributeFiles)
	addSystemContext("date", 100, func(sdk.Session) string { return formatDate(time.Now()) })
	r.ContextContributor(
		sdk.ContextContributor{ID: nestedContext, Placement: sdk.PlacementRoundStart, Contribute: p.contributeNested},
	)
	// A dynamic contribution can be overridden by a user command with the same name.
	contributions := sdk.DynamicContributions{Commands: []sdk.Command{{
		Spec: sdk.CommandSpec{Name: "init", Summary: "Write or improve the project's AGENTS.md", Args: "[instructions]"},
		Run:  p.runInit,
	}}}
	r.Source(func() sdk.DynamicContributions { return contributions })
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

func (p *Plugin) contributeFiles(s sdk.Session) string {
	c := p.newCollection(s)
	c.addInitialFiles()
	p.sendNotifications(c)
	text := formatFiles(introduction, c.files)
	if text != "" {
		return text
	}
	// An empty contribution sends nothing, which would leave the earlier instructions in force.
	state, err := s.State()
	if err == nil && state.LastSent(pluginID+"/files") != "" {
		return filesRemoved
	}
	return ""
}

func (p *Plugin) newCollection(s sdk.Session) *collection {
	return &collection{workspace: p.workspace, host: p.host, session: s}
}

func (p *Plugin) sendNotifications(c *collection) {
	for _, notification := range c.notifications {
		c.session.NotifyOnce(notification)
	}
}

func (p *Plugin) runInit(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	text := strings.ReplaceAll(initPrompt, "$FILE", filepath.Join(p.workspace.Root, agentsFileName))
	if call.Args != "" {
		text += "\nThe user adds: " + call.Args
	}
	return sdk.CommandOutcome{Prompt: text}, nil
}
