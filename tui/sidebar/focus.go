package sidebar

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/internal/widget"
)

// An Action is what the root model must do after [Focus.Update].
type Action struct {
	Handled     bool   // the key must not be passed to another component
	CommandLine string // to run
	ScrollRows  int    // to pass to [Model.Scroll]
}

// Focus is the mode in which keys scroll the sidebar and select among all visible actions.
// Its zero value is inactive.
type Focus struct {
	isActive      bool
	actions       []view.Action // collected by the last Highlight
	selectedIndex int
}

// Activate enters the mode, with the first action selected.
func (f *Focus) Activate() { *f = Focus{isActive: true} }

// IsActive reports whether the mode receives keys.
func (f *Focus) IsActive() bool { return f.isActive }

// Update handles a [tea.KeyPressMsg]. pageHeight determines how far the page keys scroll.
func (f *Focus) Update(msg tea.Msg, pageHeight int) Action {
	key, isKey := msg.(tea.KeyPressMsg)
	if !isKey || !f.isActive {
		return Action{}
	}
	name := widget.KeyName(key)
	index := slices.IndexFunc(f.actions, func(action view.Action) bool { return action.Key == name })
	if name == "enter" && index < 0 && len(f.actions) > 0 {
		index = f.selectedIndex % len(f.actions) // several keys may arrive between two calls to Highlight
	}
	switch rows := widget.ScrollRows(name, pageHeight); {
	case name == "esc", name == "ctrl+s", name == "ctrl+c":
		f.isActive = false
	case index >= 0:
		f.isActive = false
		return Action{Handled: true, CommandLine: f.actions[index].Command}
	case name == "tab", name == "right":
		f.selectedIndex++
	case name == "shift+tab", name == "left":
		f.selectedIndex += max(0, len(f.actions)-1)
	case rows != 0:
		return Action{Handled: true, ScrollRows: rows}
	default:
		f.isActive = false // any other key returns to the composer
		return Action{}
	}
	return Action{Handled: true}
}

// Highlight collects the actions in sidebarLines and then in windowLines, and applies
// selectionStyle to the selected one in windowLines.
func (f *Focus) Highlight(windowLines, sidebarLines []styled.Line, selectionStyle themes.Style) {
	f.actions = f.actions[:0]
	for _, span := range slices.Concat(slices.Concat(sidebarLines...), slices.Concat(windowLines...)) {
		if span.Action != nil && span.Action.Command != "" && !slices.Contains(f.actions, *span.Action) {
			f.actions = append(f.actions, *span.Action)
		}
	}
	if len(f.actions) == 0 {
		return
	}
	f.selectedIndex %= len(f.actions)
	for y, line := range windowLines {
		windowLines[y] = line.Map(func(span *styled.Span) {
			if span.Action != nil && *span.Action == f.actions[f.selectedIndex] {
				span.Style = span.Style.Inherit(selectionStyle)
			}
		})
	}
}
