package permissions

import (
	"slices"
	"strings"

	"weft/kernel/sdk/view"
)

// A mode determines the decision for calls that no rule matches.
type mode string

const (
	modeDefault     mode = "default"
	modeAcceptEdits mode = "acceptEdits"
	modePlan        mode = "plan"
	modeDontAsk     mode = "dontAsk"
	modeBypass      mode = "bypassPermissions"
)

// manualModeAlias is Claude Code's other name for the default mode.
const manualModeAlias = "manual"

func parseMode(name string) mode {
	if strings.EqualFold(name, manualModeAlias) {
		return modeDefault
	}
	return mode(name)
}

// listSafeModes returns the modes that any session may enter, in cycle order.
func listSafeModes() []mode { return []mode{modeDefault, modeAcceptEdits, modePlan, modeDontAsk} }

func listAllModes() []mode { return append(listSafeModes(), modeBypass) }

func listModeNames(modes []mode) []string {
	names := make([]string, len(modes))
	for i, m := range modes {
		names[i] = string(m)
	}
	return names
}

func (m mode) getNext(cycle []mode) mode { return cycle[(slices.Index(cycle, m)+1)%len(cycle)] }

func (m mode) getSummary() string {
	switch m {
	case modeAcceptEdits:
		return "edits in the project run without asking"
	case modePlan:
		return "nothing is changed until you approve a plan"
	case modeDontAsk:
		return "calls that need approval are denied"
	case modeBypass:
		return "calls run without approval unless a deny or ask rule matches"
	}
	return "reads in the project and read-only commands are allowed, and other calls need approval"
}

func (m mode) renderStatus() view.View {
	switch m {
	case modeAcceptEdits:
		return view.NewText(view.RoleAccent, "accept edits")
	case modePlan:
		return view.NewText(view.RoleInfo, "plan mode")
	case modeDontAsk:
		return view.NewText(view.RoleInfo, "don't ask")
	case modeBypass:
		return view.NewText(view.RoleWarning, "bypass permissions")
	}
	return view.View{}
}
