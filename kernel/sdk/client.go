package sdk

import (
	"context"
	"encoding/json"
	"time"
)

// SurfaceKind distinguishes interactive surfaces from those that run without a user.
type SurfaceKind string

// The kinds of surface.
const (
	Interactive SurfaceKind = "interactive"
	Headless    SurfaceKind = "headless"
)

// A Surface is a user interface. It accesses the host only through a [Client].
//
// The host selects one surface for each launch: the one that the settings name, otherwise the first whose
// SupportsLaunch returns true, otherwise the first interactive one. It calls both functions synchronously on the
// goroutine that launches the surface.
type Surface struct {
	ID   string
	Kind SurfaceKind
	// SupportsLaunch, if set, reports whether the surface handles a launch for which the settings name no surface.
	SupportsLaunch func(launch Launch) bool
	// Run blocks until the user quits, or until shortly after ctx is canceled. If it returns an error other than a
	// [RelaunchError], weft exits with it.
	Run func(ctx context.Context, client Client, launch Launch) error
}

// A Launch holds the parameters with which a surface is started.
type Launch struct {
	Stdio
	Env    Env
	Target Target
	Prompt string
	// Attached is set if the host is in another process, which keeps running after the surface exits.
	Attached bool
	// Screen, if set, is the only content to show. The surface exits when the screen closes.
	Screen *ScreenRef
	// Interrupts, if set, redirects SIGINT to the returned channel. After the call, SIGINT no longer terminates
	// weft.
	Interrupts func() <-chan struct{}
}

// A Target selects the session to attach to. The zero value creates a new session.
type Target struct {
	Session string `json:"session,omitempty"`
	Latest  bool   `json:"latest,omitempty"` // the project's newest
	// Unseen picks the project's newest session whose last turn ended with no client
	// attached, or a new one if there is none.
	Unseen bool `json:"unseen,omitempty"`
	// Copy opens a new session that is derived from all frames of the selected one.
	Copy bool `json:"copy,omitempty"`
	// Worktree gives a new session, or a copy of the selected one, its own worktree.
	Worktree bool       `json:"worktree,omitempty"`
	Child    *ChildSpec `json:"child,omitempty"`
}

// Capabilities say what a client can do.
type Capabilities struct {
	CanPrompt      bool `json:"answers,omitempty"` // a user is there to answer questions
	CanOpenScreens bool `json:"screens,omitempty"` // it can open a [Screen]
	// MinUpdateInterval, if set, is the minimum time between two updates that contain only ephemeral frames. A
	// durable frame is never delayed.
	MinUpdateInterval time.Duration `json:"pace,omitempty"`
}

// A Client is one connection to a host. All arguments and results can be encoded as JSON, so the same calls work
// across processes.
type Client interface {
	// Attach opens a session and returns one atomic snapshot of it.
	Attach(ctx context.Context, target Target, capabilities Capabilities) (State, error)
	// Next waits for what has happened since the snapshot or the last call. A
	// client that calls less often gets merged frames, and never slows a turn.
	Next(ctx context.Context, session string) (Update, error)
	Detach(ctx context.Context, session string) error

	// Watch blocks until the revision of the project's [SessionOverview] exceeds after. If after is 0, it returns
	// immediately.
	Watch(ctx context.Context, after int64) (SessionOverview, error)

	// Submit starts a turn, or queues the input for the running one. After an error, nothing is stored. Empty
	// input only sends what is already queued.
	Submit(ctx context.Context, session string, in Input) error
	// Withdraw removes the entry with the ID queued from the queue.
	Withdraw(ctx context.Context, session, queued string) error
	// Interrupt stops the running turn or command. The queue then advances only if sendQueued is set.
	Interrupt(ctx context.Context, session string, sendQueued bool) error
	Answer(ctx context.Context, session string, answer Answer) error

	// Menu and Render use the plugins of the most recently attached session.
	Menu(ctx context.Context) (Menu, error)
	// Run returns once the command has run, which may be after the turn.
	Run(ctx context.Context, session string, line CommandLine) (CommandOutcome, error)
	Complete(ctx context.Context, session string, line CommandLine) ([]Completion, error)

	// Call runs an operation of an RPC service.
	Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error)

	// Render calls the adapter with that ID, one of [Menu].Adapters.
	Render(ctx context.Context, adapter string, req RenderRequest) (Rendering, error)
	// OpenScreen returns the id of the open screen. Its first event is its size.
	OpenScreen(ctx context.Context, session string, ref ScreenRef) (string, error)
	// SendEvent returns the screen's next scene. A client sends one event at a time.
	SendEvent(ctx context.Context, screen string, event ScreenEvent) (Scene, error)
	CloseScreen(ctx context.Context, screen string) error

	// Propose asks adapters for the input that would fit the running invocations
	// to a transcript of this size.
	Propose(ctx context.Context, session string, transcript Size) ([]ViewportInput, error)
	// SendInput queues up to [MaxInputBatch] inputs, and returns the first refusal.
	// The first connection whose input is queued controls that invocation until it
	// detaches; any other gets [ErrNotController].
	SendInput(ctx context.Context, session string, batch []ViewportInput) error
}

// An Update contains frames to apply, or a new snapshot for a client whose backlog overflowed.
type Update struct {
	Snapshot *State  `json:"snapshot,omitempty"`
	Frames   []Frame `json:"frames,omitempty"`
}

// Apply brings a state up to date.
func (u Update) Apply(s *State) {
	if u.Snapshot != nil {
		*s = *u.Snapshot
	}
	for _, f := range u.Frames {
		s.Apply(f)
	}
}

// A RelaunchError is returned by [Surface].Run to request a [Relaunch].
type RelaunchError struct {
	Relaunch
	// Target, if set, replaces the target and the prompt that it was launched with.
	Target *Target
}

func (*RelaunchError) Error() string { return "relaunch" }
