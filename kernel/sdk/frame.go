package sdk

import (
	"cmp"
	"encoding/json"
	"time"

	"weft/kernel/sdk/view"
)

// A Frame is one event in a session. Exactly one of its pointers is set, and the value is immutable.
//
// A durable frame has a sequence number, and is stored before any client receives it. An ephemeral frame has a Seq
// of 0 and is never stored.
type Frame struct {
	Seq int64     `json:"seq,omitempty"`
	At  time.Time `json:"at,omitzero"`

	TurnStart      *TurnStart      `json:"turn_start,omitempty"`
	TurnEnd        *TurnEnd        `json:"turn_end,omitempty"`
	Preamble       *Preamble       `json:"preamble,omitempty"`
	Prompt         *Prompt         `json:"prompt,omitempty"`
	ContextMessage *ContextMessage `json:"note,omitempty"`
	Reply          *Reply          `json:"reply,omitempty"`
	CallStart      *CallStart      `json:"call_start,omitempty"`
	CallEnd        *CallEnd        `json:"call_end,omitempty"`
	Record         *Record         `json:"record,omitempty"`
	Notification   *Notification   `json:"notice,omitempty"`
	Queue          *QueueEntry     `json:"queue,omitempty"`
	Unqueue        *Unqueue        `json:"unqueue,omitempty"`
	Question       *Question       `json:"question,omitempty"`
	Answer         *Answer         `json:"answer,omitempty"`
	Panel          *KeyedView      `json:"panel,omitempty"`
	Save           *SaveState      `json:"save,omitempty"`
	// SelectedModel is a model that the user picked, which stays with the session.
	SelectedModel *ModelChoice `json:"chosen,omitempty"`
	Title         *Title       `json:"title,omitempty"`
	Compaction    *Compaction  `json:"compaction,omitempty"`
	DropImages    *DropImages  `json:"drop_images,omitempty"`
	Move          *Move        `json:"move,omitempty"`
	// Rewind requires the earlier frames, so [Fold] handles it instead of [State.Apply], and clients get a new
	// snapshot.
	Rewind *Rewind `json:"rewind,omitempty"`

	// These are always ephemeral.
	Delta      *Delta      `json:"delta,omitempty"`
	Retry      *Retry      `json:"retry,omitempty"`
	Progress   *Progress   `json:"progress,omitempty"`
	LiveView   *KeyedView  `json:"signal,omitempty"`
	Status     *KeyedView  `json:"status,omitempty"`
	Config     *Config     `json:"config,omitempty"`
	Invocation *Invocation `json:"invocation,omitempty"`
	// Pending is the unfinished record of a running command. A zero Record removes it.
	Pending *Record  `json:"pending,omitempty"`
	Refresh *Refresh `json:"refresh,omitempty"`

	// Unknown is set by a store to the bytes of a kind of frame that this
	// version does not know, so that a copy of the session keeps it.
	Unknown *json.RawMessage `json:"-"`
}

// Empty reports whether none of the frame's pointers is set.
func (f Frame) Empty() bool { return f == Frame{Seq: f.Seq, At: f.At} }

// TurnStart begins a turn.
type TurnStart struct {
	ModelChoice
}

// TurnOutcome says how a turn ended.
type TurnOutcome string

// The outcomes.
const (
	TurnDone        TurnOutcome = "done"
	TurnInterrupted TurnOutcome = "interrupted"
	TurnFailed      TurnOutcome = "failed"
)

// TurnEnd ends a turn, and with it any call that has no result yet.
type TurnEnd struct {
	Outcome TurnOutcome `json:"outcome"`
	Error   *Error      `json:"error,omitempty"`
	// Canceled is set if the interrupt preceded any reply, and the turn's prompts were rewound.
	Canceled bool `json:"canceled,omitempty"`
}

// A Preamble precedes the messages in every request. Each one sets [State.HistoryResetSeq].
type Preamble struct {
	Family string           `json:"family"`
	System []ContextMessage `json:"system"`
	Tools  []ToolSpec       `json:"tools"`
	// Sources names the source of each tool that was discovered.
	Sources map[string]string `json:"sources,omitempty"`
}

// MaxInputBytes is the maximum size of one message from the user.
const MaxInputBytes = 16 << 20

// Input is what a user sends.
type Input struct {
	Text string `json:"text"`
	// Command is the command line that produced Text, if one did.
	Command string  `json:"command,omitempty"`
	Images  []Image `json:"images,omitempty"`
	// Attached lists, for display, the attachments that submit hooks added.
	Attached []string `json:"attached,omitempty"`
	// PipedByteCount is how many bytes at the end of Text came from a program, not the user.
	PipedByteCount int `json:"piped,omitempty"`
	// HookSaveSeqs is set by the kernel to the Save frames that submit hooks appended for this input.
	// They are reverted if the input is canceled or withdrawn. It is neither stored nor sent.
	HookSaveSeqs []int64 `json:"-"`
}

// UserText returns the part of the text that the user wrote.
func (in Input) UserText() string {
	return in.Text[:len(in.Text)-min(max(in.PipedByteCount, 0), len(in.Text))]
}

