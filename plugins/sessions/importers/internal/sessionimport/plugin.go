// Package sessionimport contains the code that importers share: reading another program's session
// files, and converting their content to frames.
package sessionimport

import (
	"context"

	"weft/kernel/sdk"
)

// A Plugin contributes one [sdk.Importer].
type Plugin struct {
	ID      string
	Program string
	// List is nil for a format that has no store of its own.
	List func(ctx context.Context, w sdk.Workspace) ([]sdk.ExternalSession, error)
	Read func(ctx context.Context, w sdk.Workspace, key string) (sdk.Conversation, error)
}

// Manifest implements [sdk.Plugin].
func (p *Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.import-" + p.ID, Version: "0.1.0", SDK: "^0.1", Summary: "Imports the sessions of " + p.Program,
		Provides: []string{"importer:" + p.ID},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	w := r.Workspace.Project()
	r.Importer(sdk.Importer{
		ID: p.ID, Title: p.Program,
		List: func(ctx context.Context) ([]sdk.ExternalSession, error) {
			if p.List == nil {
				return nil, nil
			}
			return p.List(ctx, w)
		},
		Read: func(ctx context.Context, key string) (sdk.Conversation, error) { return p.Read(ctx, w, key) },
	})
	return nil
}
