package auth

import (
	"context"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// openPicker lists each sign-in method of each provider, and runs /login for the selected one.
func (p *Plugin) openPicker(context.Context, sdk.ScreenContext) (sdk.ScreenHandler, error) {
	picker := &view.Picker{ID: "methods"}
	for _, a := range p.accounts.List() {
		for _, m := range a.Methods {
			option := view.Option{ID: a.Provider + " " + m.ID, Text: a.Title, Detail: m.Title}
			if s, ok := findStoredCredential(a, ""); ok && s.Method == m.ID || !ok && m.ID == apiKeyMethod {
				option.Note = describeStatus(a)
			}
			picker.Options = append(picker.Options, option)
		}
	}
	return func(e sdk.ScreenEvent) (sdk.Scene, error) {
		scene := sdk.Scene{
			Title: "Sign in", Overlay: true, View: view.View{Picker: picker},
			Hints: []view.Action{{Key: "enter", Label: "sign in"}},
		}
		if e.Submit != nil && e.Submit.Value != "" {
			scene.Effects = []sdk.Effect{{Close: true}, {Run: &sdk.CommandLine{Name: "login", Args: e.Submit.Value}}}
		}
		return scene, nil
	}, nil
}
