package agents

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineage"
	"weft/plugins/internal/textutil"
)

const (
	roleKey      = "role"    // a sub-agent's whole role
	profileKey   = "profile" // the name of a main session's profile
	savedVersion = 1

	maxDepth        = 2
	defaultMaxTurns = 200
	maxListingBytes = 16 << 10

	subAgentPrompt = "You are a sub-agent: another agent gave you this task, and cannot see your work. Nobody can answer questions, so settle doubts yourself. Your background jobs end with you. " +
		"Your last message is all that it gets. Make that a complete report: what you found or changed, with paths, how you checked it, and what is left."
)

// A role is a profile as applied to one session. A sub-agent's role is stored in its
// session, so that a change to the profile file cannot remove a restriction.
type role struct {
	Name     string          `json:"name"`
	Prompt   string          `json:"prompt,omitempty"`
	Model    sdk.ModelChoice `json:"model,omitzero"`
	Tools    toolset         `json:"tools"`
	MaxTurns int             `json:"max_turns,omitempty"`
	Parent   string          `json:"parent,omitempty"` // set for a sub-agent
	Depth    int             `json:"depth,omitempty"`
}

// loadRole returns the zero role for a session without a profile.
func (p *Plugin) loadRole(s sdk.Session) (role, error) {
	if r, err := sdk.Load[role](s, roleKey, savedVersion); err != nil || r.Parent != "" {
		return r, err
	}
	name, err := sdk.Load[string](s, profileKey, savedVersion)
	name = cmp.Or(name, p.defaultProfile)
	if p.isProfileFromFlag {
		name = p.defaultProfile
	}
	header := s.Header()
	// A sub-agent has no stored role while it opens. Only a workflow
	// step takes its profile from the header.
	isStep := header.Kind == sdk.KindStep
	if isStep {
		name = header.Agent
	}
	if err != nil || name == "" || !isStep && header.Kind != sdk.KindUser {
		return role{}, err
	}
	found, err := p.loader.findProfile(name)
	if err != nil && !isStep {
		err = sdk.WithHint(err, sdk.ToError(err).Hint+"; pick one with --agent")
	}
	if err != nil {
		return role{}, err
	}
	r := role{Name: found.name, Prompt: found.prompt, Tools: found.tools, MaxTurns: found.maxTurns}
	if found.model != "" && !strings.EqualFold(found.model, "inherit") || found.effort != "" {
		defaultModel, _ := p.models.Resolve("") // the turn reports an unusable default model
		r.Model, err = p.resolveModel(found, sdk.ModelChoice{Model: defaultModel.ID})
	}
	return r, err
}

// newChildRole returns the role of a sub-agent that a session with the role parent starts.
func (p *Plugin) newChildRole(parent role, state sdk.State, agentProfile profile) (role, error) {
	model, err := p.resolveModel(agentProfile, state.Config.ModelChoice)
	r := role{
		Name: agentProfile.name, Prompt: strings.TrimSpace(subAgentPrompt + "\n\n" + agentProfile.prompt),
		Model: model, Tools: agentProfile.tools,
		MaxTurns: cmp.Or(agentProfile.maxTurns, defaultMaxTurns), Parent: state.Header.ID, Depth: parent.Depth + 1,
	}
	// These tools interact with the user.
	r.Tools.Except = slices.Concat(r.Tools.Except, []string{"AskUserQuestion", "ExitPlanMode"})
	if r.Depth >= maxDepth {
		r.Tools.Except = append(r.Tools.Except, toolName)
	}
	return r, err
}

func (p *Plugin) resolveSessionProfile(s sdk.Session) (sdk.Profile, error) {
	r, err := p.loadRole(s)
	if err != nil {
		return sdk.Profile{}, err
	}
	p.restrictions.Store(s.ID(), sessionRestriction{profileName: r.Name, tools: r.Tools, parentID: lineage.GetParentID(s)})
	if r.Name == "" {
		return sdk.Profile{}, nil
	}
	return sdk.Profile{Model: r.Model, AllowsTool: r.Tools.allowsTool, MaxRounds: r.MaxTurns}, nil
}

