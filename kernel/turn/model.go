package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A Target is a model and the provider that serves it.
type Target struct {
	sdk.Model
	provider registry.Owned[sdk.Provider]
	id       string
}

// Name returns "provider/id", or "" if no provider was found.
func (t Target) Name() string {
	if t.id == "" {
		return ""
	}
	return t.provider.Value.ID + "/" + t.id
}

// ResolveModel returns the model with that name, or the first usable default model if name is empty. With an
// error, the Target may be partly set.
func ResolveModel(plugins *registry.Registry, name string) (Target, error) {
	providers := plugins.Providers()
	if len(providers) == 0 {
		return Target{}, sdk.WithHint(errors.New("no plugin provides a model"),
			"enable one under [plugins] in the settings")
	}
	if name == "" {
		return findDefaultModel(providers)
	}
	providerID, id, _ := strings.Cut(name, "/")
	provider, found := registry.Find(providers, func(p sdk.Provider) bool { return strings.EqualFold(p.ID, providerID) })
	id = cmp.Or(id, provider.Value.DefaultModel)
	if found && id != "" {
		return newTarget(provider, id)
	}
	var ids []string
	for _, p := range providers {
		ids = append(ids, p.Value.ID)
	}
	return Target{}, sdk.WithHint(fmt.Errorf("no provider serves the model %q", name),
		"write it as provider/id; the providers that [plugins] enables are "+strings.Join(ids, ", "))
}

func findDefaultModel(providers []registry.Owned[sdk.Provider]) (Target, error) {
	var firstErr error
	for _, provider := range providers {
		if provider.Value.DefaultModel == "" {
			continue
		}
		t, err := newTarget(provider, provider.Value.DefaultModel)
		if err == nil {
			return t, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return Target{}, cmp.Or(firstErr, sdk.WithHint(errors.New("no model is chosen"),
		"start weft with --model provider/id"))
}

func newTarget(provider registry.Owned[sdk.Provider], id string) (Target, error) {
	t := Target{provider: provider, id: id}
	err := provider.Owner.Do(func() (err error) {
		t.Model, err = provider.Value.Model(id)
		return err
	})
	return t, err
}

// CountTokens asks the provider for the tokens of the session's next request.
func CountTokens(ctx context.Context, s *session.Session, setup Setup) (int, error) {
	target, err := ResolveModel(setup.Plugins, setup.Model)
	if err != nil {
		return 0, err
	}
	p := target.provider
	if p.Value.CountTokens == nil {
		return 0, sdk.ErrDeclined
	}
	var req sdk.Request
	if err := s.Read(func(state *sdk.State) { req = state.Request() }); err != nil {
		return 0, err
	}
	req.Model = target.id
	return registry.CallWithGrace(ctx, p.Owner, 0, func() (int, error) { return p.Value.CountTokens(ctx, req) })
}
