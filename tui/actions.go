package tui

import (
	tea "charm.land/bubbletea/v2"

	"weft/tui/commands"
	"weft/tui/internal/widget"
	"weft/tui/screen"
	"weft/tui/theming"
)

// runBuiltin performs the action id. args is empty unless its slash command was given arguments.
func (m *model) runBuiltin(id commands.ID, args string) tea.Cmd {
	switch id {
	case commands.Send:
		// A trailing backslash replaces Shift+Enter, which some terminals cannot report.
		if !m.draft.editor.BreakAtBackslash() {
			return m.applyAction(m.draft.submitDraft())
		}
	case commands.Newline:
		m.draft.editor.Insert("\n")
	case commands.Interrupt:
		isBusy := m.state.Turn != nil || m.dispatcher.isCommandRunning() || !m.draft.editor.Empty()
		return m.applyAction(m.interruptKeys.handleEscape(&m.catalog, isBusy))
	case commands.Palette:
		return tea.Batch(m.connection.requestMenu(false), m.openLocalScreen(m.pickers.newPalette()))
	case commands.Help:
		return m.openLocalScreen(screen.Local{Scene: m.catalog.BuildHelpScene()})
	case commands.Theme:
		if args != "" {
			return m.updateTheme(theming.SelectMsg{Name: args})
		}
		return m.openLocalScreen(m.theme.NewPicker())
	case commands.Sessions:
		return m.openLocalScreen(m.pickers.newSessionSwitcher())
	case commands.Search:
		return m.applySearchAction(m.search.Open(m.ctx, m.searchEnv(), args))
	case commands.CopyAnswer:
		return m.applyAction(m.clipboard.copyText(findLastAnswer(&m.state)))
	case commands.CopyCode:
		return m.applyAction(m.clipboard.copyCodeBlock(&m.state))
	case commands.History:
		return m.applyAction(m.draft.openHistoryPicker(m.state.Items))
	case commands.Editor:
		return m.applyAction(m.externalEditor.editDraft(m.ctx, m.draft.store.Path()+".md", m.draft.editor.Text()))
	case commands.Paste:
		return m.applyAction(m.clipboard.readClipboard())
	case commands.Stash:
		return m.applyAction(m.draft.swapStash())
	case commands.Vi:
		return m.applyAction(m.draft.toggleVi())
	case commands.Focus:
		m.focus.Activate()
	case commands.Sidebar:
		m.sidebar.ToggleHidden()
	case commands.Cancel:
		selectedText := m.draft.editor.TakeSelection()
		return m.applyAction(m.interruptKeys.handleCancel(selectedText, !m.draft.editor.Empty()))
	case commands.Up:
		if queued := listQueuedInputs(&m.state); len(queued) > 0 && m.draft.editor.Empty() {
			return m.connection.withdrawEntry(queued[len(queued)-1])
		}
		m.draft.moveCursorOrRecall(-1, m.state.Items)
	case commands.Down:
		m.draft.moveCursorOrRecall(1, m.state.Items)
	case commands.PageUp:
		m.transcript.Scroll(widget.ScrollRows("pgup", m.transcript.Height()))
	case commands.PageDown:
		m.transcript.Scroll(widget.ScrollRows("pgdown", m.transcript.Height()))
	case commands.PreviousPrompt:
		m.transcript.JumpToPrompt(-1)
	case commands.NextPrompt:
		m.transcript.JumpToPrompt(1)
	case commands.Top:
		m.transcript.ScrollToTop()
	case commands.Bottom:
		m.transcript.ScrollToEnd()
	case commands.Expand:
		m.transcript.ToggleExpanded()
	case commands.Redraw:
		m.term.Redraw()
	case commands.Suspend:
		return m.suspendProcess()
	case commands.Quit:
		return m.applyAction(m.pickers.requestQuit(m.launch.Attached))
	}
	return nil
}

func (m *model) suspendProcess() tea.Cmd {
	if err := m.term.Suspend(m.ctx); err != nil {
		return m.exitWithError(err)
	}
	m.width, m.height = m.term.Size()
	return nil
}
