package sdktest

import (
	"slices"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A Screen is a plugin's screen that is open at 100×30.
type Screen struct {
	// Scene is the latest that the screen returned.
	Scene sdk.Scene
	// Refreshed gets a value when the screen asks for a tick.
	Refreshed chan struct{}

	t      testing.TB
	handle sdk.ScreenHandler
}

// Open opens a screen until the test ends.
func (l *LoadedPlugin) Open(ref sdk.ScreenRef) *Screen {
	l.t.Helper()
	s := &Screen{t: l.t, Refreshed: make(chan struct{}, 1)}
	refresh := func() {
		select {
		case s.Refreshed <- struct{}{}:
		default:
		}
	}
	screen := findByName(l.t, l.Screens, ref.ID, func(s sdk.Screen) string { return s.ID })
	var err error
	s.handle, err = screen.Open(l.t.Context(), sdk.ScreenContext{
		Session: l.Session, Args: ref.Args, Refresh: refresh, Input: l.SendInput,
	})
	requireNoError(l.t, err)
	s.Send(sdk.ScreenEvent{Size: &sdk.Size{Width: 100, Height: 30}})
	return s
}

// Send gives the screen an event, and checks the view that it returns.
func (s *Screen) Send(event sdk.ScreenEvent) {
	s.t.Helper()
	scene, err := s.handle(event)
	requireNoError(s.t, err)
	requireNoError(s.t, scene.View.Validate())
	s.Scene = scene
}

// Press sends keys by name. As in a client, a key that is bound to a hint is sent as that hint's action.
func (s *Screen) Press(names ...string) {
	s.t.Helper()
	for _, name := range names {
		if i := slices.IndexFunc(s.Scene.Hints, func(a view.Action) bool { return a.Key == name && a.ID != "" }); i >= 0 {
			s.Send(sdk.ScreenEvent{Action: s.Scene.Hints[i].ID})
			continue
		}
		key := sdk.Key{Name: name}
		if len([]rune(name)) == 1 {
			key.Text = name
		}
		s.Send(sdk.ScreenEvent{Key: &key})
	}
}

// Submit enters a value in the scene's input, or picks the option with that ID.
func (s *Screen) Submit(value string) {
	s.t.Helper()
	entry := sdk.FieldValue{Value: value}
	control := s.Scene.View.Find(func(v view.View) bool { return v.Input != nil || v.Picker != nil })
	switch {
	case control.Input != nil:
		entry.ID = control.Input.ID
	case control.Picker != nil:
		entry.ID = control.Picker.ID
	default:
		s.t.Fatalf("the scene has no input or picker:\n%s", s.Scene.View.PlainText())
	}
	s.Send(sdk.ScreenEvent{Submit: &entry})
}

// SendInput gives viewport input to the plugin's adapters, as its controller would.
func (l *LoadedPlugin) SendInput(batch ...sdk.ViewportInput) error {
	for _, input := range batch {
		for _, adapter := range l.Adapters {
			if adapter.Viewport == nil {
				continue
			}
			if err := adapter.Viewport.Accept(l.Session, input); err != nil {
				return err
			}
		}
	}
	return nil
}
