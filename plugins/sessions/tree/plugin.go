// Package tree shows a session's ancestors and forks.
package tree

import (
	"context"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const screenID = "weft.tree"

// Plugin provides /tree.
type Plugin struct {
	host       sdk.Host
	repository sdk.SessionRepository
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.tree", Version: "0.1.0", SDK: "^0.1", Summary: "Shows a session's ancestors and forks",
		Provides: []string{"command:tree", "screen:" + screenID},
		Requires: []string{sdk.SessionRepositoryService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	r.Command(sdk.Command{
		Run:  p.runTreeCommand,
		Spec: sdk.CommandSpec{Name: "tree", Summary: "Browse this session's ancestors and forks", Instant: true},
	})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openScreen})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.host = host
	p.repository, err = sdk.SessionRepositoryService.Lookup(host)
	return err
}

func (p *Plugin) runTreeCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if call.Capabilities.CanOpenScreens {
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	}
	f, err := p.loadSessionTree(call.Session)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	// Without a screen, the user needs the ID to open a session.
	return sdk.CommandOutcome{
		View: f.renderView(func(m treeEntry, item *view.Item) { item.Detail = m.ID + " · " + item.Detail }),
	}, nil
}
