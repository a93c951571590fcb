package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"weft/cmd/internal/cli"
	"weft/cmd/internal/testenv"
	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/socket"
)

// jsonVariant is the program name under which the test binary runs as weft with testPlugin and with
// every client call sent through the socket protocol.
const jsonVariant = "weft-json"

// binDir contains the weft binary and symlinks to the test binary named jsonVariant and
// metricsVariant.
var binDir string

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case jsonVariant:
		os.Exit(cli.Run(pluginsOverJSON))
	case metricsVariant:
		os.Exit(cli.Run(pluginsWithMetrics))
	}
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func pluginsOverJSON() (plugins []sdk.Plugin) {
	for _, p := range cli.BundledPlugins() {
		if id := p.Manifest().ID; id == "weft.tui" || id == "weft.headless" || id == "weft.plain" {
			p = remoteSurface{p}
		}
		plugins = append(plugins, p)
	}
	return append(plugins, testPlugin{})
}

func buildAndRun(m *testing.M) (status int, err error) {
	if binDir, err = os.MkdirTemp("", "weft-bin"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(binDir)
	if _, err := testenv.BuildWeft(binDir); err != nil {
		return 1, err
	}
	self, err := os.Executable()
	if err == nil {
		err = errors.Join(os.Symlink(self, filepath.Join(binDir, jsonVariant)), os.Symlink(self, filepath.Join(binDir, metricsVariant)))
	}
	if err != nil {
		return 1, err
	}
	return m.Run(), nil
}

type remoteSurface struct{ sdk.Plugin }

func (p remoteSurface) Start(ctx context.Context, host sdk.Host) error {
	if starter, ok := p.Plugin.(sdk.Starter); ok {
		return starter.Start(ctx, host)
	}
	return nil
}

func (p remoteSurface) Register(r *sdk.Registrar) error {
	err := p.Plugin.Register(r)
	for i, s := range r.Surfaces {
		r.Surfaces[i].Run = func(ctx context.Context, client sdk.Client, launch sdk.Launch) error {
			peer, local := client.(socket.Peer)
			if !local {
				return s.Run(ctx, client, launch)
			}
			server := socket.Server{Connect: func(protocol.ConnectParams) (socket.Peer, error) { return peer, nil }}
			remote, err := socket.Dial(ctx, func() (io.ReadWriteCloser, error) {
				localEnd, remoteEnd := net.Pipe()
				go server.ServeConn(context.Background(), remoteEnd)
				return localEnd, nil
			}, protocol.ConnectParams{Protocol: protocol.Version})
			if err != nil {
				return err
			}
			defer remote.Close()
			return s.Run(ctx, panickingClient{remote}, launch)
		}
	}
	return err
}

// panickingClient panics on a goroutine of the surface when a specific prompt is submitted.
type panickingClient struct{ sdk.Client }

func (c panickingClient) Submit(ctx context.Context, session string, in sdk.Input) error {
	if in.Text == "break the surface" {
		panic("the surface broke")
	}
	return c.Client.Submit(ctx, session, in)
}
