package sdk

import (
	"context"
	"encoding/json"
)

// A Provider sends requests to models. The turn waits for Stream, and abandons it two seconds after an
// interrupt. An error from Stream fails the turn, except that [ErrOverflow] starts a compaction and
// [ErrImageRejected] repeats the request without images. The host calls the other functions from any goroutine
// and returns their errors to its caller.
type Provider struct {
	ID string // the part before the slash in "provider/model"
	// Family names the API format. Only a provider of the same family may send back a reply's Native fields.
	Family       string
	DefaultModel string
	// Model returns the capabilities of the model id, or an error if it is unusable, as with a missing API key. It
	// must not block, and must accept an unknown id.
	Model func(id string) (Model, error)
	// Stream sends one request and returns the complete reply, without truncated calls. It retries transient
	// failures, and returns when ctx is canceled.
	Stream func(ctx context.Context, req Request, out Stream) (Reply, error)
	// ListModels, if set, returns the models in the local catalog, or those from the API if live is set.
	ListModels func(ctx context.Context, live bool) ([]ListedModel, error)
	// CountTokens, if set, asks the service for the tokens of a request.
	CountTokens func(ctx context.Context, req Request) (int, error)
}

// A Stream shows a reply while it arrives.
type Stream interface {
	Delta(d Delta)
	// Retry discards the deltas so far and shows that the provider is waiting.
	Retry(r Retry)
}

// Model describes a model's capabilities. An unknown capability has the zero value.
type Model struct {
	ContextWindow int      `json:"context_window"`
	MaxOutput     int      `json:"max_output"`
	Reasoning     bool     `json:"reasoning,omitempty"`
	Efforts       []string `json:"efforts,omitempty"` // the valid values of Request.Effort, lowest first
	Images        bool     `json:"images,omitempty"`
	Patches       bool     `json:"patches,omitempty"` // it was trained to edit files with patches
	Caching       bool     `json:"caching,omitempty"`
	Price         Price    `json:"price,omitzero"`
}

// InputLimit is how many tokens a request may have and still leave space for
// its reply. It is 0 if ContextWindow is unknown.
func (m Model) InputLimit() int {
	return (m.ContextWindow - min(m.MaxOutput, m.ContextWindow/8)) * 9 / 10
}

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Cost returns what the tokens cost, in US dollars.
func (p Price) Cost(u Usage) float64 {
	return (p.Input*float64(u.Input) + p.Output*float64(u.Output) +
		p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite)) / 1e6
}

// Usage counts tokens. Input leaves out those read from or written to a cache.
type Usage struct {
	Input      int `json:"input,omitempty"`
	Output     int `json:"output,omitempty"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Total is how much of the context window a request and its reply fill.
func (u Usage) Total() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// A Request is the model's whole input. For one Session and HistoryResetSeq, a message never changes, so a
// provider may cache its encoding. Only a rewind removes messages from the end.
type Request struct {
	Session  string     `json:"session,omitempty"`
	Model    string     `json:"model,omitempty"`  // without the provider
	Effort   string     `json:"effort,omitempty"` // one of Model.Efforts, or "" for the default
	System   []string   `json:"system,omitempty"`
	Tools    []ToolSpec `json:"tools,omitempty"`
	Messages []Message  `json:"messages,omitempty"`
	// HistoryResetSeq is the sequence number of the last frame that rewrote the history. The provider must omit
	// the reasoning in earlier messages, which is no longer valid.
	HistoryResetSeq int64 `json:"break,omitempty"`
}

// Role identifies the author of a message.
type Role string

// The roles. A RoleTool message holds the results of all the calls in the
// message before it, in their order.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one step of the conversation. Adjacent messages may have the same role.
// It is never empty, and no text block in it is blank.
type Message struct {
	Seq    int64          `json:"seq,omitempty"` // with Role, it identifies the message within its session
	Role   Role           `json:"role,omitempty"`
	Family string         `json:"family,omitempty"` // of the provider that wrote an assistant message
	Blocks []ContentBlock `json:"blocks,omitempty"`
}

// BlockKind is the type of a [ContentBlock].
type BlockKind string

// The kinds of block.
const (
	BlockText     BlockKind = "text"
	BlockThinking BlockKind = "thinking"
	BlockCall     BlockKind = "call"
	BlockResult   BlockKind = "result"
)

// A ContentBlock is one part of a message.
type ContentBlock struct {
	Kind    BlockKind       `json:"kind"`
	Text    string          `json:"text,omitempty"`
	CallID  string          `json:"call_id,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
	// Images go with a user's text or a result.
	Images []Image `json:"images,omitempty"`
	// Native is API-specific data that must be sent back with the block, such as a signature. Only a provider of
	// the same family reads it.
	Native json.RawMessage `json:"native,omitempty"`
}

// MaxImageBytes is the maximum size of one image, chosen so that every API accepts its base64 encoding.
const MaxImageBytes = 3_750_000

// An Image is a JPEG, PNG, GIF or WebP file. In a frame, Artifact refers to the stored file and Data is empty; in
// a [Request], Data is set.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data,omitempty"`
	Artifact  string `json:"artifact,omitempty"`
}

// StopReason says why a reply ended.
type StopReason string

// The reasons. Calls run only after StopDone.
const (
	StopDone        StopReason = "done"
	StopPaused      StopReason = "paused" // send the reply back to continue it
	StopLength      StopReason = "length"
	StopRefused     StopReason = "refused"
	StopInterrupted StopReason = "interrupted"
)

// A Reply is a model's answer to one request. The kernel fills in Model, Family
// and, unless the service gave it, Cost.
type Reply struct {
	Model  string         `json:"model"` // "provider/id"
	Family string         `json:"family"`
	Blocks []ContentBlock `json:"blocks"`
	Stop   StopReason     `json:"stop"`
	Usage  Usage          `json:"usage,omitzero"`
	Cost   float64        `json:"cost,omitempty"`
}
