package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
)

// An Instance is one loaded plugin. All of its code runs through [Instance.Do], so that a panic disables
// only that plugin.
type Instance struct {
	sdk.Manifest
	Plugin        sdk.Plugin
	Credentials   sdk.Credentials
	Logger        *slog.Logger // adds the plugin ID to each record
	contributions sdk.Contributions

	settings     sdk.Settings
	registry     *Registry
	dependencies []*Instance
	started      bool
	disableCause atomic.Pointer[error]
	isEnforcing  atomic.Bool // whether the plugin has a policy or a deciding hook

	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
}

// Disabled reports whether the plugin has been disabled.
func (p *Instance) Disabled() bool { return p.disableCause.Load() != nil }

// Err returns the reason that the plugin was disabled, or nil.
func (p *Instance) Err() error {
	if cause := p.disableCause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// Pinned reports whether the plugin remains loaded until weft exits, because sessions and clients depend on
// it.
func (p *Instance) Pinned() bool {
	return len(p.contributions.Stores)+len(p.contributions.Surfaces)+len(p.contributions.Policies) > 0
}

// markUnloaded disables the instance without a notification.
func (p *Instance) markUnloaded() {
	p.disableCause.CompareAndSwap(nil, new(errors.New("plugin was unloaded")))
	p.cancel()
}

// Done is closed once the plugin is disabled or stops.
func (p *Instance) Done() <-chan struct{} { return p.ctx.Done() }

// Do calls f and converts a panic to an error, which disables the plugin. It fails without calling f if the
// plugin is already disabled.
func (p *Instance) Do(f func() error) error {
	if p.Disabled() {
		return fmt.Errorf("the plugin %s is disabled", p.ID)
	}
	return p.recoverPanic(f)
}

func (p *Instance) recoverPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v (%s)", cause, findPanicSite())
			p.Logger.Error("plugin panicked", "stack", debug.Stack())
			p.registry.disablePlugin(p, err)
			err = fmt.Errorf("the plugin %s failed: %w", p.ID, err)
		}
	}()
	return f()
}

// findPanicSite returns the function and line that panicked, for a bug report.
func findPanicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("in %s, line %d", frame.Function, frame.Line)
		}
	}
}

// Go runs work in the background until the plugin stops.
func (p *Instance) Go(task func(ctx context.Context)) {
	p.goroutines.Go(func() {
		_ = p.Do(func() error { task(p.ctx); return nil }) // Do reports a panic
	})
}

// CallWithGrace runs f on a new goroutine. Once ctx ends, it waits for grace and then abandons the
// goroutine, so that a hung plugin cannot block the caller.
func CallWithGrace[T any](ctx context.Context, p *Instance, gracePeriod time.Duration, f func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		done <- p.Do(func() (err error) { value, err = f(); return err })
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return value, err
	case <-time.After(gracePeriod):
		var zero T
		return zero, context.Cause(ctx)
	}
}

// CallWithTimeout is [CallWithGrace] with a timeout and no grace period.
func CallWithTimeout[T any](
	ctx context.Context, p *Instance, timeout time.Duration, f func(context.Context) (T, error),
) (T, error) {
	timeoutErr := fmt.Errorf("%s did not answer within %v", p.ID, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timeoutErr)
	defer cancel()
	value, err := CallWithGrace(ctx, p, 0, func() (T, error) { return f(ctx) })
	if errors.Is(err, context.DeadlineExceeded) {
		err = timeoutErr
	}
	return value, err
}

// DynamicContributions returns the plugin's registered contributions, followed by the current ones of each
// dynamic source.
func (p *Instance) DynamicContributions() []sdk.DynamicContributions {
	contributions := []sdk.DynamicContributions{p.contributions.DynamicContributions}
	for _, source := range p.contributions.Sources {
		_ = p.Do(func() error { contributions = append(contributions, source()); return nil }) // Do reports a panic
	}
	if slices.ContainsFunc(contributions, hasDecidingHook) {
		p.isEnforcing.Store(true)
	}
	if p.Disabled() {
		return nil
	}
	return contributions
}

func hasDecidingHook(o sdk.DynamicContributions) bool {
	return slices.ContainsFunc(o.Hooks, func(h sdk.Hook) bool {
		return h.Submit != nil || h.BeforeTool != nil || h.BeforeRun != nil || h.AfterTool != nil || h.Stop != nil
	})
}

// MayObserve reports whether the plugin has an observer hook, or a dynamic source that could add one.
func (p *Instance) MayObserve() bool {
	return len(p.contributions.Sources) > 0 || slices.ContainsFunc(p.contributions.Hooks, func(h sdk.Hook) bool {
		return h.OnSession != nil || h.OnTurn != nil || h.OnCompact != nil || h.OnFrame != nil
	})
}
