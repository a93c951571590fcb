package compaction

import (
	"context"
	"errors"
	"fmt"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) showContext(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	state, err := call.Session.State()
	if err != nil || state.Preamble == nil {
		return sdk.CommandOutcome{Message: "Nothing has been sent to the model yet."}, err
	}
	request := state.Request()
	_, system := sdk.Request{System: request.System}.EstimateTokens()
	_, tools := sdk.Request{Tools: request.Tools}.EstimateTokens()
	var summary int
	byRole := map[sdk.Role]int{}
	for _, m := range request.Messages {
		if m.Seq == state.CompactedSeq {
			summary += m.EstimateTokens()
		} else {
			byRole[m.Role] += m.EstimateTokens()
		}
	}

	// The parts are estimates, scaled to add up to the provider's count.
	estimated, _ := request.EstimateTokens()
	total := state.EstimateTokens()
	if call.Args == "exact" {
		total, err = p.models.CountTokens(ctx, call.Session.ID())
		if errors.Is(err, sdk.ErrDeclined) {
			err = errors.New("count tokens: the provider does not support exact counts")
		}
		if err != nil {
			return sdk.CommandOutcome{}, err
		}
	}
	table := &view.Table{Header: []string{"Part", "Estimated tokens", "Share"}, Right: []bool{false, true, true}}
	for _, part := range []struct {
		name   string
		tokens int
	}{
		{"Instructions", system}, {fmt.Sprintf("Definitions of %d tools", len(request.Tools)), tools},
		{"Summary of earlier work", summary},
		{"Your messages and context updates", byRole[sdk.RoleUser]},
		{"The model's replies", byRole[sdk.RoleAssistant]}, {"Tool results", byRole[sdk.RoleTool]},
	} {
		if part.tokens > 0 {
			table.Rows = append(
				table.Rows,
				[]string{
					part.name, fmt.Sprint(part.tokens * total / estimated), fmt.Sprintf("%d%%", 100*part.tokens/estimated),
				},
			)
		}
	}
	bar := &view.Progress{Label: "Window", Done: total, Total: state.Config.ContextWindow}
	return sdk.CommandOutcome{View: view.NewStack(view.View{Progress: bar}, view.View{Table: table})}, nil
}
