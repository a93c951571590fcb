package tree

import (
	"context"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/sessions/internal/sessionlist"
)

// selectActionPrefix, followed by a session ID, is the action ID of a click on that session.
const selectActionPrefix = "pick:"

const (
	minTitleWidth      = 12
	rowDecorationWidth = 6 // columns used by a row's marker and spacing
)

type treeScreen struct {
	entries  sessionTree
	selected int
	size     sdk.Size
	previews *sessionlist.Previewer
}

func (p *Plugin) openScreen(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	f, err := p.loadSessionTree(call.Session)
	if err != nil {
		return nil, err
	}
	s := &treeScreen{
		entries: f, selected: slices.IndexFunc(f, func(m treeEntry) bool { return m.current }),
		previews: &sessionlist.Previewer{Host: p.host, Repository: p.repository, Refresh: call.Refresh},
	}
	return s.handleEvent, nil
}

func (s *treeScreen) handleEvent(e sdk.ScreenEvent) (sdk.Scene, error) {
	input := e.Action
	switch {
	case e.Size != nil:
		s.size = *e.Size
	case e.Key != nil:
		input = e.Key.Name
	case e.Mouse != nil:
		input = e.Mouse.Button
	}
	// A first click previews, and a second one switches.
	isConfirmed := input == "enter" || input == selectActionPrefix+s.entries[s.selected].ID
	s.selected = max(0, min(s.computeSelection(input), len(s.entries)-1))
	scene := s.renderScene()
	if m := s.entries[s.selected]; isConfirmed && !m.deleted {
		scene.Effects = sessionlist.NewSwitchEffects(m.ID)
	}
	return scene, nil
}

// computeSelection returns the selected index after input. The result may be out of range.
func (s *treeScreen) computeSelection(input string) int {
	switch input {
	case "up", "k", "ctrl+p", "wheelup":
		return s.selected - 1
	case "down", "j", "ctrl+n", "wheeldown":
		return s.selected + 1
	case "pgup":
		return s.selected - s.size.Height
	case "pgdown":
		return s.selected + s.size.Height
	case "home":
		return 0
	case "end":
		return len(s.entries)
	}
	if i := slices.IndexFunc(s.entries, func(m treeEntry) bool { return input == selectActionPrefix+m.ID }); i >= 0 {
		return i
	}
	return s.selected
}

func (s *treeScreen) renderScene() sdk.Scene {
	selected := s.entries[s.selected]
	tree := s.entries.renderView(func(m treeEntry, item *view.Item) {
		item.Selected, item.Action = m.ID == selected.ID, &view.Action{ID: selectActionPrefix + m.ID}
		// Truncate the title, because a wrapped row obscures the tree's structure.
		item.Text = sessionlist.FormatLine(
			item.Text, max(minTitleWidth, s.size.Width/2-2*m.depth-len(item.Detail)-rowDecorationWidth),
		)
	})
	return sdk.Scene{
		Title: "Ancestors and forks",
		View:  view.View{Columns: &view.Columns{Children: []view.View{tree, s.renderPreview(selected)}}},
		Hints: []view.Action{
			{Key: "up", Label: "previous", ID: "up"},
			{Key: "down", Label: "next", ID: "down"},
			{Key: "enter", Label: "switch", ID: "enter"},
		},
	}
}

func (s *treeScreen) renderPreview(m treeEntry) view.View {
	switch {
	case m.deleted:
		return view.NewText(view.RoleMuted, "This session was deleted. Its forks do not need it.")
	case m.UpdatedAt.IsZero():
		return view.NewText(view.RoleMuted, "Nothing has happened in this session yet.")
	}
	return s.previews.GetPreview(m.SessionListing)
}
