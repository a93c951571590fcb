package screen

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/internal/widget"
	"weft/tui/paste"
)

// handleInput handles msg in the client if it can, and otherwise returns the event to send.
func (m *Model) handleInput(env Env, msg tea.Msg) (*sdk.ScreenEvent, Action) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.handleKey(msg)
	case tea.PasteMsg:
		if msg.Content != "" && !m.control.handlePaste(msg.Content) {
			return &sdk.ScreenEvent{Paste: msg.Content}, Action{}
		}
	case paste.Burst:
		// Outside a text field each key is an action, so only key repeat is treated as typing.
		first, _ := utf8.DecodeRuneInString(msg.Text)
		isRepeat := !msg.LeadingEnter && msg.EnterCount == 0 && strings.Trim(msg.Text, string(first)) == ""
		if !m.scene.Raw && m.control.view.IsZero() && !isRepeat {
			return &sdk.ScreenEvent{Paste: msg.Text}, Action{}
		}
		m.pendingInputs = append(msg.Messages(), m.pendingInputs...)
	case tea.MouseMsg:
		return m.handleMouse(env, msg.Mouse())
	}
	return nil, Action{}
}

func (m *Model) handleKey(key tea.KeyPressMsg) (*sdk.ScreenEvent, Action) {
	name := widget.KeyName(key)
	keyEvent := &sdk.ScreenEvent{Key: &sdk.Key{Name: name, Text: key.Text}}
	if m.scene.Raw {
		return keyEvent, Action{}
	}
	if event, handled := m.control.handleKey(key); handled {
		return event, Action{}
	}
	actions := slices.Clone(m.scene.Hints)
	m.scene.View.Find(func(v view.View) bool {
		if v.Actions != nil {
			actions = append(actions, v.Actions.Items...)
		}
		return false
	})
	if i := slices.IndexFunc(actions, func(action view.Action) bool { return action.Key == name }); i >= 0 {
		if actions[i].ID == "" && actions[i].Command == "" {
			return keyEvent, Action{}
		}
		return triggerAction(actions[i])
	}
	switch name {
	case "esc":
		return nil, Action{Close: true}
	case "ctrl+z":
		return nil, Action{Suspend: true}
	}
	m.scrollOffset += widget.ScrollRows(name, m.sentSize.Height)
	return keyEvent, Action{}
}

func (m *Model) handleMouse(env Env, mouse tea.Mouse) (*sdk.ScreenEvent, Action) {
	button, menu := mouse.Button.String(), &m.control.menu
	rows, action := widget.ScrollRows(button, 0), widget.FindClickedAction(env.LastFrame, mouse)
	if action != nil {
		if i := widget.IndexOfAction(*menu, action); i >= 0 {
			menu.Selected = i
			return m.control.newSubmitEvent(), Action{}
		}
		return triggerAction(*action)
	}
	if rows != 0 && m.control.view.Picker != nil {
		menu.Selected = max(0, min(menu.Selected+rows/widget.WheelRows, len(menu.Matches)-1))
		return nil, Action{}
	}
	m.scrollOffset += rows
	point := view.Point{X: mouse.X - m.origin.X, Y: mouse.Y - m.origin.Y}
	return &sdk.ScreenEvent{Mouse: &sdk.Mouse{Point: point, Button: button}}, Action{}
}

func triggerAction(action view.Action) (*sdk.ScreenEvent, Action) {
	if action.ID != "" {
		return &sdk.ScreenEvent{Action: action.ID}, Action{}
	}
	return nil, Action{CommandLine: action.Command}
}
