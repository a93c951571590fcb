// Package workflows provides the built-in workflow blocks and
// templates, and the commands that run workflows.
package workflows

import (
	"context"
	_ "embed"
	"log/slog"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const commandName = "workflow"

var (
	//go:embed templates/fix-until-green.toml
	fixUntilGreenTemplate string
	//go:embed templates/review.toml
	reviewTemplate string
)

// Plugin provides "weft workflow" and /workflow.
type Plugin struct {
	logger    *slog.Logger
	host      sdk.Host
	workflows sdk.Workflows
	sessions  sdk.Sessions
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.workflows", Version: "0.1.0", SDK: "^0.1", Summary: "Workflows: steps that survive a crash",
		Provides: []string{"command:" + commandName, "block:agent", "block:command", "block:approval", "block:condition"},
		Requires: []string{sdk.WorkflowService.ManifestEntry(), sdk.SessionsService.ManifestEntry()},
		Uses: []string{
			sdk.SessionRepositoryService.ManifestEntry(),
			sdk.DerivationService.ManifestEntry(), sdk.HealthService.ManifestEntry(),
			services.JobsKey.ManifestEntry(), services.WorktreeInspectorKey.ManifestEntry(),
		},
		Subcommands: []sdk.SubcommandSpec{{
			Name: commandName, Args: "list | run NAME [INPUT=VALUE...] | status [RUN] | resume [RUN] | cancel [RUN]",
			Summary: "Run and resume workflows",
			Flags: []sdk.SubcommandFlag{
				{Name: "json", Switch: true, Usage: "print JSON"},
				{Name: "again", Switch: true, Usage: "with resume, repeat an interrupted step without confirmation"},
				{Name: "session", Usage: "with run, start from the session that has this `ID`"},
				{Name: "continue", Short: "c", Switch: true, Usage: "with run, start from this project's newest session"},
			},
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.logger = r.Logger
	r.WorkflowBlock(p.agentBlock())
	r.WorkflowBlock(commandBlock())
	r.WorkflowBlock(approvalBlock())
	r.WorkflowBlock(conditionBlock())
	r.Template(sdk.Template{Name: "fix-until-green", Source: fixUntilGreenTemplate})
	r.Template(sdk.Template{Name: "review", Source: reviewTemplate})
	r.TemplateLoader(newTemplateLoader(r.Workspace.Project()))
	r.Subcommand(sdk.Subcommand{Name: commandName, Run: p.runSubcommand})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: commandName, Args: "[run NAME | status | resume | cancel | open]",
			Summary: "Run a workflow in the background", Instant: true,
		},
		Run: p.runCommand, Complete: p.completeCommand,
	})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.workflows, err = sdk.WorkflowService.Lookup(host)
	if err != nil {
		return err
	}
	p.sessions, err = sdk.SessionsService.Lookup(host)
	return err
}
