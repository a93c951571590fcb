// Package search gives the model the tools Glob and Grep.
package search

import (
	"context"

	"weft/plugins/internal/services"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
)

// Plugin provides Glob and Grep.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.search", Version: "0.1.0", SDK: "^0.1",
		Summary:  "Find files by name and by content",
		Provides: []string{"tool:Glob", "tool:Grep"},
		Uses:     []string{services.FileReaderKey.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace = r.Workspace
	r.Tool(p.newGlobTool())
	r.Tool(p.newGrepTool())
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

// resolvePath returns the absolute form of a path from call's input.
func (p *Plugin) resolvePath(call sdk.Call, path string) string {
	return paths.Resolve(paths.WithDir(p.workspace, call.Dir), path)
}

// newInspection describes a search that reads under root. pattern and path, from the call's input, form the
// title.
func (p *Plugin) newInspection(call sdk.Call, pattern, path, root string) sdk.Inspection {
	path = p.workspace.DisplayPath(p.resolvePath(call, path))
	if path != "." {
		pattern += " in " + path
	}
	return sdk.Inspection{
		Title:    pattern,
		Kind:     sdk.ToolKindSearch,
		Traits:   sdk.Traits{Trusted: true, ReadOnly: true, Concurrent: true, Interruptible: true},
		Subjects: sdk.Subjects{Reads: []string{root}},
	}
}
