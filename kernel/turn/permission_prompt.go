package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	previewTimeout = 30 * time.Second

	choiceOnce           = "once"
	choiceAlways         = "always"
	choiceProject        = "project"
	choiceDeny           = "no"
	choiceDenyWithReason = "tell"
)

// promptForPermission asks the user to approve c, and returns a [denialError] unless they do.
func (t *turn) promptForPermission(ctx context.Context, c *call, approvalReasons []approvalReason) error {
	body, err := t.buildPreview(ctx, c)
	if err != nil {
		return err
	}
	var reasons, rules []string
	canAddRules := true
	for _, approval := range approvalReasons {
		reasons, rules = append(reasons, cmp.Or(approval.reason, "a policy requires approval")), append(rules, approval.rules...)
		canAddRules = canAddRules && len(approval.rules) > 0 && approval.policy.Value.AddAllowRules != nil
	}
	form := sdk.Form{
		Title:  cmp.Or(c.pluginRequest.PromptTitle, strings.TrimSpace(c.Tool+" "+c.Title)),
		Reason: strings.Join(reasons, "; "), Body: body,
		CallID: c.CallID, CallKind: c.Kind, IsPermissionPrompt: true,
		Choices: []sdk.Choice{
			{ID: choiceOnce, Key: "y", Label: "once", Kind: sdk.ChoiceAllow},
			{ID: choiceDeny, Key: "n", Label: "no", Kind: sdk.ChoiceDeny},
			{
				ID: choiceDenyWithReason, Key: "w", Label: "no, and say why",
				Kind: sdk.ChoiceDeny, Prompt: "Tell the model",
			},
		},
	}
	if canAddRules {
		allow := "Allow " + strings.Join(rules, " and ")
		form.Choices = slices.Insert(form.Choices, 1,
			sdk.Choice{
				ID: choiceAlways, Key: "a", Label: "always", Kind: sdk.ChoiceAllowAlways,
				Confirm: allow + " for the rest of this session?",
			},
			sdk.Choice{
				ID: choiceProject, Key: "p", Label: "always in this project", Kind: sdk.ChoiceAllowAlways,
				Confirm: allow + " in every session of this project?",
			})
	}
	c.prompted = true
	answer, err := t.session.Ask(ctx, form)
	switch {
	case errors.Is(err, sdk.ErrNonInteractive):
		prefix := fmt.Sprintf("permission denied: this call needs approval (%s), and ", form.Reason)
		return &denialError{
			message: prefix + "the session is non-interactive", modelText: prefix + "nobody is there to give it",
		}
	case err != nil:
		return err
	case answer.Choice == choiceAlways:
		t.addAllowRules(ctx, approvalReasons, sdk.ScopeSession)
	case answer.Choice == choiceProject:
		t.addAllowRules(ctx, approvalReasons, sdk.ScopeProject)
	case answer.Choice != choiceOnce:
		const declined = "the user declined this call"
		return &denialError{
			message:   strings.TrimSpace(declined + "\n" + answer.Text),
			modelText: declined + "\n" + cmp.Or(answer.Text, "Do not try it another way; ask what they want instead."),
		}
	}
	return nil
}

// buildPreview returns the body of the permission prompt. Without a valid preview it shows the call's input, so
// that the user always sees what they approve.
func (t *turn) buildPreview(ctx context.Context, c *call) (view.View, error) {
	if !c.pluginRequest.Preview.IsZero() {
		return c.pluginRequest.Preview, nil
	}
	if c.tool != nil && c.tool.Preview != nil {
		v, err := registry.CallWithTimeout(ctx, c.tool.Owner, previewTimeout,
			func(ctx context.Context) (view.View, error) {
				return c.tool.Preview(ctx, t.newToolCall(c))
			})
		if err != nil || !v.IsZero() && t.session.ValidateView(c.tool.Owner.ID, v) == v {
			return v, err
		}
	}
	var input bytes.Buffer
	err := json.Indent(&input, c.Input, "", "  ")
	return view.View{Code: &view.Code{Source: input.String(), Language: "json"}}, err
}

func (t *turn) addAllowRules(ctx context.Context, approvalReasons []approvalReason, scope sdk.RuleScope) {
	for _, approval := range approvalReasons {
		p := approval.policy
		err := p.Owner.Do(func() error {
			return p.Value.AddAllowRules(ctx, t.session.PluginHandle(p.Owner.ID), approval.rules, scope)
		})
		if err != nil {
			t.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning,
				fmt.Errorf("save the permission rule %s: %w", strings.Join(approval.rules, " and "), err)))
		}
	}
	t.session.PluginHandle("").PublishConfig()
}