// contributeRolePrompt returns the role's prompt. It also stores a main session's
// profile name, so that resuming the session restores it.
func (p *Plugin) contributeRolePrompt(_ context.Context, s sdk.Session) (string, error) {
	r, err := p.loadRole(s)
	if err != nil || r.Name == "" || r.Parent != "" {
		return r.Prompt, err
	}
	r.publishStatus(s) // clear the error if the profile file has been fixed
	text := strings.TrimSpace(fmt.Sprintf("You work under the profile %s.\n\n%s", r.Name, r.Prompt))
	if saved, _ := sdk.Load[string](s, profileKey, savedVersion); saved == r.Name {
		return text, nil
	}
	return text, sdk.Save(s, profileKey, savedVersion, r.Name)
}

// contributeListing lists the profiles that are loaded from files.
// toolDescription and schema cover the built-in profiles.
func (p *Plugin) contributeListing(_ context.Context, s sdk.Session) (string, error) {
	r, err := p.loadRole(s)
	if err != nil || !r.Tools.allowsTool(toolName) {
		return "", err
	}
	var usable []profile
	for _, found := range p.loader.listProfiles() {
		if err := p.loader.wrapLoadError(found); err != nil && r.Parent == "" {
			s.NotifyOnce(sdk.NewErrorNotification(sdk.LevelWarning, err))
		} else if err == nil && found.path != "" && r.Tools.allowsAgent(found.name) {
			usable = append(usable, found)
		}
	}
	if len(usable) == 0 {
		return "", nil
	}
	const minDescriptionRunes = 40
	var text strings.Builder
	text.WriteString("The " + toolName + " tool also takes these as subagent_type:")
	for i, found := range usable {
		if text.Len() > 2*maxListingBytes {
			fmt.Fprintf(&text, "\n… and %d more, which the user may name", len(usable)-i)
			break
		}
		fmt.Fprintf(
			&text, "\n- %s: %s", found.name,
			textutil.OneLine(found.description, max(minDescriptionRunes, maxListingBytes/len(usable))),
		)
	}
	return text.String(), nil
}

// onSession shows the role of a session that has opened, or the error from loading it.
func (p *Plugin) onSession(s sdk.Session, open bool) {
	if !open {
		p.restrictions.Delete(s.ID())
		return
	}
	r, err := p.loadRole(s)
	if err != nil {
		s.SetLiveView(roleKey, view.NewText(view.RoleError, sdk.ErrorResult(err).Text))
		return
	}
	r.publishStatus(s)
}

func (r role) publishStatus(s sdk.Session) {
	if r.Name == "" {
		return
	}
	var liveView view.View
	if r.Parent != "" {
		liveView = newOpenAction(parentArg, "This is a sub-agent. Back to its parent: /agents "+parentArg)
	}
	s.SetLiveView(roleKey, liveView)
	s.SetStatus(roleKey, view.NewText(view.RoleAccent, r.Name))
}

// rejectInputAfterEnd rejects input to a sub-agent whose turn has ended,
// since no parent would restrict it or receive its result.
func rejectInputAfterEnd(_ context.Context, s sdk.Session, _ sdk.Input) (sdk.HookVerdict, error) {
	if _, isChild := s.Load(roleKey); !isChild {
		return sdk.HookVerdict{}, nil
	}
	state, err := s.State()
	if err != nil || state.LastTurnEnd() == nil {
		return sdk.HookVerdict{}, err
	}
	return sdk.HookVerdict{
		Action: sdk.ActionDeny,
		Reason: "this sub-agent has ended; /agents " + parentArg + " returns to its parent, and /clone continues in a copy",
	}, nil
}
