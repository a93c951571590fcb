// Package registry loads plugins in dependency order, keeps their contributions,
// and disables the ones that fail.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/Masterminds/semver/v3"

	"weft/kernel/sdk"
)

// A Registry contains the plugins of one host. Only one goroutine at a time may modify it.
type Registry struct {
	// Logger is the parent of each plugin's logger. Replace it before Load; the default discards records.
	Logger *slog.Logger

	workspace sdk.Workspace
	notify    func(sdk.Notification)
	instances atomic.Pointer[[]*Instance] // in dependency order
}

// A Candidate is a plugin to load, with the settings that it declares.
type Candidate struct {
	Plugin      sdk.Plugin
	Manifest    sdk.Manifest
	Settings    sdk.Settings
	Credentials sdk.Credentials
}

// New returns an empty registry. It calls notify for each plugin that fails.
func New(ws sdk.Workspace, notify func(sdk.Notification)) *Registry {
	r := &Registry{Logger: slog.New(slog.DiscardHandler), workspace: ws, notify: notify}
	r.instances.Store(&[]*Instance{})
	return r
}

// All returns every plugin, including disabled ones.
func (r *Registry) All() []*Instance { return *r.instances.Load() }

// Load replaces the set of plugins with candidates. A loaded plugin is retained unless reloadID names it or
// one of its requirements. The caller must start the added plugins and stop the removed ones.
func (r *Registry) Load(candidates []Candidate, reloadID string) (added, removed []*Instance) {
	var retained, instances []*Instance
	for _, p := range r.All() {
		isEnabled := p.ID != reloadID && slices.ContainsFunc(candidates, func(c Candidate) bool {
			return c.Manifest.ID == p.ID
		})
		dependencyChanged := p.Disabled() && len(p.Requires) > 0 ||
			slices.ContainsFunc(p.dependencies, func(requirement *Instance) bool {
				return slices.Contains(removed, requirement)
			})
		if p.Pinned() || isEnabled && !dependencyChanged {
			retained = append(retained, p)
		} else {
			removed = append(removed, p)
		}
	}
	for _, c := range candidates {
		if i := slices.IndexFunc(retained, func(p *Instance) bool { return p.ID == c.Manifest.ID }); i >= 0 {
			instances, retained = append(instances, retained[i]), slices.Delete(retained, i, i+1)
		} else {
			added = append(added, r.newInstance(c))
			instances = append(instances, added[len(added)-1])
		}
	}
	ordered, loadErrors := sortByDependency(append(retained, instances...))
	added = slices.DeleteFunc(slices.Clone(ordered), func(p *Instance) bool { return !slices.Contains(added, p) })
	for _, p := range added {
		r.registerPlugin(p, loadErrors[p])
	}
	// Publish the new instances before disabling the old ones, so that no call finds a policy or hook missing.
	r.instances.Store(&ordered)
	for _, p := range removed {
		p.Logger.Info("plugin unloaded")
		p.markUnloaded()
	}
	return added, removed
}

func (r *Registry) newInstance(c Candidate) *Instance {
	p := &Instance{Manifest: c.Manifest, Credentials: c.Credentials, Plugin: c.Plugin, settings: c.Settings, registry: r}
	p.Logger = r.Logger.With("plugin", p.ID)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.isEnforcing.Store(slices.ContainsFunc(p.Provides, func(entry string) bool {
		return strings.HasPrefix(entry, "policy:") || strings.HasPrefix(entry, "hook:")
	}))
	return p
}

func (r *Registry) registerPlugin(p *Instance, loadErr error) {
	if i := slices.IndexFunc(p.dependencies, (*Instance).Disabled); i >= 0 && loadErr == nil {
		loadErr = fmt.Errorf("plugin requires %s", p.dependencies[i].ID)
	}
	if err := errors.Join(loadErr, CheckSDKVersion(p.SDK)); err != nil {
		r.disablePlugin(p, err)
	}
	registrar := &sdk.Registrar{Workspace: r.workspace, Settings: p.settings, Credentials: p.Credentials, Logger: p.Logger}
	err := p.Do(func() error { return p.Plugin.Register(registrar) })
	if len(registrar.Policies)+len(registrar.ProfileResolvers) > 0 || hasDecidingHook(registrar.DynamicContributions) {
		p.isEnforcing.Store(true)
	}
	if err != nil {
		r.disablePlugin(p, err)
		return
	}
	p.contributions = registrar.Contributions
	p.Logger.Debug("plugin loaded", "version", p.Version)
}

