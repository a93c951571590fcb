// Package processplugin adapts a program that speaks the plugin protocol to [sdk.Plugin].
package processplugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/subprocess"
)

// Defaults for fields that a manifest omits.
const (
	defaultConcurrency  = 4
	defaultTimeout      = 2 * time.Minute
	defaultStartTimeout = 5 * time.Second
)

// A Plugin starts its program on first use, and again after a failure.
type Plugin struct {
	// BeforeStart, if set, runs before each start of the program. An error prevents the start.
	BeforeStart func() error

	manifest protocol.Manifest
	dir      string

	workspace   sdk.Workspace
	settings    sdk.Settings
	credentials sdk.Credentials
	host        sdk.Host
	logger      *slog.Logger

	supervisor
	slots          callSemaphore
	log            subprocess.Log
	lastCallNumber atomic.Int64
	callContexts   sync.Map     // the context of each open call, by call number, for its callbacks
	lastMessageAt  atomic.Int64 // time of the program's last message, in Unix nanoseconds
	hostCallCount  atomic.Int64 // number of the program's pending calls to the host
	reportedKinds  sync.Map     // the set of error kinds that have been reported
}

// New returns the plugin for manifest, which was read from dir.
func New(manifest protocol.Manifest, dir string) *Plugin {
	concurrency := cmp.Or(manifest.Concurrency, defaultConcurrency)
	return &Plugin{manifest: manifest, dir: dir, slots: callSemaphore{available: concurrency}}
}

// Manifest implements [sdk.Plugin].
func (p *Plugin) Manifest() sdk.Manifest {
	m := p.manifest
	return sdk.Manifest{
		ID: m.ID, Version: m.Version, SDK: m.SDK, Summary: m.Summary, OptIn: true,
		Provides: m.Provides(), Requires: m.Requires, Settings: m.Settings,
		SecretVars: m.SecretVars, SavedPaths: m.SavedPaths,
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.workspace, p.settings, p.credentials = r.Workspace, r.Settings, r.Credentials
	p.logger = cmp.Or(r.Logger, slog.New(slog.DiscardHandler))
	m := p.manifest
	r.Tools = mapSlice(m.Tools, p.adaptTool)
	r.Discoveries = mapSlice(m.ToolSources, p.adaptToolSource)
	r.Commands = mapSlice(m.Commands, p.adaptCommand)
	r.Hooks = mapSlice(m.Hooks, p.adaptHook)
	r.ContextContributors = mapSlice(m.Contexts, p.adaptContext)
	r.Compactors = mapSlice(m.Compactors, p.adaptCompactor)
	r.Providers = mapSlice(m.Providers, p.adaptProvider)
	r.Auths = mapSlice(m.Auths, p.adaptAuth)
	r.Adapters = mapSlice(m.Adapters, p.adaptRenderer)
	r.Screens = mapSlice(m.Screens, p.adaptScreen)
	r.Bindings = m.Bindings
	r.WorkflowBlocks = mapSlice(m.Blocks, p.adaptBlock)
	r.Templates = m.Templates
	r.Importers = mapSlice(m.Importers, p.adaptImporter)
	r.Services = append(r.Services, mapSlice(m.Services, p.adaptService)...)
	if len(m.Events) > 0 {
		r.Hook(p.newObserverHook())
	}
	return nil
}

func mapSlice[In, Out any](elements []In, convert func(In) Out) (converted []Out) {
	for _, element := range elements {
		converted = append(converted, convert(element))
	}
	return converted
}

// Start implements [sdk.Starter]. The program does not start yet.
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

// Log implements [sdk.ProcessChecker].
func (p *Plugin) Log() string { return p.log.String() }

// Check implements [sdk.ProcessChecker]. It calls only methods without side effects.
func (p *Plugin) Check(ctx context.Context) error {
	run, err := p.connect(ctx)
	if err != nil {
		return err
	}
	var errs []error
	if served := run.handshake.Provides; served != nil {
		declared := p.manifest.Provides()
		if missing := formatDifference(declared, served); missing != "" {
			errs = append(errs, fmt.Errorf("the manifest declares %s, which the program does not serve", missing))
		}
		if unlisted := formatDifference(served, declared); unlisted != "" {
			errs = append(errs, fmt.Errorf("the program serves %s, which the manifest lacks", unlisted))
		}
	}
	tools := mapSlice(p.manifest.Tools, p.adaptTool)
	for _, source := range p.manifest.ToolSources {
		listing, err := p.checkToolSource(ctx, source)
		tools, errs = append(tools, listing.Tools...), append(errs, err)
	}
	for _, tool := range tools {
		_, err := tool.Spec.Validator()
		errs = append(errs, cmp.Or(tool.Spec.Check(), err))
	}
	if !p.respondsToPing(run) {
		errs = append(errs, errors.New("process does not answer ping; answer any unknown method with an error"))
	}
	if run.nonProtocolLineCount.Load() > 0 {
		errs = append(errs, fmt.Errorf("%w%s", errNonProtocolOutput, p.log.Tail()))
	}
	return errors.Join(errs...)
}

func (p *Plugin) checkToolSource(ctx context.Context, source protocol.Named) (sdk.ToolListing, error) {
	const timeout = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	listing, err := p.adaptToolSource(source).Discover(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("source did not answer within %v", timeout)
	}
	if err != nil {
		err = fmt.Errorf("the tool source %s: %w", source.ID, err)
	}
	return listing, err
}

func formatDifference(entries, excluded []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(entries),
		func(entry string) bool { return slices.Contains(excluded, entry) }), ", ")
}

func millisecondsOrDefault(n int, fallback time.Duration) time.Duration {
	return cmp.Or(time.Duration(n)*time.Millisecond, fallback)
}
