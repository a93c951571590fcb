package board

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) newCommand() sdk.Command {
	return sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "board", Args: "[add|work TEXT]", Summary: "Open the task board, or add a card", Instant: true,
		},
		Run:      p.runCommand,
		Complete: p.completeCommand,
	}
}

func (p *Plugin) runCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	verb, text, _ := strings.Cut(collapseWhitespace(call.Args), " ")
	switch strings.ToLower(verb) {
	case "":
		return p.showBoard(call)
	case "add":
		_, err := p.updateBoard(call.Session, func(b *board) error { _, err := b.addCard(text, statusPending); return err })
		return sdk.CommandOutcome{Message: "Added to the board."}, err
	case "work":
		return p.startWork(call.Session, text)
	}
	return sdk.CommandOutcome{}, sdk.WithHint(
		fmt.Errorf("unknown /board subcommand %q", verb), "use /board, /board add TEXT or /board work TEXT",
	)
}

func (p *Plugin) showBoard(call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if call.Capabilities.CanOpenScreens {
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	}
	b, err := p.loadBoard(call.Session)
	if len(b.Cards) == 0 {
		return sdk.CommandOutcome{Message: "The board is empty."}, err
	}
	return sdk.CommandOutcome{View: view.View{Panel: b.newTitledPanel(view.View{List: newCardList(b.Cards)})}}, nil
}

// startWork starts a turn for the card with the given text, and adds the card if it does not exist.
func (p *Plugin) startWork(s sdk.Session, text string) (sdk.CommandOutcome, error) {
	_, err := p.updateBoard(s, func(b *board) error {
		for _, column := range []cardStatus{statusInProgress, statusPending, statusCompleted} {
			matches := func(c card) bool { return c.Status == column && normalizeText(c.Text) == normalizeText(text) }
			if i := slices.IndexFunc(b.Cards, matches); i >= 0 {
				b.moveCard(i, statusInProgress)
				return nil
			}
		}
		_, err := b.addCard(text, statusInProgress)
		return err
	})
	return sdk.CommandOutcome{Prompt: "Work on this card from the board, and mark it completed once it is done:\n\n" + text}, err
}

func (p *Plugin) completeCommand(_ context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
	if !strings.HasPrefix(call.Args, "work ") {
		return []sdk.Completion{{Args: "add ", Summary: "Add a card"}, {Args: "work ", Summary: "Start a turn on a card"}}, nil
	}
	b, err := p.loadBoard(call.Session)
	var found []sdk.Completion
	for _, c := range filterOpenCards(b.Cards) {
		found = append(found, sdk.Completion{Args: "work " + c.Text, Summary: c.Status.columnTitle()})
	}
	return found, err
}
