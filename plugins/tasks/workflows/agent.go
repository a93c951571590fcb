package workflows

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/sessionevents"
	"weft/plugins/tasks/internal/childsession"
)

const (
	profilesPlugin = "weft.agents"
	reportPrompt   = "This is one step of a workflow. Your last message is all that later steps get, so make it a complete report."
)

type agentInput struct {
	Prompt, Profile string
	Fresh, Worktree bool
}

type agentOutput struct {
	Report string `json:"report"`
	Dir    string `json:"dir"`
}

func (p *Plugin) agentBlock() sdk.WorkflowBlock {
	return sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "agent", Summary: "Runs one turn of an agent, in a session of its own", EffectsFollowAuthorization: true,
		Inputs: []sdk.Port{
			{Name: "prompt", Type: sdk.String},
			{Name: "profile", Type: sdk.String, Optional: true, Summary: "an agent profile"},
			{Name: "fresh", Type: sdk.Bool, Optional: true, Summary: "omit the conversation that started the run"},
			{Name: "worktree", Type: sdk.Bool, Optional: true, Summary: "work in a git worktree of its own"},
		},
		Outputs: []sdk.Port{
			{Name: "report", Type: sdk.String}, {Name: "dir", Type: sdk.String, Summary: "the agent's working directory"},
		},
	}, p.runAgent)
}

func (p *Plugin) runAgent(ctx context.Context, call sdk.StepCall, in agentInput) (out agentOutput, err error) {
	target, err := p.resolveTarget(call, in)
	if err != nil {
		return out, err
	}
	c, err := childsession.Open(ctx, p.host, target)
	if err != nil {
		return out, err
	}
	// Wait for the end of the turn even after an interrupt, so that none of its work continues.
	lifetimeCtx, id := context.WithoutCancel(ctx), c.Session.ID()
	if modelErr := c.State().Config.ModelError; modelErr != nil {
		return out, errors.Join(modelErr, c.Close(lifetimeCtx))
	}
	if err := call.Begin(); err != nil {
		return out, errors.Join(err, c.Close(lifetimeCtx))
	}
	call.Progress("", id)
	err = c.RunTurn(
		ctx, lifetimeCtx, in.Prompt+"\n\n"+reportPrompt, func(state *sdk.State) { call.Progress(describeActivity(state), id) },
	)
	state := c.State()
	out = agentOutput{Report: childsession.FinalReplyText(state), Dir: state.Config.Dir}
	if in.Worktree {
		out.Report += "\n\n" + c.DescribeWorktreeChanges(lifetimeCtx)
	}
	call.Progress("", id)
	if state.Cost > 0 {
		err = errors.Join(err, call.AddCost(state.Cost))
	}
	return out, errors.Join(err, c.Close(lifetimeCtx))
}

func (p *Plugin) resolveTarget(call sdk.StepCall, in agentInput) (sdk.Target, error) {
	target := sdk.Target{
		Child: &sdk.ChildSpec{Parent: call.Session.ID(), Kind: sdk.KindStep, Agent: in.Profile, Title: call.Title},
	}
	health, err := sdk.HealthService.Lookup(p.host)
	switch {
	case err != nil:
		return target, err
	case in.Profile != "" && !slices.Contains(health.Plugins(), profilesPlugin):
		return target, sdk.WithHint(
			fmt.Errorf("the profile %s needs the plugin %s", in.Profile, profilesPlugin),
			"enable it under [plugins] in the settings",
		)
	case in.Fresh || call.Generation == 0:
		target.Worktree = in.Worktree
		return target, nil
	}
	derivation, err := sdk.DerivationService.Lookup(p.host)
	if err == nil {
		target.Session, err = derivation.Derive(
			sdk.DeriveRequest{
				Session: call.Source, Cutoff: &call.Generation, Worktree: in.Worktree, Kind: sdk.KindStep, Agent: in.Profile,
			},
		)
	}
	return target, err
}

func describeActivity(state *sdk.State) string {
	switch calls := childsession.Calls(state); {
	case len(state.Questions) > 0:
		return "waits for your answer"
	case state.Retry != nil:
		return fmt.Sprintf("retry %d of %d", state.Retry.Attempt, state.Retry.MaxAttempts)
	case len(calls) > 0:
		return strings.TrimSpace(sessionevents.CallTitle(calls[len(calls)-1]))
	}
	return ""
}
