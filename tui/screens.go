package tui

import (
	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/tui/screen"
)

func (m *model) screenEnv() screen.Env {
	return screen.Env{Width: m.width, Height: m.height, Renderer: m.theme.Renderer(), LastFrame: m.lastFrame}
}

func (m *model) openPluginScreen(ref sdk.ScreenRef) tea.Cmd {
	closeCmd := m.closeScreen()
	opened, openCmd := screen.Open(m.ctx, m.client, m.state.Header.ID, ref)
	m.screen = opened
	return tea.Batch(closeCmd, openCmd)
}

func (m *model) openLocalScreen(local screen.Local) tea.Cmd {
	closeCmd := m.closeScreen()
	m.screen = screen.OpenLocal(local)
	return closeCmd
}

// closeScreen closes the open screen, if any, and requeues the input that it has not processed.
func (m *model) closeScreen() tea.Cmd {
	if m.screen == nil {
		return nil
	}
	unprocessed, action := m.screen.Close()
	m.screen = nil
	m.inputs.PushFront(unprocessed)
	if m.launch.Screen != nil { // weft was started only to show this screen
		return tea.Quit
	}
	return m.applyScreenAction(action)
}

func (m *model) applyScreenAction(action screen.Action) tea.Cmd {
	if action.Err != nil && m.launch.Screen != nil {
		return m.exitWithError(action.Err)
	}
	m.showError(action.Err)
	cmds := []tea.Cmd{action.Cmd}
	if action.Close || action.Err != nil {
		cmds = append(cmds, m.closeScreen())
	}
	cmds = append(cmds, m.routeMessage(action.Result), m.applyAction(m.dispatcher.runCommandLine(action.CommandLine)))
	if action.Suspend {
		cmds = append(cmds, m.suspendProcess())
	}
	return tea.Batch(append(cmds, m.applyAction(m.dispatcher.applyEffects(action.Effects)))...)
}
