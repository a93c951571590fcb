package board

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"weft/kernel/sdk"
)

//go:embed work-the-board.toml
var workTheBoard string

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

func (p *Plugin) registerWorkflow(r *sdk.Registrar) {
	r.Template(sdk.Template{Name: "work-the-board", Source: workTheBoard})
	r.WorkflowBlock(sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "board.cards", Summary: "Lists the open cards", Repeatable: true,
		Outputs: []sdk.Port{{Name: "open", Type: sdk.Strings}, {Name: "count", Type: sdk.Int}},
	}, p.listCards))
	r.WorkflowBlock(sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "board.move", Summary: "Moves the open card with that text", Repeatable: true,
		Inputs: []sdk.Port{
			{Name: "card", Type: sdk.String}, {Name: "to", Type: sdk.String, Summary: "pending, in_progress or completed"},
		},
		Outputs: []sdk.Port{{Name: "found", Type: sdk.Bool, Summary: "whether it was still open"}},
	}, p.moveCard))
}

// findSourceSession returns the session whose board a run works on.
func (p *Plugin) findSourceSession(call sdk.StepCall) (sdk.Session, error) {
	if call.Source == "" {
		return nil, sdk.WithHint(
			errors.New("a board belongs to a session, and this run has none"),
			"start it with /workflow, or with --continue or --session ID",
		)
	}
	s, err := p.host.Session(call.Source)
	if err != nil {
		return nil, sdk.WithHint(
			fmt.Errorf("the board's session %s is not open here", call.Source), "resume the run in that session",
		)
	}
	return s, nil
}

type openCards struct {
	Open  []string `json:"open"`
	Count int      `json:"count"`
}

func (p *Plugin) listCards(_ context.Context, call sdk.StepCall, _ struct{}) (out openCards, err error) {
	s, err := p.findSourceSession(call)
	if err != nil {
		return out, err
	}
	b, err := p.loadBoard(s)
	for _, c := range slices.Concat(b.listColumn(statusInProgress), b.listColumn(statusPending)) {
		out.Open = append(out.Open, c.Text)
	}
	out.Count = len(out.Open)
	return out, err
}

type cardMove struct {
	Card string
	To   cardStatus
}

type cardMoved struct {
	Found bool `json:"found"`
}

func (p *Plugin) moveCard(_ context.Context, call sdk.StepCall, in cardMove) (out cardMoved, err error) {
	if !slices.Contains(columns, in.To) {
		return out, fmt.Errorf("card status must be one of %v, not %q", columns, in.To)
	}
	s, err := p.findSourceSession(call)
	if err != nil {
		return out, err
	}
	_, err = p.updateBoard(s, func(b *board) error {
		i := slices.IndexFunc(b.Cards, func(c card) bool {
			return c.Status != statusCompleted && normalizeText(c.Text) == normalizeText(in.Card)
		})
		out.Found = i >= 0
		if out.Found && b.Cards[i].Status != in.To {
			b.Cards[i].Status = in.To
			b.recordChange(b.Cards[i], "", "had a workflow move %q to %s", b.Cards[i].Text, in.To)
		}
		return nil
	})
	return out, err
}
