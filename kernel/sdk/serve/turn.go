package serve

import (
	"context"
	"fmt"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/view"
)

func (s *server) serveTurns(mux jsonrpc.Mux) {
	s.serveTools(mux)
	registerHandler(mux, protocol.HookDecide, func(in protocol.HookParams) (sdk.Hook, error) {
		return findByName(s.Hooks, in.Name, func(h sdk.Hook) string { return h.ID })
	}, s.runHook)
	registerHandler(mux, protocol.ContextContribute, func(in protocol.Ref) (sdk.ContextContributor, error) {
		return findByName(s.ContextContributors, in.Name, func(c sdk.ContextContributor) string { return c.ID })
	}, func(ctx context.Context, c sdk.ContextContributor, in protocol.Ref) (protocol.Text, error) {
		text, err := c.Contribute(ctx, s.newSession(in.Session))
		return protocol.Text{Text: text}, err
	})
	registerHandler(mux, protocol.Compact, func(in protocol.CompactParams) (sdk.Compactor, error) {
		return findByName(s.Compactors, in.Name, func(c sdk.Compactor) string { return c.ID })
	}, func(ctx context.Context, c sdk.Compactor, in protocol.CompactParams) (sdk.Compaction, error) {
		return c.Compact(ctx, sdk.CompactRequest{
			Session: s.newSession(in.Session), State: in.State, Model: in.Model, Reason: in.Reason, Focus: in.Focus,
			CallModel: func(ctx context.Context, system, text string) (sdk.Reply, error) {
				return protocol.CompactorAsk.Call(ctx, s.conn, protocol.SummaryParams{
					CallText: newCallText(in.Ref, text), System: system,
				})
			},
		})
	})
	protocol.Event.HandleInOrder(mux, func(event protocol.EventParams) (jsonrpc.None, error) {
		select {
		case s.events <- event:
		default: // the queue is full: drop the event instead of blocking the reader
		}
		return jsonrpc.None{}, nil
	})
}

func newCallParams(r protocol.Ref) protocol.CallParams { return protocol.CallParams{Call: r.Call} }

func newCallText(r protocol.Ref, text string) protocol.CallText {
	return protocol.CallText{CallParams: newCallParams(r), Text: text}
}

func (s *server) serveTools(mux jsonrpc.Mux) {
	registerHandler(mux, protocol.ToolsList, func(in protocol.Ref) (sdk.Discovery, error) {
		return findByName(s.Discoveries, in.Name, func(d sdk.Discovery) string { return d.ID })
	}, func(ctx context.Context, d sdk.Discovery, _ protocol.Ref) (protocol.ToolListing, error) {
		listing, err := d.Discover(ctx)
		for _, tool := range listing.Tools {
			s.discoveredTools.Store(tool.Spec.Name, tool)
		}
		return protocol.ToolListing{Tools: describeTools(listing.Tools), CachePolicy: listing.CachePolicy}, err
	})
	findTool := func(in protocol.ToolParams) (sdk.Tool, error) {
		registered, err := findByName(s.Tools, in.Name, func(t sdk.Tool) string { return t.Spec.Name })
		if discovered, ok := s.discoveredTools.Load(in.Name); err != nil && ok {
			return discovered.(sdk.Tool), nil
		}
		return registered, err
	}
	registerHandler(mux, protocol.ToolInspect, findTool,
		func(ctx context.Context, t sdk.Tool, in protocol.ToolParams) (sdk.Inspection, error) {
			return t.Inspect(s.newToolCall(ctx, in))
		})
	registerHandler(mux, protocol.ToolPreview, findTool,
		func(ctx context.Context, t sdk.Tool, in protocol.ToolParams) (view.View, error) {
			return t.Preview(ctx, s.newToolCall(ctx, in))
		})
	registerHandler(mux, protocol.ToolCall, findTool,
		func(ctx context.Context, t sdk.Tool, in protocol.ToolParams) (sdk.ToolResult, error) {
			return t.Call(ctx, s.newToolCall(ctx, in))
		})
}

func (s *server) newToolCall(ctx context.Context, in protocol.ToolParams) sdk.Call {
	return sdk.Call{
		ID: in.CallID, Session: s.newSession(in.Session), Input: in.Input, Dir: in.Dir, Credentials: s.Credentials,
		Progress: func(summary string, display view.View) {
			protocol.ToolProgress.Notify(s.conn, protocol.ProgressParams{
				CallParams: newCallParams(in.Ref), Summary: summary, View: display,
			})
		},
		MayRead: func(path string) bool {
			isAllowed, err := protocol.ToolMayRead.Call(ctx, s.conn, newCallText(in.Ref, path))
			return isAllowed && err == nil
		},
	}
}

func (s *server) runHook(ctx context.Context, h sdk.Hook, in protocol.HookParams) (sdk.HookVerdict, error) {
	session := s.newSession(in.Session)
	switch {
	case in.Point == protocol.AtSubmit && h.Submit != nil:
		return h.Submit(ctx, session, in.Input)
	case in.Point == protocol.AtBeforeTool && h.BeforeTool != nil:
		return h.BeforeTool(ctx, session, in.Use)
	case in.Point == protocol.AtAfterTool && h.AfterTool != nil:
		return h.AfterTool(ctx, session, in.Use, in.Result)
	case in.Point == protocol.AtStop && h.Stop != nil:
		return h.Stop(ctx, session, in.Blocks)
	}
	return sdk.HookVerdict{}, fmt.Errorf("hook %q has no function for the point %q", h.ID, in.Point)
}

// deliverEvents passes queued events to the hooks until s.ctx is canceled and the queue is empty.
func (s *server) deliverEvents() {
	for s.ctx.Err() == nil || len(s.events) > 0 {
		select {
		case event := <-s.events:
			for _, h := range s.Hooks {
				deliverEvent(h, s.newSession(event.Session), event)
			}
			if event.Kind == protocol.OnSession && !event.Begins {
				s.cancelSessionContext(event.Session)
			}
		case <-s.ctx.Done():
		}
	}
}

func deliverEvent(h sdk.Hook, s sdk.Session, event protocol.EventParams) {
	switch {
	case event.Kind == protocol.OnSession && h.OnSession != nil:
		h.OnSession(s, event.Begins)
	case event.Kind == protocol.OnTurn && h.OnTurn != nil:
		h.OnTurn(s, event.End)
	case event.Kind == protocol.OnCompaction && h.OnCompact != nil:
		h.OnCompact(s, event.Compaction)
	case event.Kind == protocol.OnFrame && h.OnFrame != nil:
		h.OnFrame(s, *event.Frame)
	}
}
