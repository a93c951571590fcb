package processplugin

import (
	"context"
	"encoding/json"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

// This file adapts the contributions that a user or another plugin calls.

func (p *Plugin) adaptCommand(declared protocol.Command) sdk.Command {
	params := func(c sdk.CommandContext) (protocol.CommandParams, func()) {
		ref, done := registerCall(p, declared.Name, c.Session, c)
		return protocol.CommandParams{Ref: ref, Version: c.Version, Generation: c.Generation, Dir: c.Dir, Args: c.Args,
			Capabilities: c.Capabilities}, done
	}
	command := sdk.Command{Spec: declared.CommandSpec,
		Run: func(ctx context.Context, c sdk.CommandContext) (sdk.CommandOutcome, error) {
			in, done := params(c)
			defer done()
			return callMethod(ctx, p, protocol.CommandRun, in)
		}}
	if declared.Complete {
		command.Complete = func(ctx context.Context, c sdk.CommandContext) ([]sdk.Completion, error) {
			in, done := params(c)
			defer done()
			return callMethod(ctx, p, protocol.CommandComplete, in)
		}
	}
	return command
}

func (p *Plugin) adaptRenderer(declared protocol.Adapter) sdk.Adapter {
	return sdk.Adapter{
		Spec: sdk.AdapterSpec{ID: declared.ID, Schemas: declared.Schemas, Priority: declared.Priority, Process: true},
		Render: func(ctx context.Context, req sdk.RenderRequest) (sdk.Rendering, error) {
			return callMethod(ctx, p, protocol.AdapterRender,
				protocol.RenderParams{Name: declared.ID, RenderRequest: req})
		},
	}
}

// adaptScreen binds each open screen to one execution of the program, which has the screen's state.
func (p *Plugin) adaptScreen(declared protocol.Named) sdk.Screen {
	return sdk.Screen{ID: declared.ID, Open: func(ctx context.Context, c sdk.ScreenContext) (sdk.ScreenHandler, error) {
		run, err := p.connect(ctx)
		if err != nil {
			return nil, err
		}
		ref, done := registerCall(p, declared.ID, c.Session, c)
		params := protocol.ScreenParams{Ref: ref, Args: c.Args}
		if _, err := callMethodOnRun(ctx, p, run, protocol.ScreenOpen, params); err != nil {
			done()
			return nil, err
		}
		context.AfterFunc(ctx, func() {
			done()
			protocol.ScreenClose.Notify(run.conn, ref)
		})
		return func(event sdk.ScreenEvent) (sdk.Scene, error) {
			return callMethodOnRun(ctx, p, run, protocol.ScreenEvent, protocol.ScreenParams{Ref: ref, Event: event})
		}, nil
	}}
}

func (p *Plugin) adaptService(declared protocol.Service) sdk.Service {
	service := sdk.Service{Key: declared.Key, Operations: sdk.Operations{}}
	for _, name := range declared.Operations {
		service.Operations[name] = func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
			return callMethod(ctx, p, protocol.ServiceCall,
				protocol.ServiceParams{Key: declared.Key, Operation: name, Input: input})
		}
	}
	return service
}
