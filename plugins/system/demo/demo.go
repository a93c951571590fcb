// Package demo is a minimal example plugin. Its tool writes to all three lanes, and its scripted
// provider runs a tour that needs no API key.
package demo

import (
	"context"
	"fmt"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	pluginID     = "weft.demo"
	toolName     = "DemoProgress"
	stepCount    = 15
	stepInterval = 100 * time.Millisecond
)

// Plugin provides the tool DemoProgress and the model demo/tour.
type Plugin struct{}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID:       pluginID,
		Version:  "0.1.0",
		SDK:      "^0.1",
		Summary:  "A tool that shows the three lanes, and a scripted tour",
		OptIn:    true,
		Provides: []string{"tool:" + toolName, "provider:demo"},
		Flags: []sdk.Flag{
			{
				Name:  "demo-ui",
				Key:   "plugins.enabled",
				Value: pluginID,
				Usage: "load the demo plugin; if no model is configured, run a scripted tour",
			},
		},
	}
}

// Register implements [sdk.Plugin].
func (*Plugin) Register(r *sdk.Registrar) error {
	r.Tool(sdk.Tool{
		Spec: sdk.ToolSpec{
			Name:        toolName,
			Description: "Shows the user a short progress demo.",
			Schema:      []byte(`{"type":"object","properties":{}}`),
		},
		Inspect: func(sdk.Call) (sdk.Inspection, error) {
			return sdk.Inspection{Traits: sdk.Traits{Trusted: true, SessionOnly: true, Interruptible: true}}, nil
		},
		Call: runProgressTool,
	})
	r.Provider(newTourProvider())
	r.Hook(sdk.Hook{ID: "welcome", OnSession: notifyTourSession})
	return nil
}

func runProgressTool(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
	// The live lane: shown above the composer, and never stored.
	defer call.Session.SetLiveView("count", view.View{})
	for step := 1; step <= stepCount; step++ {
		call.Session.SetLiveView("count", view.View{Progress: &view.Progress{Label: "counting sheep", Done: step, Total: stepCount}})
		if err := sleepContext(ctx, stepInterval); err != nil {
			return sdk.ToolResult{}, err
		}
	}

	// The panel lane: shown in the sidebar, and restored by --continue.
	details := view.View{
		KeyValue: &view.KeyValue{Pairs: []view.Pair{{Key: "Steps", Value: fmt.Sprint(stepCount)}, {Key: "Flock", Value: "asleep"}}},
	}
	err := call.Session.SetPanel("flock", view.View{Panel: &view.Panel{Title: "Demo", Body: details}})

	// The block lane: shown in the transcript. The model gets only the text.
	return sdk.ToolResult{
		Text:    "The demo has run.",
		Display: view.View{Badge: &view.Badge{Text: "all asleep", Role: view.RoleSuccess}},
	}, err
}

func sleepContext(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
