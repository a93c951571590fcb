package board

import (
	"strconv"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (s *screen) renderScene() sdk.Scene {
	var parts []view.View
	if s.inputMode != "" {
		parts = append(parts, s.renderInput())
	}
	if s.lastErr != nil {
		parts = append(parts, view.NewText(view.RoleError, sdk.ErrorResult(s.lastErr).Text))
	}
	columnViews := &view.Columns{}
	for i := range columns {
		columnViews.Children = append(columnViews.Children, s.renderColumn(i))
	}
	parts = append(parts, view.View{Columns: columnViews})
	if len(s.board.Cards) == 0 && s.inputMode == "" {
		parts = append(parts, view.NewText(view.RoleMuted, "No cards yet. Press a to add one, or ask the model to plan."))
	}
	return sdk.Scene{Title: "Board", View: view.View{Stack: &view.Stack{Children: parts, Gap: true}}, Hints: s.listKeyHints()}
}

func (s *screen) renderInput() view.View {
	input := &view.Input{ID: strconv.Itoa(s.inputCount), Label: "New card", Placeholder: "Task description"}
	if s.inputMode == actionEdit {
		input.Label, input.Value = "Edit", s.editedCard.Text
	}
	return view.View{Input: input}
}

func (s *screen) renderColumn(column int) view.View {
	cards := s.board.listColumn(columns[column])
	list := newCardList(cards)
	for i, c := range cards {
		list.Items[i].Selected = c.ID == s.selectedID
		list.Items[i].Action = &view.Action{ID: actionSelect + strconv.Itoa(c.ID)}
	}
	if len(cards) == 0 && column == s.column {
		list.Items = []view.Item{{Text: "empty", Role: view.RoleMuted, Selected: true}}
	}
	return view.View{
		Panel: &view.Panel{Title: columns[column].columnTitle(), Note: strconv.Itoa(len(cards)), Body: view.View{List: list}},
	}
}

func (s *screen) listKeyHints() []view.Action {
	if s.inputMode != "" {
		return []view.Action{{Key: "enter", Label: "save"}}
	}
	hints := []view.Action{{Key: "a", Label: "add", ID: actionAdd}}
	if s.selectedID != 0 {
		hints = append(hints,
			view.Action{Key: "e", Label: "edit", ID: actionEdit},
			view.Action{Key: "w", Label: "work on it", ID: actionWork},
			view.Action{Key: "H/L", Label: "move"},
			view.Action{Key: "J/K", Label: "reorder"},
			view.Action{Key: "d", Label: "delete", ID: actionDelete})
	}
	if len(s.deleted) > 0 {
		hints = append(hints, view.Action{Key: "u", Label: "undo", ID: actionUndo})
	}
	return hints
}
