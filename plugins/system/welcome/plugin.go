// Package welcome provides the setup screen that opens when no model is available.
package welcome

import (
	"context"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const screenID = "weft.welcome"

// Plugin provides /setup.
type Plugin struct{}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       "weft.welcome",
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "Shows setup options when no model is available",
		Provides: []string{"command:setup"},
	}
}

// Register implements [sdk.Plugin].
func (*Plugin) Register(r *sdk.Registrar) error {
	r.Screen(sdk.Screen{ID: screenID, Open: openScreen})
	r.Command(sdk.Command{
		Spec: sdk.CommandSpec{Name: "setup", Summary: "Sign in, enter a key, or use a local server", Instant: true, RunOnModelError: true},
		Run: func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
			if !call.Capabilities.CanOpenScreens {
				return sdk.CommandOutcome{Message: "weft auth login PROVIDER stores a key, and weft doctor checks it."}, nil
			}
			return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: screenID}}}}, nil
		},
	})
	return nil
}

type setupOption struct {
	title, detail string
	effect        sdk.Effect
}

func setupOptions() []setupOption {
	runCommand := func(name, args string) sdk.Effect { return sdk.Effect{Run: &sdk.CommandLine{Name: name, Args: args}} }
	return []setupOption{
		{"Enter an API key", "Anthropic, OpenAI, Gemini and others", runCommand("login", "")},
		{"Sign in with ChatGPT", "Use your plan, through the browser", runCommand("login", "openai chatgpt")},
		{"Sign in with OpenRouter", "Many vendors' models, through the browser", runCommand("login", "openrouter browser")},
		{"Use a local server", "Ollama, LM Studio, llama.cpp or vLLM", runCommand("model", "discover")},
		{"Take the tour", "Scripted: it needs no key and changes no file", sdk.Effect{Relaunch: &sdk.Relaunch{Flag: "--demo-ui"}}},
	}
}

func openScreen(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	picker := &view.Picker{ID: "ways", Placeholder: "How do you want to connect to a model?"}
	for _, option := range setupOptions() {
		picker.Options = append(picker.Options, view.Option{ID: option.title, Text: option.title, Detail: option.detail})
	}
	state, err := call.Session.State()
	content := view.View{Picker: picker}
	if modelErr := state.Config.ModelError; modelErr != nil {
		content = view.View{
			Stack: &view.Stack{Gap: true, Children: []view.View{content, view.NewText(view.RoleMuted, modelErr.Message+": "+modelErr.Hint)}},
		}
	}
	return func(event sdk.ScreenEvent) (sdk.Scene, error) {
		scene := sdk.Scene{Title: "Welcome to weft", Overlay: true, View: content, Hints: []view.Action{{Key: "enter", Label: "choose"}}}
		for _, option := range setupOptions() {
			if event.Submit != nil && event.Submit.Value == option.title {
				scene.Effects = []sdk.Effect{{Close: true}, option.effect}
			}
		}
		return scene, nil
	}, err
}
