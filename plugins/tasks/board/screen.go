package board

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

// The screen's actions. actionAdd and actionEdit are also the values of inputMode.
const (
	actionAdd    = "add"
	actionEdit   = "edit"
	actionWork   = "work"
	actionDelete = "delete"
	actionUndo   = "undo"
	// actionSelect is followed by a card's id.
	actionSelect = "select "
)

// A screen is the state of one client's full-screen board.
type screen struct {
	plugin  *Plugin
	session sdk.Session
	board   board
	size    sdk.Size

	column, row int
	selectedID  int    // the card ID, so that the selection follows a moved card
	inputMode   string // actionAdd or actionEdit while the input is open
	editedCard  card   // the target of the input, independent of the selection
	inputCount  int    // gives each input a new ID, which resets its text
	deleted     []deletion
	lastErr     error
}

type deletion struct {
	card  card
	index int
}

func (p *Plugin) openScreen(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	s := &screen{plugin: p, session: call.Session}
	return s.handleEvent, nil
}

// handleEvent reloads the board on every event. Session frames are
// events too, so the screen shows the model's changes.
func (s *screen) handleEvent(event sdk.ScreenEvent) (scene sdk.Scene, err error) {
	s.board, err = s.plugin.loadBoard(s.session)
	if err != nil {
		return scene, err
	}
	s.syncSelection()
	if event.Size == nil && event.Frames == nil {
		s.lastErr = nil
	}
	var effects []sdk.Effect
	switch {
	case event.Size != nil:
		s.size = *event.Size
	case s.inputMode != "" && event.Submit == nil && event.Cancel == nil:
	case event.Key != nil:
		s.handleKey(event.Key.Name)
	case event.Mouse != nil:
		s.handleKey(event.Mouse.Button)
	case event.Action != "":
		effects = s.handleAction(event.Action)
	case event.Submit != nil:
		s.submitInput(event.Submit.Value)
	case event.Cancel != nil:
		s.inputMode = ""
	}
	s.syncSelection()
	scene = s.renderScene()
	scene.Effects = effects
	return scene, nil
}

// syncSelection moves the cursor to the selected card or, if that was deleted, to the nearest card.
func (s *screen) syncSelection() {
	if i := s.board.indexOf(s.selectedID); i >= 0 {
		s.column = max(0, slices.Index(columns, s.board.Cards[i].Status))
		s.row = slices.Index(s.board.listColumn(columns[s.column]), s.board.Cards[i])
		return
	}
	if s.size == (sdk.Size{}) { // initially, select the first non-empty column
		s.column = max(0, slices.IndexFunc(columns, func(c cardStatus) bool { return len(s.board.listColumn(c)) > 0 }))
	}
	s.selectAt(s.column, s.row)
}

func (s *screen) selectAt(column, row int) {
	s.column, s.selectedID = max(0, min(column, len(columns)-1)), 0
	cards := s.board.listColumn(columns[s.column])
	s.row = max(0, min(row, len(cards)-1))
	if len(cards) > 0 {
		s.selectedID = cards[s.row].ID
	}
}

func (s *screen) updateBoard(change func(b *board) error) {
	s.board, s.lastErr = s.plugin.updateBoard(s.session, change)
}

// updateSelected calls apply for the selected card, unless the model has removed it concurrently.
func (s *screen) updateSelected(apply func(b *board, i int)) {
	s.updateBoard(func(b *board) error {
		if i := b.indexOf(s.selectedID); i >= 0 {
			apply(b, i)
		}
		return nil
	})
}

func (s *screen) handleKey(key string) {
	moveSelected := func(step int) {
		s.updateSelected(func(b *board, i int) { b.moveCard(i, columns[max(0, min(s.column+step, len(columns)-1))]) })
	}
	switch key {
	case "left", "h", "shift+tab":
		s.selectAt(s.column-1, s.row)
	case "right", "l", "tab":
		s.selectAt(s.column+1, s.row)
	case "up", "k", "wheelup":
		s.selectAt(s.column, s.row-1)
	case "down", "j", "wheeldown":
		s.selectAt(s.column, s.row+1)
	case "pgup":
		s.selectAt(s.column, s.row-s.size.Height/2)
	case "pgdown":
		s.selectAt(s.column, s.row+s.size.Height/2)
	case "home", "g":
		s.selectAt(s.column, 0)
	case "end", "G":
		s.selectAt(s.column, maxCards)
	case "H", "shift+left":
		moveSelected(-1)
	case "L", "shift+right":
		moveSelected(1)
	case "K", "shift+up":
		s.updateSelected(func(b *board, i int) { b.reorderCard(i, -1) })
	case "J", "shift+down":
		s.updateSelected(func(b *board, i int) { b.reorderCard(i, 1) })
	}
}

func (s *screen) handleAction(action string) []sdk.Effect {
	if id, ok := strings.CutPrefix(action, actionSelect); ok {
		s.selectedID, _ = strconv.Atoi(id)
	}
	switch i := s.board.indexOf(s.selectedID); {
	case action == actionAdd, action == actionEdit && i >= 0:
		s.inputMode, s.inputCount, s.editedCard = action, s.inputCount+1, card{Status: columns[s.column]}
		if action == actionEdit {
			s.editedCard = s.board.Cards[i]
		}
	case action == actionWork && i >= 0:
		work := &sdk.CommandLine{Name: "board", Args: "work " + s.board.Cards[i].Text}
		s.updateSelected(func(b *board, i int) { b.moveCard(i, statusInProgress) })
		return []sdk.Effect{{Close: true}, {Run: work}}
	case action == actionDelete:
		s.updateSelected(func(b *board, i int) {
			s.deleted = append(s.deleted, deletion{b.Cards[i], i})
			b.removeCard(i)
		})
	case action == actionUndo && len(s.deleted) > 0:
		last := s.deleted[len(s.deleted)-1]
		s.updateBoard(func(b *board) error {
			if b.indexOf(last.card.ID) >= 0 {
				return nil // its deletion was never stored
			}
			return b.insertCard(last.index, last.card)
		})
		if s.lastErr == nil {
			s.deleted, s.selectedID = s.deleted[:len(s.deleted)-1], last.card.ID
		}
	}
	return nil
}

// submitInput leaves the input open after an error, so that the text is not lost.
func (s *screen) submitInput(text string) {
	if collapseWhitespace(text) != "" {
		s.updateBoard(func(b *board) error {
			if i := b.indexOf(s.editedCard.ID); i >= 0 {
				return b.editCard(i, text)
			}
			added, err := b.addCard(text, s.editedCard.Status) // also recreates a card that the model removed during the edit
			if err == nil {
				s.selectedID = added.ID
			}
			return err
		})
	}
	if s.lastErr == nil {
		s.inputMode = ""
	}
}
