package checkpoints

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

// openPicker asks for a prompt and a rewind scope, and runs /rewind with both.
func (p *Plugin) openPicker(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	derivation, err := sdk.DerivationService.Lookup(p.host)
	if err != nil {
		return nil, err
	}
	page, err := listLatestPrompts(derivation, call.Session)
	if err != nil {
		return nil, err
	}
	prompts, t := &view.Picker{ID: "prompt", Placeholder: "filter your prompts"}, p.getTracker(call.Session)
	err = t.withLedger(func(l *ledger, state sdk.State) error {
		for _, prompt := range page.Prompts {
			prompts.Options = append(prompts.Options,
				t.buildOption(prompt, listChanges(l.listEntriesFromPrompt(state, prompt.Seq))))
		}
		return nil
	})
	scene := sdk.Scene{Title: "Rewind to before a prompt", View: view.View{Picker: prompts}, Overlay: true}
	if page.Total > len(page.Prompts) {
		scene.Title += fmt.Sprintf(" (the latest %d; use /rewind N for earlier prompts)", len(page.Prompts))
	}
	var number string
	return func(e sdk.ScreenEvent) (sdk.Scene, error) {
		switch {
		case e.Submit == nil:
		case e.Submit.ID == prompts.ID:
			number = e.Submit.Value
			scene.Title, scene.View = "Rewind to before prompt "+number, renderScopePicker()
		default:
			run := &sdk.CommandLine{Name: "rewind", Args: number + " " + e.Submit.Value}
			return sdk.Scene{Effects: []sdk.Effect{{Close: true}, {Run: run}}}, nil
		}
		return scene, nil
	}, err
}

func (t *tracker) buildOption(prompt sdk.PromptPreview, changes []change) view.Option {
	var items []view.Item
	for _, c := range changes[:min(len(changes), panelRows)] {
		items = append(items, t.renderItem(c))
	}
	option := view.Option{
		ID: strconv.Itoa(prompt.Number), Text: fmt.Sprintf("%d. %s", prompt.Number, textutil.OneLine(prompt.Text, 200)),
		Preview: renderStack(view.NewText(view.RoleText, prompt.Text), renderList(items)),
	}
	if len(changes) > 0 {
		option.Note = textutil.FormatCount(len(changes), "file")
	}
	return option
}

func renderScopePicker() view.View {
	return view.View{Picker: &view.Picker{ID: "scope", Options: []view.Option{
		{ID: string(scopeBoth), Text: "Files and conversation"},
		{ID: string(scopeFiles), Text: "Files only"},
		{ID: string(scopeConversation), Text: "Conversation only"},
	}}}
}

// renderPromptList renders page for a client that cannot open the picker.
func renderPromptList(page sdk.PromptPage) view.View {
	var items []view.Item
	for _, prompt := range slices.Backward(page.Prompts) {
		items = append(items, view.Item{Mark: fmt.Sprintf("%d.", prompt.Number), Text: textutil.OneLine(prompt.Text, 100)})
	}
	return renderStack(view.View{List: &view.List{Items: items}},
		view.NewText(view.RoleMuted, "/rewind N [files|conversation|both] rewinds to before prompt N."))
}
