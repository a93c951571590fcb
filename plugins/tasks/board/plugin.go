// Package board provides a task board that the user and the model
// share: a tool, a command, a panel and a screen.
package board

import (
	"context"
	"slices"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const screenID = "weft.board"

// Plugin provides TodoWrite and /board.
type Plugin struct {
	// mu serializes changes, since the user and the model write concurrently.
	mu    sync.Mutex
	store store
	host  sdk.Host
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: services.BoardPluginID, Version: "0.1.0", SDK: "^0.1", Summary: "A task board that you and the model share",
		Provides: []string{"tool:" + toolName, "command:board", "screen:" + screenID, services.BoardKey.ManifestEntry()},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	r.Tool(p.newTool())
	r.ContextContributor(sdk.ContextContributor{ID: "news", Placement: sdk.PlacementRoundStart, Contribute: p.contributeUpdate})
	r.Command(p.newCommand())
	r.Screen(sdk.Screen{ID: screenID, Open: p.openScreen})
	p.registerWorkflow(r)
	r.ProvideOperations(services.BoardKey, sdk.Operations{services.ListCards.Name: sdk.NewOperation(p.serveCards)})
	return nil
}

func (p *Plugin) serveCards(_ context.Context, ref services.SessionRef) (cards []services.Card, _ error) {
	s, err := p.host.Session(ref.Session)
	if err != nil {
		return nil, err
	}
	b, err := p.loadBoard(s)
	for _, c := range b.Cards {
		cards = append(cards, services.Card{ID: c.ID, Text: c.Text, Status: string(c.Status), UserEdited: c.UserEdited})
	}
	return cards, err
}

func (p *Plugin) loadBoard(s sdk.Session) (board, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.store.loadBoard(s)
}

// updateBoard applies change, stores the board and updates the panel. If
// change or the write fails, the board is unchanged.
func (p *Plugin) updateBoard(s sdk.Session, change func(*board) error) (board, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, err := p.store.loadBoard(s)
	if err != nil {
		return board{}, err
	}
	b := before
	b.Cards, b.UnsentChanges = slices.Clone(b.Cards), slices.Clone(b.UnsentChanges)
	if err := change(&b); err != nil {
		return before, err
	}
	if slices.Equal(b.Cards, before.Cards) && slices.Equal(b.UnsentChanges, before.UnsentChanges) &&
		b.UpdateCount == before.UpdateCount {
		return b, nil
	}
	if err := p.store.saveBoard(s, b); err != nil {
		return before, err
	}
	if panel := b.renderPanel(); panel.PlainText() != before.renderPanel().PlainText() {
		err = s.SetPanel(boardKey, panel)
	}
	return b, err
}
