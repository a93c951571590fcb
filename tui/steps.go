package tui

import (
	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/tui/commands"
	"weft/tui/completion"
	"weft/tui/screen"
)

// An action is a component's result: the messages that the root model routes in order, before
// it paints. An element may also be a [tea.Cmd] to start, an [sdk.Frame] to apply locally, or
// an [sdk.ScreenRef] or [screen.Local] to open.
type action []tea.Msg

// The steps of actions.
type (
	sendTextMsg   struct{ text string }
	runBuiltinMsg struct {
		id   commands.ID
		args string
	}
	runCommandMsg struct {
		line      sdk.CommandLine
		typedText string
	}
	attachSessionMsg struct {
		target           sdk.Target
		remainingEffects []sdk.Effect
	}
	effectsMsg        []sdk.Effect
	startupMsg        struct{ remainingCommands []sdk.CommandSpec }
	commandMessageMsg struct{ text string }
	interruptMsg      struct{ sendQueued bool }
	beginHandoffMsg   struct{}
	closeScreenMsg    struct{}
	exitMsg           struct{ err error }
	readSizeMsg       struct{}

	clearDraftMsg   struct{}
	setDraftMsg     struct{ text string }
	replaceDraftMsg struct{ text string } // saves the displaced draft for the previous session
	prefixDraftMsg  struct{ prefix string }
	pasteTextMsg    struct{ text string }    // for the component that has the focus
	pasteImageMsg   struct{ mention string } // for the component that has the focus
	insertPasteMsg  struct{ text string }    // for the composer
	insertImageMsg  struct{ mention string } // for the composer

	clickMsg         struct{ completion.ClickMsg }
	scrollToEndMsg   struct{}
	scrollSidebarMsg struct{ rows int }
	scrollDialogMsg  struct{ rows int } // scrolls the transcript if the dialog cannot scroll
)

func (m *model) applyAction(steps action) tea.Cmd {
	var cmds []tea.Cmd
	for _, step := range steps {
		cmds = append(cmds, m.routeMessage(step))
	}
	return tea.Batch(cmds...)
}

// routeStep passes one element of an action to its receiver.
func (m *model) routeStep(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.Cmd:
		return msg
	case sdk.Frame:
		m.state.Apply(msg)
	case sdk.ScreenRef:
		return m.openPluginScreen(msg)
	case screen.Local:
		return m.openLocalScreen(msg)
	case closeScreenMsg:
		return m.closeScreen()
	case exitMsg:
		return m.exitWithError(msg.err)
	case readSizeMsg:
		m.width, m.height = m.term.Size()

	// Commands.
	case sendTextMsg:
		return m.applyAction(m.dispatcher.sendText(msg.text))
	case runBuiltinMsg:
		return m.runBuiltin(msg.id, msg.args)
	case runCommandMsg:
		return m.applyAction(m.dispatcher.runCommand(msg.line, msg.typedText))
	case attachSessionMsg:
		return m.connection.attachSession(msg.target, msg.remainingEffects, m.inputs.Block())
	case effectsMsg:
		return m.applyAction(m.dispatcher.applyEffects(msg))
	case startupMsg:
		if m.exitErr == nil {
			return m.applyAction(m.dispatcher.runStartupCommands(msg.remainingCommands, m.screen != nil))
		}
	case commandMessageMsg:
		m.addNotification(sdk.Notification{Level: sdk.LevelInfo, Text: msg.text})
		if m.screen != nil {
			return m.showStatus(msg.text)
		}
	case interruptMsg:
		return m.connection.sendInterrupt(msg.sendQueued)
	case beginHandoffMsg:
		return m.inputs.BeginHandoff(findOpenQuestionID(&m.state))

		// The draft.
	case clearDraftMsg:
		m.draft.clearDraft()
	case setDraftMsg:
		m.draft.editor.SetText(msg.text)
	case replaceDraftMsg:
		m.draft.replaceDraft(msg.text, m.sessions.PreviousID())
	case prefixDraftMsg:
		m.draft.editor.SetText(msg.prefix + m.draft.editor.Text())
	case pasteTextMsg:
		if cmd, handled := m.pasteIntoField(msg.text); handled {
			return cmd
		}
		return m.applyAction(m.clipboard.pasteText(msg.text, m.catalog.MentionPrefix()))
	case pasteImageMsg:
		if cmd, handled := m.pasteIntoField(msg.mention); handled {
			return cmd
		}
		m.draft.insertImageChip(msg.mention)
	case insertPasteMsg:
		m.draft.editor.Paste(msg.text)
	case insertImageMsg:
		m.draft.insertImageChip(msg.mention)

	// The mouse, and scrolling.
	case clickMsg:
		if cmd, handled := m.updateCompletion(msg.ClickMsg); handled {
			return cmd
		}
		return m.applyAction(m.dispatcher.runCommandLine(msg.Action.Command))
	case scrollToEndMsg:
		m.transcript.ScrollToEnd()
	case scrollSidebarMsg:
		m.sidebar.Scroll(msg.rows)
	case scrollDialogMsg:
		if !m.dialog.Scroll(msg.rows) {
			m.transcript.Scroll(msg.rows)
		}
	}
	return nil
}
