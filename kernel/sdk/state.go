package sdk

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// State is a session's frames, folded by [State.Apply].
type State struct {
	Header Header `json:"header"`
	// Generation is the sequence number of the last durable frame.
	Generation    int64       `json:"generation"`
	Config        Config      `json:"config"`
	SelectedModel ModelChoice `json:"chosen,omitzero"`
	Title         string      `json:"title,omitempty"`
	// FormerRoots lists where the project was before it moved. See [State.RelocatePath].
	FormerRoots []string `json:"former_roots,omitempty"`

	Items           []Item    `json:"items"`
	Preamble        *Preamble `json:"preamble,omitempty"`
	PreambleSeq     int64     `json:"preamble_at,omitempty"`
	HistoryResetSeq int64     `json:"break,omitempty"`       // see [Request]
	FirstImageSeq   int64     `json:"images_from,omitempty"` // the model sees none before this frame
	// Compacted merges all compactions so far. CompactedSeq is the frame of its summary.
	Compacted    Compaction `json:"compacted,omitzero"`
	CompactedSeq int64      `json:"compacted_at,omitempty"`

	Turn      *Turn          `json:"turn,omitempty"` // nil between turns
	Partial   []PartialBlock `json:"partial,omitempty"`
	Retry     *Retry         `json:"retry,omitempty"`
	Queue     []QueueEntry   `json:"queue,omitempty"`
	Questions []Question     `json:"questions,omitempty"`
	// Canceled is the input of the last canceled turn. It reaches clients in a snapshot, and is never stored.
	Canceled *CanceledInput `json:"canceled,omitempty"`

	Panels      []KeyedView  `json:"panels,omitempty"`
	LiveViews   []KeyedView  `json:"signals,omitempty"`
	Statuses    []KeyedView  `json:"statuses,omitempty"`
	Invocations []Invocation `json:"invocations,omitempty"`
	Pending     *Record      `json:"pending,omitempty"`
	// Saved is keyed by [SavedKey].
	Saved map[string]SavedValue `json:"saved,omitempty"`

	ContextTokens int     `json:"context_tokens,omitempty"`
	Cost          float64 `json:"cost,omitempty"`
}

// CanceledInput holds the prompts of a turn that was interrupted before any reply.
type CanceledInput struct {
	EndSeq int64   `json:"end_seq"` // of the turn's TurnEnd frame
	Inputs []Input `json:"inputs"`
}

// CanceledSince returns the inputs that were canceled after generation, which a client returns to its composer.
func (s *State) CanceledSince(generation int64) []Input {
	if s.Canceled == nil || s.Canceled.EndSeq <= generation {
		return nil
	}
	return s.Canceled.Inputs
}

// SavedKey returns the key in [State.Saved] for a plugin's key.
func SavedKey(plugin, key string) string { return plugin + "/" + key }

// A Turn is the turn that is running.
type Turn struct {
	Started time.Time `json:"started"`
}

// An Item is one entry of the transcript. Exactly one of its pointers is set. The values are immutable, so items
// that compare equal render identically.
type Item struct {
	Seq            int64           `json:"seq,omitempty"`
	Prompt         *Prompt         `json:"prompt,omitempty"`
	ContextMessage *ContextMessage `json:"note,omitempty"`
	Reply          *Reply          `json:"reply,omitempty"`
	Call           *CallItem       `json:"call,omitempty"`
	Record         *Record         `json:"record,omitempty"`
	Notification   *Notification   `json:"notice,omitempty"`
	Compaction     *Compaction     `json:"compaction,omitempty"`
	End            *TurnEnd        `json:"end,omitempty"`
}

// A CallItem is a tool call. A reply's calls follow it directly, in order.
type CallItem struct {
	ID       string          `json:"id"`
	Tool     string          `json:"tool"`
	Input    json.RawMessage `json:"input"`
	Title    string          `json:"title,omitempty"`
	ReadOnly bool            `json:"looks,omitempty"`
	Kind     ToolKind        `json:"kind,omitempty"`
	Subjects Subjects        `json:"subjects,omitzero"`
	Started  time.Time       `json:"started,omitzero"` // zero until it is authorized
	Duration time.Duration   `json:"took,omitempty"`
	Progress *Progress       `json:"progress,omitempty"`
	Result   *ToolResult     `json:"result,omitempty"`
}

// Running reports whether the call has started and not ended.
func (c *CallItem) Running() bool { return !c.Started.IsZero() && c.Result == nil }

// A PartialBlock is one block of the reply that is arriving.
type PartialBlock struct {
	Index int       `json:"index"`
	Kind  BlockKind `json:"kind"`
	Tool  string    `json:"tool,omitempty"`
	Text  []byte    `json:"text"` // a byte slice, so that appending a delta does not copy the text
}

// Clone returns a copy that [State.Apply] can change independently. Only a call without a result is modified
// in place, so the two states share Items if there is no such call.
func (s *State) Clone() State {
	c := *s
	c.Items, c.Partial = slices.Clip(s.Items), slices.Clone(s.Partial)
	isOpenCall := func(item Item) bool { return item.Call != nil && item.Call.Result == nil }
	if slices.ContainsFunc(s.Items[s.FirstOpenItemIndex():], isOpenCall) {
		c.Items = slices.Clone(s.Items)
	}
	for i := range c.Partial {
		c.Partial[i].Text = slices.Clip(c.Partial[i].Text)
	}
	c.Queue, c.Questions = slices.Clone(s.Queue), slices.Clone(s.Questions)
	c.Panels, c.LiveViews, c.Statuses = slices.Clone(s.Panels), slices.Clone(s.LiveViews), slices.Clone(s.Statuses)
	c.Invocations, c.Saved = slices.Clone(s.Invocations), maps.Clone(s.Saved)
	return c
}

// LastTurnEnd returns how the latest turn ended, or nil if there was none or it still runs.
func (s *State) LastTurnEnd() *TurnEnd {
	for _, item := range slices.Backward(s.Items) {
		if item.End != nil && s.Turn == nil {
			return item.End
		}
	}
	return nil
}
