package permissions

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	screenID   = "weft.permissions"
	actionCopy = "copy"
)

func (p *Plugin) runPermissions(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	switch verb, text, _ := strings.Cut(call.Args, " "); {
	case verb == "" && call.Capabilities.CanOpenScreens:
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
	case verb == "":
		description := p.describePolicy(call.Session)
		if len(p.planMigration().items) > 0 {
			description = view.NewStack(description,
				view.NewText(view.RoleInfo, "Claude Code has allow rules or hooks. /permissions copy imports them."))
		}
		return sdk.CommandOutcome{View: description}, nil
	case verb == "forget":
		return p.runForget(ctx, call.Session, strings.TrimSpace(text))
	case call.Args == actionCopy:
		return p.runCopy(ctx, call.Session)
	}
	return sdk.CommandOutcome{}, sdk.WithHint(fmt.Errorf("/permissions: invalid arguments %q", call.Args),
		"use /permissions, /permissions forget RULE or /permissions copy")
}

func (p *Plugin) runForget(ctx context.Context, s sdk.Session, text string) (sdk.CommandOutcome, error) {
	err := sdk.WithHint(fmt.Errorf("no permission prompt has saved the rule %q", text),
		"/permissions lists each rule and the file that defines it")
	for _, r := range p.listLearnedRules(s) {
		if r.text != text {
			continue
		}
		if err = p.removeRule(ctx, s, r); err != nil {
			break
		}
	}
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{Message: "Forgot " + text + "."}, nil
}

// runCopy copies without confirmation if the client cannot prompt.
func (p *Plugin) runCopy(ctx context.Context, s sdk.Session) (sdk.CommandOutcome, error) {
	m := p.planMigration()
	if len(m.items) == 0 {
		return sdk.CommandOutcome{
			View: view.NewStack(view.NewText(view.RoleText, "Claude Code has no allow rules or hooks to copy."),
				m.renderView()),
		}, nil
	}
	answer, err := s.Ask(ctx, sdk.Form{
		Title: "Copy these from Claude Code?", Body: m.renderView(), Dismiss: "no",
		Choices: []sdk.Choice{{ID: actionCopy, Key: "y", Label: "copy", Kind: sdk.ChoiceAllow},
			{ID: "no", Key: "n", Label: "no", Kind: sdk.ChoiceDeny}},
	})
	switch {
	case errors.Is(err, sdk.ErrNonInteractive):
	case err != nil && !errors.Is(err, sdk.ErrDeclined):
		return sdk.CommandOutcome{}, err
	case answer.Choice != actionCopy:
		return sdk.CommandOutcome{Message: "Nothing was copied."}, nil
	}
	message, err := p.copySettings(m)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	return sdk.CommandOutcome{View: view.NewStack(m.renderView(), view.NewText(view.RoleSuccess, message))}, nil
}

func (p *Plugin) completePermissions(_ context.Context, call sdk.CommandContext) ([]sdk.Completion, error) {
	var completions []sdk.Completion
	add := func(args, summary string) {
		if strings.HasPrefix(args, call.Args) {
			completions = append(completions, sdk.Completion{Args: args, Summary: summary})
		}
	}
	add(actionCopy, "Copy Claude Code's allow rules and hooks")
	for _, r := range p.listLearnedRules(call.Session) {
		add("forget "+r.text, r.origin)
	}
	return completions, nil
}

// A rulesScreen is the screen of /permissions.
type rulesScreen struct {
	*Plugin
	session        sdk.Session
	canCopy        bool
	listedRules    rules
	pendingRemoval *rule // the rule whose removal awaits confirmation
	feedback       view.View
}

func (p *Plugin) openScreen(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	m := &rulesScreen{Plugin: p, session: call.Session, canCopy: len(p.planMigration().items) > 0}
	return func(event sdk.ScreenEvent) (sdk.Scene, error) {
		switch {
		case event.Submit != nil && event.Submit.Value == actionCopy:
			return sdk.Scene{
				Effects: []sdk.Effect{{Close: true}, {Run: &sdk.CommandLine{Name: "permissions", Args: actionCopy}}},
			}, nil
		case event.Submit != nil:
			m.selectItem(event.Submit.Value)
		case event.Action == "forget" && m.pendingRemoval != nil:
			m.feedback = view.NewText(view.RoleSuccess, "Forgot "+m.pendingRemoval.text+".")
			if err := p.removeRule(ctx, m.session, m.pendingRemoval); err != nil {
				m.feedback = view.NewText(view.RoleError, err.Error())
			}
			fallthrough
		case event.Action != "":
			m.pendingRemoval = nil
		}
		return m.renderScene(), nil
	}, nil
}

func (m *rulesScreen) selectItem(id string) {
	i, err := strconv.Atoi(id)
	if err != nil || i < 0 || i >= len(m.listedRules) {
		return
	}
	if r := m.listedRules[i]; r.learnedScope != "" {
		m.pendingRemoval = r
	} else {
		m.feedback = view.NewText(view.RoleInfo,
			fmt.Sprintf("%s is defined in %s. Edit it there.", r.text, m.abbreviatePath(r.origin)))
	}
}

func (m *rulesScreen) renderScene() sdk.Scene {
	scene := sdk.Scene{Title: "Permissions", Overlay: true}
	if m.pendingRemoval != nil {
		scene.View = view.NewText(view.RoleText,
			fmt.Sprintf("Forget %s for %s?", m.pendingRemoval.text, m.pendingRemoval.origin))
		scene.Hints = []view.Action{{ID: "forget", Key: "y", Label: "forget"}, {ID: "back", Key: "esc", Label: "keep"}}
		return scene
	}
	picker := &view.Picker{ID: "rules", Placeholder: "Filter the rules"}
	m.listedRules = m.listActiveRules(m.session)
	for i, r := range m.listedRules {
		picker.Options = append(picker.Options, view.Option{
			ID: strconv.Itoa(i), Text: r.getKind() + " " + view.EscapeControls(r.text), Detail: m.abbreviatePath(r.origin),
		})
		if r.learnedScope != "" {
			scene.Hints = []view.Action{{Key: "enter", Label: "forget a rule from a permission prompt"}}
		}
	}
	if m.canCopy {
		picker.Options = append(picker.Options, view.Option{
			ID: actionCopy, Text: "Copy Claude Code's allow rules and hooks…",
		})
	}
	body := view.View{Picker: picker}
	if len(picker.Options) == 0 {
		body = view.NewText(view.RoleMuted,
			"There are no rules yet. Answer a permission prompt with a or p, or set permissions.allow, ask and deny.")
	}
	lines := m.renderSummary(m.session)
	if !m.feedback.IsZero() {
		lines = append(lines, m.feedback)
	}
	scene.View = view.NewStack(append(lines, body)...)
	return scene
}
