package sdk

import (
	"context"
	"time"

	"weft/kernel/sdk/view"
)

// A Screen is a plugin's interactive view inside a client: an overlay, or the whole window. A command opens it
// with an [Effect].
type Screen struct {
	ID string // dotted, and unique among plugins
	// Open creates one instance of the screen; ctx is canceled when that instance closes. [Client.OpenScreen]
	// waits for it outside the session's goroutine, and returns its error.
	Open func(ctx context.Context, call ScreenContext) (ScreenHandler, error)
}

// A ScreenHandler is called with one event at a time, outside the session's goroutine; the first event is
// the size. It returns the scene to show. An error closes the screen.
type ScreenHandler func(event ScreenEvent) (Scene, error)

// A ScreenRef names a screen to open.
type ScreenRef struct {
	ID   string `json:"id"`
	Args string `json:"args,omitempty"`
}

// ScreenContext holds the session, the arguments and the callbacks of one open screen.
type ScreenContext struct {
	Session Session
	Args    string
	// Refresh asks for a Tick, when something has changed in the background. It
	// may be called at any rate, from any goroutine.
	Refresh func()
	// Input sends viewport input as the client that has the screen open.
	Input func(batch ...ViewportInput) error
}

// A ScreenEvent is one thing that happened to a screen: one field is set.
type ScreenEvent struct {
	Size  *Size  `json:"size,omitempty"` // the area available to the scene's view
	Key   *Key   `json:"key,omitempty"`
	Mouse *Mouse `json:"mouse,omitempty"`
	Paste string `json:"paste,omitempty"`
	Tick  bool   `json:"tick,omitempty"`
	// Frames are the session's durable frames since the last such event.
	Frames []Frame `json:"frames,omitempty"`

	// Action is the ID of an action, whose key was pressed or which was clicked.
	Action string `json:"action,omitempty"`
	// Submit is Enter in an input or a picker, and Cancel is Esc in an input.
	// Select is a move of a picker's selection.
	Submit *FieldValue `json:"submit,omitempty"`
	Cancel *FieldValue `json:"cancel,omitempty"`
	Select *FieldValue `json:"select,omitempty"`
}

// Size is a width and a height in terminal cells.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// A Key is a key press that no action, input or picker consumed.
type Key struct {
	// Name is the text if there is any, and otherwise such as "enter", "space",
	// "left" or "ctrl+shift+up".
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
}

// Mouse is a press at a cell of the scene's view.
type Mouse struct {
	view.Point
	Button string `json:"button"` // "left", "middle", "right", "wheelup" or "wheeldown"
}

// A FieldValue is an input's text, or the ID of a picker's option.
type FieldValue struct {
	ID    string `json:"id"` // of the input or the picker
	Value string `json:"value"`
}

// A Scene is what a screen shows.
type Scene struct {
	Title string `json:"title,omitempty"`
	// View may contain one input or picker, which then has the keyboard focus.
	View view.View `json:"view,omitzero"`
	// Rows, if set, are shown instead of View.
	Rows *Rendering `json:"rows,omitempty"`
	// Hints are shown with the scene, and work as actions do. Esc closes the
	// screen unless one of them has that key.
	Hints   []view.Action `json:"hints,omitempty"`
	Overlay bool          `json:"overlay,omitempty"`
	// Raw sends every key to the screen, including Esc and Ctrl+C. Only Ctrl+T then closes it.
	Raw bool `json:"raw,omitempty"`
	// Tick, if set, asks for one Tick event after that long.
	Tick    time.Duration `json:"tick,omitempty"`
	Effects []Effect      `json:"effects,omitempty"`
}
