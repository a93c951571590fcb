package tui

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/kernel/sdk"
	"weft/tui/internal/task"
	"weft/tui/theming"
)

func (m *model) handleSessionUpdate(msg sessionUpdateMsg) tea.Cmd {
	switch {
	case msg.sessionID != m.state.Header.ID:
		return nil
	case msg.err != nil:
		return m.exitWithError(msg.err)
	}
	previousRevision, previousGeneration := m.state.Config.Revision, m.state.Generation
	msg.update.Apply(&m.state)
	if m.screen != nil {
		m.screen.QueueUpdate(msg.update)
	}
	for _, input := range slices.Backward(m.state.CanceledSince(previousGeneration)) {
		m.draft.prependToDraft(input.Draft())
		m.interruptKeys.resetCancel() // the next Ctrl+C clears the draft
	}
	if previousRevision != m.state.Config.Revision {
		return tea.Batch(m.connection.receiveUpdate(), m.connection.requestMenu(true))
	}
	return m.connection.receiveUpdate()
}

func (m *model) handleSessionOverview(msg sessionOverviewMsg) tea.Cmd {
	if msg.err != nil {
		return m.exitWithError(msg.err)
	}
	alerts := m.sessions.Update(msg.overview, m.state.Header.ID).Alerts
	m.pickers.refreshPicker(m.screen)
	sendAlerts(m.term, &m.notifier, alerts)
	watchCmd := m.connection.watchSessions(msg.overview.Revision)
	if len(alerts) == 0 {
		return watchCmd
	}
	return tea.Batch(watchCmd, m.showStatus(alerts[len(alerts)-1]))
}

func (m *model) handleMenu(msg menuMsg) tea.Cmd {
	if len(msg.menu.Commands) != len(m.catalog.PluginCommands()) {
		m.commandMenu.Invalidate()
	}
	m.catalog.SetMenu(msg.menu)
	m.pickers.refreshPicker(m.screen)
	if !msg.reloadAdapters {
		return nil
	}
	m.chooser = adapters.NewChooser(msg.menu.Adapters)
	return m.updateTheme(theming.ChooserMsg{Chooser: m.chooser})
}

func (m *model) handleSessionAttached(msg sessionAttachedMsg) tea.Cmd {
	m.inputs.Unblock(msg.blockID)
	closeCmd := m.closeScreen()
	if errors.Is(msg.err, sdk.ErrInUse) {
		return tea.Batch(closeCmd, m.openLocalScreen(newForkPrompt(msg.target, msg.err)))
	}
	if msg.err != nil {
		m.showError(msg.err)
		return closeCmd
	}
	previousID := m.state.Header.ID
	m.sessions.RecordVisit(&m.state)
	m.applySearchAction(m.search.Close())
	m.setState(msg.state)
	m.draft.history.ResetRecall()
	m.transcript.Reset()
	m.draft.restoreDisplacedDraft(m.state.Header.ID, m.sessions.PreviousID())
	detachCmd := task.Run(func() tea.Msg { return task.ToMessage(m.client.Detach(m.ctx, previousID)) })
	return tea.Batch(closeCmd, m.connection.receiveUpdate(), m.connection.requestMenu(false), m.applyAction(m.dispatcher.applyEffects(msg.remainingEffects)), detachCmd)
}

// listQueuedInputs returns the entries of the session's queue that the user typed.
func listQueuedInputs(state *sdk.State) []sdk.QueueEntry {
	return slices.DeleteFunc(slices.Clone(state.Queue), func(entry sdk.QueueEntry) bool { return entry.Text() == "" })
}

func findOpenQuestionID(state *sdk.State) string {
	if len(state.Questions) == 0 {
		return ""
	}
	return state.Questions[0].ID
}
