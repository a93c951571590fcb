package hooks

import (
	"context"
	"fmt"
	"strings"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// listHooks implements /hooks.
func (p *Plugin) listHooks(context.Context, sdk.CommandContext) (sdk.CommandOutcome, error) {
	var parts []view.View
	for _, e := range hookspec.Events() {
		for _, h := range p.hooks {
			if h.event == e {
				parts = append(parts, h.buildView())
			}
		}
	}
	if parts == nil {
		parts = append(
			parts,
			view.NewText(
				view.RoleText,
				"No hooks are configured. To add one, put a table such as [[hooks.PreToolUse]] with a command in the settings.",
			),
		)
	}
	for _, n := range p.notifications {
		parts = append(parts, view.NewText(view.RoleWarning, n.Text))
	}
	if trust, lookupErr := sdk.TrustService.Lookup(p.host); lookupErr == nil {
		if len(trust.Pending()) > 0 || p.workspace.Trusted && trust.Check() != nil {
			parts = append(
				parts,
				view.NewText(view.RoleWarning, "The project's current files are not trusted, so its hooks do not run. See weft trust."),
			)
		}
	}
	return sdk.CommandOutcome{View: view.NewStack(parts...)}, nil
}

func (h hook) buildView() view.View {
	trigger := strings.TrimSpace(string(h.event) + " " + h.matcher.text)
	if h.rule != "" {
		trigger += " if " + h.rule
	}
	detail := fmt.Sprintf("%s · within %v", h.origin, h.timeout)
	switch {
	case h.configErr != nil:
		detail = h.origin + " · does not run"
	case h.async:
		detail += " · in the background"
	}
	return view.NewStack(
		view.NewText(view.RoleAccent, view.EscapeControls(trigger)),
		view.NewText(view.RoleText, "  "+view.EscapeControls(h.formatLabel())),
		view.NewText(view.RoleMuted, "  "+detail),
	)
}
