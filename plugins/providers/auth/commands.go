package auth

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) runLoginCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	args := strings.Fields(call.Args)
	switch {
	case len(args) > 2:
		return sdk.CommandOutcome{}, errors.New("usage: /login [PROVIDER [METHOD]]")
	case len(args) == 0 && call.Capabilities.CanOpenScreens:
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	case len(args) == 0:
		table := p.buildProviderTable()
		return sdk.CommandOutcome{View: view.View{Table: &table}}, nil
	}
	account, err := p.findAccount(args[0])
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	ui := &sessionPrompter{session: call.Session, title: "Sign in to " + account.Title}
	defer ui.close()
	var method, message string
	if len(args) == 2 {
		method = args[1]
	} else if len(account.Methods) > 1 {
		method, err = ui.chooseMethod(ctx, account.Methods)
	}
	if err == nil {
		message, err = p.signIn(ctx, account, method, "", ui)
	}
	if errors.Is(err, sdk.ErrNonInteractive) {
		err = sdk.WithHint(err, "run weft auth login "+account.Provider)
	}
	call.Session.PublishConfig()
	if state, _ := call.Session.State(); err == nil && state.Config.ModelError != nil {
		message += " Choose one of its models with /model " + account.Provider + "/ID."
	}
	return sdk.CommandOutcome{Message: message}, err
}

func (d *sessionPrompter) chooseMethod(ctx context.Context, methods []sdk.MethodRef) (string, error) {
	form := sdk.Form{Title: d.title}
	for i, m := range methods {
		form.Choices = append(form.Choices, sdk.Choice{ID: m.ID, Key: strconv.Itoa(i + 1), Label: m.Title})
	}
	answer, err := d.session.Ask(ctx, form)
	return answer.Choice, err
}

func (p *Plugin) runLogoutCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	account, err := p.findAccount(call.Args)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	message, err := p.signOut(ctx, account, "")
	call.Session.PublishConfig() // also after an error, since only the revocation may have failed
	return sdk.CommandOutcome{Message: message}, err
}

func (p *Plugin) completeLogin(_ context.Context, call sdk.CommandContext) (completions []sdk.Completion, _ error) {
	provider, method, hasMethod := strings.Cut(call.Args, " ")
	for _, a := range p.accounts.List() {
		if !hasMethod && strings.HasPrefix(a.Provider, provider) {
			completions = append(completions, sdk.Completion{Args: a.Provider, Summary: a.Title})
		}
		for _, m := range a.Methods {
			if hasMethod && a.Provider == provider && strings.HasPrefix(m.ID, method) {
				completions = append(completions, sdk.Completion{Args: a.Provider + " " + m.ID, Summary: m.Title})
			}
		}
	}
	return completions, nil
}

func (p *Plugin) completeLogout(_ context.Context, call sdk.CommandContext) (completions []sdk.Completion, _ error) {
	for _, a := range p.accounts.List() {
		if _, ok := findStoredCredential(a, ""); ok && strings.HasPrefix(a.Provider, call.Args) {
			completions = append(completions, sdk.Completion{Args: a.Provider, Summary: a.Title})
		}
	}
	return completions, nil
}
