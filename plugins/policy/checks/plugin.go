// Package checks runs formatters and checks on the files that the model edits,
// and reports their changes and findings to the model.
package checks

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const (
	settingsKey = "checks"
	// totalTimeout limits all commands of one model reply. Each command also has its rule's timeout.
	totalTimeout = time.Hour
)

// Plugin runs the commands of [[checks]].
type Plugin struct {
	workspace     sdk.Workspace
	host          sdk.Host
	rules         []rule
	notifications []sdk.Notification

	logger *slog.Logger
	edits  sdk.SessionMap[pendingEdits]
}

// pendingEdits lists a session's edits since the last reportFindings call.
type pendingEdits struct {
	mu    sync.Mutex
	edits []edit
}

// An edit is a changed file. Its path is relative to the project root.
type edit struct {
	relativePath string
	formatted    bool
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:      "weft.checks",
		Version: "0.1.0",
		SDK:     "^0.1",
		Summary: "Runs your formatters and checks after an edit",
		Uses:    []string{sdk.TrustService.ManifestEntry(), services.FileReaderKey.ManifestEntry()},
		Settings: []sdk.SettingSpec{
			{Key: settingsKey, Type: sdk.Tables, Accumulate: true, Summary: "commands to run on the files that the model edits"},
		},
	}
}

// Register implements [sdk.Plugin]. It registers no hook if there are no rules.
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.logger = r.Workspace, r.Logger
	p.rules, p.notifications = readRules(r.Settings)
	if len(p.rules) == 0 {
		return nil
	}
	// Formatters run within the tool call, so that checkpoints record their result. Checks run after the
	// reply's last call, because a partial change rarely passes them.
	r.Hook(sdk.Hook{ID: "format", Timeout: totalTimeout, AfterTool: p.afterTool})
	r.ContextContributor(sdk.ContextContributor{
		ID: "findings", Placement: sdk.PlacementBarrier, Timeout: totalTimeout, Contribute: p.reportFindings,
	})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	for _, n := range p.notifications {
		host.Notify(n)
	}
	return nil
}

func (p *Plugin) afterTool(ctx context.Context, s sdk.Session, use sdk.ToolUse, result sdk.ToolResult) (sdk.HookVerdict, error) {
	var reports []string
	for _, path := range use.Subjects.Writes {
		relativePath, ok := p.matchPath(path)
		if !ok || result.IsError && !p.isFormatDeferred(s, relativePath) {
			continue
		}
		// A later edit in the reply was written for the unformatted text.
		e := edit{relativePath: relativePath, formatted: !slices.Contains(use.PendingWrites, path)}
		p.recordEdit(s, e)
		if e.formatted {
			reports = append(reports, p.runFormatters(ctx, s, relativePath)...)
		}
	}
	return sdk.HookVerdict{Context: strings.Join(reports, "\n\n")}, nil
}

// matchPath returns path relative to the project root, and whether it is inside the project and
// matches a rule.
func (p *Plugin) matchPath(path string) (relativePath string, ok bool) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		relativePath, err = filepath.Rel(p.workspace.Root, target)
	}
	if err != nil || !filepath.IsLocal(relativePath) {
		return relativePath, false
	}
	return relativePath, slices.ContainsFunc(p.rules, func(r rule) bool { return r.matchesPath(relativePath) })
}

// isFormatDeferred reports whether an earlier call of the reply edited relativePath and left it unformatted.
func (p *Plugin) isFormatDeferred(s sdk.Session, relativePath string) bool {
	pending := p.edits.Get(s)
	pending.mu.Lock()
	defer pending.mu.Unlock()
	return slices.Contains(pending.edits, edit{relativePath: relativePath})
}

func (p *Plugin) recordEdit(s sdk.Session, e edit) {
	pending := p.edits.Get(s)
	pending.mu.Lock()
	defer pending.mu.Unlock()
	pending.edits = slices.DeleteFunc(pending.edits, func(other edit) bool { return other.relativePath == e.relativePath })
	pending.edits = append(pending.edits, e)
}

func (p *Plugin) takeEdits(s sdk.Session) []edit {
	pending := p.edits.Get(s)
	pending.mu.Lock()
	defer pending.mu.Unlock()
	edits := pending.edits
	pending.edits = nil
	return edits
}

func (p *Plugin) reportFindings(ctx context.Context, s sdk.Session) (string, error) {
	edits := slices.DeleteFunc(p.takeEdits(s), func(e edit) bool {
		_, ok := p.matchPath(filepath.Join(p.workspace.Root, e.relativePath))
		return !ok // a later call has removed it
	})
	var reports []string
	for _, e := range edits {
		if !e.formatted { // the later call did not run
			reports = append(reports, p.runFormatters(ctx, s, e.relativePath)...)
		}
	}
	return strings.Join(append(reports, p.runChecks(ctx, s, edits)...), "\n\n"), nil
}
