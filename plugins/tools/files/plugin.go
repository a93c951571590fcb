// Package files provides the tools Read, Edit, Write and apply_patch. They preserve every byte outside the
// requested change.
package files

import (
	"fmt"
	"log/slog"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// Plugin provides Read, Edit, Write and apply_patch.
type Plugin struct {
	workspace   sdk.Workspace
	logger      *slog.Logger
	host        sdk.Host
	readTracker readTracker

	// mu guards previews, and serializes file changes within this process.
	mu       sync.Mutex
	previews map[callKey][]fileVersion
}

// New returns the plugin.
func New() *Plugin { return &Plugin{previews: map[callKey][]fileVersion{}} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:      "weft.files",
		Version: "0.1.0",
		SDK:     "^0.1",
		Summary: "Read, edit and write files",
		Provides: []string{
			"tool:Read",
			"tool:Edit",
			"tool:Write",
			"tool:apply_patch",
			services.FileReaderKey.ManifestEntry(),
		},
		SavedPaths: sdk.SavedPaths{KeyPrefixes: []string{readStateKeyPrefix}},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.logger = r.Workspace, r.Logger
	r.Tool(p.newReadTool())
	r.Tool(p.newEditTool())
	r.Tool(p.newWriteTool())
	r.Tool(p.newPatchTool())
	r.Hook(sdk.Hook{ID: "files", Order: recoveryHookOrder, AfterOpen: p.recoverWrites})
	r.Provide(services.FileReaderKey, services.FileReader(fileReader{p}))
	return nil
}

// newHintedError returns a formatted error with a hint for the model.
func newHintedError(hint, format string, args ...any) error {
	return sdk.WithHint(fmt.Errorf(format, args...), hint)
}
