package processplugin

import (
	"context"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/view"
)

// This file adapts the contributions that run during a turn.

func (p *Plugin) adaptTool(t protocol.Tool) sdk.Tool {
	params := func(c sdk.Call) (protocol.ToolParams, func()) {
		ref, done := registerCall(p, t.Name, c.Session, c)
		return protocol.ToolParams{Ref: ref, CallID: c.ID, Dir: c.Dir, Input: c.Input}, done
	}
	t.Traits.Interruptible = true // otherwise a hung program could not be interrupted
	tool := sdk.Tool{
		Spec: t.Spec(), OptIn: t.OptIn,
		Inspect: func(c sdk.Call) (sdk.Inspection, error) {
			if !t.Inspect {
				return sdk.Inspection{Traits: t.Traits}, nil
			}
			in, done := params(c)
			defer done()
			inspection, err := callMethod(context.Background(), p, protocol.ToolInspect, in)
			inspection.Traits.Interruptible = true
			return inspection, err
		},
		Call: func(ctx context.Context, c sdk.Call) (sdk.ToolResult, error) {
			in, done := params(c)
			defer done()
			return callMethod(ctx, p, protocol.ToolCall, in)
		},
	}
	if t.Preview {
		tool.Preview = func(ctx context.Context, c sdk.Call) (view.View, error) {
			in, done := params(c)
			defer done()
			return callMethod(ctx, p, protocol.ToolPreview, in)
		}
	}
	return tool
}

func (p *Plugin) adaptToolSource(source protocol.Named) sdk.Discovery {
	return sdk.Discovery{ID: source.ID, Discover: func(ctx context.Context) (sdk.ToolListing, error) {
		listing, err := callMethod(ctx, p, protocol.ToolsList, protocol.Ref{Name: source.ID})
		return sdk.ToolListing{Tools: mapSlice(listing.Tools, p.adaptTool), CachePolicy: listing.CachePolicy}, err
	}}
}

func (p *Plugin) adaptHook(h protocol.Hook) sdk.Hook {
	decide := func(ctx context.Context, s sdk.Session, params protocol.HookParams) (sdk.HookVerdict, error) {
		params.Ref = newRef(h.ID, s)
		return callMethod(ctx, p, protocol.HookDecide, params)
	}
	hook := sdk.Hook{ID: h.ID, Match: h.Match, Timeout: millisecondsOrDefault(h.TimeoutMS, 0)}
	if slices.Contains(h.Points, protocol.AtSubmit) {
		hook.Submit = func(ctx context.Context, s sdk.Session, in sdk.Input) (sdk.HookVerdict, error) {
			return decide(ctx, s, protocol.HookParams{Point: protocol.AtSubmit, Input: in})
		}
	}
	if slices.Contains(h.Points, protocol.AtBeforeTool) {
		hook.BeforeTool = func(ctx context.Context, s sdk.Session, use sdk.ToolUse) (sdk.HookVerdict, error) {
			return decide(ctx, s, protocol.HookParams{Point: protocol.AtBeforeTool, Use: use})
		}
	}
	if slices.Contains(h.Points, protocol.AtAfterTool) {
		hook.AfterTool = func(ctx context.Context, s sdk.Session, use sdk.ToolUse,
			result sdk.ToolResult) (sdk.HookVerdict, error) {
			return decide(ctx, s, protocol.HookParams{Point: protocol.AtAfterTool, Use: use, Result: result})
		}
	}
	if slices.Contains(h.Points, protocol.AtStop) {
		hook.Stop = func(ctx context.Context, s sdk.Session, blockCount int) (sdk.HookVerdict, error) {
			return decide(ctx, s, protocol.HookParams{Point: protocol.AtStop, Blocks: blockCount})
		}
	}
	return hook
}

func (p *Plugin) newObserverHook() sdk.Hook {
	send := func(s sdk.Session, event protocol.EventParams) {
		if !slices.Contains(p.manifest.Events, event.Kind) {
			return
		}
		// connect has reported any failure. Events are dropped while the program is not running.
		if run, err := p.connect(context.Background()); err == nil {
			event.Session = s.ID()
			protocol.Event.Notify(run.conn, event)
		}
	}
	hook := sdk.Hook{
		ID:        "events",
		OnSession: func(s sdk.Session, open bool) { send(s, protocol.EventParams{Kind: protocol.OnSession, Begins: open}) },
		OnTurn: func(s sdk.Session, end *sdk.TurnEnd) {
			send(s, protocol.EventParams{Kind: protocol.OnTurn, Begins: end == nil, End: end})
		},
		OnCompact: func(s sdk.Session, done *sdk.Compaction) {
			send(s, protocol.EventParams{Kind: protocol.OnCompaction, Begins: done == nil, Compaction: done})
		},
	}
	if slices.Contains(p.manifest.Events, protocol.OnFrame) {
		hook.OnFrame = func(s sdk.Session, f sdk.Frame) { send(s, protocol.EventParams{Kind: protocol.OnFrame, Frame: &f}) }
	}
	return hook
}

func (p *Plugin) adaptContext(c protocol.Context) sdk.ContextContributor {
	return sdk.ContextContributor{ID: c.ID, Placement: c.Placement, Order: c.Order,
		Contribute: func(ctx context.Context, s sdk.Session) (string, error) {
			result, err := callMethod(ctx, p, protocol.ContextContribute, newRef(c.ID, s))
			return result.Text, err
		}}
}

func (p *Plugin) adaptCompactor(c protocol.Named) sdk.Compactor {
	return sdk.Compactor{ID: c.ID, Compact: func(ctx context.Context, req sdk.CompactRequest) (sdk.Compaction, error) {
		ref, done := registerCall(p, c.ID, req.Session, req)
		defer done()
		return callMethod(ctx, p, protocol.Compact, protocol.CompactParams{Ref: ref, State: req.State, Model: req.Model,
			Reason: req.Reason, Focus: req.Focus})
	}}
}
