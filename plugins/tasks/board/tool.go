package board

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

const (
	toolName = "TodoWrite"
	// maxListedCards limits the cards in one message to the model.
	maxListedCards = 60
)

const toolDescription = `Replaces the task list on the board that you share with the user. Use it for work of three or more steps: list them first, keep one in_progress, and mark each completed as soon as it is. Send the whole list each time.

The user can add, reword, move and delete cards, and you are told when they do. Their cards stay even if you leave them out; repeat a card's exact text to change its status.`

const schema = `{
	"type": "object",
	"properties": {
		"todos": {
			"type": "array",
			"items": {
				"type": "object",
				"properties": {
					"content": {"type": "string", "description": "The task, in a few words"},
					"status": {"type": "string", "enum": ["pending", "in_progress", "completed"]}
				},
				"required": ["content", "status"]
			}
		}
	},
	"required": ["todos"]
}`

type toolInput struct {
	Todos []task `json:"todos"`
}

func (p *Plugin) newTool() sdk.Tool {
	return sdk.TypedTool[toolInput]{
		Spec: sdk.ToolSpec{Name: toolName, Description: toolDescription, Schema: []byte(schema)},
		Inspect: func(sdk.Call, toolInput) (sdk.Inspection, error) {
			return sdk.Inspection{Kind: sdk.ToolKindPlan, Traits: sdk.Traits{Trusted: true, SessionOnly: true}}, nil
		},
		Call: p.writeTodos,
	}.Tool()
}

func (p *Plugin) writeTodos(_ context.Context, call sdk.Call, in toolInput) (sdk.ToolResult, error) {
	var before, retained []card
	b, err := p.updateBoard(call.Session, func(b *board) (err error) {
		before = b.Cards
		retained, err = b.replaceCards(in.Todos)
		return err
	})
	if err != nil {
		return sdk.ToolResult{}, err
	}
	text := "The board is updated."
	retained = filterOpenCards(retained)
	if len(retained) > 0 {
		text += " These cards of the user's are still on it:\n" + formatCards(retained)
	}
	return sdk.ToolResult{Text: text, Summary: b.formatProgress() + " done", Display: b.renderChanges(before)}, nil
}

// contributeUpdate returns a context update with the user's changes. The text is stored before it is sent
// and is retained until the next change, so a crash between the two steps loses nothing.
func (p *Plugin) contributeUpdate(_ context.Context, s sdk.Session) (string, error) {
	state, err := s.State()
	if err != nil {
		return "", err
	}
	b, err := p.updateBoard(s, func(b *board) error {
		// A compaction removes the model's TodoWrite calls from its
		// context, so it also triggers an update.
		if len(b.UnsentChanges) == 0 && (b.CompactedSeq == state.CompactedSeq || len(b.Cards) == 0 && b.LastUpdate == "") {
			return nil
		}
		b.UpdateCount, b.CompactedSeq = b.UpdateCount+1, state.CompactedSeq
		var text strings.Builder
		fmt.Fprintf(&text, "Board update %d.\n", b.UpdateCount)
		for _, c := range b.UnsentChanges {
			text.WriteString("The user " + c.Description + ".\n")
		}
		if cards := filterOpenCards(b.Cards); len(cards) > 0 {
			text.WriteString("The open cards are now:\n" + formatCards(cards))
		} else {
			text.WriteString("No card is open now.")
		}
		b.LastUpdate, b.UnsentChanges = text.String(), nil
		return nil
	})
	return b.LastUpdate, err
}

func filterOpenCards(cards []card) []card {
	return slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return c.Status == statusCompleted })
}

func formatCards(cards []card) string {
	var lines []string
	for _, c := range cards[:min(len(cards), maxListedCards)] {
		lines = append(lines, fmt.Sprintf("- [%s] %s", c.Status, c.Text))
	}
	if more := len(cards) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	return strings.Join(lines, "\n")
}
