package registry

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"weft/kernel/sdk"
)

// Owned is a contribution with the plugin that registered it.
type Owned[T any] struct {
	Owner *Instance
	Value T
}

// Find returns the first contribution that matches.
func Find[T any](contributions []Owned[T], match func(T) bool) (Owned[T], bool) {
	if i := slices.IndexFunc(contributions, func(o Owned[T]) bool { return match(o.Value) }); i >= 0 {
		return contributions[i], true
	}
	return Owned[T]{}, false
}

func collectRegistered[T any](r *Registry, selectField func(*sdk.Contributions) []T) []Owned[T] {
	var collected []Owned[T]
	for _, p := range r.Loaded() {
		for _, value := range selectField(&p.contributions) {
			collected = append(collected, Owned[T]{p, value})
		}
	}
	return collected
}

// collectDynamic lists registered contributions before those of sources, so that the first match is a
// registered one.
func collectDynamic[T any](r *Registry, selectField func(sdk.DynamicContributions) []T) []Owned[T] {
	var registered, dynamic []Owned[T]
	for _, p := range r.Loaded() {
		destination := &registered
		for _, contributions := range p.DynamicContributions() {
			for _, value := range selectField(contributions) {
				*destination = append(*destination, Owned[T]{p, value})
			}
			destination = &dynamic
		}
	}
	return append(registered, dynamic...)
}

// Tools returns every tool, including those that the settings disable.
func (r *Registry) Tools() []Owned[sdk.Tool] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Tool { return o.Tools })
}

// Discoveries returns every tool source that needs I/O to list its tools.
func (r *Registry) Discoveries() []Owned[sdk.Discovery] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Discovery { return o.Discoveries })
}

// Commands returns every command.
func (r *Registry) Commands() []Owned[sdk.Command] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Command { return o.Commands })
}

// Command returns the first command that match accepts. It queries dynamic sources only if no registered
// command matches.
func (r *Registry) Command(match func(sdk.Command) bool) (Owned[sdk.Command], bool) {
	if c, ok := Find(collectRegistered(r, func(c *sdk.Contributions) []sdk.Command { return c.Commands }), match); ok {
		return c, true
	}
	return Find(r.Commands(), match)
}

// ContextContributors returns every context contributor.
func (r *Registry) ContextContributors() []Owned[sdk.ContextContributor] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.ContextContributor { return o.ContextContributors })
}

// Providers returns every provider.
func (r *Registry) Providers() []Owned[sdk.Provider] {
	providers := collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Provider { return o.Providers })
	for i, provider := range providers {
		logger := provider.Owner.Logger
		if provider.Value.Stream == nil || !logger.Enabled(context.Background(), slog.LevelWarn) {
			continue
		}
		providers[i].Value.Stream = func(ctx context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
			return provider.Value.Stream(ctx, req, retryLoggingStream{out, logger.With("model", req.Model)})
		}
	}
	return providers
}

// A retryLoggingStream logs each retry that a provider reports.
type retryLoggingStream struct {
	sdk.Stream
	logger *slog.Logger
}

func (s retryLoggingStream) Retry(retry sdk.Retry) {
	s.logger.Warn("retrying model request", "reason", retry.Reason, "attempt", retry.Attempt)
	s.Stream.Retry(retry)
}

// Hooks returns every hook.
func (r *Registry) Hooks() []Owned[sdk.Hook] {
	hooks := collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Hook { return o.Hooks })
	slices.SortStableFunc(hooks, func(a, b Owned[sdk.Hook]) int { return cmp.Compare(a.Value.Order, b.Value.Order) })
	return hooks
}

// Compactors returns every compactor.
func (r *Registry) Compactors() []Owned[sdk.Compactor] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Compactor { return o.Compactors })
}

// Policies returns every policy.
func (r *Registry) Policies() []Owned[sdk.Policy] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Policy { return c.Policies })
}

// ProfileResolvers returns every profile resolver.
func (r *Registry) ProfileResolvers() []Owned[sdk.ProfileResolver] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.ProfileResolver { return c.ProfileResolvers })
}

// WorkflowBlocks returns every block for workflows.
func (r *Registry) WorkflowBlocks() []Owned[sdk.WorkflowBlock] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.WorkflowBlock { return c.WorkflowBlocks })
}

// Templates returns the workflows that were registered.
func (r *Registry) Templates() []Owned[sdk.Template] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Template { return c.Templates })
}

// TemplateLoaders returns every loader of user-defined workflows.
func (r *Registry) TemplateLoaders() []Owned[sdk.TemplateLoader] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.TemplateLoader { return c.TemplateLoaders })
}

// Importers returns every importer.
func (r *Registry) Importers() []Owned[sdk.Importer] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Importer { return c.Importers })
}

// Surfaces returns every surface.
func (r *Registry) Surfaces() []Owned[sdk.Surface] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Surface { return c.Surfaces })
}

// Services returns every service.
func (r *Registry) Services() []Owned[sdk.Service] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Service { return c.Services })
}

// Bindings returns every binding.
func (r *Registry) Bindings() []Owned[sdk.Binding] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Binding { return c.Bindings })
}

// Adapters returns every adapter.
func (r *Registry) Adapters() []Owned[sdk.Adapter] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Adapter { return c.Adapters })
}

// Auths returns every auth provider.
func (r *Registry) Auths() []Owned[sdk.Auth] {
	return collectDynamic(r, func(o sdk.DynamicContributions) []sdk.Auth { return o.Auths })
}

// Screens returns every screen.
func (r *Registry) Screens() []Owned[sdk.Screen] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Screen { return c.Screens })
}

// Subcommands returns every subcommand.
func (r *Registry) Subcommands() []Owned[sdk.Subcommand] {
	return collectRegistered(r, func(c *sdk.Contributions) []sdk.Subcommand { return c.Subcommands })
}
