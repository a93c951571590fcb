package models

import (
	"context"
	"fmt"
	"slices"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

type modelUsage struct {
	model string
	usage sdk.Usage
	cost  float64
}

func runCostCommand(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	state, err := call.Session.State()
	var totals []modelUsage
	for _, item := range state.Items {
		r := item.Reply
		if r == nil {
			continue
		}
		i := slices.IndexFunc(totals, func(s modelUsage) bool { return s.model == r.Model })
		if i < 0 {
			i, totals = len(totals), append(totals, modelUsage{model: r.Model})
		}
		s := &totals[i]
		s.cost += r.Cost
		s.usage = sdk.Usage{
			Input: s.usage.Input + r.Usage.Input, Output: s.usage.Output + r.Usage.Output,
			CacheRead: s.usage.CacheRead + r.Usage.CacheRead, CacheWrite: s.usage.CacheWrite + r.Usage.CacheWrite,
		}
	}
	if len(totals) == 0 {
		return sdk.CommandOutcome{Message: "Nothing has been spent in this session."}, err
	}
	table := &view.Table{
		Header: []string{"Model", "Input", "From cache", "Output", "Cost"}, Right: []bool{false, true, true, true, true},
	}
	otherCost := state.Cost
	for _, s := range totals {
		input, dollars := s.usage.Total()-s.usage.Output, "no price"
		otherCost -= s.cost
		if s.cost > 0 {
			dollars = fmt.Sprintf("$%.4f", s.cost)
		}
		table.Rows = append(table.Rows, []string{
			s.model, formatTokenCount(input), fmt.Sprintf("%d%%", 100*s.usage.CacheRead/max(input, 1)),
			formatTokenCount(s.usage.Output), dollars,
		})
	}
	if otherCost >= 0.00005 {
		table.Rows = append(table.Rows, []string{
			"Sub-agents, workflows, summaries, rewound turns", "", "", "", fmt.Sprintf("$%.4f", otherCost),
		})
	}
	if len(table.Rows) > 1 {
		table.Rows = append(table.Rows, []string{"In all", "", "", "", fmt.Sprintf("$%.4f", state.Cost)})
	}
	return sdk.CommandOutcome{View: view.View{Table: table}}, nil
}
