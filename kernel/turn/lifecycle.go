package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A lifecycleFunc is one of the synchronous, non-deciding functions of an [sdk.Hook].
type lifecycleFunc = func(ctx context.Context, s sdk.Session) error

// RunOpenHooks calls the AfterOpen function of each hook in all.
func RunOpenHooks(ctx context.Context, s *session.Session, all []registry.Owned[sdk.Hook]) {
	hookRunner{s, all}.runLifecycle(ctx, func(hook sdk.Hook) lifecycleFunc { return hook.AfterOpen })
}

// RunCloseHooks calls the BeforeClose function of each hook in all.
func RunCloseHooks(ctx context.Context, s *session.Session, all []registry.Owned[sdk.Hook]) {
	hookRunner{s, all}.runLifecycle(ctx, func(hook sdk.Hook) lifecycleFunc { return hook.BeforeClose })
}

// WithLifecycleHooks calls runTurn between the BeforeTurn and AfterTurn hooks, and returns its error.
func WithLifecycleHooks(ctx context.Context, s *session.Session, plugins *registry.Registry, runTurn func() error) error {
	h := hookRunner{s, plugins.Hooks()}
	h.runLifecycle(ctx, func(hook sdk.Hook) lifecycleFunc { return hook.BeforeTurn })
	err := session.RecoverPanic(runTurn)
	end := session.NewTurnEnd(ctx, err)
	h.runLifecycle(ctx, func(hook sdk.Hook) lifecycleFunc {
		if hook.AfterTurn == nil {
			return nil
		}
		return func(ctx context.Context, s sdk.Session) error { return hook.AfterTurn(ctx, s, end) }
	})
	return err
}

// beforeRun calls the BeforeRun hooks that match use, until one fails. The caller
// must call runAfter, also after an error: it calls AfterRun on the hooks before that one.
func (h hookRunner) beforeRun(ctx context.Context, use sdk.ToolUse) (runAfter func(), err error) {
	entered := hookRunner{session: h.session}
	for _, hook := range h.all {
		if !matchesTool(hook.Value, use.Tool) {
			continue
		}
		if hook.Value.BeforeRun != nil && !hook.Owner.Disabled() {
			_, err = registry.CallWithGrace(ctx, hook.Owner, interruptGrace, func() (struct{}, error) {
				return struct{}{}, hook.Value.BeforeRun(ctx, h.session.PluginHandle(hook.Owner.ID), use)
			})
		}
		if err != nil {
			break
		}
		if hook.Value.AfterRun != nil {
			entered.all = append(entered.all, hook)
		}
	}
	slices.Reverse(entered.all)
	return func() {
		entered.runLifecycle(ctx, func(hook sdk.Hook) lifecycleFunc {
			return func(ctx context.Context, s sdk.Session) error { return hook.AfterRun(ctx, s, use) }
		})
	}, err
}

// runLifecycle calls each non-nil function that selectFunc returns, in order.
// Cancellation of ctx skips none of them, because plugins release state there.
func (h hookRunner) runLifecycle(ctx context.Context, selectFunc func(sdk.Hook) lifecycleFunc) {
	ctx = context.WithoutCancel(ctx)
	for _, hook := range h.all {
		call := selectFunc(hook.Value)
		if call == nil {
			continue
		}
		timeout := cmp.Or(hook.Value.Timeout, sdk.DefaultHookTimeout)
		_, err := registry.CallWithTimeout(ctx, hook.Owner, timeout, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, call(ctx, h.session.PluginHandle(hook.Owner.ID))
		})
		if err != nil && !hook.Owner.Disabled() && !errors.Is(err, sdk.ErrReported) {
			h.session.Notify(sdk.NewErrorNotification(sdk.LevelWarning,
				fmt.Errorf("hook %q failed: %w", hook.Value.ID, err)))
		}
	}
}
