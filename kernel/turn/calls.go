package turn

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/kernel/session"
	"weft/kernel/toolcatalog"
)

const maxParallelCalls = 10

// A call is one tool call on its way from the model to its result.
type call struct {
	sdk.ToolUse
	tool *toolcatalog.Tool
	// pluginRequest is set, and tool is nil, for a call that a plugin makes itself.
	pluginRequest    sdk.AuthorizeRequest
	prompted         bool
	routingErr       error
	forwarded        bool
	rewritten        bool
	hookPromptReason string // why a hook requires a permission prompt
	showProgress     func(sdk.Progress)
	mayRead          func(path string) bool
	contextMessages  []sdk.ContextMessage
	result           sdk.ToolResult
}

// runCalls runs a reply's calls in order, and adjacent concurrent calls in parallel. It returns them in the
// order of blocks. The reducer adds results for calls that an error or an interrupt leaves unstarted.
func (t *turn) runCalls(ctx context.Context, blocks []sdk.ContentBlock) ([]*call, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	semaphore := make(chan struct{}, maxParallelCalls)
	calls := t.routeCalls(ctx, blocks)
	var pending pendingWrites
	for index, c := range calls {
		if ctx.Err() != nil {
			break
		}
		rejectErr := t.prepareCall(ctx, c, stop)
		if rejectErr == nil && len(c.Subjects.Writes) > 0 {
			c.PendingWrites = t.listPendingWrites(ctx, &pending, calls, index)
		}
		if rejectErr == nil && !c.Traits.Concurrent {
			running.Wait() // also so that its preview sees what earlier calls did
		}
		if rejectErr == nil {
			rejectErr = t.authorizeCall(ctx, c)
		}
		switch {
		case ctx.Err() != nil:
		case rejectErr != nil:
			c.result = newRejectedResult(rejectErr)
			t.appendFrame(stop, sdk.Frame{CallEnd: &sdk.CallEnd{CallID: c.CallID, Title: c.Title, ToolResult: c.result}})
		case c.Traits.Concurrent:
			semaphore <- struct{}{}
			running.Go(func() {
				err := session.RecoverPanic(func() error { t.executeCall(ctx, c, stop); return nil })
				if err != nil {
					stop(err)
				}
				<-semaphore
			})
		default:
			t.executeCall(ctx, c, stop)
		}
	}
	running.Wait()
	return calls, context.Cause(ctx)
}

// routeCalls resolves the calls that a ToolFinder forwards, and lets the catalog retry failed discoveries
// before any call runs.
func (t *turn) routeCalls(ctx context.Context, blocks []sdk.ContentBlock) (calls []*call) {
	var names []string
	for _, b := range blocks {
		c := &call{CallID: b.CallID, Tool: b.Tool, Input: b.Input}
		c.showProgress = func(p sdk.Progress) { t.session.Broadcast(sdk.Frame{Progress: &p}) }
		if tool, err := t.tools.Route(b.Tool); err == nil && tool.Finder != nil && tool.Finder.Forward != nil {
			c.routingErr = tool.Owner.Do(func() (err error) {
				c.Tool, c.Input, err = tool.Finder.Forward(b.Input)
				return err
			})
			c.forwarded = true
		}
		calls, names = append(calls, c), append(names, cmp.Or(c.Tool, b.Tool))
	}
	t.tools = t.catalog.Recover(ctx, t.tools, names)
	return calls
}

// appendFrame stops the turn if the frame cannot be stored.
func (t *turn) appendFrame(stop context.CancelCauseFunc, f sdk.Frame) (ok bool) {
	err := t.session.Append(f)
	if err != nil {
		stop(err)
	}
	return err == nil
}

// prepareCall finds the tool of c, validates its input and runs the BeforeTool hooks.
func (t *turn) prepareCall(ctx context.Context, c *call, stop context.CancelCauseFunc) (err error) {
	c.tool, err = t.tools.Route(c.Tool)
	if err != nil || c.routingErr != nil {
		return cmp.Or(c.routingErr, err)
	}
	c.Dir = t.workingDir(t.session)
	if err := t.inspectCall(ctx, c); err != nil {
		return err
	}
	verdict, err := t.applyBeforeToolHooks(ctx, c)
	c.contextMessages = verdict.contextMessages
	if verdict.Action == sdk.ActionBlock {
		stop(err)
	}
	if err != nil || verdict.Input == nil {
		return err
	}
	c.Input, c.rewritten = verdict.Input, true
	return t.inspectCall(ctx, c)
}

