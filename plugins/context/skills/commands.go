package skills

import (
	"context"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const maxSummaryRunes = 160

func (p *Plugin) newCommand(e entry) sdk.Command {
	spec := sdk.CommandSpec{Name: e.name, Summary: cloneOneLine(e.description, maxSummaryRunes), Args: e.argumentHint}
	if e.err != nil {
		spec.Summary = "Not loaded: " + e.err.Error()
	}
	return sdk.Command{Spec: spec, Run: func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		return p.runCommand(ctx, call.Session, sdk.CommandLine{Name: e.name, Args: call.Args})
	}}
}

func (p *Plugin) runCommand(ctx context.Context, s sdk.Session, line sdk.CommandLine) (sdk.CommandOutcome, error) {
	f, err := p.loadFile(ctx, line.Name, func(e entry) bool { return e.userInvocable })
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if !f.userInvocable {
		return sdk.CommandOutcome{}, sdk.WithHint(
			fmt.Errorf("only the model can use %s", f.name), "remove user-invocable from "+p.displayPath(f.path),
		)
	}
	u := p.newInvocation(s, f, line.Args)
	prompt, err := u.expandBody(ctx)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	if strings.TrimSpace(prompt) == "" {
		return sdk.CommandOutcome{}, sdk.WithHint(fmt.Errorf("/%s expands to an empty prompt", f.name), "pass arguments to it")
	}
	return sdk.CommandOutcome{Prompt: prompt}, p.grants.Get(s).enqueueGrant(u, prompt)
}

// runSkills lists the skills, or runs one, even if another command shadows its name.
func (p *Plugin) runSkills(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if line, ok := sdk.ParseCommandLine("/" + strings.TrimPrefix(call.Args, "/")); ok {
		return p.runCommand(ctx, call.Session, line)
	}
	index := p.loader.refreshIndex(ctx)
	var parts []view.View
	for _, e := range index.entries {
		parts = append(parts,
			view.NewText(view.RoleAccent, strings.TrimSpace("/"+e.name+" "+e.argumentHint)),
			view.NewText(view.RoleText, "  "+cloneOneLine(e.description, maxSummaryRunes)),
			view.NewText(view.RoleMuted, "  "+e.describeKind()+" · "+p.displayPath(e.path)),
		)
	}
	if parts == nil {
		parts = append(
			parts,
			view.NewText(
				view.RoleText,
				"No skills or commands were found. A skill is .weft/skills/NAME/SKILL.md, and a command is .weft/commands/NAME.md.",
			),
		)
	}
	for _, e := range index.shadowed {
		effective, _ := index.findEntry(e.name)
		parts = append(parts, view.NewText(view.RoleMuted, p.displayPath(e.path)+" is shadowed by "+p.displayPath(effective.path)))
	}
	for _, e := range index.invalid {
		parts = append(parts, view.NewText(view.RoleWarning, p.wrapLoadError(e.path, e.err).Error()))
	}
	return sdk.CommandOutcome{View: view.NewStack(parts...)}, nil
}

func (e entry) describeKind() string {
	switch {
	case !e.userInvocable:
		return string(e.root.kind) + ", model only"
	case e.root.kind == kindSkill && !e.modelInvocable:
		return "skill, user only"
	}
	return string(e.root.kind)
}

func (p *Plugin) completeSkills(_ context.Context, call sdk.CommandContext) (found []sdk.Completion, _ error) {
	if strings.Contains(call.Args, " ") {
		return nil, nil
	}
	for _, c := range p.loader.recentIndex().commands {
		found = append(found, sdk.Completion{Args: c.Spec.Name, Summary: c.Spec.Summary})
	}
	return found, nil
}
