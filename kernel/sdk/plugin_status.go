package sdk

import "context"

// PluginsService is the key of the host's [Plugins].
const PluginsService ServiceKey[Plugins] = "weft.plugins/v1"

// Plugins lists the bundled and installed plugins, and loads and unloads them.
type Plugins interface {
	// List rescans the plugin directories and returns the status of every plugin.
	List() []PluginStatus
	Services() []ServiceStatus
	// SetEnabled updates the user's settings, and then loads or unloads the plugin and its dependents. It returns
	// the plugin's new status.
	SetEnabled(ctx context.Context, id string, on bool) (PluginStatus, error)
	// Reload replaces the plugin with a new instance, from its manifest and the settings as they are now.
	Reload(ctx context.Context, id string) (PluginStatus, error)
	// Check starts a separate instance of the plugin, even a disabled one, and tests its protocol conformance.
	Check(ctx context.Context, id string) error
	// Log returns the end of what the plugin has written to its standard error.
	Log(id string) string
}

// A ProcessChecker is a plugin that runs in another process. [Plugins].Check and Log delegate to it on their
// caller's goroutine.
type ProcessChecker interface {
	Check(ctx context.Context) error
	Log() string
}

// PluginState says whether a plugin is loaded.
type PluginState string

// The states.
const (
	PluginLoaded    PluginState = "loaded"
	PluginDisabled  PluginState = "disabled"  // by the settings
	PluginFailed    PluginState = "failed"    // it is enabled, and could not be loaded
	PluginBroken    PluginState = "broken"    // its manifest is unreadable; its ID is the directory name
	PluginShadowed  PluginState = "shadowed"  // a plugin with higher precedence has the same ID
	PluginUntrusted PluginState = "untrusted" // it belongs to a project that is not trusted
)

// A PluginStatus describes one plugin and its load state.
type PluginStatus struct {
	ID      string `json:"id"`
	Version string `json:"version,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Origin is "bundled", "project", "user" or "executable", and Dir the directory of its manifest.
	Origin string      `json:"origin"`
	Dir    string      `json:"dir,omitempty"`
	State  PluginState `json:"state"`
	// Reason says why it is not loaded, or why it stays so until the next start.
	Reason   string   `json:"reason,omitempty"`
	Provides []string `json:"provides,omitempty"`
	Requires []string `json:"requires,omitempty"`
}

// A ServiceStatus is one service that can be used now.
type ServiceStatus struct {
	Key        string   `json:"key"`
	Plugin     string   `json:"plugin"`
	Operations []string `json:"operations,omitempty"`
}

// HealthService is the key of the host's [Health].
const HealthService ServiceKey[Health] = "weft.health/v1"

// Health reports the result of the host's startup.
type Health interface {
	// Plugins returns the ids of the plugins that are loaded.
	Plugins() []string
	// Tools returns the names of the tools that are known so far.
	Tools() []string
	// Notifications returns the warnings and errors from loading the settings and the plugins.
	Notifications() []Notification
}
