package view_test

import (
	"strings"
	"testing"

	"weft/kernel/sdk/view"
)

func TestValidateRejectsMalformedAndOversizedViews(t *testing.T) {
	cyclic := view.NewStack(view.View{}, view.View{})
	cyclic.Stack.Children[0], cyclic.Stack.Children[1] = cyclic, cyclic
	wide := view.NewText("", "x")
	for range 25 {
		wide = view.NewStack(wide, wide)
	}
	roots := []view.Node{{}}
	roots[0].Children = roots
	for _, c := range []struct {
		view     view.View
		expected string
	}{
		{view.View{Text: &view.Text{}, Badge: &view.Badge{}}, "two kinds"},
		{cyclic, "levels deep"},
		{view.View{Tree: &view.Tree{Nodes: roots}}, "levels deep"},
		{wide, "parts"},
		{view.NewText("", strings.Repeat("x", view.MaxBytes+1)), "larger than"},
		{view.NewStack(view.View{Custom: &view.Custom{Payload: []byte("{")}}), "not JSON"},
	} {
		if err := c.view.Validate(); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("Validate = %v, expected %q", err, c.expected)
		}
	}
}
