package screen

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/composer"
	"weft/tui/internal/widget"
)

// A control runs a scene's text input or picker in the client, so that no key waits for a plugin.
type control struct {
	view  view.View // zero if the scene has no control
	id    string
	field composer.Editor
	menu  adapters.Menu
}

func isControl(v view.View) bool { return v.Input != nil || v.Picker != nil }

// syncWithView switches to the control in sceneView. It keeps the typed text and the
// selection if the control's kind and ID are unchanged.
func (c *control) syncWithView(sceneView view.View) {
	v, selectedID := sceneView.Find(isControl), c.selectedID()
	switch {
	case v.Input != nil && (c.view.Input == nil || c.id != v.Input.ID):
		*c = control{id: v.Input.ID}
		c.field.SetText(v.Input.Value)
	case v.Picker != nil && (c.view.Picker == nil || c.id != v.Picker.ID):
		*c, selectedID = control{id: v.Picker.ID}, v.Picker.Selected
	}
	c.view = v
	if v.Picker != nil {
		c.menu = widget.FilterOptions(v.Picker.Options, c.field.Text())
		c.menu.Selected = max(0, slices.IndexFunc(c.menu.Matches, func(m adapters.Match) bool { return m.ID == selectedID }))
	}
}

func (c *control) selectedID() string {
	if c.view.Picker == nil || len(c.menu.Matches) == 0 {
		return ""
	}
	return c.menu.Matches[c.menu.Selected].ID
}

// handleKey returns a non-nil event if key submits or cancels the control.
func (c *control) handleKey(key tea.KeyPressMsg) (event *sdk.ScreenEvent, handled bool) {
	switch keystroke := key.Keystroke(); {
	case c.view.IsZero():
		return nil, false
	case keystroke == "enter":
		return c.newSubmitEvent(), true
	case keystroke == "esc" && c.view.Input != nil:
		event = &sdk.ScreenEvent{Cancel: &sdk.FieldValue{ID: c.id, Value: c.field.Text()}}
		*c = control{}
		return event, true
	case c.view.Picker != nil && widget.MoveSelection(&c.menu, keystroke):
		return nil, true
	}
	previousText := c.field.Text()
	handled = c.field.Press(key)
	c.filterIfChanged(previousText)
	return nil, handled
}

func (c *control) handlePaste(text string) (handled bool) {
	if c.view.IsZero() {
		return false
	}
	previousText := c.field.Text()
	c.field.Insert(strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(text))
	c.filterIfChanged(previousText)
	return true
}

func (c *control) filterIfChanged(previousText string) {
	if c.view.Picker != nil && c.field.Text() != previousText {
		c.menu = widget.FilterOptions(c.view.Picker.Options, c.field.Text())
	}
}

// newSubmitEvent returns nil for a picker without matches.
func (c *control) newSubmitEvent() *sdk.ScreenEvent {
	value := c.field.Text()
	if c.view.Picker != nil {
		if len(c.menu.Matches) == 0 {
			return nil
		}
		value = c.selectedID()
	}
	return &sdk.ScreenEvent{Submit: &sdk.FieldValue{ID: c.id, Value: value}}
}

func (c *control) toRenderState(theme *themes.Theme) *adapters.Control {
	return &adapters.Control{View: c.view, Menu: c.menu, Field: func(width int) styled.Line {
		rows, cursor := c.field.Draw(theme.Text, width, 1)
		return rows[0].WithCursor(cursor.X)
	}}
}
