package serve

import (
	"context"
	"encoding/json"
	"errors"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

func (s *server) serveSurfaces(mux jsonrpc.Mux) {
	findCommand := func(in protocol.CommandParams) (sdk.Command, error) {
		return findByName(s.Commands, in.Name, func(c sdk.Command) string { return c.Spec.Name })
	}
	registerHandler(mux, protocol.CommandRun, findCommand,
		func(ctx context.Context, c sdk.Command, in protocol.CommandParams) (sdk.CommandOutcome, error) {
			return c.Run(ctx, s.newCommandContext(in))
		})
	registerHandler(mux, protocol.CommandComplete, findCommand,
		func(ctx context.Context, c sdk.Command, in protocol.CommandParams) ([]sdk.Completion, error) {
			return c.Complete(ctx, s.newCommandContext(in))
		})
	registerHandler(mux, protocol.AdapterRender, func(in protocol.RenderParams) (sdk.Adapter, error) {
		return findByName(s.Adapters, in.Name, func(a sdk.Adapter) string { return a.Spec.ID })
	}, func(ctx context.Context, a sdk.Adapter, in protocol.RenderParams) (sdk.Rendering, error) {
		return a.Render(ctx, in.RenderRequest)
	})
	registerHandler(mux, protocol.ServiceCall, func(in protocol.ServiceParams) (sdk.Service, error) {
		return findByName(s.Services, in.Key, func(service sdk.Service) string { return service.Key })
	}, func(ctx context.Context, service sdk.Service, in protocol.ServiceParams) (json.RawMessage, error) {
		return service.Call(ctx, in.Operation, in.Input)
	})

	registerHandler(mux, protocol.ScreenOpen, func(in protocol.ScreenParams) (sdk.Screen, error) {
		return findByName(s.Screens, in.Name, func(screen sdk.Screen) string { return screen.ID })
	}, s.openScreen)
	protocol.ScreenEvent.Handle(mux, func(_ context.Context, in protocol.ScreenParams) (sdk.Scene, error) {
		screen, ok := s.screens.Load(in.Call)
		if !ok {
			return sdk.Scene{}, errors.New("the screen is not open")
		}
		return screen.(openScreen).handle(in.Event)
	})
	protocol.ScreenClose.HandleInOrder(mux, func(in protocol.Ref) (jsonrpc.None, error) {
		if screen, ok := s.screens.LoadAndDelete(in.Call); ok {
			screen.(openScreen).close()
		}
		return jsonrpc.None{}, nil
	})
}

func (s *server) newCommandContext(in protocol.CommandParams) sdk.CommandContext {
	return sdk.CommandContext{
		Version: in.Version, Session: s.newSession(in.Session), Generation: in.Generation,
		Dir: in.Dir, Args: in.Args, Capabilities: in.Capabilities,
		Progress: func(r sdk.Record) {
			protocol.CommandProgress.Notify(s.conn, protocol.RecordParams{CallParams: newCallParams(in.Ref), Record: r})
		},
	}
}

type openScreen struct {
	handle sdk.ScreenHandler
	close  context.CancelFunc
}

func (s *server) openScreen(_ context.Context, screen sdk.Screen, in protocol.ScreenParams) (jsonrpc.None, error) {
	ctx, cancel := context.WithCancel(s.ctx)
	handle, err := screen.Open(ctx, sdk.ScreenContext{
		Session: s.newSession(in.Session), Args: in.Args,
		Refresh: func() { protocol.ScreenRefresh.Notify(s.conn, newCallParams(in.Ref)) },
		Input:   func(...sdk.ViewportInput) error { return errors.New("a process plugin cannot send viewport input") },
	})
	if err != nil {
		cancel()
		return jsonrpc.None{}, err
	}
	s.screens.Store(in.Call, openScreen{handle, cancel})
	return jsonrpc.None{}, nil
}
