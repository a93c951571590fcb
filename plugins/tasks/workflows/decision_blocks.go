package workflows

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

type approvalInput struct {
	Question, Detail string
	Optional         bool
}

type approvalOutput struct {
	Approved bool `json:"approved"`
}

func approvalBlock() sdk.WorkflowBlock {
	return sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "approval", Summary: "Asks the user, and stops the run if they decline", Repeatable: true,
		Inputs: []sdk.Port{
			{Name: "question", Type: sdk.String},
			{Name: "detail", Type: sdk.String, Optional: true},
			{Name: "optional", Type: sdk.Bool, Optional: true, Summary: "continue if the user declines"},
		},
		Outputs: []sdk.Port{{Name: "approved", Type: sdk.Bool}},
	}, askApproval)
}

func askApproval(ctx context.Context, call sdk.StepCall, in approvalInput) (out approvalOutput, err error) {
	form := sdk.Form{Title: in.Question, Choices: []sdk.Choice{
		{ID: "yes", Key: "y", Label: "yes", Kind: sdk.ChoiceAllow},
		{ID: "no", Key: "n", Label: "no", Kind: sdk.ChoiceDeny},
	}, Dismiss: "no"}
	if in.Detail != "" {
		form.Body = view.View{Code: &view.Code{Source: in.Detail}}
	}
	answer, err := call.Session.Ask(ctx, form)
	out.Approved = answer.Choice == "yes"
	switch {
	case errors.Is(err, sdk.ErrNonInteractive):
		return out, sdk.WithHint(
			fmt.Errorf("%q needs an answer, and the run is non-interactive", in.Question), "resume the run in a terminal",
		)
	case err == nil && !out.Approved && !in.Optional:
		return out, errors.New("the step was not approved")
	}
	return out, err
}

type conditionInput struct {
	Value                           *bool
	Text, Equals, Contains, Matches *string
	Otherwise                       *string
}

type conditionOutput struct {
	Satisfied bool `json:"holds"`
}

func conditionBlock() sdk.WorkflowBlock {
	return sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "condition", Summary: "Reports whether all of its tests pass", Repeatable: true,
		Inputs: []sdk.Port{
			{Name: "value", Type: sdk.Bool, Optional: true, Summary: "must be true"},
			{Name: "text", Type: sdk.String, Optional: true, Summary: "what equals, contains and matches test"},
			{Name: "equals", Type: sdk.String, Optional: true},
			{Name: "contains", Type: sdk.String, Optional: true},
			{Name: "matches", Type: sdk.String, Optional: true, Summary: "a regular expression"},
			{Name: "otherwise", Type: sdk.String, Optional: true, Summary: "fail the run with this message if a test fails"},
		},
		Outputs: []sdk.Port{{Name: "holds", Type: sdk.Bool}},
	}, func(_ context.Context, _ sdk.StepCall, in conditionInput) (conditionOutput, error) {
		satisfied, err := in.evaluateTests()
		if err == nil && !satisfied && in.Otherwise != nil {
			err = errors.New(*in.Otherwise)
		}
		return conditionOutput{satisfied}, err
	})
}

func (in conditionInput) evaluateTests() (bool, error) {
	testsText := in.Equals != nil || in.Contains != nil || in.Matches != nil
	if testsText != (in.Text != nil) || !testsText && in.Value == nil {
		return false, errors.New("a condition needs value, or text with equals, contains or matches")
	}
	satisfied := (in.Value == nil || *in.Value) &&
		(in.Equals == nil || strings.TrimSpace(*in.Text) == strings.TrimSpace(*in.Equals)) &&
		(in.Contains == nil || strings.Contains(*in.Text, *in.Contains))
	if in.Matches == nil {
		return satisfied, nil
	}
	matched, err := regexp.MatchString(*in.Matches, *in.Text)
	return satisfied && matched, err
}
