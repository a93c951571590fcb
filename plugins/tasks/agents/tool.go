package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/textutil"
)

const (
	toolName = "Agent"

	// These limit the sub-agents that one turn of a main session, or of a sub-agent, may start.
	maxPerTurn      = 50
	maxPerChildTurn = 10
	maxTitleRunes   = 80

	toolDescription = "Hands a task to a sub-agent with a fresh context, and returns its report. Use it for a broad search or a self-contained job " +
		"whose details you do not need; do small things yourself. It sees nothing of this conversation, so say all that it needs and what to report. " +
		"Calls in one reply run in parallel, in the same files. The user does not see the report."
	schema = `{"type":"object","properties":{` +
		`"description":{"type":"string","description":"The task in 3 to 5 words"},` +
		`"prompt":{"type":"string"},` +
		`"subagent_type":{"type":"string","description":"general-purpose (the default; has your tools), Explore (finds code; only reads) or Plan (designs a change; only reads)"}` +
		`},"required":["description","prompt"]}`
)

type toolInput struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type"`
}

func (in toolInput) formatTitle() string {
	return cmp.Or(textutil.OneLine(in.Description, maxTitleRunes), textutil.OneLine(in.Prompt, maxTitleRunes))
}

func (p *Plugin) findProfile(in toolInput) (profile, error) {
	return p.loader.findProfile(cmp.Or(strings.TrimSpace(in.Type), generalPurpose))
}

func (p *Plugin) newTool() sdk.Tool {
	return sdk.TypedTool[toolInput]{
		Spec: sdk.ToolSpec{Name: toolName, Description: toolDescription, Schema: []byte(schema)},
		Inspect: func(_ sdk.Call, in toolInput) (sdk.Inspection, error) {
			if strings.TrimSpace(in.Prompt) == "" {
				return sdk.Inspection{}, errors.New("the prompt is empty")
			}
			// Permission rules match the profile's canonical name.
			found, err := p.findProfile(in)
			return sdk.Inspection{
				Title: in.formatTitle(), Subjects: sdk.Subjects{Names: []string{found.name}},
				Traits: sdk.Traits{Trusted: true, SessionOnly: true, Concurrent: true, Interruptible: true},
			}, err
		},
		Call: p.runSubagent,
	}.Tool()
}

func (p *Plugin) runSubagent(ctx context.Context, call sdk.Call, in toolInput) (sdk.ToolResult, error) {
	found, findErr := p.findProfile(in)
	parent, roleErr := p.loadRole(call.Session)
	state, err := call.Session.State()
	if err := cmp.Or(findErr, roleErr, err); err != nil {
		return sdk.ToolResult{}, err
	}
	if !parent.Tools.allowsAgent(found.name) {
		return sdk.ToolResult{}, fmt.Errorf("the profile %s may not start %s", parent.Name, found.name)
	}
	limit := maxPerTurn
	if parent.Depth > 0 {
		limit = maxPerChildTurn
	}
	if countEarlierCalls(state, call.ID) >= limit {
		return sdk.ToolResult{}, sdk.WithHint(
			fmt.Errorf("the turn has reached its limit of %d sub-agents", limit), "do the rest yourself",
		)
	}
	r, err := p.newChildRole(parent, state, found)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	c, err := p.openSubagent(ctx, r, in.formatTitle(), found.isolated)
	if err != nil {
		return sdk.ToolResult{}, fmt.Errorf("the sub-agent could not start: %w", err)
	}
	return c.runToCompletion(ctx, call, in.Prompt), nil
}

// countEarlierCalls returns the number of Agent calls in the
// current turn before the call with the given id.
func countEarlierCalls(state sdk.State, id string) (count int) {
	reached := false
	for _, item := range slices.Backward(state.Items) {
		switch c := item.Call; {
		case item.End != nil:
			return count
		case c == nil:
		case !reached:
			reached = c.ID == id
		case c.Tool == toolName:
			count++
		}
	}
	return count
}
