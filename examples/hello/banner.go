package main

import (
	"context"
	"encoding/json"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const bannerSchema = "example.banner"

// A banner is the version 1 payload of bannerSchema.
type banner struct {
	Text   string `json:"text"`
	Themed bool   `json:"themed,omitempty"`
}

// toView returns a custom view. Its fallback is used by weft -p, and after the plugin is removed.
func (b banner) toView() view.View {
	payload, _ := json.Marshal(b) // a string and a bool always encode
	return view.View{
		Custom: &view.Custom{
			Schema: bannerSchema, Version: 1, Payload: payload, Fallback: view.NewText(view.RoleText, b.Text),
		},
	}
}

// renderBanner implements the adapter. A version 1 rendering has only literal foreground colors; version 2 adds
// theme roles and background colors.
func renderBanner(_ context.Context, req sdk.RenderRequest) (sdk.Rendering, error) {
	if req.Version != 1 {
		return sdk.Rendering{}, sdk.ErrDeclined
	}
	var b banner
	if err := json.Unmarshal(req.Payload, &b); err != nil {
		return sdk.Rendering{}, err
	}
	if b.Themed {
		return sdk.Rendering{
			Version: 2,
			Rows:    []view.Row{{{Text: " v2 ", Fg: "231", Bg: "24"}, {Text: " " + b.Text, Role: view.RoleAccent}}},
		}, nil
	}
	return sdk.Rendering{
		Version: 1, Rows: []view.Row{{{Text: " v1 ", Reverse: true}, {Text: " " + b.Text, Fg: "#d7875f", Bold: true}}},
	}, nil
}
