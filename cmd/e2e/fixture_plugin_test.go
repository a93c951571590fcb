package e2e

import (
	"context"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// testPlugin exercises the generic plugin UI. Some of its commands panic, hang or return invalid
// views.
type testPlugin struct{}

func (testPlugin) Manifest() sdk.Manifest { return sdk.Manifest{ID: "test.guest", SDK: "*"} }

func (testPlugin) Register(r *sdk.Registrar) error {
	command := func(name string, run func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error)) {
		r.Command(sdk.Command{Spec: sdk.CommandSpec{Name: name}, Run: run})
	}
	command("explode", func(context.Context, sdk.CommandContext) (sdk.CommandOutcome, error) { panic("boom") })
	command("secret", func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		answer, err := call.Session.Ask(ctx, sdk.Form{Title: "Sign in", Field: &sdk.Field{Label: "Key", Secret: true}})
		return sdk.CommandOutcome{Message: fmt.Sprintf("got %d bytes", len(answer.Text))}, err
	})
	command("chart", func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		chart := &view.Custom{
			Schema:   "test.chart",
			Payload:  fmt.Appendf(nil, "%q", call.Args),
			Fallback: view.NewText("", "fallback for "+call.Args),
		}
		return sdk.CommandOutcome{Record: &sdk.Record{Title: "Chart", Display: view.View{Custom: chart}}}, nil
	})
	command("circle", func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		cyclicView := view.NewStack(view.View{})
		cyclicView.Stack.Children[0] = cyclicView
		call.Session.SetLiveView("circle", cyclicView)
		return sdk.CommandOutcome{Record: &sdk.Record{Title: "Circle", Display: cyclicView}}, call.Session.SetPanel("circle", cyclicView)
	})
	command("lanes", func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		for i := range 10_001 {
			call.Session.SetLiveView("count", view.NewText("", fmt.Sprint("signal ", i)))
		}
		call.Session.SetStatus("state", view.View{Badge: &view.Badge{Text: "guest here"}})
		actions := &view.Actions{
			Items: []view.Action{{Key: "1", Label: "by key", Command: "/chart key"}, {Label: "by click", Command: "/chart click"}},
		}
		return sdk.CommandOutcome{}, call.Session.SetPanel(
			"panel",
			view.View{Panel: &view.Panel{Title: "Guest", Body: view.View{Actions: actions}}},
		)
	})
	command("pad", func(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
		return sdk.CommandOutcome{Effects: []sdk.Effect{{OpenScreen: &sdk.ScreenRef{ID: "test.pad", Args: call.Args}}}}, nil
	})
	r.Hook(sdk.Hook{Submit: func(_ context.Context, _ sdk.Session, in sdk.Input) (sdk.HookVerdict, error) {
		if to, ok := strings.CutPrefix(in.Text, "redirect to "); ok {
			return sdk.HookVerdict{Action: sdk.ActionRedirect, Session: to}, nil
		}
		return sdk.HookVerdict{}, nil
	}})
	r.Adapter(sdk.Adapter{Spec: sdk.AdapterSpec{ID: "test.chart", Schemas: []string{"test.chart"}}, Render: renderChart})
	r.Screen(sdk.Screen{ID: "test.pad", Open: openEventLogScreen})
	return nil
}

func renderChart(ctx context.Context, req sdk.RenderRequest) (sdk.Rendering, error) {
	switch string(req.Payload) {
	case `"panic"`:
		panic("no ink")
	case `"hang"`:
		<-ctx.Done()
		return sdk.Rendering{}, ctx.Err()
	}
	return sdk.Rendering{
		Version: 2,
		Rows:    []view.Row{{{Text: fmt.Sprintf("%s drawn in %d columns", req.Payload, req.Width), Role: view.RoleInfo}}},
	}, nil
}

// openEventLogScreen opens a screen that displays the events that it receives.
func openEventLogScreen(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	var log []string
	return func(e sdk.ScreenEvent) (scene sdk.Scene, err error) {
		scene.Title, scene.Raw = "Pad", call.Args == "raw"
		switch {
		case e.Size != nil:
			log = append(log, fmt.Sprintf("size:%dx%d", e.Size.Width, e.Size.Height))
		case e.Mouse != nil:
			log = append(log, fmt.Sprintf("%s:%d,%d", e.Mouse.Button, e.Mouse.X, e.Mouse.Y))
		case e.Paste != "":
			log = append(log, "paste:"+e.Paste)
		case e.Tick:
			log = append(log, "tick")
		case e.Key == nil:
		case e.Key.Name == "t":
			scene.Tick = time.Millisecond
		case e.Key.Name == "r":
			call.Refresh()
		case e.Key.Name == "s":
			<-ctx.Done()
		case e.Key.Name == "q":
			scene.Effects = []sdk.Effect{{Copy: "copied"}, {SetDraft: new("from the pad")}, {Close: true}}
		default:
			log = append(log, e.Key.Name)
		}
		scene.Rows = &sdk.Rendering{Version: 1, Rows: []view.Row{{{Text: strings.Join(log, " ")}}}}
		return scene, nil
	}, nil
}
