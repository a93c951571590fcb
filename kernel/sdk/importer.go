package sdk

import (
	"context"
	"time"
)

// ImportService is the key of the host's [Imports].
const ImportService ServiceKey[Imports] = "weft.imports/v1"

// An Importer reads another program's sessions, and never modifies them. The [Imports] service calls it for
// its own caller, outside any session's goroutine, and returns its errors to that caller.
type Importer struct {
	ID    string
	Title string // the program's name
	// List returns this project's sessions, without reading any of them whole.
	List func(ctx context.Context) ([]ExternalSession, error)
	// Read converts the session with key, which is an [ExternalSession].Key or a file path. It returns
	// [ErrDeclined] for another program's format.
	Read func(ctx context.Context, key string) (Conversation, error)
}

// ExternalSession is a session of another program.
type ExternalSession struct {
	ID        string    `json:"id"` // the other program's session ID
	Key       string    `json:"key"`
	Title     string    `json:"title,omitempty"`
	UpdatedAt time.Time `json:"changed,omitzero"`

	// The host sets the importer's ID and title, and the ID of the weft session if this one was already imported.
	Importer string `json:"importer,omitempty"`
	Program  string `json:"program,omitempty"`
	Session  string `json:"session,omitempty"`
}

// A Conversation is an external session converted to frames.
type Conversation struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created,omitzero"`
	// Frames are durable frames with inline image data. Frames without sequence numbers are numbered from 1.
	Frames []Frame `json:"frames"`
	// Skipped counts the records that the importer does not know.
	Skipped int `json:"skipped,omitempty"`
	// Omitted describes the content that the source has and Frames lack, such as "2 images".
	Omitted []string `json:"omitted,omitempty"`
}

// Imports creates weft sessions from those of other programs.
type Imports interface {
	// List returns the sessions, newest first. If an importer fails, List returns its error together with the
	// other importers' sessions.
	List(ctx context.Context) ([]ExternalSession, error)
	// Import asks each importer in turn if none is named. A session that was imported before
	// is not imported again, unless its source has grown and it has not been continued.
	Import(ctx context.Context, importer, key string) (ImportResult, error)
}

// ImportResult describes a completed import.
type ImportResult struct {
	Session         string `json:"session"`
	Program         string `json:"program"`
	AlreadyImported bool   `json:"already,omitempty"` // Session existed before, and is unchanged
	// Outdated is set with AlreadyImported if the source has grown since.
	Outdated bool     `json:"outdated,omitempty"`
	Skipped  int      `json:"skipped,omitempty"`
	Omitted  []string `json:"omitted,omitempty"` // see [Conversation.Omitted]
}
