package services

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/turn"
)

// Models implements [sdk.Models] and stores the model selected for each session.
type Models struct {
	// Setup contains the plugins and the model that the settings name.
	Setup turn.Setup
	// IsSetByFlag reports whether --model was given, which overrides a stored selection.
	IsSetByFlag bool
	// Origin is the main workspace's service if this one serves a worktree, and otherwise nil.
	Origin        *Models
	FindSession   func(id string) (*session.Session, error)
	PublishConfig func(*session.Session)

	mu         sync.Mutex
	choices    map[string]sdk.ModelChoice // by session ID
	lastChoice sdk.ModelChoice
}

// setChoiceLocked requires m.mu to be held.
func (m *Models) setChoiceLocked(sessionID string, choice sdk.ModelChoice) {
	if m.choices == nil {
		m.choices = map[string]sdk.ModelChoice{}
	}
	m.choices[sessionID] = choice
}

// ResolveChoice returns the model of s, and whether the user selected it.
func (m *Models) ResolveChoice(s *session.Session) (choice sdk.ModelChoice, isSelected bool) {
	m.mu.Lock()
	choice, isSelected = m.choices[s.ID()]
	m.mu.Unlock()
	if isSelected {
		return choice, true
	}
	profile, _ := turn.ResolveProfile(s, m.Setup.Plugins) // the next turn reports the error
	if m.IsSetByFlag && s.Header().Kind == sdk.KindUser {
		profile.Model = sdk.ModelChoice{Model: m.Setup.Model, Effort: cmp.Or(m.Setup.Effort, profile.Model.Effort)}
	}
	return cmp.Or(profile.Model, m.Setup.ModelChoice), false
}

// RestoreChoice sets the model of a newly opened session to its stored selection, unless a flag names a
// model. A user session without one gets the model that was last selected in this host.
func (m *Models) RestoreChoice(s *session.Session) {
	var stored sdk.ModelChoice
	_ = s.Read(func(state *sdk.State) { stored = state.SelectedModel }) // Read fails only for a closed session
	if _, err := turn.ResolveModel(m.Setup.Plugins, stored.Model); stored.Model == "" || err != nil || m.IsSetByFlag {
		stored = sdk.ModelChoice{}
	}
	mainModels := cmp.Or(m.Origin, m)
	mainModels.mu.Lock()
	lastChoice := mainModels.lastChoice
	mainModels.mu.Unlock()
	if profile, _ := turn.ResolveProfile(s, m.Setup.Plugins); profile.Model.Model != "" || s.Header().Kind != sdk.KindUser {
		lastChoice = sdk.ModelChoice{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if choice := cmp.Or(m.choices[s.ID()], stored, lastChoice); choice.Model != "" {
		m.setChoiceLocked(s.ID(), choice)
	}
}

// NewTurnSetup returns m.Setup with the model of s.
func (m *Models) NewTurnSetup(s *session.Session) turn.Setup {
	setup := m.Setup
	setup.ModelChoice, _ = m.ResolveChoice(s)
	return setup
}

// Providers implements [sdk.Models].
func (m *Models) Providers() (statuses []sdk.ProviderStatus) {
	for _, p := range m.Setup.Plugins.Providers() {
		status := sdk.ProviderStatus{ID: p.Value.ID, DefaultModel: p.Value.DefaultModel}
		if err := p.Owner.Do(func() error { _, err := p.Value.Model(p.Value.DefaultModel); return err }); err != nil {
			status.ModelError = sdk.ToError(err)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// List implements [sdk.Models].
func (m *Models) List(ctx context.Context, provider string, live bool) ([]sdk.ListedModel, error) {
	p, ok := registry.Find(m.Setup.Plugins.Providers(), func(p sdk.Provider) bool {
		return strings.EqualFold(p.ID, provider)
	})
	switch {
	case !ok:
		return nil, NewNotFoundError("provider", provider)
	case p.Value.ListModels == nil && p.Value.DefaultModel != "":
		return []sdk.ListedModel{{ID: p.Value.DefaultModel}}, nil
	case p.Value.ListModels == nil:
		return nil, nil
	}
	return registry.CallWithGrace(ctx, p.Owner, 0, func() ([]sdk.ListedModel, error) {
		return p.Value.ListModels(ctx, live)
	})
}

// Resolve implements [sdk.Models].
func (m *Models) Resolve(name string) (sdk.ListedModel, error) {
	m.mu.Lock()
	name = cmp.Or(name, m.lastChoice.Model, m.Setup.Model)
	m.mu.Unlock()
	target, err := turn.ResolveModel(m.Setup.Plugins, name)
	return sdk.ListedModel{ID: target.Name(), Model: target.Model}, err
}

// Select implements [sdk.Models].
func (m *Models) Select(id string, choice sdk.ModelChoice) error {
	s, err := m.FindSession(id)
	if err != nil {
		return err
	}
	target, err := m.Resolve(choice.Model)
	switch {
	case err != nil:
		return err
	case choice.Effort != "" && len(target.Efforts) == 0:
		return fmt.Errorf("%s does not support an effort level", target.ID)
	case choice.Effort != "" && !slices.Contains(target.Efforts, choice.Effort):
		return sdk.WithHint(fmt.Errorf("%s has no effort %q", target.ID, choice.Effort),
			"the supported levels are "+strings.Join(target.Efforts, ", "))
	}
	choice.Model = target.ID
	m.mu.Lock()
	m.setChoiceLocked(id, choice)
	m.lastChoice = choice
	m.mu.Unlock()
	m.PublishConfig(s)
	return s.AppendIfPersisted(sdk.Frame{SelectedModel: &choice})
}

// SetDefault implements [sdk.Models].
func (m *Models) SetDefault(choice sdk.ModelChoice) {
	if m.Setup.Model != "" || choice.Model == "" {
		return
	}
	if _, err := m.Resolve(choice.Model); err == nil {
		choice.Effort = cmp.Or(m.Setup.Effort, choice.Effort)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.lastChoice = choice
	}
}

// CountTokens implements [sdk.Models].
func (m *Models) CountTokens(ctx context.Context, id string) (int, error) {
	s, err := m.FindSession(id)
	if err != nil {
		return 0, err
	}
	return turn.CountTokens(ctx, s, m.NewTurnSetup(s))
}
