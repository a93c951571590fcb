package sdk

import (
	"context"

	"weft/kernel/sdk/view"
)

// Session is one plugin's handle to a session; the keys that it takes are private to that plugin. Its methods may
// be called from any goroutine.
type Session interface {
	ID() string
	// Header returns the session's immutable metadata without copying its state.
	Header() Header
	// Context is canceled when the session closes. See [SessionMap].
	Context() context.Context
	// State returns a copy of the session's state.
	State() (State, error)
	// Ask shows form to the attached clients and returns the first answer. It fails with [ErrNonInteractive] if no
	// client that can prompt has ever attached.
	Ask(ctx context.Context, form Form) (Answer, error)
	// Notify shows a notification in the transcript, without storing it.
	Notify(n Notification)
	// NotifyOnce is Notify, unless an equal notification was shown through it since the session opened.
	NotifyOnce(n Notification)

	// Authorize passes a call that the model did not make through the BeforeTool
	// hooks, every policy and, if needed, a permission prompt. It blocks until
	// the user answers, and returns an error if the call must not run.
	Authorize(ctx context.Context, req AuthorizeRequest) (Authorization, error)
	// EvaluatePolicies returns the strictest decision of all policies on req. It runs
	// no hook and shows no prompt, so it suits filtering. A policy must not call it.
	EvaluatePolicies(ctx context.Context, req AuthorizeRequest) PolicyDecision

	// SetPanel sets a panel, which is stored. The zero view removes it.
	SetPanel(key string, v view.View) error
	// SetLiveView shows a view above the composer until the zero view removes it.
	// It is never stored, and may be called at any rate.
	SetLiveView(key string, v view.View)
	// SetStatus is SetLiveView for the status line.
	SetStatus(key string, v view.View)

	// UpdateInvocation publishes the start, a change or the end of an invocation.
	UpdateInvocation(inv Invocation)
	AttachedClients() AttachedClients

	// Save stores the plugin's own state, which then follows the session
	// through a resume, a fork and a rewind. [Save] and [Load] add types.
	Save(key string, value SavedValue) error
	Load(key string) (SavedValue, bool)

	// Rename sets the title.
	Rename(title string) error
	// Rewind restores the state at the sequence number to: a prompt's cutoff or an earlier generation, including
	// one that another rewind undid. It fails during a turn.
	Rewind(to int64) error
	// Compact compacts the model's context now. Only a command that is not instant may call it.
	Compact(ctx context.Context, focus string) error

	// ArtifactDir returns the session's directory for files that are too large for frames.
	ArtifactDir() (string, error)
	// RecordArtifact says that the file at path, absolute or relative to ArtifactDir,
	// was made at generation seq. A fork inherits it if it keeps the frames up to
	// seq, so 0 means every fork; [CurrentGeneration] means now. Of several calls for
	// one path, the lowest seq applies. A file that is never recorded belongs to the
	// prompt after which it first appeared.
	RecordArtifact(path string, seq int64) error
	// PublishConfig republishes the session's [Config]. A policy calls it after its rules change.
	PublishConfig()
}

// CurrentGeneration selects the session's current generation in [Session.RecordArtifact].
const CurrentGeneration int64 = -1
