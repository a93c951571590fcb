package permissions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/internal/toolname"
)

// service exposes the policy to other plugins.
type service struct{ plugin *Plugin }

var (
	_ services.Permissions       = service{}
	_ services.ReadableDirSharer = service{}
)

// getLocalHandle returns this plugin's handle for s, because saved state is private to each plugin.
func (v service) getLocalHandle(s sdk.Session) sdk.Session {
	if localSession, err := v.plugin.host.Session(s.ID()); err == nil {
		return localSession
	}
	return s
}

func (v service) Mode(s sdk.Session) string { return string(v.plugin.getMode(v.getLocalHandle(s))) }

func (p *Plugin) listModes(
	_ context.Context, request struct{ Session string },
) (modes services.PermissionModes, _ error) {
	s, err := p.host.Session(request.Session)
	if err != nil {
		return modes, err
	}
	modes.Current = string(p.getMode(s))
	for _, m := range p.listModeCycle() {
		modes.Available = append(modes.Available, services.PermissionMode{Name: string(m), Summary: m.getSummary()})
	}
	return modes, nil
}

func (v service) Matches(text string, use sdk.ToolUse) (bool, error) {
	parsed, err := v.plugin.parseRules([]string{text}, ruleSource{anchor: v.plugin.workspace.Root})
	if err != nil {
		return false, err
	}
	c := v.plugin.parseCall(sdk.PolicyRequest{Tool: use.Tool, Input: use.Input, Inspection: use.Inspection})
	return c.matchRule(parsed[0]) != noMatch, nil
}

func (v service) MatchesAllParts(patterns []string, use sdk.ToolUse) (bool, error) {
	var texts []string
	for _, pattern := range patterns {
		texts = append(texts, use.Tool+"("+pattern+")")
	}
	parsed, err := v.plugin.parseRules(texts, ruleSource{anchor: v.plugin.workspace.Root, isAllow: true})
	if err != nil {
		return false, err
	}
	c := v.plugin.parseCall(sdk.PolicyRequest{Tool: use.Tool, Input: use.Input, Inspection: use.Inspection})
	return parsed.coversCall(c), nil
}

func (v service) NamesHost(s sdk.Session, host string) bool {
	c := v.plugin.buildCall(sdk.PolicyRequest{Session: v.getLocalHandle(s), Tool: toolFetch})
	return c.hasAllowRule(func(r *rule) bool {
		domain, port, ok := r.parseDomain()
		return ok && port == "" && domain == normalizeHost(host) && domain != "*"
	})
}

func (v service) AddReadableDirs(directories func() []string) {
	v.plugin.mu.Lock()
	defer v.plugin.mu.Unlock()
	v.plugin.readableDirProviders = append(v.plugin.readableDirProviders, directories)
}

// A temporaryRuleSet holds rules that expire with a turn or a call.
type temporaryRuleSet struct {
	allow, deny rules
}

// parseTemporaryRules returns the valid rules, and an error for the invalid ones.
func (p *Plugin) parseTemporaryRules(temporary sdk.TemporaryRules) (temporaryRuleSet, error) {
	allow, allowErr := p.parseRules(toolname.SplitRules(temporary.Allow...), ruleSource{
		origin: temporary.Origin, anchor: p.workspace.Root, isAllow: true,
	})
	denyTexts, nameErr := p.resolveToolNames(toolname.SplitRules(temporary.Deny...))
	deny, denyErr := p.parseRules(denyTexts, ruleSource{origin: temporary.Origin, anchor: p.workspace.Root, isDeny: true})
	if err := errors.Join(allowErr, denyErr, nameErr); err != nil {
		return temporaryRuleSet{allow: allow, deny: deny}, fmt.Errorf("%s: %w", temporary.Origin, err)
	}
	return temporaryRuleSet{allow: allow, deny: deny}, nil
}

// resolveToolNames corrects the case of each rule's tool name, and reports a name that
// is a misspelling of a tool's. Either would make a deny rule match nothing.
func (p *Plugin) resolveToolNames(texts []string) (resolved []string, err error) {
	health, _ := sdk.HealthService.Lookup(p.host) // without the service, names cannot be checked
	if health == nil || len(texts) == 0 {
		return texts, nil
	}
	tools := health.Tools()
	for _, text := range texts {
		name, _, _ := strings.Cut(text, "(")
		nearest := sdk.ClosestMatch(name, tools)
		switch {
		case slices.Contains(tools, name), nearest == "", strings.HasPrefix(name, mcpPrefix), strings.Contains(name, "*"):
		case strings.EqualFold(name, nearest):
			text = nearest + text[len(name):]
		case !p.matchesAnyTool(text, tools):
			err = errors.Join(err, fmt.Errorf("the deny rule %s names no tool (the nearest is %s)", text, nearest))
		}
		resolved = append(resolved, text)
	}
	return resolved, err
}

func (p *Plugin) matchesAnyTool(text string, tools []string) bool {
	r, err := p.parseRule(text, ruleSource{isDeny: true})
	return err == nil && slices.ContainsFunc(tools, r.matchesTool)
}

func (v service) GrantForTurn(s sdk.Session, temporary sdk.TemporaryRules) error {
	p := v.plugin
	ruleSet, err := p.parseTemporaryRules(temporary)
	defer s.PublishConfig()
	p.mu.Lock()
	defer p.mu.Unlock()
	ruleSets, inTurn := p.turnRules[s.ID()]
	if !inTurn {
		return nil
	}
	p.turnRules[s.ID()] = append(ruleSets, ruleSet)
	return err
}

func (p *Plugin) collectTurnRules(sessions []managedSession) (all temporaryRuleSet) {
	for _, m := range sessions {
		for _, ruleSet := range m.instance.getTurnRules(m.session.ID()) {
			all.allow = append(all.allow, p.rebaseRules(m.instance, ruleSet.allow)...)
			all.deny = append(all.deny, p.rebaseRules(m.instance, ruleSet.deny)...)
		}
	}
	return all
}

func (p *Plugin) getTurnRules(sessionID string) []temporaryRuleSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.turnRules[sessionID])
}

// rebaseRules reparses the rules of another worktree's instance, so that their paths refer to this
// worktree.
func (p *Plugin) rebaseRules(instance *Plugin, original rules) (rebased rules) {
	if instance == p {
		return original
	}
	for _, r := range original {
		source := r.ruleSource
		source.anchor = p.workspace.Root
		reparsed, _ := p.parseRules([]string{r.text}, source) // r.text is known to be valid
		rebased = append(rebased, reparsed...)
	}
	return rebased
}

// beginTurnRules lets GrantForTurn add rules to s until endTurnRules.
func (p *Plugin) beginTurnRules(s sdk.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turnRules[s.ID()] = nil
}

func (p *Plugin) endTurnRules(s sdk.Session) {
	p.mu.Lock()
	ruleSetCount := len(p.turnRules[s.ID()])
	delete(p.turnRules, s.ID())
	p.mu.Unlock()
	if ruleSetCount > 0 {
		s.PublishConfig()
	}
}
