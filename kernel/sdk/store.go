package sdk

import "time"

// A Store persists sessions. It is the only contribution that runs on a session's own goroutine, so it must
// not call the session. An error fails the operation that caused the write.
type Store interface {
	// Create stores a new session with the given frames, atomically,
	// and acquires it. If [Header.InheritsArtifacts], the session starts with
	// its parent's artifacts whose sequence number is below the header's ForkSeq.
	Create(header Header, frames []Frame) (Journal, error)
	// Acquire locks a session for one writer across all processes, and repairs its journal if necessary. It fails
	// with [ErrNotFound] or [ErrInUse].
	Acquire(id string) (Journal, error)
	// Replay calls each for every frame of a session, in order. It takes no lock.
	Replay(id string, each func(Frame)) (ReplayResult, error)
	// List returns sessions, the most recently changed first, without reading
	// any of them whole.
	List(query SessionQuery) ([]SessionListing, error)
	Delete(id string) error
	// FindProjectRoot returns where a session's project is now: the workspace's own
	// project root if it has moved there or cannot be found. "" means the header's Root.
	FindProjectRoot(id string) string
	// ArtifactDir returns the path of a stored session's artifact directory.
	ArtifactDir(id string) string
}

// A Journal is exclusive write access to one session.
type Journal interface {
	// Append returns once the frames would survive the process being killed.
	// After an error, none of them is stored.
	Append(frames ...Frame) error
	// RecordArtifact stores the sequence number of the artifact at path, which is
	// relative to the session's artifact directory. See [Session.RecordArtifact].
	RecordArtifact(path string, seq int64) error
	// SetUnseen sets or clears the mark that [SessionQuery.Unseen] selects.
	SetUnseen(unseen bool) error
	Release() error
}

// SessionKind says who a session belongs to.
type SessionKind string

// The kinds of session.
const (
	KindUser     SessionKind = "person"
	KindWorkflow SessionKind = "workflow" // a workflow run
	KindStep     SessionKind = "step"     // an agent step of a workflow run
	KindAgent    SessionKind = "agent"    // a sub-agent's, whose Parent started it
)

// A Header is a session's immutable metadata.
type Header struct {
	ID     string `json:"id"`
	Root   string `json:"root"`
	Parent string `json:"parent,omitempty"`
	// Worktree is the root of the session's own copy of the project, if it has one.
	Worktree string `json:"worktree,omitempty"`
	// ForkSeq is the sequence number of the parent's first frame that this session
	// lacks, and Cutoff is that frame's time. Both are zero for a whole copy.
	ForkSeq int64     `json:"fork_seq,omitempty"`
	Cutoff  time.Time `json:"cutoff,omitzero"`
	// NoArtifacts is set for a session that inherits none of its parent's artifacts.
	NoArtifacts bool        `json:"no_artifacts,omitempty"`
	Kind        SessionKind `json:"kind"`
	Agent       string      `json:"agent,omitempty"` // the name of its profile, if it has one
	Created     time.Time   `json:"created"`
}

// InheritsArtifacts reports whether the session starts with artifacts of its
// parent. A Cutoff at the Unix epoch is another spelling of NoArtifacts.
func (h Header) InheritsArtifacts() bool {
	return h.Parent != "" && !h.NoArtifacts && !h.Cutoff.Equal(time.Unix(0, 0))
}

// ReplayResult holds the header and the warnings from [Store.Replay].
type ReplayResult struct {
	Header Header
	// Warnings describes, for the user, each part that could not be read.
	Warnings []string
}

// A SessionQuery narrows a listing. Zero fields match everything.
type SessionQuery struct {
	// Root also selects the sessions from before the project moved there.
	Root  string      `json:"root,omitempty"`
	Kind  SessionKind `json:"kind,omitempty"`
	Limit int         `json:"limit,omitempty"`
	// Unseen selects the sessions that are not open, and whose last turn ran on with no client attached.
	Unseen bool `json:"unseen,omitempty"`
}

// A SessionListing is one stored session.
type SessionListing struct {
	Header
	UpdatedAt time.Time `json:"changed,omitzero"`
	Title     string    `json:"title,omitempty"` // of its last [Title] frame
}
