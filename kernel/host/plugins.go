package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/trust"
	"weft/kernel/turn"
)

const unloadTimeout = 3 * time.Second

// pluginManager implements [sdk.Plugins].
type pluginManager struct {
	options    Options
	workspace  sdk.Workspace
	project    *Project
	trust      *trust.Project
	accounts   *services.Accounts
	plugins    *registry.Registry
	services   *serviceTable
	sessions   *sessionTable
	observers  *observerSet
	notifier   *notifier
	onChange   func()              // called after the set of plugins has changed
	reloadLock *semaphore.Weighted // serializes changes to the set of plugins
}

// rescanPlugins reads the current manifests and settings from disk.
func (m *pluginManager) rescanPlugins() (pluginInventory, *config.Merged, error) {
	bundled := m.options.Plugins
	if m.options.Fresh != nil {
		bundled = m.options.Fresh()
	}
	inventory := scanPlugins(bundled, m.workspace, m.options.ExecutableDir, m.trust.Check)
	inventory.resolveConflicts(m.workspace.Trusted)
	// The project's files apply only if they are unchanged since they were trusted.
	if err := m.trust.Check(); err != nil && m.workspace.Trusted {
		return inventory, nil, err
	}
	merged, err := config.Load(m.workspace.Project(), inventory.collectSettingSpecs(), m.options.Flags)
	return inventory, merged, err
}

func (m *pluginManager) findInstance(id string) *registry.Instance {
	instances := m.plugins.All()
	if i := slices.IndexFunc(instances, func(p *registry.Instance) bool { return strings.EqualFold(p.ID, id) }); i >= 0 {
		return instances[i]
	}
	return nil
}

func (m *pluginManager) List() (statuses []sdk.PluginStatus) {
	inventory, merged, _ := m.rescanPlugins() // loaded plugins can be listed even if the settings are invalid
	for _, entry := range inventory {
		statuses = append(statuses, m.buildStatus(entry, merged))
	}
	return statuses
}

func (m *pluginManager) buildStatus(entry inventoryEntry, merged *config.Merged) sdk.PluginStatus {
	status, p := entry.PluginStatus, m.findInstance(entry.ID)
	var selection config.Selection
	if merged != nil {
		selection = config.ReadSelection(merged.For(Manifest().Settings), "plugins")
	}
	isEnabled := selection.Includes(entry.ID, entry.manifest.OptIn)
	switch {
	case status.State != "":
	case p != nil && p.Disabled():
		status.State, status.Reason = sdk.PluginFailed, p.Err().Error()
	case p != nil:
		status.State, status.Provides = sdk.PluginLoaded, listProvided(p)
		if merged != nil && !isEnabled {
			status.Reason = "disabled from the next start"
		}
	case isEnabled:
		status.State, status.Reason = sdk.PluginDisabled, "loads at the next start, or on a reload"
	case selection.Disables(entry.ID):
		status.State, status.Reason = sdk.PluginDisabled, "listed in plugins.disabled"
	default:
		status.State, status.Reason = sdk.PluginDisabled, "not listed in plugins.enabled"
	}
	return status
}

// listProvided returns the manifest's Provides plus the tools and commands that p has registered without
// declaring them.
func listProvided(p *registry.Instance) []string {
	entries := slices.Clone(p.Provides)
	add := func(entry string) {
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	for _, contributions := range p.DynamicContributions() {
		for _, t := range contributions.Tools {
			add("tool:" + t.Spec.Name)
		}
		for _, c := range contributions.Commands {
			add("command:" + c.Spec.Name)
		}
	}
	return entries
}

// findEntry returns the entry with id, preferring one that can be loaded.
func (inventory pluginInventory) findEntry(id string) (inventoryEntry, error) {
	matches := slices.DeleteFunc(slices.Clone(inventory), func(entry inventoryEntry) bool {
		return !strings.EqualFold(entry.ID, id)
	})
	if len(matches) > 0 {
		return matches[max(0, slices.IndexFunc(matches, func(entry inventoryEntry) bool { return entry.State == "" }))], nil
	}
	if closest := sdk.ClosestMatch(id, inventory.listIDs()); closest != "" {
		return inventoryEntry{}, sdk.WithHint(services.NewNotFoundError("plugin", id), "the nearest is "+closest)
	}
	return inventoryEntry{}, sdk.WithHint(services.NewNotFoundError("plugin", id),
		"run weft plugin list to see the installed plugins")
}

func (m *pluginManager) SetEnabled(ctx context.Context, id string, enabled bool) (sdk.PluginStatus, error) {
	inventory, _, err := m.rescanPlugins()
	entry, findErr := inventory.findEntry(id)
	if err := cmp.Or(findErr, err); err != nil {
		return sdk.PluginStatus{}, err
	}
	if entry.State != "" && enabled {
		return entry.PluginStatus, fmt.Errorf("%s cannot be enabled: %s", entry.ID, entry.Reason)
	}
	files, removeKey, addKey := config.Files{Workspace: m.workspace.Project()}, "plugins.disabled", "plugins.enabled"
	if !enabled {
		removeKey, addKey = addKey, removeKey
	}
	if _, err := files.Remove(sdk.LayerUser, removeKey, entry.ID); err != nil {
		return entry.PluginStatus, err
	}
	if _, err := files.Add(sdk.LayerUser, addKey, entry.ID); err != nil {
		return entry.PluginStatus, err
	}
	return m.reconcilePlugins(ctx, entry.ID, "")
}

func (m *pluginManager) Reload(ctx context.Context, id string) (sdk.PluginStatus, error) {
	if p := m.findInstance(id); p != nil {
		if p.Pinned() {
			return sdk.PluginStatus{}, sdk.WithHint(fmt.Errorf("%s cannot be replaced while weft runs", p.ID),
				"start weft again")
		}
		id = p.ID
	}
	return m.reconcilePlugins(ctx, id, id)
}

// reconcilePlugins loads and unloads plugins to match the current settings, and reloads reloadID if it is
// not empty. An error in the settings or in that plugin's manifest changes nothing.
func (m *pluginManager) reconcilePlugins(ctx context.Context, id, reloadID string) (sdk.PluginStatus, error) {
	if err := m.reloadLock.Acquire(ctx, 1); err != nil {
		return sdk.PluginStatus{}, err
	}
	defer m.reloadLock.Release(1)
	inventory, merged, err := m.rescanPlugins()
	if err != nil {
		return sdk.PluginStatus{}, err
	}
	entry, err := inventory.findEntry(id)
	brokenIndex := slices.IndexFunc(inventory, func(entry inventoryEntry) bool { return entry.State == sdk.PluginBroken })
	if err != nil && brokenIndex >= 0 && m.findInstance(id) != nil {
		entry = inventory[brokenIndex] // the invalid manifest may be this plugin's, since its ID is unreadable
	}
	if entry.State == sdk.PluginBroken && reloadID != "" {
		return entry.PluginStatus, errors.New(entry.Reason)
	}
	if err != nil {
		return sdk.PluginStatus{}, err
	}
	added, removed := m.plugins.Load(inventory.listCandidates(merged, m.accounts), reloadID)
	for _, s := range m.sessions.listSessions() {
		for _, p := range removed {
			s.ClearLiveViews(p.ID)
		}
	}
	m.startPlugins(added)
	m.onChange()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unloadTimeout)
	defer cancel()
	return m.buildStatus(entry, merged), registry.Stop(ctx, removed)
}

