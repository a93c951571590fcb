package permissions

import (
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/paths"
)

// listActiveRules returns the rules of s in order of precedence.
func (p *Plugin) listActiveRules(s sdk.Session) rules {
	temporary := p.collectTurnRules(p.listLineage(s))
	return slices.Concat(p.deny, temporary.deny, p.ask, p.allow, temporary.allow, p.listLearnedRules(s))
}

func (r *rule) getKind() string {
	switch {
	case r.isAllow:
		return "allow"
	case r.isDeny:
		return "deny"
	}
	return "ask"
}

func (p *Plugin) describePolicy(s sdk.Session) view.View {
	lines := p.renderSummary(s)
	for _, r := range p.listActiveRules(s) {
		role := view.RoleText
		line := fmt.Sprintf("%s %s (%s)", r.getKind(), view.EscapeControls(r.text), p.abbreviatePath(r.origin))
		if reason := r.describeIneffective(); reason != "" {
			role, line = view.RoleWarning, line+" allows nothing: "+reason
		}
		lines = append(lines, view.NewText(role, line))
	}
	return view.NewStack(lines...)
}

// renderSummary returns the lines shown above the rules: the mode, warnings and additional
// directories.
func (p *Plugin) renderSummary(s sdk.Session) []view.View {
	lines := []view.View{view.NewText(view.RoleText, describeMode(p.getMode(s)))}
	if p.unreadableRulesPath != "" {
		lines = append(lines, view.NewText(view.RoleWarning,
			p.abbreviatePath(p.unreadableRulesPath)+" cannot be parsed, so every call needs approval."))
	}
	for _, dir := range p.addedDirs {
		lines = append(lines, view.NewText(view.RoleText, p.abbreviatePath(dir)+" is treated as part of the project."))
	}
	return lines
}

func (p *Plugin) abbreviatePath(path string) string {
	path = p.workspace.DisplayPath(path)
	if paths.IsWithin(p.workspace.Home, path) {
		return "~" + strings.TrimPrefix(path, p.workspace.Home)
	}
	return path
}

func describeMode(m mode) string { return fmt.Sprintf("Mode %s: %s.", m, m.getSummary()) }
