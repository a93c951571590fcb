package fork

import (
	"context"
	"strconv"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

// A picker lists the prompts of the generation at which it was opened.
type picker struct {
	plugin   *Plugin
	call     sdk.ScreenContext
	query    sdk.PromptQuery
	prompts  map[string]sdk.PromptPreview
	options  []view.Option
	worktree bool
}

func (p *Plugin) openPicker(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	_, worktree, err := parseWorktreeFlag(call.Args)
	if err != nil {
		return nil, err
	}
	promptPicker := &picker{
		worktree: worktree,
		plugin:   p,
		call:     call,
		query:    sdk.PromptQuery{Session: call.Session.ID()},
		prompts:  map[string]sdk.PromptPreview{},
	}
	return promptPicker.handleEvent, promptPicker.loadPage()
}

// loadPage loads the next page. If more remain it requests a tick, so that key events are handled
// between pages.
func (p *picker) loadPage() error {
	page, err := p.plugin.derivation.Prompts(p.query)
	switch {
	case err != nil:
		return err
	case page.Total == 0:
		return errNoPrompts
	}
	for _, prompt := range page.Prompts {
		id := strconv.Itoa(prompt.Number)
		p.prompts[id] = prompt
		p.options = append(
			p.options,
			view.Option{
				ID:      id,
				Text:    textutil.OneLine(prompt.Text, 200),
				Note:    "#" + id,
				Preview: view.NewText(view.RoleText, prompt.Text),
			},
		)
	}
	p.query.Generation, p.query.Skip = page.Generation, len(p.options)
	if len(p.options) < page.Total {
		p.call.Refresh()
	}
	return nil
}

func (p *picker) handleEvent(e sdk.ScreenEvent) (scene sdk.Scene, err error) {
	switch {
	case e.Tick:
		err = p.loadPage()
	case e.Submit != nil:
		var outcome sdk.CommandOutcome
		outcome, err = p.plugin.forkSession(p.call.Session, p.query.Generation, p.prompts[e.Submit.Value], p.worktree)
		scene.Effects = append([]sdk.Effect{{Close: true}}, outcome.Effects...)
	}
	scene.Title, scene.Overlay = "Fork just before a prompt", true
	if p.worktree {
		scene.Title += ", into a worktree"
	}
	scene.View, scene.Hints = view.View{
		Picker: &view.Picker{ID: "prompts", Options: p.options},
	}, []view.Action{{Key: "enter", Label: "fork"}}
	return scene, err
}
