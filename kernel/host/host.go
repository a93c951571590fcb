// Package host assembles the kernel for one workspace: its settings, its plugins, its open sessions and the
// clients that attach to them.
package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"weft/kernel/config"
	"weft/kernel/debuglog"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/session"
	"weft/kernel/toolcatalog"
	"weft/kernel/trust"
	"weft/kernel/turn"
	"weft/kernel/vault"
)

const preparationTimeoutKey = "tools.execution.preparation_timeout_ms"

// Options configure a [Host].
type Options struct {
	Workspace sdk.Workspace
	Plugins   []sdk.Plugin
	// Fresh, if set, returns new instances of Plugins, for a reload or a worktree.
	Fresh func() []sdk.Plugin
	Flags []config.Flag
	// Locate, if set, returns the workspace for the working directory dir.
	Locate func(dir string) (sdk.Workspace, error)
	// ExecutableDir may contain a directory of process plugins.
	ExecutableDir string
	// Log is the debug log, or nil if logging is off.
	Log *debuglog.Log
}

// A Host serves one workspace.
type Host struct {
	options   Options
	project   *Project
	origin    *Host // the main workspace's host; h itself unless h serves a worktree
	workspace sdk.Workspace
	plugins   *registry.Registry
	store     sdk.Store
	accounts  *services.Accounts
	models    *services.Models
	trust     *trust.Project
	surfaceID string

	sessions  sessionTable
	observers observerSet
	notifier  *notifier
	commands  commandTable
	executor  *sessionExecutor
	services  *serviceTable
}

// Manifest declares the kernel's own settings and flags.
func Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: services.KernelID,
		Settings: slices.Concat([]sdk.SettingSpec{
			{Key: "model", Type: sdk.String, Env: "WEFT_MODEL", Summary: "the model, as provider/id"},
			{Key: "effort", Type: sdk.String, Summary: "the reasoning effort, for models that support it"},
			{Key: "auth.profile", Type: sdk.String, Env: "WEFT_PROFILE", Summary: "the credential profile to use"},
			{Key: "surface", Type: sdk.String, Summary: "the user interface to run"},
			{Key: preparationTimeoutKey, Type: sdk.Int, AllowUntrusted: true,
				Summary: "the timeout for each tool source to list its tools"},
		}, config.SelectionSpecs("plugins", "bundled", false), config.SelectionSpecs("tools", "agent", true)),
		Flags: []sdk.Flag{
			{Name: "model", Key: "model", Usage: "the model, as `provider/id`"},
			{Name: "effort", Key: "effort", Usage: "the reasoning effort: a `level` such as low or high"},
		},
	}
}

// New loads the settings and starts the enabled plugins. It fails only for invalid settings: a plugin that
// cannot be loaded produces a notification.
func New(opts Options, project *Project) (*Host, error) { return newHost(opts, project, nil) }

// newHost creates a worktree's host if origin is not nil.
func newHost(opts Options, project *Project, origin *Host) (*Host, error) {
	h := &Host{options: opts, project: project, workspace: opts.Workspace}
	inventory := scanPlugins(opts.Plugins, h.workspace, opts.ExecutableDir, func() error { return h.trust.Check() })
	var trustWarnings []sdk.Notification
	h.origin = cmp.Or(origin, h)
	if origin == nil {
		h.trust, trustWarnings = openTrust(h.workspace, opts.Plugins, inventory.collectSettingSpecs())
		h.workspace.Trusted = h.trust.Trusted()
	} else {
		h.trust, h.workspace.Trusted = origin.trust, origin.workspace.Trusted
	}
	inventory.resolveConflicts(h.workspace.Trusted)
	merged, err := config.Load(h.workspace.Project(), inventory.collectSettingSpecs(), opts.Flags)
	if err != nil {
		return nil, err
	}
	kernelSettings := merged.For(Manifest().Settings)
	for _, entry := range inventory {
		if entry.State == "" {
			h.workspace.SecretVars = append(h.workspace.SecretVars, entry.manifest.SecretVars...)
		}
	}
	h.workspace.SecretVars = append(h.workspace.SecretVars, merged.SecretVars...)
	opts.Log.AddEnvSecrets(h.workspace.Env, h.workspace.SecretVars)
	h.notifier = newNotifier(h.Logger(), &h.sessions, slices.Concat(trustWarnings, inventory.listWarnings(),
		merged.Notifications, config.ReadSelection(kernelSettings, "plugins").Unknown("plugin", inventory.listIDs())))

	h.plugins = registry.New(h.workspace, h.notifier.broadcastNotification)
	h.plugins.Logger = h.Logger()
	h.accounts = &services.Accounts{
		Plugins: h.plugins, Vault: vault.New(h.workspace.DataDir, vault.SystemKeyring(h.workspace.Env)),
		Profile: cmp.Or(kernelSettings.Get("auth.profile", ""), "default"), Env: h.workspace.Env,
	}
	h.accounts.Vault.OnSecret = opts.Log.AddSecret
	loaded, _ := h.plugins.Load(inventory.listCandidates(merged, h.accounts), "")
	h.store, h.surfaceID = h.plugins.Store(), kernelSettings.Get("surface", "")
	setup := turn.Setup{
		Plugins: h.plugins,
		Catalog: toolcatalog.New(h.plugins, h.notifier.broadcastNotification),
		Tools:   config.ReadSelection(kernelSettings, "tools"),
		ToolsTimeout: cmp.Or(time.Duration(max(0, kernelSettings.Get(preparationTimeoutKey, 0)))*time.Millisecond,
			toolcatalog.DefaultTimeout),
		Model:             kernelSettings.Get("model", ""),
		Effort:            strings.ToLower(kernelSettings.Get("effort", "")),
		WorkingDir:        func(s *session.Session) string { return h.services.resolveWorkingDir(s) },
		Ledger:            new(turn.Ledger),
		OnCompactionStart: func(s *session.Session) { h.observers.publishEvent(observerEvent{session: s, compacting: true}) },
	}
	h.models = &services.Models{
		Setup: setup, FindSession: project.findOpenSession,
		IsSetByFlag: slices.ContainsFunc(kernelSettings.Entries("model"), func(s sdk.Setting) bool {
			return s.Layer == sdk.LayerFlag
		}),
	}
	if origin != nil {
		h.models.Origin, h.models.Setup.Ledger = origin.models, origin.models.Setup.Ledger
	}
	h.initExecutor()
	h.initServices().startPlugins(loaded)
	// With dynamic tool sources, an unknown tool name may still be discovered later.
	if len(h.plugins.Discoveries()) == 0 {
		for _, n := range setup.Tools.Unknown("tool", h.services.health.Tools()) {
			h.notifier.broadcastNotification(n)
		}
	}
	return h, nil
}

