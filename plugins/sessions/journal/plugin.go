// Package journal stores each session as an append-only file of JSON lines.
package journal

import (
	"context"
	"time"

	"weft/kernel/sdk"
)

// finalSyncTimeout is how long Stop waits for the final sync. It is long enough for the system call to
// start; the operating system completes it after the process exits.
const finalSyncTimeout = 5 * time.Millisecond

// Plugin provides the session store.
type Plugin struct {
	store store
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.journal", Version: "0.1.0", SDK: "^0.1",
		Summary:  "Stores sessions on disk",
		Provides: []string{"store:journal"},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.store.dataDir, p.store.root = r.Workspace.DataDir, r.Workspace.Project().Root
	p.store.logger = r.Logger
	r.Store(&p.store)
	return nil
}

// Stop implements [sdk.Stopper].
func (p *Plugin) Stop(context.Context) error {
	closed := make(chan struct{})
	go func() {
		p.store.pendingCloses.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(finalSyncTimeout):
	}
	return nil
}
