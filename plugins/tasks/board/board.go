package board

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"weft/kernel/sdk"
)

const (
	maxCards         = 5000
	maxCardRunes     = 2000
	maxUnsentChanges = 40
)

// A cardStatus is a card's column, named as in the TodoWrite schema.
type cardStatus string

const (
	statusPending    cardStatus = "pending"
	statusInProgress cardStatus = "in_progress"
	statusCompleted  cardStatus = "completed"
)

var columns = []cardStatus{statusPending, statusInProgress, statusCompleted}

func (s cardStatus) columnTitle() string {
	return [...]string{"To do", "Doing", "Done"}[max(0, slices.Index(columns, s))]
}

type card struct {
	ID     int        `json:"id"`
	Text   string     `json:"text"`
	Status cardStatus `json:"status"`
	// UserEdited marks a card that the user added or edited, which the model cannot remove.
	UserEdited bool `json:"person,omitempty"`
}

// A board is one session's cards, in order.
type board struct {
	Cards  []card `json:"-"` // stored in the snapshot and the revision
	LastID int    `json:"last_id"`
	// UnsentChanges lists the user's changes since the last context update.
	UnsentChanges []userChange `json:"unseen,omitempty"`
	// LastUpdate is the text of the last context update, and UpdateCount is its number.
	LastUpdate   string `json:"news,omitempty"`
	UpdateCount  int    `json:"told,omitempty"`
	CompactedSeq int64  `json:"compacted,omitempty"` // the compaction that preceded LastUpdate
}

// A userChange is one change that the user made to a card.
type userChange struct {
	CardID      int    `json:"card"`
	Description string `json:"says"`
	// RemovedText is the card's text before it was edited or deleted.
	RemovedText string `json:"gone,omitempty"`
}

func collapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// normalizeText returns the key by which card texts are compared.
func normalizeText(text string) string { return strings.ToLower(collapseWhitespace(text)) }

func validateText(text string) (string, error) {
	text = collapseWhitespace(text)
	switch {
	case text == "":
		return "", errors.New("card text is empty")
	case utf8.RuneCountInString(text) > maxCardRunes:
		return "", sdk.WithHint(
			fmt.Errorf("card text exceeds the limit of %d characters", maxCardRunes), "put the details in a file and refer to it",
		)
	}
	return text, nil
}

var errBoardFull = sdk.WithHint(fmt.Errorf("the board exceeds the limit of %d cards", maxCards), "delete completed cards")

func (b *board) indexOf(id int) int {
	return slices.IndexFunc(b.Cards, func(c card) bool { return c.ID == id })
}

func (b *board) listColumn(s cardStatus) (cards []card) {
	for _, c := range b.Cards {
		if c.Status == s {
			cards = append(cards, c)
		}
	}
	return cards
}

func (b *board) recordChange(c card, removedText, format string, args ...any) {
	// A context update contains only the latest changes, followed by the open cards.
	b.UnsentChanges = b.UnsentChanges[max(0, len(b.UnsentChanges)-maxUnsentChanges+1):]
	b.UnsentChanges = append(
		b.UnsentChanges, userChange{CardID: c.ID, RemovedText: removedText, Description: fmt.Sprintf(format, args...)},
	)
}

func (b *board) addCard(text string, s cardStatus) (card, error) {
	text, err := validateText(text)
	if err != nil {
		return card{}, err
	}
	c := card{ID: b.LastID + 1, Text: text, Status: s, UserEdited: true}
	if err := b.insertCard(len(b.Cards), c); err != nil {
		return card{}, err
	}
	b.LastID++
	return c, nil
}

func (b *board) insertCard(index int, c card) error {
	if len(b.Cards) >= maxCards {
		return errBoardFull
	}
	b.Cards = slices.Insert(b.Cards, min(index, len(b.Cards)), c)
	b.recordChange(c, "", "added %q as %s", c.Text, c.Status)
	return nil
}

func (b *board) editCard(i int, text string) error {
	text, err := validateText(text)
	if c := &b.Cards[i]; err == nil && text != c.Text {
		b.recordChange(*c, c.Text, "reworded %q to %q", c.Text, text)
		c.Text, c.UserEdited = text, true
	}
	return err
}

func (b *board) moveCard(i int, to cardStatus) {
	if c := &b.Cards[i]; c.Status != to {
		c.Status = to
		b.recordChange(*c, "", "moved %q to %s", c.Text, to)
	}
}

// reorderCard swaps card i with the next card of its column if step is
// 1, or with the previous card if step is -1.
func (b *board) reorderCard(i, step int) {
	for j := i + step; j >= 0 && j < len(b.Cards); j += step {
		if b.Cards[j].Status == b.Cards[i].Status {
			b.Cards[i], b.Cards[j] = b.Cards[j], b.Cards[i]
			first, second := b.Cards[min(i, j)], b.Cards[max(i, j)]
			b.recordChange(first, "", "put %q before %q", first.Text, second.Text)
			return
		}
	}
}

func (b *board) removeCard(i int) {
	b.recordChange(b.Cards[i], b.Cards[i].Text, "deleted %q", b.Cards[i].Text)
	b.Cards = slices.Delete(b.Cards, i, i+1)
}

// A task is a card in the input of TodoWrite.
type task struct {
	Content string     `json:"content"`
	Status  cardStatus `json:"status"`
}

// replaceCards replaces the cards with tasks, and returns the user's cards that tasks omits,
// which are retained. The user's unsent changes take precedence over tasks.
func (b *board) replaceCards(tasks []task) (retained []card, err error) {
	changedIDs, removedTexts, cardsByText := map[int]bool{}, map[string]bool{}, map[string][]card{}
	for _, c := range b.UnsentChanges {
		changedIDs[c.CardID], removedTexts[normalizeText(c.RemovedText)] = true, true
	}
	for _, c := range b.Cards {
		cardsByText[normalizeText(c.Text)] = append(cardsByText[normalizeText(c.Text)], c)
	}
	var cards []card
	listed := map[int]bool{}
	for _, t := range tasks {
		text, err := validateText(t.Content)
		if err != nil {
			return nil, err
		}
		var c card
		switch key := normalizeText(text); {
		case len(cardsByText[key]) > 0:
			c, cardsByText[key] = cardsByText[key][0], cardsByText[key][1:]
		case removedTexts[key]:
			continue
		default:
			b.LastID++
			c = card{ID: b.LastID, Text: text}
		}
		if !changedIDs[c.ID] {
			c.Status = t.Status
		}
		cards, listed[c.ID] = append(cards, c), true
	}
	for _, c := range b.Cards {
		if !listed[c.ID] && (c.UserEdited || changedIDs[c.ID]) {
			retained = append(retained, c)
		}
	}
	b.Cards = slices.Concat(cards, retained)
	if len(b.Cards) > maxCards {
		return nil, errBoardFull
	}
	return retained, nil
}
