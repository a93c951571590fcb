package sdk

import (
	"context"
	"encoding/json"

	"weft/kernel/sdk/view"
)

// An Adapter renders the views of the schemas in its Spec.
//
// The host calls Render on a separate goroutine for each [Client.Render], never during a paint, so Render may do
// I/O. If it returns an error such as [ErrDeclined], times out or returns an invalid rendering, the client tries
// the next adapter, then the built-in renderer for the schema, and finally the view's fallback.
//
// It is never called while a client paints, so it may do I/O.
type Adapter struct {
	Spec   AdapterSpec
	Render func(ctx context.Context, req RenderRequest) (Rendering, error)
	// Viewport, if set, handles input for the plugin's running invocations of Spec.Schemas.
	Viewport *Viewport
}

// An AdapterSpec is what a client needs to choose an adapter.
type AdapterSpec struct {
	ID       string   `json:"id"` // dotted, and unique among plugins
	Schemas  []string `json:"schemas"`
	Priority int      `json:"priority,omitempty"` // higher is tried first
	// Process is set for an adapter in another process, whose renderings have size limits.
	Process bool `json:"process,omitempty"`
}

// The schemas under which an adapter can take over a built-in kind of view. The
// payload is that kind's JSON, in version 1.
const (
	SchemaCode     = "weft.code"
	SchemaDiff     = "weft.diff"
	SchemaTerminal = "weft.terminal"
)

// A RenderRequest is a view's payload and the available width in cells.
type RenderRequest struct {
	Schema   string          `json:"schema"`
	Version  int             `json:"version"` // of the payload
	Payload  json.RawMessage `json:"payload,omitempty"`
	Width    int             `json:"width"`
	Expanded bool            `json:"expanded,omitempty"`
	Theme    string          `json:"theme"` // a fingerprint, for caches
}

// A Rendering is rows of spans. In version 1 a span may have a foreground color
// and attributes. In version 2 it may also have a role and a background.
type Rendering struct {
	Version int        `json:"version"`
	Rows    []view.Row `json:"rows"`
}
