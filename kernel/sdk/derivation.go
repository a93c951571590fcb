package sdk

import (
	"time"
)

// The keys of the host's own services.
const (
	DerivationService        ServiceKey[Derivation]        = "weft.derivation/v1"
	SessionRepositoryService ServiceKey[SessionRepository] = "weft.library/v1"
)

// MaxPromptPage is the maximum number of prompts in a [PromptPage].
const MaxPromptPage = 200

// Derivation forks sessions. The source session may be running a turn, or be open in another process.
type Derivation interface {
	// Prompts lists the user's prompts, the latest first.
	Prompts(query PromptQuery) (PromptPage, error)
	// Prompt returns a listed prompt in full.
	Prompt(session string, generation, seq int64) (Input, error)
	// Derive atomically creates a session that is independent of its source, and returns its ID.
	Derive(req DeriveRequest) (string, error)
}

// A PromptQuery selects a page of a session's prompts.
type PromptQuery struct {
	Session    string `json:"session"`
	Generation int64  `json:"generation,omitempty"` // zero for the latest
	Skip       int    `json:"skip,omitempty"`
	Limit      int    `json:"limit,omitempty"` // the default and the maximum is [MaxPromptPage]
}

// A PromptPage is a range of a session's prompts at one generation.
type PromptPage struct {
	Generation int64           `json:"generation"`
	Total      int             `json:"total"`
	Prompts    []PromptPreview `json:"prompts"`
}

// A PromptPreview is the start of a prompt.
type PromptPreview struct {
	Number int       `json:"number"` // from 1
	Seq    int64     `json:"seq"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
	// Cutoff is the last frame before the prompt and the turn that it began.
	Cutoff int64 `json:"cutoff"`
}

// A DeriveRequest specifies the frames that a fork inherits, and what to append to them.
type DeriveRequest struct {
	Session string `json:"session"`
	// Cutoff is the last frame to keep: a prompt's cutoff, or a generation. Nil keeps all.
	Cutoff *int64 `json:"cutoff,omitempty"`
	// Worktree gives it a worktree of its own. Otherwise it shares its source's files.
	Worktree bool `json:"worktree,omitempty"`
	// Kind defaults to [KindUser].
	Kind           SessionKind `json:"kind,omitempty"`
	Agent          string      `json:"agent,omitempty"` // the name of its agent profile
	Title          string      `json:"title,omitempty"`
	Notification   string      `json:"notice,omitempty"` // for the user, in the new transcript
	ContextMessage string      `json:"note,omitempty"`   // for the model
}

// SessionRepository reads and deletes stored sessions, whether or not they are open.
type SessionRepository interface {
	List(query SessionQuery) ([]SessionListing, error)
	// Read returns every stored frame. [Fold] computes the state from them.
	Read(id string) ([]Frame, ReplayResult, error)
	// Delete fails with [ErrInUse] for a session that is open.
	Delete(id string) error
}
