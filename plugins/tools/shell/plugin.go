// Package shell runs each command on a terminal of its own, which a user can
// watch, type into, move to the background and replay.
package shell

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/asciicast"
	"weft/plugins/internal/services"
	"weft/plugins/internal/shellproc"
)

const (
	passEnvKey = "shell.pass_env"
	budgetKey  = "shell.recordings_max_mb"
)

// Plugin provides the tool Bash, jobs and recordings.
type Plugin struct {
	workspace      sdk.Workspace
	secretVars     []string // environment variables that commands do not inherit
	shell          func() shellproc.Shell
	runner         shellproc.Runner
	budget         asciicast.Budget
	promptTimeouts promptTimeouts
	host           sdk.Host
	logger         *slog.Logger

	sessions sdk.SessionMap[sessionState]
}

// New returns the plugin.
func New() *Plugin { return &Plugin{promptTimeouts: defaultPromptTimeouts} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       "weft.shell",
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "Runs commands on a real terminal",
		Provides: []string{"tool:" + toolName, sdk.WorkingDirService.ManifestEntry(), services.JobsKey.ManifestEntry()},
		Settings: []sdk.SettingSpec{{
			Key: passEnvKey, Type: sdk.Strings, Accumulate: true,
			Summary: "Secret variables, such as a provider's key, that commands may inherit",
		}, {
			Key: budgetKey, Type: sdk.Int, Summary: "Maximum total size of all sessions' recordings, in MiB",
		}},
		SavedPaths: sdk.SavedPaths{ValueKeys: []string{dirKey}},
		Subcommands: []sdk.SubcommandSpec{
			{Name: "replay", Args: "FILE", Summary: "Play an asciicast recording; piped, print its final text"},
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	passedVars := r.Settings.List(passEnvKey)
	p.workspace, p.logger = r.Workspace, r.Logger
	p.secretVars = slices.DeleteFunc(slices.Clone(r.Workspace.SecretVars), func(name string) bool {
		return slices.Contains(passedVars, name)
	})
	p.shell = sync.OnceValue(func() shellproc.Shell { return shellproc.FindShell(p.workspace.Env.Get("PATH")) })
	const defaultBudgetMiB, maxBudgetMiB = 1024, 1 << 30
	p.budget = asciicast.Budget{
		Dir:      r.Workspace.DataDir,
		MaxBytes: int64(max(0, min(r.Settings.Get(budgetKey, defaultBudgetMiB), maxBudgetMiB))) << 20,
	}

	r.Tool(p.newBashTool())
	r.Tools = append(r.Tools, p.newJobTools()...)
	r.Provide[sdk.WorkingDirs](sdk.WorkingDirService, p)
	r.Provide[services.Jobs](services.JobsKey, p)
	r.Adapter(p.newAdapter())
	r.Screen(sdk.Screen{ID: takeoverScreenID, Open: p.openTakeoverScreen})
	r.Screen(sdk.Screen{ID: jobsScreenID, Open: p.openJobsScreen})
	p.registerCommands(r)
	p.registerReplay(r)
	r.Hook(sdk.Hook{ID: "survivors", OnSession: func(s sdk.Session, open bool) {
		if open {
			p.loadSessionState(s)
			p.addUntrackedRecordings(s)
		}
	}})
	r.ContextContributor(sdk.ContextContributor{ID: "jobs", Placement: sdk.PlacementRoundStart, Contribute: p.reportEndedJobs})
	// The shell's name cannot be in the tool description, which is built before any I/O.
	r.ContextContributor(sdk.ContextContributor{ID: "shell", Placement: sdk.PlacementSystem, Contribute: p.describeShell})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

func (p *Plugin) describeShell(context.Context, sdk.Session) (string, error) {
	if p.shell().Bash {
		return "", nil
	}
	return "This machine has no bash, so the Bash tool runs commands in sh. Use POSIX syntax only.", nil
}

// Stop implements [sdk.Stopper]. It terminates all processes that commands have left running.
func (p *Plugin) Stop(ctx context.Context) error {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		p.runner.Stop()
	}()
	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
