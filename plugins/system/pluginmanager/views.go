package pluginmanager

import (
	"cmp"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

func (p *Plugin) pluginTable(all []sdk.PluginStatus) *view.Table {
	table := &view.Table{Header: []string{"ID", "STATE", "FROM", "PROVIDES, OR WHY NOT"}}
	for _, s := range all {
		table.Rows = append(
			table.Rows,
			[]string{s.ID, string(s.State), p.describeSource(s), cmp.Or(s.Reason, strings.Join(s.Provides, " "), "-")},
		)
	}
	return table
}

func serviceTable(all []sdk.ServiceStatus) *view.Table {
	table := &view.Table{Header: []string{"KEY", "PLUGIN", "OPERATIONS"}}
	for _, s := range all {
		table.Rows = append(table.Rows, []string{s.Key, s.Plugin, cmp.Or(strings.Join(s.Operations, ", "), "(in process only)")})
	}
	return table
}

func stateRole(state sdk.PluginState) view.Role {
	switch state {
	case sdk.PluginLoaded:
		return view.RoleSuccess
	case sdk.PluginDisabled:
		return view.RoleMuted
	case sdk.PluginFailed, sdk.PluginBroken:
		return view.RoleError
	}
	return view.RoleWarning
}

// detailsView shows the plugin's status and manifest entries.
func (p *Plugin) detailsView(s sdk.PluginStatus) view.View {
	pairs := []view.Pair{{Key: "from", Value: p.describeSource(s)}, {Key: "version", Value: s.Version}}
	for _, entry := range s.Provides {
		kind, name, _ := strings.Cut(entry, ":")
		if kind == "command" {
			name = "/" + name
		}
		if i := slices.IndexFunc(pairs, func(pair view.Pair) bool { return pair.Key == kind }); i >= 0 {
			pairs[i].Value += ", " + name
		} else {
			pairs = append(pairs, view.Pair{Key: kind, Value: name})
		}
	}
	pairs = append(pairs, view.Pair{Key: "requires", Value: strings.Join(s.Requires, ", ")})
	pairs = slices.DeleteFunc(pairs, func(pair view.Pair) bool { return pair.Value == "" })
	heading := []view.View{{Text: &view.Text{Text: s.ID, Bold: true}}}
	if s.Summary != "" {
		heading = append(heading, view.NewText(view.RoleText, s.Summary))
	}
	heading = append(heading, view.NewText(stateRole(s.State), strings.TrimSuffix(string(s.State)+": "+s.Reason, ": ")))
	return stackWithGaps(view.NewStack(heading...), view.View{KeyValue: &view.KeyValue{Pairs: pairs}})
}

// stackWithGaps stacks the views that are not empty, with a blank row between them.
func stackWithGaps(views ...view.View) view.View {
	return view.View{Stack: &view.Stack{Gap: true, Children: slices.DeleteFunc(views, view.View.IsZero)}}
}

// readLog returns the plugin's stderr. It returns "" for an unloadable plugin, whose ID may belong to
// another, running plugin.
func (p *Plugin) readLog(s sdk.PluginStatus) string {
	if isUnloadable(s) {
		return ""
	}
	return strings.TrimRight(view.StripControls(p.plugins.Log(s.ID)), "\n")
}

func describeEmptyLog(s sdk.PluginStatus) string {
	if s.Origin == originBundled {
		return s.ID + " is compiled in, so it has no log."
	}
	return s.ID + " has written nothing to its standard error since it was loaded."
}
