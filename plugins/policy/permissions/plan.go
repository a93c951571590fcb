package permissions

import (
	"context"
	"errors"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineage"
)

const (
	exitPlanTool = "ExitPlanMode"

	planStartedMessage = "Plan mode is on. Read, search and run read-only commands as much as you need, but " +
		"change nothing: edits and other commands will be refused. Finish with a concrete plan that names " +
		"the files to change and how to check the result, and put it to the user with " + exitPlanTool + "."
	agentPlanStartedMessage = "Plan mode is on. Read, search and run read-only commands, but change nothing: " +
		"edits and other commands will be refused. Finish with what you found."
	planEndedMessage = "Plan mode has ended. You may edit files and run commands again."

	choiceApprove = "approve"
	choiceAccept  = "accept"
	choiceKeep    = "keep"
)

// contributePlanMode notifies the model when plan mode starts or ends. A saved flag records whether a
// start was ever announced, which avoids searching the transcript on every round.
func (p *Plugin) contributePlanMode(_ context.Context, s sdk.Session) (string, error) {
	_, wasAnnounced := s.Load(planAnnouncedKey)
	startMessage := planStartedMessage
	if lineage.GetParentID(s) != "" {
		startMessage = agentPlanStartedMessage
	}
	switch isPlanMode := p.getMode(s) == modePlan; {
	case isPlanMode && !wasAnnounced:
		return startMessage, sdk.Save(s, planAnnouncedKey, savedVersion, true)
	case isPlanMode:
		return startMessage, nil
	case wasAnnounced:
		return planEndedMessage, nil
	}
	return "", nil
}

type planInput struct {
	Plan string `json:"plan"`
}

func (p *Plugin) newExitPlanTool() sdk.Tool {
	return sdk.TypedTool[planInput]{
		Spec: sdk.ToolSpec{
			Name:        exitPlanTool,
			Description: "Only in plan mode: shows your finished plan to the user, and ends plan mode if they approve it.",
			Schema:      []byte(`{"type":"object","properties":{"plan":{"type":"string","description":"The whole plan, in Markdown"}},"required":["plan"]}`),
		},
		Inspect: func(_ sdk.Call, in planInput) (sdk.Inspection, error) {
			if strings.TrimSpace(in.Plan) == "" {
				return sdk.Inspection{}, errors.New("the plan is empty")
			}
			return sdk.Inspection{
				Kind: sdk.ToolKindSwitchMode, Traits: sdk.Traits{Trusted: true, SessionOnly: true, Interruptible: true},
			}, nil
		},
		Call: p.proposePlan,
	}.Tool()
}

func (p *Plugin) proposePlan(ctx context.Context, call sdk.Call, in planInput) (sdk.ToolResult, error) {
	s, plan := call.Session, view.View{Markdown: &view.Markdown{Source: in.Plan}}
	if p.getMode(s) != modePlan {
		return sdk.ToolResult{
			Text:    "Plan mode is not on, so there is nothing to approve. Go on with what the user asked for.",
			Summary: "not in plan mode", Display: plan,
		}, nil
	}
	unanswered := sdk.ToolResult{
		Text:    "Nobody is there to approve the plan, so plan mode stays on. Give the whole plan as your final answer.",
		Summary: "not approved", Display: plan,
	}
	if lineage.GetParentID(s) != "" {
		return unanswered, nil // a sub-agent's plan must not end its parent's plan mode
	}
	answer, err := s.Ask(ctx, sdk.Form{
		Title: "Carry out this plan?", Body: plan, CallID: call.ID, Dismiss: choiceKeep,
		Choices: []sdk.Choice{
			{ID: choiceApprove, Key: "y", Label: "approve", Kind: sdk.ChoiceAllow},
			{ID: choiceAccept, Key: "a", Label: "approve, accept edits", Kind: sdk.ChoiceAllowAlways},
			{ID: choiceKeep, Key: "n", Label: "keep planning", Kind: sdk.ChoiceDeny},
			{ID: "tell", Key: "w", Label: "say what to change", Kind: sdk.ChoiceDeny, Prompt: "Tell the model"},
		},
	})
	nextMode := modeDefault
	switch {
	case errors.Is(err, sdk.ErrNonInteractive):
		return unanswered, nil
	case err != nil && !errors.Is(err, sdk.ErrDeclined):
		return sdk.ToolResult{}, err
	case answer.Choice == choiceAccept:
		nextMode = modeAcceptEdits
	case answer.Choice != choiceApprove:
		text := "The user wants to keep planning. Ask what should change."
		if answer.Text != "" {
			text = "The user wants to keep planning, and says: " + answer.Text
		}
		return sdk.ToolResult{Text: text, Summary: "keep planning", Display: plan}, nil
	}
	const duringTurn = 1 // a nonzero generation makes setMode save the mode
	if err := p.setMode(s, duringTurn, func(mode) mode { return nextMode }); err != nil {
		s.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
	}
	return sdk.ToolResult{
		Text: "The user approved the plan, and plan mode has ended. Carry it out.", Summary: "approved", Display: plan,
	}, nil
}
