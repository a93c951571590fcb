package screen

import (
	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	confirmActionID = "yes"
	cancelActionID  = "no"
)

// A Local describes a screen that the TUI serves itself, without the host. Its messages
// are returned as [Action.Result]. All fields but Scene are optional.
type Local struct {
	Scene     sdk.Scene
	OnSelect  func(optionID string) tea.Msg // the picker's selection moved
	OnSubmit  func(optionID string) tea.Msg // the user chose an option, which closes the screen
	OnConfirm tea.Msg                       // the user confirmed, which closes the screen
	OnClose   tea.Msg                       // the screen closed for any reason
}

// NewPicker returns an overlay for picker. submitLabel is the hint for Enter.
func NewPicker(title, submitLabel string, picker view.Picker, onSubmit func(optionID string) tea.Msg) Local {
	hints := []view.Action{{Key: "enter", Label: submitLabel}}
	return Local{
		Scene:    sdk.Scene{Title: title, Overlay: true, Hints: hints, View: view.View{Picker: &picker}},
		OnSubmit: onSubmit,
	}
}

// NewConfirmation returns an overlay with a yes-or-no question. confirmLabel is the hint for yes.
func NewConfirmation(title string, body view.View, confirmLabel string, onConfirm tea.Msg) Local {
	hints := []view.Action{
		{Key: "y", Label: confirmLabel, ID: confirmActionID},
		{Key: "n", Label: "no", ID: cancelActionID},
	}
	return Local{Scene: sdk.Scene{Title: title, Overlay: true, View: body, Hints: hints}, OnConfirm: onConfirm}
}

// OpenLocal returns the open screen for local.
func OpenLocal(local Local) *Model { return &Model{local: &local, isAwaitingScene: true} }

// LocalPickerID returns the ID of the picker of a local screen, or "" for any other screen.
func (m *Model) LocalPickerID() string {
	if m.local == nil || m.local.Scene.View.Picker == nil {
		return ""
	}
	return m.local.Scene.View.Picker.ID
}

// SetPickerOptions replaces the options of a local picker, and keeps its query and selection.
// [Model.LocalPickerID] must not be empty.
func (m *Model) SetPickerOptions(options []view.Option) {
	picker := *m.local.Scene.View.Picker
	picker.Options = options
	m.local.Scene.View.Picker, m.isTickPending = &picker, true
}

func (l *Local) handleEvent(event sdk.ScreenEvent) Action {
	switch {
	case event.Select != nil && l.OnSelect != nil:
		return Action{Result: l.OnSelect(event.Select.Value)}
	case event.Submit != nil && l.OnSubmit != nil:
		return Action{Close: true, Result: l.OnSubmit(event.Submit.Value)}
	case event.Action == confirmActionID:
		return Action{Close: true, Result: l.OnConfirm}
	}
	return Action{Close: event.Action == cancelActionID}
}
