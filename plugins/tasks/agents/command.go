package agents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
	"weft/plugins/tasks/internal/childsession"
)

// parentArg is the /agents argument that selects a sub-agent's parent session.
const parentArg = "parent"

func (p *Plugin) runAgents(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	repository, err := sdk.SessionRepositoryService.Lookup(p.host)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	switch call.Args {
	case "":
		children, err := p.listChildren(call.Session)
		return sdk.CommandOutcome{View: p.renderOverview(children)}, err
	case parentArg:
		r, err := p.loadRole(call.Session)
		if err == nil && r.Parent == "" {
			err = errors.New("the current session is not a sub-agent")
		}
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenSession: r.Parent}}}, err
	}
	frames, replayed, err := repository.Read(call.Args)
	switch {
	case errors.Is(err, sdk.ErrNotFound), err == nil && replayed.Header.Kind != sdk.KindAgent:
		return sdk.CommandOutcome{}, sdk.WithHint(
			fmt.Errorf("sub-agent %q not found", textutil.OneLine(call.Args, maxNameRunes)),
			"/agents lists them; to use a profile, start weft with --agent",
		)
	case err != nil:
		return sdk.CommandOutcome{}, err
	case call.Capabilities.CanOpenScreens:
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenSession: call.Args}}}, nil
	}
	state := sdk.Fold(frames)
	return sdk.CommandOutcome{
		View: view.NewStack(
			append(newCallList(childsession.Calls(&state)), view.NewText(view.RoleText, childsession.FinalReplyText(&state)))...,
		),
	}, nil
}

func (p *Plugin) listChildren(s sdk.Session) ([]sdk.SessionListing, error) {
	repository, err := sdk.SessionRepositoryService.Lookup(p.host)
	if err != nil {
		return nil, err
	}
	all, err := repository.List(sdk.SessionQuery{Root: p.workspace.Project().Root, Kind: sdk.KindAgent})
	return slices.DeleteFunc(all, func(l sdk.SessionListing) bool { return l.Parent != s.ID() }), err
}

func (p *Plugin) renderOverview(children []sdk.SessionListing) view.View {
	heading := func(text string) view.View { return view.View{Text: &view.Text{Text: text, Bold: true}} }
	var parts []view.View
	if len(children) > 0 {
		list := &view.List{}
		for _, c := range children {
			list.Items = append(
				list.Items,
				view.Item{Text: c.ID + "  " + c.Title, Detail: c.Agent, Action: &view.Action{Command: "/agents " + c.ID}},
			)
		}
		parts = append(parts, heading("This session's sub-agents"), view.View{List: list})
	}
	parts = append(parts, heading("Profiles"))
	for _, found := range p.loader.listProfiles() {
		if err := p.loader.wrapLoadError(found); err != nil {
			parts = append(parts, view.NewText(view.RoleWarning, strings.ReplaceAll(sdk.ErrorResult(err).Text, "\n", "; ")))
			continue
		}
		name := found.name
		if found.path != "" {
			name += " (" + p.loader.displayPath(found.path) + ")"
		}
		parts = append(
			parts, view.NewText(view.RoleAccent, name),
			view.NewText(view.RoleMuted, "  "+textutil.OneLine(found.description, maxPreviewRunes)),
		)
	}
	return view.NewStack(parts...)
}

func (p *Plugin) completeAgents(_ context.Context, call sdk.CommandContext) (found []sdk.Completion, err error) {
	if _, isChild := call.Session.Load(roleKey); isChild {
		found = append(found, sdk.Completion{Args: parentArg, Summary: "the parent session"})
	}
	children, err := p.listChildren(call.Session)
	for _, c := range children {
		found = append(found, sdk.Completion{Args: c.ID, Summary: c.Title})
	}
	return found, err
}
