// Package permissions decides whether a tool call is allowed, denied or needs approval, based on the
// user's rules and the session's mode.
package permissions

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const (
	modeKey  = "permissions.mode"
	allowKey = "permissions.allow"
	askKey   = "permissions.ask"
	denyKey  = "permissions.deny"
	dirsKey  = "permissions.additional_directories"
)

// Plugin provides the permission policy, /mode, /permissions and ExitPlanMode.
type Plugin struct {
	// These do not change once the plugin has started.
	workspace                         sdk.Workspace
	host                              sdk.Host
	logger                            *slog.Logger
	trust                             sdk.Trust // nil if the host has none
	allow, ask, deny                  rules
	unreadableRulesPath               string // a rules file that failed to parse, or ""
	startMode                         mode
	isStartModeFromFlag               bool
	addedDirs                         []string
	getResolvedAddedDirs, getWeftDirs func() []string // with symbolic links resolved
	projectRulesPath                  string
	managedDir                        string

	currentModes sdk.SessionMap[atomic.Pointer[mode]]
	// retainedModes holds, by session ID, the mode of a closed session that reopening would not restore.
	retainedModes sync.Map
	ruleCache     sync.Map // cachedRules by scope
	listings      listingCache
	history       historyCache

	mu                   sync.Mutex
	turnRules            map[string][]temporaryRuleSet // by session id; an entry exists only during a turn
	readableDirProviders []func() []string

	// updateMu serializes updates of saved state and status, so that the last update wins. decidePolicy
	// and describePolicy never acquire it.
	updateMu sync.Mutex
}

// New returns the plugin.
func New() *Plugin {
	return &Plugin{startMode: modeDefault, managedDir: getClaudeManagedDir(), turnRules: map[string][]temporaryRuleSet{}}
}

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.permissions", Version: "0.1.0", SDK: "^0.1",
		Summary: "Permission modes and rules",
		Provides: []string{"policy:permissions", "command:mode", "command:permissions", "tool:" + exitPlanTool,
			services.PermissionsKey.ManifestEntry()},
		Uses: []string{
			sdk.TrustService.ManifestEntry(), sdk.HealthService.ManifestEntry(),
			sdk.SessionsService.ManifestEntry(), sdk.SettingsService.ManifestEntry(),
		},
		Settings: []sdk.SettingSpec{
			{
				Key: modeKey, Summary: "The mode that a session starts in", Type: sdk.String,
				OneOf: append(listModeNames(listAllModes()), manualModeAlias),
			},
			{
				Key: allowKey, Summary: "Rules for calls that run without a permission prompt", Type: sdk.Strings,
				Accumulate: true,
			},
			{
				Key: askKey, Summary: "Rules for calls that always show a permission prompt", Type: sdk.Strings,
				Accumulate: true, AllowUntrusted: true,
			},
			{
				Key: denyKey, Summary: "Rules for calls that are denied", Type: sdk.Strings, Accumulate: true,
				AllowUntrusted: true,
			},
			{Key: dirsKey, Summary: "Directories that are treated as part of the project", Type: sdk.Strings, Accumulate: true},
		},
		Flags: []sdk.Flag{
			{
				Name: "permission-mode", Key: modeKey,
				Usage: "start in this `mode`: " + strings.Join(listModeNames(listAllModes()), ", "),
			},
			{
				Name: "allowed-tools", Key: allowKey,
				Usage: "comma-separated `rules` for calls that run without a permission prompt",
			},
			{Name: "disallowed-tools", Key: denyKey, Usage: "comma-separated `rules` for calls that are denied"},
			{Name: "add-dir", Key: dirsKey, Usage: "treat this `directory` as part of the project"},
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) (err error) {
	p.workspace, p.projectRulesPath, p.logger = r.Workspace, getProjectRulesPath(r.Workspace), r.Logger
	for _, setting := range r.Settings.Entries(modeKey) {
		p.startMode, p.isStartModeFromFlag = parseMode(setting.Decode[string]()), setting.Layer == sdk.LayerFlag
	}
	for _, setting := range r.Settings.Entries(dirsKey) {
		baseWorkspace := r.Workspace.Project()
		if setting.Layer != sdk.LayerFlag {
			baseWorkspace.Dir = baseWorkspace.Root
		}
		for _, dir := range setting.Decode[[]string]() {
			p.addedDirs = append(p.addedDirs, baseWorkspace.Abs(dir))
		}
	}
	p.getResolvedAddedDirs = newLazyResolver(p.addedDirs...)
	p.getWeftDirs = newLazyResolver(r.Workspace.ConfigDir, r.Workspace.DataDir)
	if p.allow, err = p.parseSettingRules(r.Settings, allowKey); err != nil {
		return err
	}
	if p.ask, err = p.parseSettingRules(r.Settings, askKey); err != nil {
		return err
	}
	if p.deny, err = p.parseSettingRules(r.Settings, denyKey); err != nil {
		return err
	}

	r.Policy(sdk.Policy{
		Decide: p.decidePolicy, NewReadFilter: p.newReadFilter, DeniesTool: p.deniesTool, AddAllowRules: p.addAllowRules,
		Describe: p.describePolicy,
	})
	r.Service(sdk.Service{Key: string(services.PermissionsKey), Value: service{p}, Operations: sdk.Operations{
		services.ListModes.Name: sdk.NewOperation(p.listModes), services.SetMode.Name: sdk.NewOperation(p.serveSetMode),
	}})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "mode", Args: "[MODE]", Summary: "Change the permission mode", Instant: true},
		Run:  p.runMode, Complete: p.completeMode,
	})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{
			Name: "permissions", Args: "[forget RULE | copy]", Summary: "Show the permission rules and their sources",
			Instant: true,
		},
		Run: p.runPermissions, Complete: p.completePermissions,
	})
	r.Screen(sdk.Screen{ID: screenID, Open: p.openScreen})
	r.Tool(p.newExitPlanTool())
	r.Binding(sdk.Binding{Key: "shift+tab", Summary: "Next permission mode", Run: sdk.CommandLine{Name: "mode"}})
	r.Hook(sdk.Hook{
		ID: "mode", Order: services.PermissionsHookOrder,
		AfterOpen: p.afterOpen, BeforeClose: p.beforeClose, BeforeTurn: p.beforeTurn, AfterTurn: p.afterTurn,
	})
	r.ContextContributor(sdk.ContextContributor{
		ID: "plan-mode", Placement: sdk.PlacementRoundStart, Contribute: p.contributePlanMode,
	})
	return nil
}

