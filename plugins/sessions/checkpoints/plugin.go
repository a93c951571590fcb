// Package checkpoints records and reverts the agent's file changes. It provides /undo, /rewind, /redo,
// /diff and the Changes section of the sidebar.
package checkpoints

import (
	"context"
	"log/slog"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/lineage"
	"weft/plugins/internal/services"
)

const (
	pluginID = "weft.checkpoints"
	screenID = "weft.rewind"
)

// Plugin provides the commands, and the hooks that record changes.
type Plugin struct {
	workspace sdk.Workspace
	host      sdk.Host
	logger    *slog.Logger

	mu       sync.Mutex
	trackers map[string]*tracker
}

// New returns the plugin.
func New() *Plugin { return &Plugin{trackers: map[string]*tracker{}} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: pluginID, Version: "0.1.0", SDK: "^0.1", Summary: "Records and reverts the agent's file changes",
		Provides: []string{"command:undo", "command:rewind", "command:redo", "command:diff", "screen:" + screenID,
			services.ChangesKey.ManifestEntry()},
		Uses: []string{sdk.DerivationService.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.logger = r.Workspace, r.Logger
	r.Hook(p.newHook())
	r.ContextContributor(sdk.ContextContributor{
		ID: "recovered", Placement: sdk.PlacementRoundStart, Contribute: loadRecoveryMessage,
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "undo", Args: "[path]", Summary: "Revert the last turn's file changes"}, Run: p.runUndo,
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "rewind", Args: "[N [files|conversation|both]]", Summary: "Rewind to before an earlier prompt",
		},
		Run: p.runRewind,
	})
	r.Binding(sdk.Binding{
		Key: "esc esc", Summary: "Rewind to before an earlier prompt", Run: sdk.CommandLine{Name: "rewind"},
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "redo", Summary: "Reverse the last /undo or /rewind"}, Run: p.runRedo,
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "diff", Args: "[path]", Summary: "Show what this session changed", Instant: true},
		Run:  p.runDiff,
	})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openPicker})
	r.Provide[services.Changes](services.ChangesKey, p)
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

// Since implements [services.Changes].
func (p *Plugin) Since(session string, seq int64) (set services.ChangeSet, err error) {
	s, err := p.host.Session(session)
	if err != nil {
		return set, err
	}
	err = p.getTracker(s).withLedger(func(l *ledger, state sdk.State) error {
		for _, c := range listChanges(l.listEntriesSince(seq + 1)) {
			set.Paths = append(set.Paths, c.Path)
		}
		set.Partial = state.Turn != nil || l.mayBeIncomplete(state, seq+1)
		return nil
	})
	return set, err
}

func (p *Plugin) getTracker(s sdk.Session) *tracker {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.trackers[s.ID()]
	if t == nil {
		t = &tracker{session: s, workspace: p.workspace, host: p.host, logger: p.logger}
		t.getRootSession = sync.OnceValue(func() sdk.Session { return lineage.FindRootSession(p.host, s) })
		p.trackers[s.ID()] = t
	}
	return t
}
