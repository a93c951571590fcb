package board

import (
	"fmt"
	"slices"

	"weft/kernel/sdk/view"
)

// maxPanelCards limits the size of the panel, which is stored on each change.
const maxPanelCards = 15

func (c card) toListItem() view.Item {
	switch c.Status {
	case statusCompleted:
		return view.Item{Mark: "✓", Text: c.Text, Role: view.RoleMuted}
	case statusInProgress:
		return view.Item{Mark: "▸", Text: c.Text, Role: view.RoleAccent}
	default:
		return view.Item{Mark: "○", Text: c.Text}
	}
}

func newCardList(cards []card) *view.List {
	list := &view.List{Items: make([]view.Item, len(cards))}
	for i, c := range cards {
		list.Items[i] = c.toListItem()
	}
	return list
}

func (b *board) formatProgress() string {
	return fmt.Sprintf("%d/%d", len(b.listColumn(statusCompleted)), len(b.Cards))
}

func (b *board) newTitledPanel(body view.View) *view.Panel {
	return &view.Panel{Title: "Board", Note: b.formatProgress(), Body: body}
}

// renderPanel shows the part of the board around the card in progress.
func (b *board) renderPanel() view.View {
	if len(b.Cards) == 0 {
		return view.View{}
	}
	index := slices.IndexFunc(b.Cards, func(c card) bool { return c.Status == statusInProgress })
	if index < 0 {
		index = slices.IndexFunc(b.Cards, func(c card) bool { return c.Status == statusPending })
	}
	const leadingCount = 3
	first := max(0, index-leadingCount) // so that the current card is visible in a short sidebar
	visible := b.Cards[first:min(first+maxPanelCards, len(b.Cards))]
	list := newCardList(visible)
	if first > 0 {
		list.Items = slices.Insert(
			list.Items, 0, view.Item{Mark: "…", Text: fmt.Sprintf("%d earlier", first), Role: view.RoleMuted},
		)
	}
	if more := len(b.Cards) - first - len(visible); more > 0 {
		list.Items = append(list.Items, view.Item{Mark: "…", Text: fmt.Sprintf("%d more", more), Role: view.RoleMuted})
	}
	openAction := &view.Action{Command: "/board"}
	for i := range list.Items {
		list.Items[i].Action = openAction
	}
	panel := b.newTitledPanel(view.View{List: list})
	panel.Summary = "all done"
	if index >= 0 {
		panel.Summary = b.Cards[index].toListItem().Mark + " " + b.Cards[index].Text
	}
	return view.View{Panel: panel}
}

// renderChanges lists the cards that were added, changed or removed since before.
func (b *board) renderChanges(before []card) view.View {
	previous, currentIDs := map[card]bool{}, map[int]bool{}
	for _, c := range before {
		previous[c] = true
	}
	for _, c := range b.Cards {
		currentIDs[c.ID] = true
	}
	list := newCardList(slices.DeleteFunc(slices.Clone(b.Cards), func(c card) bool { return previous[c] }))
	for _, c := range before {
		if !currentIDs[c.ID] {
			list.Items = append(list.Items, view.Item{Mark: "−", Text: c.Text, Detail: "removed", Role: view.RoleMuted})
		}
	}
	if len(list.Items) == 0 {
		return view.View{}
	}
	return view.View{List: list}
}
