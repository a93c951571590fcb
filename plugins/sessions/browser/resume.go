package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/sessions/internal/sessionlist"
)

// maxListedSessions bounds the list shown to a client that cannot open screens.
const maxListedSessions = 20

func runNewCommand(context.Context, sdk.CommandContext) (sdk.CommandOutcome, error) {
	return sdk.CommandOutcome{Effects: []sdk.Effect{{NewSession: true}}}, nil
}

func (p *Plugin) runResumeCommand(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	if call.Args != "" {
		// If the session exists but cannot be read, opening it reports the error.
		if _, _, err := p.repository.Read(call.Args); !errors.Is(err, sdk.ErrNotFound) {
			return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenSession: call.Args}}}, nil
		}
	}
	if call.Capabilities.CanOpenScreens {
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID, Args: call.Args}}}}, nil
	}
	external := p.listImportableSessions(ctx, call.Args)
	if i := slices.IndexFunc(external, func(f sdk.ExternalSession) bool { return f.ID == call.Args }); i >= 0 {
		result, err := p.imports.Import(ctx, external[i].Importer, external[i].Key)
		if err != nil {
			return sdk.CommandOutcome{}, err
		}
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenSession: result.Session}}}, nil
	}
	stored, err := p.listSessions(0)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	var items []view.Item
	hint := "Open one with /resume ID, or weft --resume ID."
	for hit := range sessionlist.Search(ctx, p.repository, stored, call.Args) {
		if len(items) == maxListedSessions {
			hint = "There are more: narrow the list with /resume TEXT, and open one with /resume ID."
			break
		}
		items = append(
			items,
			view.Item{
				Text:   view.StripControls(hit.ID) + "  " + formatHit(hit),
				Detail: sessionlist.FormatAge(hit.UpdatedAt, time.Now()),
			},
		)
	}
	for _, f := range external[:min(len(external), maxListedSessions)] {
		items = append(
			items,
			view.Item{
				Text:   view.StripControls(f.ID) + "  " + formatExternalTitle(f),
				Detail: f.Program + " · " + sessionlist.FormatAge(f.UpdatedAt, time.Now()),
			},
		)
	}
	if len(external) > 0 {
		hint += " /resume ID imports another program's session."
	}
	if len(items) == 0 {
		return sdk.CommandOutcome{Message: formatNoMatches(call.Args)}, ctx.Err()
	}
	return sdk.CommandOutcome{
		View: view.NewStack(view.View{List: &view.List{Items: items}}, view.NewText(view.RoleMuted, hint)),
	}, ctx.Err()
}

func formatHit(hit sessionlist.Hit) string {
	if hit.Excerpt == "" {
		return sessionlist.FormatTitle(hit.SessionListing)
	}
	return sessionlist.FormatTitle(hit.SessionListing) + " · " + hit.Excerpt
}

func formatNoMatches(text string) string {
	if text == "" {
		return "This project has no sessions yet."
	}
	return fmt.Sprintf("No session of this project contains “%s”.", sessionlist.FormatLine(text, sessionlist.MaxTitleRunes))
}
