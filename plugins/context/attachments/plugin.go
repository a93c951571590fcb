// Package attachments completes "@" mentions and attaches the mentioned files to the prompt.
package attachments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/mention"
	"weft/plugins/internal/services"
)

const (
	// submitTimeout must exceed the time that a permission prompt stays open.
	submitTimeout = 24 * time.Hour
	pasteLifetime = 30 * 24 * time.Hour
)

// Plugin provides "@" and /attach.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
	logger    *slog.Logger
	index     pathIndex
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.attach", Version: "0.1.0", SDK: "^0.1", Summary: "Attach files, directories and images with @",
		Provides: []string{"command:attach", sdk.PastesService.ManifestEntry()},
		Uses: []string{
			services.PermissionsKey.ManifestEntry(), services.FileReaderKey.ManifestEntry(),
			sdk.WorkingDirService.ManifestEntry(),
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.logger = r.Workspace, r.Logger
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "attach", Summary: "Add a file, a directory or an image to the draft", Args: "PATH", Instant: true,
		},
		Run: p.runAttach, Complete: p.completePath,
	})
	r.Binding(sdk.Binding{Mention: "@", Summary: "Attach a file", Run: sdk.CommandLine{Name: "attach"}})
	r.ProvideOperations(sdk.PastesService, sdk.Operations{sdk.StorePasteOperation: sdk.NewOperation(p.storePaste)})
	r.Hook(sdk.Hook{ID: "attach", Timeout: submitTimeout, Submit: p.attachMentions})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host, p.index.host, p.index.workspace = host, host, p.workspace
	services.ShareReadableDirs(host, func() []string { return []string{p.pastesDir()} })
	host.Go(func(context.Context) { deleteExpiredPastes(p.pastesDir(), p.logger) })
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	p.index.releaseEntries()
	return nil
}

func (p *Plugin) runAttach(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	const hint = "type @ and part of a name to search"
	if call.Args == "" {
		return sdk.CommandOutcome{}, sdk.WithHint(errors.New("/attach needs a path"), hint)
	}
	// The path may be literal, or already quoted or escaped by the terminal.
	for _, text := range []string{mention.Write(call.Args), "@" + strings.TrimPrefix(call.Args, "@")} {
		if len(mention.Marked(text, p.workspace)) > 0 {
			return sdk.CommandOutcome{Effects: []sdk.Effect{{SetDraft: new(text + " ")}}}, nil
		}
	}
	return sdk.CommandOutcome{}, sdk.WithHint(fmt.Errorf("file %s not found", call.Args), hint)
}
