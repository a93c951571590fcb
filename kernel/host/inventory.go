package host

import (
	"fmt"
	"slices"
	"strings"

	"weft/kernel/config"
	"weft/kernel/processplugin"
	"weft/kernel/processplugin/discovery"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/trust"
)

const originBundled = "bundled"

// A pluginInventory lists every bundled or installed plugin, in order of precedence.
type pluginInventory []inventoryEntry

// An inventoryEntry has an empty State if its plugin can be enabled.
type inventoryEntry struct {
	sdk.PluginStatus
	plugin   sdk.Plugin
	manifest sdk.Manifest
}

func newInventoryEntry(p sdk.Plugin, origin, dir string) inventoryEntry {
	m := p.Manifest()
	status := sdk.PluginStatus{ID: m.ID, Version: m.Version, Summary: m.Summary, Origin: origin, Dir: dir,
		Provides: m.Provides, Requires: m.Requires}
	return inventoryEntry{status, p, m}
}

// scanPlugins lists bundled and the installed plugins. checkTrust runs before a project's plugin starts.
func scanPlugins(
	bundled []sdk.Plugin, workspace sdk.Workspace, executableDir string, checkTrust func() error,
) (inventory pluginInventory) {
	for _, p := range bundled {
		inventory = append(inventory, newInventoryEntry(p, originBundled, ""))
	}
	for _, candidate := range discovery.Scan(workspace.Project(), executableDir) {
		plugin := processplugin.New(candidate.Manifest, candidate.Dir)
		if candidate.Origin == discovery.OriginProject {
			plugin.BeforeStart = checkTrust
		}
		entry := newInventoryEntry(plugin, candidate.Origin, candidate.Dir)
		if candidate.Err != nil {
			entry.State, entry.Reason = sdk.PluginBroken, candidate.Err.Error()
		}
		inventory = append(inventory, entry)
	}
	return inventory
}

// resolveConflicts excludes the project's plugins unless trusted is set, and all but the first plugin with
// each ID.
func (inventory pluginInventory) resolveConflicts(trusted bool) {
	for i, entry := range inventory {
		firstIndex := slices.IndexFunc(inventory[:i], func(other inventoryEntry) bool {
			return other.State == "" && strings.EqualFold(other.ID, entry.ID)
		})
		switch {
		case entry.State != "":
		case entry.Origin == discovery.OriginProject && !trusted:
			inventory[i].State, inventory[i].Reason = sdk.PluginUntrusted, "the project is not trusted; see weft trust"
		case firstIndex >= 0:
			inventory[i].State, inventory[i].Reason = sdk.PluginShadowed, fmt.Sprintf("the %s plugin %s has the same id",
				inventory[firstIndex].Origin, strings.TrimSpace(inventory[firstIndex].ID+" "+inventory[firstIndex].Dir))
		}
	}
}

func (inventory pluginInventory) listWarnings() (notifications []sdk.Notification) {
	for _, entry := range inventory {
		if entry.State == sdk.PluginBroken || entry.State == sdk.PluginShadowed {
			name := strings.TrimSpace(entry.ID + " " + entry.formatShadowedDir())
			text := fmt.Sprintf("The plugin %s was not loaded: %s", name, entry.Reason)
			notifications = append(notifications, sdk.Notification{Level: sdk.LevelWarning, Text: text,
				Hint: "fix or remove the plugin"})
		}
	}
	return notifications
}

func (entry inventoryEntry) formatShadowedDir() string {
	if entry.State == sdk.PluginShadowed && entry.Dir != "" {
		return "in " + entry.Dir
	}
	return ""
}

// collectSettingSpecs returns the specs of the kernel and of every plugin that can be enabled. Only a
// bundled plugin may set AllowUntrusted, since any other could use it to expose any key.
func (inventory pluginInventory) collectSettingSpecs() []sdk.SettingSpec {
	specs := Manifest().Settings
	for _, entry := range inventory {
		for _, spec := range entry.manifest.Settings {
			spec.AllowUntrusted = spec.AllowUntrusted && entry.Origin == originBundled
			if entry.State == "" {
				specs = append(specs, spec)
			}
		}
	}
	return specs
}

func (inventory pluginInventory) listIDs() (ids []string) {
	for _, entry := range inventory {
		ids = append(ids, entry.ID)
	}
	return ids
}

func (inventory pluginInventory) listCandidates(
	merged *config.Merged, accounts *services.Accounts,
) (candidates []registry.Candidate) {
	selection := config.ReadSelection(merged.For(Manifest().Settings), "plugins")
	for _, entry := range inventory {
		if entry.State == "" && selection.Includes(entry.ID, entry.manifest.OptIn) {
			candidates = append(candidates, entry.newCandidate(merged, accounts))
		}
	}
	return candidates
}

func (entry inventoryEntry) newCandidate(merged *config.Merged, accounts *services.Accounts) registry.Candidate {
	return registry.Candidate{Plugin: entry.plugin, Manifest: entry.manifest, Settings: merged.For(entry.manifest.Settings),
		Credentials: accounts.CredentialsFor(entry.ID)}
}

// openTrust determines whether the project is trusted, and returns a warning about the content that is ignored if it is
// not.
func openTrust(
	ws sdk.Workspace, bundled []sdk.Plugin, specs []sdk.SettingSpec,
) (project *trust.Project, warnings []sdk.Notification) {
	project = trust.Open(ws, func() []sdk.TrustItem {
		items := append(config.TrustItems(ws, specs), discovery.TrustItems(ws)...)
		for _, p := range bundled {
			if source, ok := p.(sdk.TrustSource); ok {
				items = append(items, source.TrustItems(ws)...)
			}
		}
		return items
	})
	var ignored []string
	for _, item := range project.Pending() {
		ignored = append(ignored, item.Description+" in "+ws.DisplayPath(item.Path))
	}
	const maxListed = 3
	if len(ignored) > maxListed+1 {
		ignored = append(ignored[:maxListed], fmt.Sprint(len(ignored)-maxListed, " more"))
	}
	if len(ignored) > 0 {
		warnings = append(warnings, sdk.Notification{
			Level: sdk.LevelWarning,
			Text:  "This project is not trusted, so weft ignores " + strings.Join(ignored, "; ") + ".",
			Hint:  "run weft trust to review and trust the project",
		})
	}
	return project, warnings
}
