package demo

import (
	"strings"
	"testing"
	"testing/synctest"

	"weft/kernel/sdk/sdktest"
)

func TestProgressToolWritesToAllThreeLanes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := sdktest.Load(t, New())
		result := p.Call("DemoProgress", "{}")
		steps := 0
		for _, f := range p.Session.Frames() {
			if f.LiveView != nil && strings.HasPrefix(f.LiveView.View.PlainText(), "counting sheep") {
				steps++
			}
		}
		if state, _ := p.Session.State(); steps != 15 || len(state.LiveViews) != 0 || len(state.Panels) != 1 || result.Display.IsZero() {
			t.Errorf("%d steps, then %+v and %+v", steps, state, result)
		}
	})
}