func (t *turn) inspectCall(ctx context.Context, c *call) (err error) {
	if err := c.tool.Validate(c.Input); err != nil || c.tool.Inspect == nil {
		return err
	}
	call := t.newToolCall(c)
	c.Inspection, err = registry.CallWithGrace(ctx, c.tool.Owner, 0, func() (sdk.Inspection, error) {
		return c.tool.Inspect(call)
	})
	return err
}

func (t *turn) newToolCall(c *call) sdk.Call {
	return sdk.Call{
		ID: c.CallID, Session: t.session.PluginHandle(c.tool.Owner.ID), Input: c.Input,
		Dir: c.Dir, Credentials: c.tool.Owner.Credentials, Deferred: t.tools.Deferred,
		MayRead: func(path string) bool { return c.mayRead != nil && c.mayRead(path) },
		Progress: func(summary string, v view.View) {
			c.showProgress(sdk.Progress{
				CallID: c.CallID, Summary: summary, View: t.session.ValidateView(c.tool.Owner.ID, v),
			})
		},
	}
}

func (t *turn) executeCall(ctx context.Context, c *call, stop context.CancelCauseFunc) {
	start := &sdk.CallStart{
		CallID: c.CallID, Title: c.Title, ReadOnly: c.Traits.Trusted && c.Traits.ReadOnly && len(c.Subjects.Reads) > 0,
	}
	start.Kind, start.Subjects = c.Kind, c.Subjects
	if c.rewritten {
		start.Input = c.Input
	}
	if c.forwarded {
		start.Title = strings.TrimSpace(c.Tool + " " + c.Title)
	}
	if ctx.Err() != nil || !t.appendFrame(stop, sdk.Frame{CallStart: start}) {
		return
	}
	result, verdict, finished := t.runTool(ctx, c)
	if !finished {
		return // sdk.State.Apply adds an "interrupted" result
	}
	c.result, c.contextMessages = result, append(c.contextMessages, verdict.contextMessages...)
	end := &sdk.CallEnd{CallID: c.CallID, ToolResult: result}
	if err := t.session.AppendWithRetry(sdk.Frame{CallEnd: end}); err != nil {
		stop(err)
	}
	switch {
	case verdict.Action == sdk.ActionBlock:
		stop(verdict.toError())
	case verdict.isRefusal():
		c.contextMessages = append(c.contextMessages, sdk.ContextMessage{
			Source: verdict.hookName, Text: fmt.Sprintf("About the %s call: %s", c.Tool, verdict.Reason),
		})
	}
}

// runTool runs an authorized call between its BeforeRun and AfterTool hooks.
func (t *turn) runTool(ctx context.Context, c *call) (result sdk.ToolResult, verdict combinedVerdict, finished bool) {
	runAfter, err := t.hooks.beforeRun(ctx, c.ToolUse)
	defer runAfter()
	if err != nil {
		return sdk.ErrorResult(err), verdict, ctx.Err() == nil
	}
	callCtx := ctx
	if !c.Traits.Interruptible {
		callCtx = context.WithoutCancel(ctx)
	}
	result, err = registry.CallWithGrace(callCtx, c.tool.Owner, interruptGrace, func() (sdk.ToolResult, error) {
		return c.tool.Call(callCtx, t.newToolCall(c))
	})
	t.chargeResult(&result)
	if err != nil && callCtx.Err() != nil {
		return result, verdict, false
	}
	if err == nil {
		result.Images, err = t.session.StoreImages(result.Images)
	}
	if err != nil {
		cost := result.Cost
		result = sdk.ErrorResult(err)
		result.Cost = cost
	}
	result = truncateResult(result)
	result.Display = t.session.ValidateView(c.tool.Owner.ID, result.Display)
	verdict = t.hooks.afterTool(ctx, c.ToolUse, result)
	if verdict.Output != nil {
		result.Text, result.Images = *verdict.Output, nil
		result = truncateResult(result)
	}
	return result, verdict, true
}

// truncateResult removes the middle of a text longer than [sdk.MaxResultBytes]. Both the user and the model
// read the note that replaces it.
func truncateResult(r sdk.ToolResult) sdk.ToolResult {
	const retainedBytes = sdk.MaxResultBytes/2 - 100
	if len(r.Text) > sdk.MaxResultBytes {
		omittedBytes := len(r.Text) - 2*retainedBytes
		r.Text = fmt.Sprintf("%s\n[%d bytes left out: the result exceeds %d KiB]\n%s", r.Text[:retainedBytes],
			omittedBytes, sdk.MaxResultBytes>>10, r.Text[retainedBytes+omittedBytes:])
	}
	r.Text = strings.ToValidUTF8(r.Text, "?")
	return r
}