func (m *pluginManager) Check(ctx context.Context, id string) error {
	inventory, merged, err := m.rescanPlugins()
	entry, findErr := inventory.findEntry(id)
	if err := cmp.Or(findErr, err); err != nil {
		return err
	}
	checker, isProcess := entry.plugin.(sdk.ProcessChecker)
	status := m.buildStatus(entry, merged)
	switch {
	case entry.State != "", status.State == sdk.PluginFailed:
		return errors.New(status.Reason)
	case !isProcess:
		return registry.CheckSDKVersion(entry.manifest.SDK)
	}
	for _, requirement := range entry.Requires {
		key, _ := strings.CutPrefix(requirement, "service:")
		isProvider := func(other inventoryEntry) bool { return slices.Contains(other.Provides, requirement) }
		if !slices.Contains(sdk.HostServices(), key) && !slices.ContainsFunc(inventory, isProvider) {
			return fmt.Errorf("plugin requires %s, which no plugin provides", requirement)
		}
	}
	checkRegistry := registry.New(m.workspace, func(sdk.Notification) {})
	candidate := entry.newCandidate(merged, m.accounts)
	checkRegistry.Logger = m.plugins.Logger
	candidate.Manifest.Requires = nil
	instances, _ := checkRegistry.Load([]registry.Candidate{candidate}, "")
	checkRegistry.Start(instances, func(p *registry.Instance) sdk.Host { return silentHost{m.newPluginHost(p)} })
	if err = instances[0].Err(); err == nil {
		err = checker.Check(ctx)
	}
	return errors.Join(err, registry.Stop(context.WithoutCancel(ctx), instances))
}

// A silentHost discards the notifications of an instance that Check starts, because Check returns the
// errors itself.
type silentHost struct{ sdk.Host }

func (silentHost) Notify(sdk.Notification) {}

func (m *pluginManager) Log(id string) string {
	if p := m.findInstance(id); p != nil {
		if checker, ok := p.Plugin.(sdk.ProcessChecker); ok {
			return checker.Log()
		}
	}
	return ""
}

func (m *pluginManager) Services() (statuses []sdk.ServiceStatus) {
	add := func(plugin string, s sdk.Service) {
		operations := slices.Sorted(maps.Keys(s.Operations))
		statuses = append(statuses, sdk.ServiceStatus{Key: s.Key, Plugin: plugin, Operations: operations})
	}
	for _, key := range sdk.HostServices() {
		add(Manifest().ID, m.services.newKernelService(key))
	}
	for _, s := range m.plugins.Services() {
		add(s.Owner.ID, s.Value)
	}
	return statuses
}

func (m *pluginManager) startPlugins(plugins []*registry.Instance) {
	m.plugins.Start(plugins, m.newPluginHost)
	hooks := slices.DeleteFunc(m.plugins.Hooks(), func(hook registry.Owned[sdk.Hook]) bool {
		return !slices.Contains(plugins, hook.Owner)
	})
	for _, s := range m.sessions.listSessions() {
		turn.RunOpenHooks(context.Background(), s, hooks)
	}
	m.observers.startObservers(plugins, m.sessions)
}

func (m *pluginManager) newPluginHost(p *registry.Instance) sdk.Host {
	return pluginHost{plugin: p, project: m.project, notifier: m.notifier, services: m.services}
}
