package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/sessions/internal/sessionlist"
)

const (
	searchActionID  = "search" // identifies both the action and the input that it opens
	showAllActionID = "all"
	// externalOptionPrefix starts the option ID of an external session. Stored session IDs contain no
	// slash.
	externalOptionPrefix = "/"
)

// A picker is the /resume screen. The client filters its options by title; a content search replaces
// them.
type picker struct {
	current       string
	startSearch   func(text string) *sessionSearch
	importSession func(f sdk.ExternalSession) (sdk.ImportResult, error)
	previews      *sessionlist.Previewer

	currentSearch  *sessionSearch
	options        []view.Option // one for each hit, then one for each external session
	selected       string
	isEditingQuery bool // the search input is shown instead of the list
}

func (p *Plugin) openPicker(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	sessionPicker := &picker{
		current:       call.Session.ID(),
		startSearch:   func(text string) *sessionSearch { return p.startSearch(ctx, strings.TrimSpace(text), call.Refresh) },
		importSession: func(f sdk.ExternalSession) (sdk.ImportResult, error) { return p.imports.Import(ctx, f.Importer, f.Key) },
		previews:      &sessionlist.Previewer{Host: p.host, Repository: p.repository, Refresh: call.Refresh},
	}
	sessionPicker.currentSearch = sessionPicker.startSearch(call.Args)
	return sessionPicker.handleEvent, nil
}

func (p *picker) handleEvent(e sdk.ScreenEvent) (sdk.Scene, error) {
	var effects []sdk.Effect
	switch {
	case e.Action == searchActionID:
		p.isEditingQuery = true
	case e.Action == showAllActionID:
		p.restartSearch("")
	case e.Cancel != nil:
		p.isEditingQuery = false
	case e.Select != nil:
		p.selected = e.Select.Value
	case e.Submit != nil && e.Submit.ID == searchActionID:
		p.restartSearch(e.Submit.Value)
	case e.Submit != nil:
		id, err := p.resolveSessionID(e.Submit.Value)
		if err != nil {
			return sdk.Scene{}, err
		}
		effects = sessionlist.NewSwitchEffects(id)
	}
	scene, err := p.renderScene()
	scene.Effects = effects
	return scene, err
}

// resolveSessionID returns the session ID for option, and first imports the session if it is external.
func (p *picker) resolveSessionID(option string) (string, error) {
	_, external, _, _ := p.currentSearch.getResults()
	if i := slices.IndexFunc(external, func(f sdk.ExternalSession) bool { return formatExternalOptionID(f) == option }); i >= 0 {
		result, err := p.importSession(external[i])
		return result.Session, err
	}
	return option, nil
}

func formatExternalOptionID(f sdk.ExternalSession) string {
	return externalOptionPrefix + f.Importer + "/" + f.Key
}

func newExternalOption(f sdk.ExternalSession) view.Option {
	return view.Option{
		ID: formatExternalOptionID(f), Text: formatExternalTitle(f), Detail: f.Program,
		Note:    sessionlist.FormatAge(f.UpdatedAt, time.Now()),
		Preview: view.NewText(view.RoleMuted, "Enter imports this session from "+f.Program+", which keeps its own copy."),
	}
}

func (p *picker) restartSearch(text string) {
	p.currentSearch.cancel()
	p.currentSearch, p.options, p.selected, p.isEditingQuery = p.startSearch(text), nil, "", false
}

func (p *picker) renderScene() (sdk.Scene, error) {
	text := p.currentSearch.text
	if p.isEditingQuery {
		return sdk.Scene{
			Title: "Search session content",
			View: view.View{
				Input: &view.Input{
					ID: searchActionID, Value: text, Placeholder: "Words from a prompt, a reply, a command or its output",
				},
			},
			Hints: []view.Action{{Key: "enter", Label: "search"}},
		}, nil
	}
	hits, external, done, err := p.currentSearch.getResults()
	scene := sdk.Scene{Title: "Resume a session", Hints: []view.Action{{Key: "tab", Label: "search content", ID: searchActionID}}}
	if text != "" {
		scene.Title = fmt.Sprintf("Sessions with “%s”", sessionlist.FormatLine(text, sessionlist.MaxAutomaticTitleRunes))
		if !done {
			scene.Title += " · searching…"
		}
		scene.Hints = append(scene.Hints, view.Action{Key: "shift+tab", Label: "all sessions", ID: showAllActionID})
	}
	// The picker is shown before any result arrives, so that type-ahead input reaches its filter.
	if len(hits)+len(external) == 0 && done {
		scene.View = view.NewText(view.RoleMuted, formatNoMatches(text))
		return scene, err
	}
	scene.View = view.View{Picker: p.buildPickerView(hits, external)}
	scene.Hints = slices.Insert(scene.Hints, 0, view.Action{Key: "enter", Label: "open"})
	return scene, err
}

func (p *picker) buildPickerView(hits []sessionlist.Hit, external []sdk.ExternalSession) *view.Picker {
	for _, hit := range hits[min(len(p.options), len(hits)):] {
		option := view.Option{
			ID:   hit.ID,
			Text: sessionlist.FormatTitle(hit.SessionListing),
			Note: sessionlist.FormatAge(hit.UpdatedAt, time.Now()),
		}
		if hit.ID == p.current {
			option.Note = "current"
		} else if p.selected == "" {
			p.selected = hit.ID
		}
		p.options = append(p.options, option)
	}
	for _, f := range external[len(p.options)-len(hits):] {
		p.options, p.selected = append(p.options, newExternalOption(f)), cmp.Or(p.selected, formatExternalOptionID(f))
	}
	list := &view.Picker{
		ID:          "sessions:" + p.currentSearch.text,
		Options:     slices.Clone(p.options),
		Selected:    p.selected,
		Placeholder: "Type to filter by title",
	}
	// Only the selected session is read.
	if i := slices.IndexFunc(hits, func(hit sessionlist.Hit) bool { return hit.ID == p.selected }); i >= 0 {
		list.Options[i].Preview = p.previews.GetPreview(hits[i].SessionListing)
		if excerpt := hits[i].Excerpt; excerpt != "" {
			list.Options[i].Preview = view.View{
				Stack: &view.Stack{
					Gap: true, Children: []view.View{view.NewText(view.RoleInfo, excerpt), list.Options[i].Preview},
				},
			}
		}
	}
	return list
}