func newLazyResolver(dirs ...string) func() []string {
	return sync.OnceValue(func() (resolved []string) {
		for _, dir := range dirs {
			resolved = append(resolved, resolvePath(dir))
		}
		return resolved
	})
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	p.trust, _ = sdk.TrustService.Lookup(host) // the service is optional
	p.reportIneffectiveRules()
	p.importClaudeRules()
	for _, dir := range p.addedDirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			p.notifyWarning(dir+" is not a directory", "check --add-dir and "+dirsKey)
		}
	}
	if _, err := p.loadProjectRules(); err != nil {
		host.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
	}
	return nil
}

func (p *Plugin) notifyWarning(text, hint string) {
	p.host.Notify(sdk.Notification{Level: sdk.LevelWarning, Text: text, Hint: hint})
}

// reportIneffectiveRules warns about the rules that can never match.
func (p *Plugin) reportIneffectiveRules() {
	all := slices.Concat(p.deny, p.ask, p.allow)
	var tools []string
	if health, err := sdk.HealthService.Lookup(p.host); err == nil && len(all) > 0 {
		tools = health.Tools()
	}
	for _, r := range all {
		switch {
		case r.describeIneffective() != "":
			p.notifyWarning(fmt.Sprintf("The rule %s allows nothing.", r), r.describeIneffective())
		case tools == nil || strings.HasPrefix(r.toolGlob, mcpPrefix) || slices.ContainsFunc(tools, r.matchesTool):
		case sdk.ClosestMatch(r.toolGlob, tools) != "":
			p.notifyWarning(fmt.Sprintf("The rule %s names no tool.", r),
				"did you mean "+sdk.ClosestMatch(r.toolGlob, tools)+"?")
		default:
			p.notifyWarning(fmt.Sprintf("The rule %s names no tool.", r), "the tools are "+strings.Join(tools, ", "))
		}
	}
}