func (h *Host) initExecutor() {
	h.commands = commandTable{plugins: h.plugins, dir: h.workspace.Dir}
	h.executor = &sessionExecutor{
		project: h.project, plugins: h.plugins, models: h.models, commands: h.commands, sessions: &h.sessions,
		observers: &h.observers, frameLogger: frameLogger{log: h.options.Log}, dir: h.workspace.Dir,
		withSession: func(ctx context.Context, id string, callback func(*session.Session) error) error {
			return h.withSession(ctx, sdk.Target{Session: id}, func(_ *Host, s *session.Session) error { return callback(s) })
		},
	}
	h.models.PublishConfig = h.executor.PublishConfig
}

// initServices creates the kernel's services, and returns the one that manages the plugins.
func (h *Host) initServices() *pluginManager {
	projectRoot := h.workspace.Project().Root
	h.services = &serviceTable{
		workspace: h.workspace, plugins: h.plugins, models: h.models, accounts: h.accounts, trust: h.trust,
		imports: services.Imports{Store: h.store, Plugins: h.plugins, ProjectRoot: projectRoot},
		workflows: services.Workflows{
			Store: h.store, Plugins: h.plugins, ProjectRoot: projectRoot,
			ActiveRuns: &h.project.activeRuns, FindSession: h.project.findOpenSession, Attach: h.attachRun,
		},
		sessions: sessionsService{project: h.project, originOptions: h.origin.options, connect: h.Connect},
		health:   healthService{plugins: h.plugins, notifier: h.notifier},
	}
	h.services.repository = services.SessionRepository{
		Store: h.store, CreateWorktree: h.origin.services.createWorktree,
		DescribeProject: func() session.Project { return describeProject(h.workspace, h.plugins) },
	}
	manager := &pluginManager{
		options: h.options, workspace: h.workspace, project: h.project, trust: h.trust, accounts: h.accounts,
		plugins: h.plugins, services: h.services, sessions: &h.sessions, observers: &h.observers, notifier: h.notifier,
		onChange: h.executor.publishPluginChange, reloadLock: semaphore.NewWeighted(1),
	}
	h.services.pluginManager = manager
	return manager
}

// CallService runs an operation of an RPC service.
func (h *Host) CallService(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	return h.services.callService(ctx, key, operation, input)
}

// RunSurface runs the surface that the settings name, or else the first that supports launch, or else the
// first interactive one.
func (h *Host) RunSurface(ctx context.Context, launch sdk.Launch) error {
	client := h.Connect()
	defer client.Close()
	return h.RunSurfaceOn(ctx, client, launch)
}

// RunSurfaceOn is RunSurface with a connection to another host.
func (h *Host) RunSurfaceOn(ctx context.Context, client sdk.Client, launch sdk.Launch) error {
	surface, ok := registry.Find(h.plugins.Surfaces(), func(s sdk.Surface) bool {
		return s.ID == h.surfaceID || h.surfaceID == "" && s.SupportsLaunch != nil && s.SupportsLaunch(launch)
	})
	if !ok && h.surfaceID == "" {
		surface, ok = registry.Find(h.plugins.Surfaces(), func(s sdk.Surface) bool { return s.Kind == sdk.Interactive })
	}
	if !ok {
		return h.notifier.newMissingPluginError("the " + cmp.Or(h.surfaceID, string(sdk.Interactive)) + " interface")
	}
	return surface.Owner.Do(func() error { return surface.Value.Run(ctx, client, launch) })
}

// RunSubcommand runs "weft NAME".
func (h *Host) RunSubcommand(ctx context.Context, name string, call sdk.SubcommandContext) error {
	subcommand, ok := registry.Find(h.plugins.Subcommands(), func(s sdk.Subcommand) bool { return s.Name == name })
	if !ok {
		return h.notifier.newMissingPluginError("weft " + name)
	}
	call.Show = func(ref sdk.ScreenRef) error {
		return h.RunSurface(ctx, sdk.Launch{Stdio: call.Stdio, Env: h.workspace.Env, Screen: &ref})
	}
	return subcommand.Owner.Do(func() error { return subcommand.Value.Run(ctx, call) })
}

// Close stops every host of the router, including h. See [Router.Close].
func (h *Host) Close(ctx context.Context) error { return h.project.Close(ctx) }

// Stop closes the host's own sessions and stops its plugins.
func (h *Host) Stop(ctx context.Context) error {
	var errs []error
	for _, s := range h.OpenSessions() {
		errs = append(errs, h.CloseSession(ctx, s))
	}
	h.observers.drainObservers(ctx)
	return errors.Join(append(errs, registry.Stop(ctx, h.plugins.All()))...)
}
