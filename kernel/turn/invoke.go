package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/toolcatalog"
)

// InvokeTool authorizes, runs and records a call that the model did not make. A denial is an error. It calls
// onAuthorized immediately before the tool runs.
func InvokeTool(
	ctx context.Context, s *session.Session, setup Setup, tool string, input json.RawMessage, onAuthorized func() error,
) (result sdk.ToolResult, err error) {
	t := &turn{
		session: s, plugins: setup.Plugins, catalog: setup.Catalog,
		workingDir: setup.WorkingDir, hooks: hookRunner{s, setup.Plugins.Hooks()},
	}
	t.ledger, t.lineage = setup.Ledger, listLineage(s)
	t.tools, err = t.catalog.Pin(ctx, toolcatalog.Request{
		Choice: setup.Tools, IsDenied: newDeniedToolFilter(t.plugins),
		Timeout: setup.ToolsTimeout, Retry: func(sdk.Retry) {},
	})
	if err != nil {
		return result, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := t.routeCalls(ctx, []sdk.ContentBlock{{CallID: "call_" + rand.Text(), Tool: tool, Input: input}})[0]
	formatTitle := func() string { return strings.TrimSpace(c.Tool + " " + c.Title) }
	c.showProgress = func(p sdk.Progress) {
		s.Broadcast(sdk.Frame{Pending: &sdk.Record{Title: formatTitle(), Summary: p.Summary, Display: p.View}})
	}
	err = t.prepareCall(ctx, c, stop)
	if err == nil {
		err = t.authorizeCall(ctx, c)
	}
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return result, err
	}
	if err := onAuthorized(); err != nil {
		return result, err
	}
	result, verdict, finished := t.runTool(ctx, c)
	s.Broadcast(sdk.Frame{Pending: &sdk.Record{}})
	if !finished || ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if verdict.Action == sdk.ActionBlock {
		err = verdict.toError()
	}
	recordErr := s.AddRecord(sdk.Record{
		Title: formatTitle(), Summary: result.Summary, IsError: result.IsError,
		Display: result.Display, Cost: result.Cost,
	})
	return result, cmp.Or(recordErr, err)
}
