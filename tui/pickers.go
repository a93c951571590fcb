package tui

import (
	"strconv"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/commands"
	"weft/tui/preferences"
	"weft/tui/screen"
	"weft/tui/sessionlist"
)

// The IDs of the local pickers whose options change while they are open.
const (
	palettePickerID = "commands"
	sessionPickerID = "sessions"
)

// pickers builds the palette, the session switcher and the quit prompt. It modifies none of its fields.
type pickers struct {
	state       *sdk.State
	catalog     *commands.Catalog
	preferences *preferences.Store
	sessions    *sessionlist.Model
}

// refreshPicker updates the options of the palette or the session switcher, if one is open.
func (p *pickers) refreshPicker(open *screen.Model) {
	if open == nil {
		return
	}
	switch open.LocalPickerID() {
	case palettePickerID:
		open.SetPickerOptions(p.catalog.ListOptions(p.preferences.RecentCommands()))
	case sessionPickerID:
		open.SetPickerOptions(p.sessions.ListOptions(p.state.Header.ID))
	}
}

func (p *pickers) newPalette() screen.Local {
	picker := view.Picker{ID: palettePickerID, Options: p.catalog.ListOptions(p.preferences.RecentCommands())}
	return screen.NewPicker("Commands", "run", picker, func(name string) tea.Msg { return chooseCommandMsg{name} })
}

func (p *pickers) newSessionSwitcher() screen.Local {
	currentID := p.state.Header.ID
	picker := view.Picker{
		ID: sessionPickerID, Options: p.sessions.ListOptions(currentID), Selected: p.sessions.DefaultOptionID(currentID),
	}
	onSubmit := func(optionID string) tea.Msg {
		if optionID == sessionlist.NewSessionOptionID {
			return effectsMsg{{NewSession: true}}
		}
		return effectsMsg{{OpenSession: optionID}}
	}
	return screen.NewPicker("Sessions in this window", "switch", picker, onSubmit)
}

// newIndexPicker returns a picker that identifies each option by its index. It sets the IDs of options.
func newIndexPicker(title, submitLabel string, options []view.Option, onSubmit func(index int) tea.Msg) screen.Local {
	for i := range options {
		options[i].ID = strconv.Itoa(i)
	}
	return screen.NewPicker(title, submitLabel, view.Picker{ID: title, Options: options}, func(optionID string) tea.Msg {
		index, _ := strconv.Atoi(optionID) // optionID was generated above
		return onSubmit(index)
	})
}

// newForkPrompt asks whether to fork target, which inUseErr reports as open in another process.
func newForkPrompt(target sdk.Target, inUseErr error) screen.Local {
	target.Copy = true
	body := view.NewText(view.RoleWarning, inUseErr.Error())
	return screen.NewConfirmation("Continue in a fork of the session?", body, "fork it", attachSessionMsg{target: target})
}

// requestQuit asks for confirmation if quitting would stop background work, which it does not if
// isAttached reports that the host is another process.
func (p *pickers) requestQuit(isAttached bool) action {
	items := p.sessions.ListBackgroundWork(p.state.Header.ID)
	if len(items) == 0 || isAttached {
		return action{quitConfirmedMsg{}}
	}
	body := view.View{List: &view.List{Items: items}}
	return action{screen.NewConfirmation("Quit, and stop what is still running?", body, "quit", quitConfirmedMsg{})}
}
