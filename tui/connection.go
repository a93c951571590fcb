package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/kernel/sdk"
	"weft/tui/inputqueue"
	"weft/tui/internal/task"
)

// A connection sends requests about the attached session, and delivers their results as messages.
type connection struct {
	ctx          context.Context
	client       sdk.Client
	state        *sdk.State // read only
	requestQueue task.Queue // requests that must reach the host in order
}

func (c *connection) submitPrompt(text string) tea.Cmd {
	sessionID := c.state.Header.ID
	return c.requestQueue.Add(func() tea.Msg {
		if err := c.client.Submit(c.ctx, sessionID, sdk.Input{Text: text}); err != nil {
			return restoreDraftMsg{text, err}
		}
		return nil
	})
}

// receiveUpdate waits for the attached session's next frames.
func (c *connection) receiveUpdate() tea.Cmd {
	sessionID := c.state.Header.ID
	return task.Run(func() tea.Msg {
		update, err := c.client.Next(c.ctx, sessionID)
		return sessionUpdateMsg{sessionID, update, err}
	})
}

// watchSessions waits until the list of open sessions is newer than revision.
func (c *connection) watchSessions(revision int64) tea.Cmd {
	return task.Run(func() tea.Msg {
		overview, err := c.client.Watch(c.ctx, revision)
		return sessionOverviewMsg{overview, err}
	})
}

// requestMenu requests the plugins' commands again, because a plugin may have discovered more.
func (c *connection) requestMenu(reloadAdapters bool) tea.Cmd {
	return task.Run(func() tea.Msg {
		menu, err := c.client.Menu(c.ctx)
		if err != nil {
			return task.ErrorMsg{Err: err}
		}
		return menuMsg{menu, reloadAdapters}
	})
}

// attachSession attaches to target, and then applies remainingEffects. blockID blocks input
// meanwhile, so that none reaches the previous session.
func (c *connection) attachSession(target sdk.Target, remainingEffects []sdk.Effect, blockID inputqueue.BlockID) tea.Cmd {
	result := sessionAttachedMsg{target: target, remainingEffects: remainingEffects, blockID: blockID}
	return c.requestQueue.Add(func() tea.Msg {
		result.state, result.err = c.client.Attach(c.ctx, target, clientCapabilities())
		return result
	})
}

// sendInterrupt bypasses requestQueue. If a prompt may still be in that queue, it
// queues a second interrupt after it.
func (c *connection) sendInterrupt(sendQueued bool) tea.Cmd {
	sessionID := c.state.Header.ID
	interrupt := func() tea.Msg { return task.ToMessage(c.client.Interrupt(c.ctx, sessionID, sendQueued)) }
	if c.requestQueue.IsBusy() && c.state.Turn == nil {
		return tea.Batch(task.Run(interrupt), c.requestQueue.Add(interrupt))
	}
	return task.Run(interrupt)
}

// withdrawEntry moves entry from the session's queue to the composer.
func (c *connection) withdrawEntry(entry sdk.QueueEntry) tea.Cmd {
	sessionID := c.state.Header.ID
	return c.requestQueue.Add(func() tea.Msg {
		if err := c.client.Withdraw(c.ctx, sessionID, entry.ID); err != nil {
			return task.ErrorMsg{Err: err}
		}
		return restoreDraftMsg{text: entry.Text()}
	})
}

// startAdapterJobs requests from plugins' adapters the renderings that the last paint lacked.
func (c *connection) startAdapterJobs(chooser *adapters.Chooser) tea.Cmd {
	var cmds []tea.Cmd
	for _, job := range chooser.TakeJobs() {
		cmds = append(cmds, task.Run(func() tea.Msg {
			job.Run(c.ctx, c.client.Render)
			return adapterJobDoneMsg{job}
		}))
	}
	return tea.Batch(cmds...)
}
