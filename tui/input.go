package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/tui/commands"
	"weft/tui/completion"
	"weft/tui/dialog"
	"weft/tui/paste"
	"weft/tui/search"
)

// processNextInput handles one queued input, or else steps the open screen. ok is
// false if there is nothing to do until the next message.
func (m *model) processNextInput() (cmd tea.Cmd, ok bool) {
	m.inputs.SyncHandoff(findOpenQuestionID(&m.state), m.screen != nil || m.state.Turn != nil || m.state.Pending != nil)
	if !m.mentionMenu.BlocksInput() {
		if msg, ok := m.inputs.Pop(); ok {
			return m.routeInput(msg), true
		}
	}
	if m.screen == nil {
		return nil, false
	}
	action, ok := m.screen.Step(m.screenEnv())
	return m.applyScreenAction(action), ok
}

func (m *model) routeInput(msg tea.Msg) tea.Cmd {
	if m.screen != nil {
		m.dialog.ResetInputDelay(time.Now()) // a key that was meant for the screen must not answer a question
		m.screen.QueueInput(msg)
		return nil
	}
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return tea.Batch(m.routeKey(msg), m.syncCompletion())
	case tea.PasteMsg:
		return m.routeStep(pasteTextMsg{msg.Content})
	case paste.Burst:
		m.dialog.Update(m.dialogEnv(), msg)
		m.inputs.PushFront(msg.Messages())
	case tea.MouseMsg:
		return m.applyAction(m.mouse.handleMouse(mouseEnv{m.lastFrame, m.transcriptWidth()}, msg))
	}
	return nil
}

// routeKey offers key to the components in the order of their priority, until one handles it.
func (m *model) routeKey(key tea.KeyPressMsg) tea.Cmd {
	keystroke := key.Keystroke()
	if keystroke != "ctrl+c" {
		m.interruptKeys.resetCancel()
	}
	if m.mouse.hasSelection && keystroke == "ctrl+c" {
		defer m.mouse.clearSelection()
		return m.applyAction(m.clipboard.copyText(m.transcript.SelectedText()))
	}
	m.mouse.clearSelection()
	for _, update := range []func(tea.Msg) (tea.Cmd, bool){m.updateSearch, m.updateFocus, m.updateCompletion, m.updateDialog} {
		if cmd, handled := update(key); handled {
			return cmd
		}
	}
	// During a turn, Esc with an empty draft interrupts instead of changing the vi mode.
	isInterrupt := keystroke == "esc" && m.draft.editor.Empty() && m.state.Turn != nil
	if m.draft.vi != nil && !isInterrupt && m.draft.vi.Press(&m.draft.editor, key) {
		return nil
	}
	// The quit key is an editing key while there is a draft, or a turn that quitting would stop.
	canQuit := m.draft.editor.Empty() && (m.state.Turn == nil || m.launch.Attached)
	if id, ok := m.catalog.FindActionForKey(keystroke); ok && (id != commands.Quit || canQuit) {
		return m.runBuiltin(id, "")
	}
	if line, ok := m.catalog.FindCommandForKey(keystroke); ok {
		return m.applyAction(m.dispatcher.runCommand(line, ""))
	}
	m.draft.editor.PressWith(m.catalog.EditingKeys(), key)
	return nil
}

func (m *model) searchEnv() search.Env {
	return search.Env{Items: m.state.Items, NextMatchKey: m.catalog.KeyHint(commands.Search)}
}

func (m *model) updateSearch(msg tea.Msg) (cmd tea.Cmd, handled bool) {
	if !m.search.IsOpen() {
		return nil, false
	}
	m.dialog.ResetInputDelay(time.Now())
	action := m.search.Update(m.ctx, m.searchEnv(), msg)
	return m.applySearchAction(action), action.Handled
}

func (m *model) applySearchAction(action search.Action) tea.Cmd {
	switch {
	case action.Closed:
		m.transcript.SetQuery("")
	case action.NoMatch:
		m.transcript.ClearMatch()
	case action.Match != nil:
		m.transcript.SetQuery(action.Query)
		m.transcript.ScrollToMatch(*action.Match)
	}
	return action.Cmd
}

func (m *model) updateFocus(msg tea.Msg) (cmd tea.Cmd, handled bool) {
	action := m.focus.Update(msg, m.transcript.Height())
	m.sidebar.Scroll(action.ScrollRows)
	return m.applyAction(m.dispatcher.runCommandLine(action.CommandLine)), action.Handled
}

func (m *model) dialogEnv() dialog.Env {
	return dialog.Env{
		SessionID: m.state.Header.ID, Questions: m.state.Questions, HasDraft: !m.draft.editor.Empty(),
		IsTurnRunning: m.state.Turn != nil, IsTranscriptAtEnd: m.transcript.IsFollowing(), Now: time.Now(),
	}
}

func (m *model) updateDialog(msg tea.Msg) (cmd tea.Cmd, handled bool) {
	action := m.dialog.Update(m.dialogEnv(), msg)
	switch {
	case action.Answer != nil:
		cmd = m.applyAction(m.dispatcher.sendAnswer(*action.Answer))
	case action.CopyText != "":
		cmd = m.applyAction(m.clipboard.copyText(action.CopyText))
	case action.InsertText != "":
		m.draft.editor.Insert(action.InsertText)
	}
	return cmd, action.Handled
}

// syncCompletion updates both completion menus for the current draft.
func (m *model) syncCompletion() tea.Cmd {
	env := completion.Env{
		Client: m.client, SessionID: m.state.Header.ID, Catalog: m.catalog,
		RecentCommands: m.preferences.RecentCommands(), Draft: &m.draft.editor, IsRecalling: m.draft.history.IsRecalling(),
	}
	commandCmd := m.applyCompletionAction(m.commandMenu.Sync(m.ctx, env))
	return tea.Batch(commandCmd, m.applyCompletionAction(m.mentionMenu.Sync(m.ctx, env)))
}

func (m *model) updateCompletion(msg tea.Msg) (cmd tea.Cmd, handled bool) {
	action := m.commandMenu.Update(m.catalog, msg)
	if !action.Handled {
		action = m.mentionMenu.Update(msg)
	}
	return m.applyCompletionAction(action), action.Handled
}

func (m *model) applyCompletionAction(action completion.Action) tea.Cmd {
	if action.SetDraft != nil {
		m.draft.editor.SetText(*action.SetDraft)
	}
	switch {
	case action.Replace != nil:
		m.draft.editor.ReplaceBefore(action.Replace.ByteCount, action.Replace.Text)
	case action.RunCommand != "":
		return m.applyAction(m.dispatcher.chooseCommand(action.RunCommand))
	case action.Submit:
		return m.applyAction(m.draft.submitDraft())
	case action.RefreshMenu:
		return m.connection.requestMenu(false)
	case action.CompleteBuiltin == commands.Theme:
		m.commandMenu.SetArguments(m.theme.ListOptions())
	}
	return action.Cmd
}

// pasteIntoField offers text to the search bar, and then to the dialog.
func (m *model) pasteIntoField(text string) (cmd tea.Cmd, handled bool) {
	msg := tea.PasteMsg{Content: text}
	if cmd, handled := m.updateSearch(msg); handled {
		return cmd, true
	}
	return m.updateDialog(msg)
}
