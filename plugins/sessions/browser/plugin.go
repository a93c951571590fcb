// Package browser finds, names and deletes stored sessions.
package browser

import (
	"context"
	"log/slog"
	"sync"

	"weft/kernel/sdk"
)

const screenID = "weft.resume"

// Plugin provides /resume, /new, /rename, automatic titles and "weft session".
type Plugin struct {
	workspace  sdk.Workspace
	logger     *slog.Logger
	host       sdk.Host
	repository sdk.SessionRepository
	imports    sdk.Imports
	// titleMu prevents an automatic title from overwriting one set by the user.
	titleMu sync.Mutex
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.sessions", Version: "0.1.0", SDK: "^0.1", Summary: "Finds, names and deletes stored sessions",
		Provides: []string{"command:resume", "command:new", "command:rename", "screen:" + screenID},
		Requires: []string{sdk.SessionRepositoryService.ManifestEntry(), sdk.ImportService.ManifestEntry()},
		Subcommands: []sdk.SubcommandSpec{{
			Name: "session", Args: subcommandUsage, Summary: "List, search, export, import or delete stored sessions",
			Flags: []sdk.SubcommandFlag{
				{Name: "format", Usage: "export as this `FORMAT`: md, html or jsonl"},
				{Name: "list", Usage: "only list what import finds", Switch: true},
			},
		}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.logger = r.Workspace, r.Logger
	r.Command(sdk.Command{
		Run:  p.runResumeCommand,
		Spec: sdk.CommandSpec{Name: "resume", Args: "[TEXT]", Summary: "Find and resume another session", Instant: true},
	})
	r.Command(sdk.Command{Run: runNewCommand, Spec: sdk.CommandSpec{Name: "new", Summary: "Start a new session", Instant: true}})
	r.Command(sdk.Command{
		Run:  runNewCommand,
		Spec: sdk.CommandSpec{Name: "clear", Summary: "Alias of /new; does not delete this session", Instant: true},
	})
	r.Command(sdk.Command{
		Run:  p.runRenameCommand,
		Spec: sdk.CommandSpec{Name: "rename", Args: "TITLE", Summary: "Set this session's title", Instant: true},
	})
	r.Hook(sdk.Hook{ID: "title", OnFrame: p.updateAutomaticTitle})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openPicker})
	r.Subcommand(sdk.Subcommand{Name: "session", Run: p.runSubcommand})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.imports, err = sdk.ImportService.Lookup(host)
	if err != nil {
		return err
	}
	p.repository, err = sdk.SessionRepositoryService.Lookup(host)
	return err
}

// listSessions returns up to limit of the project's newest sessions, or all of them if limit is 0.
func (p *Plugin) listSessions(limit int) ([]sdk.SessionListing, error) {
	return p.repository.List(sdk.SessionQuery{Root: p.workspace.Project().Root, Kind: sdk.KindUser, Limit: limit})
}
