package sdk

import (
	"time"
)

// SessionsService is the key of the host's [Sessions].
const SessionsService ServiceKey[Sessions] = "weft.sessions/v1"

// Sessions lets a plugin run sessions of its own, as a client does.
type Sessions interface {
	// Connect returns a new connection, and the function that closes it.
	Connect() (Client, func())
	// ConnectIn is Connect for another working directory, with that project's settings and trust.
	ConnectIn(dir string) (Client, func(), error)
	// SessionService looks up key in the host of an open session. A session with a worktree has its own host, with
	// its own instance of each plugin.
	SessionService(session, key string) (any, bool)
}

// A ChildSpec describes a child session, such as a sub-agent's. Its questions are forwarded to the parent's
// clients, and it starts with no history unless it is derived.
type ChildSpec struct {
	Parent string      `json:"parent"` // the ID of an open session
	Kind   SessionKind `json:"kind"`
	Agent  string      `json:"agent,omitempty"` // the name of its agent profile
	Title  string      `json:"title,omitempty"` // labels its permission prompts
}

// A SessionOverview is the open sessions of a project, in the order in which they were opened.
type SessionOverview struct {
	Revision int64            `json:"revision"`
	Sessions []SessionSummary `json:"sessions"`
}

// Activity is what a session is doing.
type Activity string

// The activities.
const (
	ActivityIdle    Activity = "idle"
	ActivityRunning Activity = "running"
	ActivityWaiting Activity = "waiting" // for an answer
	ActivityDone    Activity = "done"    // its turn ended with no client attached
)

// A SessionSummary is one open session.
type SessionSummary struct {
	Header
	Title       string    `json:"title,omitempty"`
	Activity    Activity  `json:"activity"`
	HasClients  bool      `json:"watched,omitempty"` // a client is attached
	TurnStarted time.Time `json:"since,omitzero"`    // when its latest turn began
	Jobs        []string  `json:"jobs,omitempty"`    // the titles of its background invocations
}
