package sdk

import "context"

// A Compactor reduces the size of the model's context. Only the first one is used. The turn, or the command
// that calls [Session.Compact], waits for it.
type Compactor struct {
	ID string
	// Compact returns what to remove from the context. After an error, the context is unchanged. Each result after
	// the last reply must be retained or listed in Omitted, because the model has not seen it.
	Compact func(ctx context.Context, req CompactRequest) (Compaction, error)
}

// CompactReason is the cause of a compaction.
type CompactReason string

// The reasons.
const (
	CompactFull     CompactReason = "full"     // the window is about to fill
	CompactOverflow CompactReason = "overflow" // the provider refused the request as too long
	CompactManual   CompactReason = "asked"
)

// A CompactRequest is a session whose context should shrink.
type CompactRequest struct {
	Session Session
	State   State
	Model   Model
	Reason  CompactReason
	Focus   string // the user's instructions on what to retain
	// CallModel makes one request to the session's model, outside the conversation and
	// without tools. It fails with [ErrOverflow] if the text is too long, and
	// with [ErrMaxCost] if the budget is spent.
	CallModel func(ctx context.Context, system, text string) (Reply, error)
}

// A Compaction changes what the model sees of the past, and so resets the history.
// The journal and the transcript keep everything.
//
// ClearedSeq and SummarizedSeq are sequence numbers of items. A reply's calls share its number, so a call is never
// separated from its result.
type Compaction struct {
	// ClearedSeq is the last item whose tool result is replaced by a placeholder.
	ClearedSeq int64 `json:"cleared,omitempty"`
	// SummarizedSeq is the last item that Summary replaces, earlier summaries included. The items in KeptSeqs
	// follow the summary verbatim.
	SummarizedSeq int64   `json:"through,omitempty"`
	Summary       string  `json:"summary,omitempty"`
	KeptSeqs      []int64 `json:"keep,omitempty"`
	// Omitted holds ids of the last reply's calls whose results do not fit. The model
	// has not seen those, so each is replaced by a note that says how to get it.
	Omitted []string `json:"omitted,omitempty"`

	// The kernel sets the token counts, and the cost of the CallModel requests.
	TokensBefore int     `json:"before,omitempty"`
	TokensAfter  int     `json:"after,omitempty"`
	Cost         float64 `json:"cost,omitempty"`
}
