package sdk

import "encoding/json"

// MaxInputBatch is the maximum number of inputs in one call of [Client.SendInput].
const MaxInputBatch = 64

// ErrNotController refuses input while another connection controls the invocation.
var ErrNotController = &Error{Code: "invocation_input_not_controller", Message: "another window controls this command"}

// An Invocation is a plugin's running task, such as a command on a pseudo-terminal. It is never stored.
type Invocation struct {
	Plugin string `json:"plugin"` // the host fills this in
	ID     string `json:"id"`     // unique within the session
	Title  string `json:"title,omitempty"`
	// Artifact is the path of the invocation's recording. If it is empty, [Viewport].Propose is not called.
	Artifact string `json:"artifact,omitempty"`
	// Schema selects the plugin's adapter. Payload is the data that [Viewport].Propose needs, such as the recorded
	// terminal size.
	Schema  string          `json:"schema,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	// Background is set if the invocation outlives turns, so a client asks for confirmation before it quits.
	Background bool `json:"background,omitempty"`
	Ended      bool `json:"ended,omitempty"`
}

// A Viewport lets an in-process [Adapter] pass input to its plugin's invocations. [Client.Propose] and
// [Client.SendInput] call its functions synchronously, so neither may block. SendInput returns the error from
// Accept.
type Viewport struct {
	// Propose returns the input that would fit an invocation to a transcript of
	// this size, or nothing once the payload shows that it fits.
	Propose func(inv Invocation, transcript Size) []ViewportInput
	// Accept queues input from the connection that controls the invocation.
	Accept func(s Session, input ViewportInput) error
}

// A ViewportInput is one input for a running invocation. Exactly one of Resize, Key, Mouse and Paste is set.
// Inputs are applied asynchronously after they are queued, and are not deduplicated.
type ViewportInput struct {
	Invocation string `json:"invocation"`
	// Resize is idempotent, so it may be retried.
	Resize *Size `json:"resize,omitempty"`
	// Key, Mouse and Paste are not idempotent, and must not be retried.
	Key   *Key   `json:"key,omitempty"`
	Mouse *Mouse `json:"mouse,omitempty"`
	Paste string `json:"paste,omitempty"`
}

// AttachedClients summarizes the clients that are attached to a session.
type AttachedClients struct {
	Interactive bool `json:"person"` // a client can prompt the user
	// TranscriptSize is the size that an attached client last gave, or zero.
	TranscriptSize Size `json:"transcript"`
}
