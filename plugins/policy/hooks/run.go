package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/services"
)

// progressDelay is how long a hook runs before its live view appears.
const progressDelay = 300 * time.Millisecond

// runHooks runs the hooks that match event, concurrently except after a tool, and shows their
// notifications.
func (p *Plugin) runHooks(ctx context.Context, s *session, event hookEvent) hookResult {
	selected, merged := p.selectHooks(event)
	if len(selected) > 0 {
		p.fillCommonInput(s, &event.input)
	}
	results := make([]hookResult, len(selected))
	var running conc.WaitGroup
	for i, h := range selected {
		if h.async && h.configErr == nil {
			snapshot := event // later iterations modify event
			p.work.Add(1)     // safe during shutdown, because the caller's own count keeps p.work above zero
			p.startWork(func(ctx context.Context) { s.showNotifications(p.runHook(ctx, h, snapshot)) })
			continue
		}
		running.Go(func() {
			defer s.showProgressAfterDelay(h)()
			results[i] = p.runHook(ctx, h, event)
		})
		if isPostToolEvent(event.Event) { // each hook receives the previous one's output, so that redactions accumulate
			running.Wait()
			if results[i].output != nil {
				event.setToolOutput(*results[i].output)
			}
		}
	}
	running.Wait()
	for _, result := range results {
		merged.mergeResult(result)
	}
	if ctx.Err() == nil {
		s.showNotifications(merged)
	}
	return merged
}

// selectHooks returns the distinct hooks that match event, and the failure result of those whose rule is
// invalid.
func (p *Plugin) selectHooks(event hookEvent) (selected []hook, ruleErrors hookResult) {
	for _, h := range p.hooks {
		if h.event != event.Event || event.subjects != nil && !slices.ContainsFunc(event.subjects, h.matcher.matches) {
			continue
		}
		if rules, lookupErr := services.PermissionsKey.Lookup(p.host); lookupErr == nil && h.rule != "" {
			matched, err := rules.Matches(h.rule, event.use)
			if err != nil {
				ruleErrors.mergeResult(h.newFailureResult(fmt.Errorf("parse the if rule: %w", err)))
			}
			if err != nil || !matched {
				continue
			}
		}
		if !slices.ContainsFunc(selected, func(other hook) bool { return p.areIdentical(h, other) }) {
			selected = append(selected, h)
		}
	}
	return selected, ruleErrors
}

func (p *Plugin) areIdentical(a, b hook) bool {
	return a.configErr == nil && b.configErr == nil && a.async == b.async && p.resolveWorkingDir(a) == p.resolveWorkingDir(b) &&
		a.buildCommandLine(p.root) == b.buildCommandLine(p.root)
}

// resolveWorkingDir returns the directory that h runs in. A project hook runs in p.root, which
// contains the trusted scripts.
func (p *Plugin) resolveWorkingDir(h hook) string {
	if h.inProject {
		return p.root
	}
	return p.workspace.Dir
}

func (p *Plugin) runHook(ctx context.Context, h hook, event hookEvent) (merged hookResult) {
	trustErr := p.checkTrust(h)
	if err := cmp.Or(h.configErr, trustErr); err != nil {
		merged = h.newFailureResult(err)
		merged.notifications = nil // the user has been notified
		return merged
	}
	timeoutErr := sdk.WithHint(fmt.Errorf("command did not end within %v", h.timeout), "raise its timeout, which is in seconds")
	ctx, cancel := context.WithTimeoutCause(ctx, h.timeout, timeoutErr)
	defer cancel()
	for _, in := range event.buildInputs() {
		if merged.output != nil {
			in.setToolOutput(*merged.output)
		}
		var exit processResult
		stdin, err := in.encodeJSON()
		if err == nil {
			exit, err = p.executeCommand(ctx, h.buildCommandLine(p.root), p.resolveWorkingDir(h), stdin)
		}
		p.logger.Debug("hook finished", "event", h.event, "origin", h.origin, "status", exit.status, "error", err)
		if err != nil {
			merged.mergeResult(h.newFailureResult(err))
			break
		}
		merged.mergeResult(h.interpretResult(exit, in.ToolName))
	}
	return merged
}

func (p *Plugin) checkTrust(h hook) error {
	if !h.inProject {
		return nil
	}
	trust, err := sdk.TrustService.Lookup(p.host)
	if err == nil {
		err = trust.Check()
	}
	if err != nil {
		p.trustWarningOnce.Do(func() {
			p.host.Notify(sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("the project's hooks do not run: %w", err)))
		})
	}
	return err
}

func (s *session) showNotifications(result hookResult) {
	for _, n := range result.notifications {
		s.Notify(n)
	}
}

// showProgressAfterDelay shows a live view for h after progressDelay, until hide is called.
func (s *session) showProgressAfterDelay(h hook) (hide func()) {
	key, shown := rand.Text(), make(chan struct{})
	timer := time.AfterFunc(progressDelay, func() {
		s.SetLiveView(key, view.NewText(view.RoleMuted, cmp.Or(h.statusMessage, "Running "+h.displayName())))
		close(shown)
	})
	return func() {
		if !timer.Stop() {
			<-shown
			s.SetLiveView(key, view.View{})
		}
	}
}
