// Package childsession runs one turn in a child session, for a sub-agent or a workflow step.
package childsession

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const (
	// updateInterval coalesces the updates for streamed text, which progress views do not show.
	updateInterval  = 250 * time.Millisecond
	stopJobsTimeout = 10 * time.Second
)

// A Child is an open session and the client that receives its updates.
type Child struct {
	Session sdk.Session

	host               sdk.Host
	sessions           sdk.Sessions
	client             sdk.Client
	disconnect         func()
	inheritedItemCount int // items that were present at Open
	inheritedCost      float64

	mu    sync.Mutex
	state sdk.State
}

// Open attaches to a new session, or to one that was derived.
func Open(ctx context.Context, host sdk.Host, target sdk.Target) (*Child, error) {
	sessions, err := sdk.SessionsService.Lookup(host)
	if err != nil {
		return nil, err
	}
	c := &Child{host: host, sessions: sessions}
	c.client, c.disconnect = sessions.Connect()
	c.state, err = c.client.Attach(ctx, target, sdk.Capabilities{MinUpdateInterval: updateInterval})
	if err != nil {
		c.disconnect()
		return nil, err
	}
	c.inheritedItemCount, c.inheritedCost = len(c.state.Items), c.state.Cost
	c.Session, err = host.Session(c.state.Header.ID)
	if err == nil {
		err = c.Session.Rename(target.Child.Title)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close(ctx))
	}
	return c, nil
}

// State returns a copy of the session state without the items and the cost that were present at Open.
func (c *Child) State() *sdk.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.excludeInherited(c.state.Clone())
}

func (c *Child) excludeInherited(state sdk.State) *sdk.State {
	state.Items, state.Cost = state.Items[min(c.inheritedItemCount, len(state.Items)):], state.Cost-c.inheritedCost
	return &state
}

// Close detaches from the session and disconnects the client.
func (c *Child) Close(ctx context.Context) error {
	defer c.disconnect()
	return c.client.Detach(ctx, c.state.Header.ID)
}

// RunTurn submits prompt, waits for the turn to end, and then stops the child's jobs. It
// interrupts the turn when ctx ends, and stops waiting only when lifetimeCtx ends.
func (c *Child) RunTurn(ctx, lifetimeCtx context.Context, prompt string, progress func(*sdk.State)) error {
	defer c.stopJobs(lifetimeCtx)
	id := c.Session.ID()
	if err := c.client.Submit(ctx, id, sdk.Input{Text: prompt}); err != nil {
		return err
	}
	// Fails only if the session has closed.
	defer context.AfterFunc(ctx, func() { _ = c.client.Interrupt(lifetimeCtx, id, false) })()
	if state, err := c.Session.State(); err == nil && state.Turn == nil && c.excludeInherited(state).LastTurnEnd() == nil {
		return errors.New("a hook sent its prompt to another session")
	}
	for {
		if err := c.applyNextUpdate(lifetimeCtx); err != nil {
			return err
		}
		state := c.excludeInherited(c.state)
		switch end := state.LastTurnEnd(); {
		case end == nil:
			progress(state)
		case end.Outcome == sdk.TurnInterrupted:
			return sdk.ErrInterrupted
		case end.Error != nil:
			return end.Error
		case len(state.Queue) == 0: // otherwise the user has queued more input
			return nil
		}
	}
}

func (c *Child) applyNextUpdate(ctx context.Context) error {
	update, err := c.client.Next(ctx, c.Session.ID())
	c.mu.Lock()
	defer c.mu.Unlock()
	update.Apply(&c.state)
	return err
}

// stopJobs stops the child's background jobs, which no client would see after it ends.
func (c *Child) stopJobs(ctx context.Context) {
	jobs, err := services.JobsKey.LookupForSession(c.sessions, c.Session.ID())
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stopJobsTimeout)
	defer cancel()
	if err := jobs.StopAll(ctx, c.Session.ID()); err != nil {
		c.Session.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("stop background jobs: %w", err)))
	}
}

// DescribeWorktreeChanges returns a description of the changes in
// the child's worktree, and of their location. Both the user and the model read it.
func (c *Child) DescribeWorktreeChanges(ctx context.Context) string {
	inspector, err := services.WorktreeInspectorKey.Lookup(c.host)
	worktreeDir := c.state.Header.Worktree
	if err != nil {
		return ""
	}
	switch state, err := inspector.Inspect(ctx, worktreeDir); {
	case err != nil:
		return fmt.Sprintf("The git worktree %s could not be inspected: %v.", worktreeDir, err)
	case state.ChangeSummary == "":
		return "The git worktree has no changes."
	default:
		return fmt.Sprintf(
			"The changes (%s) are not merged. They are on the branch %s in the git worktree %s.",
			state.ChangeSummary, state.Branch, worktreeDir,
		)
	}
}

// Calls returns the tool calls in state, in order.
func Calls(state *sdk.State) (calls []*sdk.CallItem) {
	for _, item := range state.Items {
		if item.Call != nil {
			calls = append(calls, item.Call)
		}
	}
	return calls
}

// FinalReplyText returns the text of the latest non-empty reply. It
// joins replies that the output token limit split.
func FinalReplyText(state *sdk.State) (text string) {
	for _, item := range slices.Backward(state.Items) {
		switch r := item.Reply; {
		case r == nil:
		case strings.TrimSpace(text) == "", r.Stop == sdk.StopLength:
			text = r.Text() + text
		default:
			return strings.TrimSpace(text)
		}
	}
	return strings.TrimSpace(text)
}
