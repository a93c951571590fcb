package models

import (
	"context"
	"errors"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// fakeModels has a vendor with a key, a vendor without one, a running local server and a stopped one.
type fakeModels struct{ sdk.Models }

func (fakeModels) Providers() []sdk.ProviderStatus {
	return []sdk.ProviderStatus{
		{ID: "acme", DefaultModel: "newest"}, {ID: "keyless", ModelError: sdk.ErrNotFound}, {ID: "box"}, {ID: "off"},
	}
}

func (fakeModels) Resolve(name string) (sdk.ListedModel, error) {
	return sdk.ListedModel{ID: name}, nil
}

func (fakeModels) List(_ context.Context, provider string, live bool) ([]sdk.ListedModel, error) {
	switch {
	case provider == "acme", provider == "keyless", provider == "box" && live:
		return []sdk.ListedModel{{ID: "listed"}}, nil
	case live:
		return nil, errors.New("connection refused")
	}
	return nil, nil
}

func TestPickerQueriesServersOnlyOnRequest(t *testing.T) {
	s := sdktest.Load(
		t, New(), sdktest.WithService(string(sdk.ModelsService), fakeModels{}),
	).Open(sdk.ScreenRef{ID: screenID})
	listOptionIDs := func() (ids string) {
		for _, option := range s.Scene.View.Stack.Children[0].Picker.Options {
			ids += option.ID + " "
		}
		return ids
	}
	if actual := listOptionIDs(); actual != "acme/newest acme/listed " {
		t.Errorf("at first it lists %q", actual)
	}
	s.Press("ctrl+r")
	for strings.Contains(s.Scene.View.PlainText(), "Asking") {
		<-s.Refreshed
		s.Send(sdk.ScreenEvent{Tick: true})
	}
	if actual := listOptionIDs(); actual != "acme/newest acme/listed box/listed " ||
		!strings.Contains(s.Scene.View.PlainText(), "No models from off.") {
		t.Errorf("then it shows:\n%s", s.Scene.View.PlainText())
	}
}
