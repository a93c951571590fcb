// Package acp implements "weft acp", an agent for editors that support the Agent Client Protocol. Like any
// surface, it is a client of the host.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/plugins/internal/services"
)

// Plugin provides "weft acp".
type Plugin struct {
	homeDir        string
	productVersion string
	logger         *slog.Logger
	sessions       sdk.Sessions
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.acp", Version: "0.1.0", SDK: "^0.1",
		Summary:  "An agent for editors that support the Agent Client Protocol",
		Requires: []string{sdk.SessionsService.ManifestEntry()},
		Uses: []string{
			sdk.SessionRepositoryService.ManifestEntry(), services.PermissionsKey.ManifestEntry(),
			services.BoardKey.ManifestEntry(), services.MCPKey.ManifestEntry(),
		},
		Subcommands: []sdk.SubcommandSpec{
			{Name: "acp", Summary: "Serve an editor over the Agent Client Protocol on standard input and output"},
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.homeDir, p.productVersion, p.logger = r.Workspace.Home, r.Workspace.ProductVersion, r.Logger
	r.Subcommand(sdk.Subcommand{Name: "acp", Run: p.serveEditor})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) (err error) {
	p.sessions, err = sdk.SessionsService.Lookup(host)
	return err
}

func (p *Plugin) serveEditor(ctx context.Context, call sdk.SubcommandContext) error {
	if len(call.Args) > 0 {
		return sdk.WithHint(errors.New("weft acp takes no arguments"), "the editor specifies each session's directory")
	}
	pipe := struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(call.In), call.Out}
	conn := jsonrpc.NewConn(pipe, func(invalidLine []byte) error {
		if invalidLine != nil {
			fmt.Fprintf(call.Err, "weft acp: skipped a line that is not JSON-RPC 2.0: %.80q\n", invalidLine)
		}
		return nil
	})
	defer conn.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := &agent{Plugin: p, lifetimeCtx: ctx, conn: conn, openSessions: map[string]*session{}}
	conn.Serve(a.newMux())
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-conn.Done():
	}
	if err := conn.Err(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("the connection to the editor ended: %w", err)
	}
	return nil
}
