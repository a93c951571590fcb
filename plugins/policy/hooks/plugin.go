// Package hooks runs the configured commands at session events, using Claude Code's JSON protocol. A
// hook can restrict a call but never grant a permission.
package hooks

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/internal/shellproc"
)

// shutdownMargin is the time reserved to terminate a hook and collect its result.
const shutdownMargin = 2 * killDelay

// Plugin provides command hooks and /hooks.
type Plugin struct {
	workspace     sdk.Workspace
	root          string // the main checkout's root, even in a worktree, whose scripts are not trusted
	host          sdk.Host
	hooks         []hook
	notifications []sdk.Notification
	shell         func() shellproc.Shell
	runner        shellproc.Runner
	startTime     time.Time

	trustWarningOnce, matchersChecked sync.Once

	logger *slog.Logger

	// sessions is not an [sdk.SessionMap], because SessionEnd hooks read an entry after its session
	// has closed, and a sub-agent looks up its parent by ID.
	sessionsMu    sync.Mutex
	sessions      map[string]*session
	newestSession *session

	// lifetimeCtx outlasts the host's context, so that SessionEnd's hooks can run as weft exits.
	lifetimeCtx    context.Context
	cancelLifetime context.CancelFunc
	work           sync.WaitGroup
	workMu         sync.Mutex
	stopping       bool
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       "weft.hooks",
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "Runs your commands before and after prompts, tools and sessions",
		Provides: []string{"hook:command", "command:hooks"},
		Uses: []string{
			sdk.TrustService.ManifestEntry(), sdk.HealthService.ManifestEntry(),
			sdk.WorkingDirService.ManifestEntry(), services.PermissionsKey.ManifestEntry(),
		},
		Settings: []sdk.SettingSpec{
			{
				Key:        hookspec.SettingsKey + ".*",
				Type:       sdk.Tables,
				Accumulate: true,
				Summary:    "commands to run at an event, such as PreToolUse",
			},
		},
	}
}

// Register implements [sdk.Plugin]. It registers only the hook points that the settings use.
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.root = r.Workspace, r.Workspace.Project().Root
	p.logger = r.Logger
	p.hooks, p.notifications = readSettings(r.Settings)
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "hooks", Summary: "List the configured hooks", Instant: true}, Run: p.listHooks,
	})
	if len(p.hooks) == 0 {
		return nil
	}
	r.Hook(sdk.Hook{
		ID:          "observer",
		BeforeClose: p.beforeClose,
		OnSession:   p.onSession,
		OnTurn:      p.onTurn,
		OnFrame:     p.onFrame,
		OnCompact:   p.onCompact,
	})
	registerHook := func(h sdk.Hook, events ...hookspec.Event) {
		if slices.ContainsFunc(events, p.hasHooksFor) {
			h.ID, h.Timeout = string(events[0]), p.computeTimeout(events)
			r.Hook(h)
		}
	}
	registerHook(sdk.Hook{Submit: p.onSubmit}, hookspec.UserPromptSubmit, hookspec.SessionStart)
	registerHook(sdk.Hook{BeforeTool: p.beforeTool}, hookspec.PreToolUse)
	registerHook(
		sdk.Hook{AfterTool: p.afterTool, MayReplaceOutput: p.mayReplaceOutput},
		hookspec.PostToolUse,
		hookspec.PostToolUseFailure,
	)
	registerHook(sdk.Hook{Stop: p.runStopHooks}, hookspec.Stop, hookspec.SubagentStop)
	if p.hasHooksFor(hookspec.SessionStart) {
		r.ContextContributor(sdk.ContextContributor{
			ID:         string(hookspec.SessionStart),
			Placement:  sdk.PlacementRoundStart,
			Timeout:    p.computeTimeout([]hookspec.Event{hookspec.SessionStart}),
			Contribute: p.contributeStartContext,
		})
	}
	return nil
}

func (p *Plugin) hasHooksFor(e hookspec.Event) bool {
	return slices.ContainsFunc(p.hooks, func(h hook) bool { return h.event == e })
}

// computeTimeout returns the kernel's timeout for the given events. It exceeds the sum of the hooks'
// timeouts, so that one hook's timeout never discards another's denial.
func (p *Plugin) computeTimeout(events []hookspec.Event) time.Duration {
	total := 10 * time.Second
	for _, h := range p.hooks {
		if slices.Contains(events, h.event) {
			total += h.timeout
		}
	}
	return total
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host, p.startTime, p.sessions = host, time.Now(), map[string]*session{}
	p.lifetimeCtx, p.cancelLifetime = context.WithCancel(context.Background())
	p.shell = sync.OnceValue(func() shellproc.Shell { return shellproc.FindShell(p.workspace.Env.Get("PATH")) })
	for _, n := range p.notifications {
		host.Notify(n)
	}
	return nil
}

// Stop implements [sdk.Stopper]. Running hooks may continue until shutdownMargin before the deadline
// of ctx.
func (p *Plugin) Stop(ctx context.Context) error {
	p.workMu.Lock()
	p.stopping = true
	p.workMu.Unlock()
	if deadline, ok := ctx.Deadline(); ok {
		defer time.AfterFunc(time.Until(deadline)-shutdownMargin, p.cancelLifetime).Stop()
	}
	finished := make(chan struct{})
	go func() { p.work.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-p.lifetimeCtx.Done():
	}
	p.cancelLifetime()
	p.runner.Stop()
	select {
	case <-finished:
	case <-time.After(shutdownWaitTimeout): // the host runs no work for a plugin that it has disabled
	}
	return nil
}

// tryAddWork increments p.work and returns true, unless the plugin is stopping.
func (p *Plugin) tryAddWork() bool {
	p.workMu.Lock()
	defer p.workMu.Unlock()
	if !p.stopping {
		p.work.Add(1)
	}
	return !p.stopping
}

func (p *Plugin) runInBackground(work func(ctx context.Context)) {
	if p.tryAddWork() {
		p.startWork(work)
	}
}

// startWork runs work on a goroutine. The caller must have incremented p.work.
func (p *Plugin) startWork(work func(ctx context.Context)) {
	p.host.Go(func(context.Context) {
		defer p.work.Done()
		work(p.lifetimeCtx)
	})
}