// Draft returns the input as the user typed it.
func (in Input) Draft() string { return cmp.Or(in.Command, in.Text) }

// A Prompt is input that has joined the conversation.
type Prompt struct {
	Input
	Queued string `json:"queued,omitempty"` // the ID of its queue entry, if it was queued
}

// A ContextMessage is text for the model that the transcript does not show. Its counterpart for the user is
// [Notification].
type ContextMessage struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}

// CallStart records that a call is authorized and about to run.
type CallStart struct {
	CallID string `json:"call_id"`
	Title  string `json:"title,omitempty"`
	// ReadOnly is set if the call only reads files, so that a client may collapse it.
	ReadOnly bool `json:"looks,omitempty"`
	// Kind and Subjects come from the call's [Inspection], so that no other plugin parses its input.
	Kind     ToolKind `json:"kind,omitempty"`
	Subjects Subjects `json:"subjects,omitzero"`
	// Input is set if a hook replaced what the model sent.
	Input json.RawMessage `json:"input,omitempty"`
}

// CallEnd gives a call its result.
type CallEnd struct {
	CallID string `json:"call_id"`
	Title  string `json:"title,omitempty"` // set if the call never started
	ToolResult
}

// A Record is a finished transcript item that a command made.
type Record struct {
	Title   string    `json:"title"`
	Summary string    `json:"summary,omitempty"` // ends the title's line
	IsError bool      `json:"is_error,omitempty"`
	Display view.View `json:"display,omitzero"`
	// Text, if set, joins the model's context.
	Text string `json:"text,omitempty"`
	// Cost is what was spent on models for it, in US dollars. It counts towards the session's.
	Cost float64 `json:"cost,omitempty"`
}

// Level is the severity of a notification.
type Level string

// The levels.
const (
	LevelInfo    Level = "info"
	LevelWarning Level = "warning"
	LevelError   Level = "error"
)

// A Notification is a message from weft or a plugin to the user, with an optional next step. Unlike a
// [ContextMessage], it is never sent to the model.
type Notification struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
	Hint  string `json:"hint,omitempty"`
}

// NewErrorNotification turns an error into a notification.
func NewErrorNotification(level Level, err error) Notification {
	described := ToError(err)
	return Notification{Level: level, Text: described.Message, Hint: described.Hint}
}

// A QueueEntry is input that waits for the end of the round, or a command that waits for the end of the turn.
type QueueEntry struct {
	ID              string           `json:"id"`
	Input           *Input           `json:"input,omitempty"`
	ContextMessages []ContextMessage `json:"notes,omitempty"` // what hooks added to the input
	Command         *CommandLine     `json:"command,omitempty"`
}

// Text is the entry as the user typed it.
func (q QueueEntry) Text() string {
	switch {
	case q.Command != nil:
		return q.Command.String()
	case q.Input == nil:
		return ""
	}
	return q.Input.Draft()
}

// Unqueue removes an entry from the queue.
type Unqueue struct {
	ID string `json:"id"`
}

// KeyedView is a plugin's panel, live view or status. The zero view removes it.
type KeyedView struct {
	Plugin string    `json:"plugin"`
	Key    string    `json:"key"`
	View   view.View `json:"view,omitzero"`
}

// SaveState stores a piece of a plugin's own state.
type SaveState struct {
	Plugin string `json:"plugin"`
	Key    string `json:"key"`
	SavedValue
}

// A Title names the session.
type Title struct {
	Text string `json:"text"`
}

// DropImages replaces all earlier images with a placeholder after the provider rejected them. It sets
// [State.HistoryResetSeq].
type DropImages struct{}

// Rewind undoes the frames after the sequence number To.
type Rewind struct {
	To int64 `json:"to"`
}

// A Delta extends one block of the reply that is arriving. For a call, Text is
// a piece of its input.
type Delta struct {
	Index int       `json:"index"`
	Kind  BlockKind `json:"kind"`
	Tool  string    `json:"tool,omitempty"`
	Text  string    `json:"text"`
}

// Retry says that a request failed and will be made again.
type Retry struct {
	Reason      string    `json:"reason"`
	Attempt     int       `json:"attempt"`
	MaxAttempts int       `json:"of"`
	Until       time.Time `json:"until"`
}

// Progress is the interim display of a running call.
type Progress struct {
	CallID  string    `json:"call_id"`
	Summary string    `json:"summary,omitempty"`
	View    view.View `json:"view,omitzero"`
}

// Refresh requests a Tick event for an open screen whose content has changed.
type Refresh struct {
	Screen string `json:"screen"`
}

// Config is the part of the host's configuration that a session's clients may display.
type Config struct {
	Dir string `json:"dir"`
	ModelChoice
	IsModelSelected bool        `json:"chosen,omitempty"`
	ContextWindow   int         `json:"context_window,omitempty"`
	Policies        []KeyedView `json:"policies,omitempty"`
	// Revision changes when the plugins do, and with them the [Menu].
	Revision int64 `json:"revision,omitempty"`
	// ModelError says why no turn can start, such as a missing key.
	ModelError *Error `json:"unready,omitempty"`
}