// CheckSDKVersion returns an error unless sdk.Version satisfies versionRange.
func CheckSDKVersion(versionRange string) error {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return fmt.Errorf("parse manifest SDK range %q: %w", versionRange, err)
	}
	if !constraint.Check(semver.MustParse(sdk.Version)) {
		return fmt.Errorf("plugin needs SDK %s, but this build has %s", versionRange, sdk.Version)
	}
	return nil
}

// Start starts each of plugins with the host that hostFor returns, and disables those that fail.
func (r *Registry) Start(plugins []*Instance, hostFor func(*Instance) sdk.Host) {
	for _, p := range plugins {
		err := p.Do(func() error {
			p.started = true
			if starter, ok := p.Plugin.(sdk.Starter); ok {
				return starter.Start(p.ctx, hostFor(p))
			}
			return nil
		})
		if err != nil {
			r.disablePlugin(p, err)
		}
	}
	r.reportDuplicateAuths(plugins)
}

// reportDuplicateAuths warns of each auth provider ID that one of started shares with another plugin.
func (r *Registry) reportDuplicateAuths(started []*Instance) {
	owners := map[string]*Instance{}
	for _, auth := range r.Auths() {
		id := strings.ToLower(auth.Value.Provider)
		switch first := owners[id]; {
		case first == nil:
			owners[id] = auth.Owner
		case first != auth.Owner && (slices.Contains(started, first) || slices.Contains(started, auth.Owner)):
			r.notify(sdk.Notification{
				Level: sdk.LevelWarning, Text: fmt.Sprintf("The plugins %s and %s both declare the auth provider %s.",
					first.ID, auth.Owner.ID, id),
				Hint: fmt.Sprintf("%s refers to the first plugin's provider; "+
					"sign in to the other as %s/%[1]s, or disable one plugin",
					id, auth.Owner.ID),
			})
		}
	}
}

// Stop stops plugins in reverse order, including disabled ones. It stops waiting when ctx ends.
func Stop(ctx context.Context, plugins []*Instance) error {
	done := make(chan error, 1)
	go func() {
		var errs []error
		for _, p := range slices.Backward(plugins) {
			p.cancel()
			if stopper, ok := p.Plugin.(sdk.Stopper); ok && p.started {
				errs = append(errs, p.recoverPanic(func() error { return stopper.Stop(ctx) }))
			}
			// Wait only for a plugin with requirements, which must outlive it. The others shut down concurrently.
			if len(p.dependencies) > 0 {
				p.goroutines.Wait()
			}
		}
		for _, p := range plugins {
			p.goroutines.Wait()
		}
		done <- errors.Join(errs...)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("timed out waiting for plugins to stop")
	}
}

func (r *Registry) disablePlugin(p *Instance, cause error) {
	if !p.disableCause.CompareAndSwap(nil, &cause) {
		return
	}
	p.cancel()
	p.Logger.Error("plugin disabled", "error", cause)
	n := sdk.NewErrorNotification(sdk.LevelError, fmt.Errorf("the plugin %s is disabled: %w", p.ID, cause))
	if n.Hint == "" {
		n.Hint = "weft continues without the plugin until it is reloaded"
	}
	r.notify(n)
	for _, other := range r.All() {
		if slices.Contains(other.dependencies, p) {
			r.disablePlugin(other, fmt.Errorf("plugin requires %s", p.ID))
		}
	}
}

// Loaded returns the plugins that are not disabled.
func (r *Registry) Loaded() []*Instance {
	return slices.DeleteFunc(slices.Clone(r.All()), (*Instance).Disabled)
}

// FindDisabledGuard returns the ID of a disabled plugin that had a policy or a hook that can deny a call.
func (r *Registry) FindDisabledGuard() (id string, found bool) {
	for _, p := range r.All() {
		if p.Disabled() && p.isEnforcing.Load() {
			return p.ID, true
		}
	}
	return "", false
}
