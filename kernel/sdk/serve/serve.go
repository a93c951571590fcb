// Package serve runs a Go plugin as a process, with no change to it:
//
//	func main() { os.Exit(serve.Main(hello.New(), os.Args, os.Environ())) }
//
// A process plugin cannot add policies, profile resolvers, stores, surfaces, subcommands, sources or viewport
// input. The protocol does not carry the Begin and AddCost functions of [sdk.StepCall], which return an error.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

// Main serves the plugin on the standard streams, and returns the exit status.
// With the argument "manifest", it prints the manifest instead.
func Main(plugin sdk.Plugin, args []string, env sdk.Env) int {
	var err error
	if slices.Equal(args[1:], []string{"manifest"}) {
		err = printManifest(plugin, args[0])
	} else {
		pipe := stdio{os.Stdin, os.Stdout}
		os.Stdout = os.Stderr // keeps the plugin's prints out of the protocol stream
		err = Run(plugin, pipe, env)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

func printManifest(plugin sdk.Plugin, program string) error {
	manifest, err := Describe(plugin, program)
	if err != nil {
		return err
	}
	text, err := manifest.TOML()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

// A server is the plugin's end of one connection.
type server struct {
	plugin sdk.Plugin
	env    sdk.Env
	conn   *jsonrpc.Conn
	sdk.Registrar

	ctx             context.Context
	goroutines      sync.WaitGroup
	events          chan protocol.EventParams
	screens         sync.Map // openScreen by call ID
	notified        sync.Map // the set of notificationKey values that NotifyOnce has shown
	lifetimes       sync.Map // sessionLifetime by session ID
	discoveredTools sync.Map // discovered sdk.Tool by name
}

// Run serves the plugin until the host closes the pipe.
func Run(plugin sdk.Plugin, pipe io.ReadWriteCloser, env sdk.Env) error {
	const maxEvents = 1024
	ctx, cancel := context.WithCancel(context.Background())
	s := &server{
		plugin: plugin, env: env, conn: jsonrpc.NewConn(pipe, nil), ctx: ctx,
		events: make(chan protocol.EventParams, maxEvents),
	}
	mux := jsonrpc.Mux{}
	protocol.Initialize.Handle(mux, s.handleInitialize)
	s.serveTurns(mux)
	s.serveModels(mux)
	s.serveSurfaces(mux)
	s.serveWorkflows(mux)
	s.serveImporters(mux)
	s.conn.Serve(mux)
	s.goroutines.Go(s.deliverEvents)
	<-s.conn.Done()
	cancel()
	var err error
	if stopper, ok := plugin.(sdk.Stopper); ok {
		err = stopper.Stop(context.Background())
	}
	s.goroutines.Wait()
	if !errors.Is(s.conn.Err(), io.EOF) {
		err = errors.Join(err, s.conn.Err())
	}
	return err
}

func (s *server) handleInitialize(
	_ context.Context, params protocol.InitializeParams,
) (protocol.InitializeResult, error) {
	result := protocol.InitializeResult{Protocol: protocol.Version}
	if params.Protocol != protocol.Version {
		return result, nil // the host reports the version mismatch
	}
	s.Registrar = sdk.Registrar{
		Workspace: params.Workspace, Settings: params.Settings,
		Credentials: credentials{s.conn}, Logger: slog.New(slog.DiscardHandler),
	}
	s.Workspace.Env = s.env
	if err := s.plugin.Register(&s.Registrar); err != nil {
		return result, err
	}
	if starter, ok := s.plugin.(sdk.Starter); ok {
		if err := starter.Start(s.ctx, host{s}); err != nil {
			return result, err
		}
	}
	result.Provides = buildManifest(s.plugin.Manifest(), s.Contributions).Provides()
	return result, nil
}

// findByName returns the contribution that a call names.
func findByName[T any](all []T, name string, nameOf func(T) string) (found T, err error) {
	if i := slices.IndexFunc(all, func(c T) bool { return nameOf(c) == name }); i >= 0 {
		return all[i], nil
	}
	return found, &sdk.Error{
		Code: sdk.ErrMalformed.Code, Message: fmt.Sprintf("the plugin process has no contribution %q", name),
		Hint: "regenerate its manifest",
	}
}

// registerHandler serves method by passing the contribution that find returns to handle.
func registerHandler[T, P, R any](
	mux jsonrpc.Mux, method jsonrpc.Method[P, R], find func(P) (T, error), handle func(context.Context, T, P) (R, error),
) {
	method.Handle(mux, func(ctx context.Context, in P) (result R, err error) {
		contribution, err := find(in)
		if err != nil {
			return result, err
		}
		return handle(ctx, contribution, in)
	})
}
