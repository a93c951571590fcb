package pluginmanager

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

const originBundled = "bundled"

// listPlugins returns all plugins, with the user's plugins before the bundled ones.
func (p *Plugin) listPlugins() []sdk.PluginStatus {
	all := p.plugins.List()
	bundledCount := max(0, slices.IndexFunc(all, func(status sdk.PluginStatus) bool { return status.Origin != originBundled }))
	return slices.Concat(all[bundledCount:], all[:bundledCount])
}

// isUnloadable reports whether the plugin cannot load even if it is enabled.
func isUnloadable(status sdk.PluginStatus) bool {
	return status.State == sdk.PluginBroken || status.State == sdk.PluginShadowed || status.State == sdk.PluginUntrusted
}

// findPlugin returns the plugin whose ID equals id, ignoring case. Among duplicates it prefers a
// loadable one.
func findPlugin(all []sdk.PluginStatus, id string) (sdk.PluginStatus, error) {
	var ids []string
	var matches []sdk.PluginStatus
	for _, status := range all {
		ids = append(ids, status.ID)
		if strings.EqualFold(status.ID, id) {
			matches = append(matches, status)
		}
	}
	if len(matches) > 0 {
		return matches[max(0, slices.IndexFunc(matches, func(status sdk.PluginStatus) bool { return !isUnloadable(status) }))], nil
	}
	hint := "weft plugin list shows the plugin IDs"
	if closest := sdk.ClosestMatch(id, ids); closest != "" {
		hint = "the nearest is " + closest
	}
	return sdk.PluginStatus{}, sdk.WithHint(fmt.Errorf("plugin %q not found", id), hint)
}

// describeSource returns the plugin's directory for display, or its origin if it has no directory.
func (p *Plugin) describeSource(status sdk.PluginStatus) string {
	if rest, ok := strings.CutPrefix(status.Dir, p.workspace.Home+"/"); ok && status.Origin != "project" {
		return "~/" + rest
	}
	return cmp.Or(p.workspace.DisplayPath(status.Dir), status.Origin)
}
