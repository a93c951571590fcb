// Package export writes the session to a file.
package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/sessionexport"
)

// Plugin provides /export.
type Plugin struct {
	workspace  sdk.Workspace
	repository sdk.SessionRepository
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.export", Version: "0.1.0", SDK: "^0.1", Summary: "Writes a session as Markdown, HTML or JSONL",
		Provides: []string{"command:export"},
		Requires: []string{sdk.SessionRepositoryService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	r.Command(sdk.Command{Run: p.runExportCommand, Spec: sdk.CommandSpec{
		Name: "export", Args: "[FILE]", Summary: "Write this session to a .md, .html or .jsonl file", Instant: true,
	}})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.repository, err = sdk.SessionRepositoryService.Lookup(host)
	return err
}

func (p *Plugin) runExportCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	path := p.workspace.Abs(call.Args)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = findUnusedPath(path, call.Session.ID())
	}
	format, err := sessionexport.DetectFormat(path)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	frames, replayed, err := p.repository.Read(call.Session.ID())
	if errors.Is(err, sdk.ErrNotFound) {
		return sdk.CommandOutcome{Message: "There is nothing to export yet."}, nil
	}
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	content, err := format.Render(replayed.Header, frames)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if err := sessionexport.Save(path, content); err != nil {
		return sdk.CommandOutcome{}, err
	}
	message := fmt.Sprintf("Exported to %s.", p.workspace.DisplayPath(path))
	if len(replayed.Warnings) > 0 {
		message += " The journal's damaged lines were omitted."
	}
	return sdk.CommandOutcome{Message: message}, nil
}

// findUnusedPath returns the default export path in dir for session id, with a numeric suffix if that
// file exists.
func findUnusedPath(dir, id string) string {
	path := filepath.Join(dir, "weft-"+id+".md")
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = filepath.Join(dir, fmt.Sprintf("weft-%s-%d.md", id, n))
	}
}
