package agents

import (
	"context"
	"errors"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/tasks/internal/childsession"
)

// interruptTimeout is shorter than the kernel's timeout for a tool after an
// interrupt. The kernel would drop a later result, including its cost.
const interruptTimeout = 1500 * time.Millisecond

// A subAgent is one run of a sub-agent.
type subAgent struct {
	*childsession.Child
	host     sdk.Host
	isolated bool
}

func (p *Plugin) openSubagent(ctx context.Context, r role, title string, isolated bool) (subAgent, error) {
	c, err := childsession.Open(
		ctx, p.host,
		sdk.Target{
			Worktree: isolated, Child: &sdk.ChildSpec{Parent: r.Parent, Kind: sdk.KindAgent, Agent: r.Name, Title: title},
		},
	)
	if err != nil {
		return subAgent{}, err
	}
	if err := sdk.SaveLocal(c.Session, roleKey, savedVersion, r); err != nil {
		return subAgent{}, errors.Join(err, c.Close(ctx))
	}
	c.Session.PublishConfig()
	r.publishStatus(c.Session)
	return subAgent{c, p.host, isolated}, nil
}

// runToCompletion always returns a result, since a failed sub-agent also has a cost and a transcript.
func (c subAgent) runToCompletion(ctx context.Context, call sdk.Call, prompt string) sdk.ToolResult {
	done := make(chan sdk.ToolResult, 1)
	c.host.Go(func(lifetimeCtx context.Context) {
		err := c.RunTurn(ctx, lifetimeCtx, prompt, func(state *sdk.State) { call.Progress(c.renderProgress(state)) })
		worktreeNote := ""
		if c.isolated {
			worktreeNote = c.DescribeWorktreeChanges(lifetimeCtx)
		}
		if err := c.Close(lifetimeCtx); err != nil {
			call.Session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
		}
		done <- c.buildResult(err, worktreeNote)
	})
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
	}
	select {
	case result := <-done:
		return result
	case <-time.After(interruptTimeout):
		return c.buildResult(sdk.ErrInterrupted, "")
	}
}
