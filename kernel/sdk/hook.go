package sdk

import (
	"context"
	"encoding/json"
	"time"
)

// DefaultHookTimeout applies to a [Hook] whose Timeout is zero.
const DefaultHookTimeout = time.Minute

// A Hook intercepts or observes a turn. It never grants a permission; only a [Policy] does.
//
// The turn (for Submit, the submitting client) waits for each function that returns a verdict, for at most
// Timeout. An error from BeforeTool forces a permission prompt; any other is shown as a warning. Lifecycle
// functions are synchronous too. Observers (On…) run in order on one goroutine for each plugin; only OnFrame
// can drop events.
//
// AfterRound and the lifecycle functions (AfterOpen, BeforeClose, BeforeTurn, AfterTurn, BeforeRun and
// AfterRun) are in-process only: the plugin protocol has no methods for them.
type Hook struct {
	ID string
	// Match limits the functions that take a [ToolUse] to tools whose name
	// matches one of these [path.Match] patterns. Empty matches all.
	Match   []string
	Timeout time.Duration
	// Order sorts hooks, lowest first. Equal values keep the plugins' load order.
	Order int

	// AfterOpen runs before the client that opened the session gets its
	// snapshot. BeforeClose runs while the session still accepts frames.
	// An error from either is shown as a warning.
	AfterOpen   func(ctx context.Context, s Session) error
	BeforeClose func(ctx context.Context, s Session) error
	// BeforeTurn runs on the turn's goroutine, after the prompt is journaled
	// and before the first request. AfterTurn runs before the [TurnEnd] frame
	// is journaled, also after an interrupt or a failure, and so delays it.
	// An error from either is shown as a warning.
	BeforeTurn func(ctx context.Context, s Session) error
	AfterTurn  func(ctx context.Context, s Session, end TurnEnd) error
	// BeforeRun runs after a call is authorized, immediately before the tool.
	// It has no deadline: ctx ends at an interrupt. An error refuses the call.
	// AfterRun follows every BeforeRun that succeeded, after all AfterTool
	// hooks, also after an interrupt. Its error is shown as a warning.
	BeforeRun func(ctx context.Context, s Session, use ToolUse) error
	AfterRun  func(ctx context.Context, s Session, use ToolUse) error

	// Submit runs before a prompt is queued or journaled. If the prompt is then refused, withdrawn or canceled
	// before any reply, state that was saved for it with [Save] is reverted.
	Submit func(ctx context.Context, s Session, in Input) (HookVerdict, error)
	// BeforeTool runs after a call's inspection and before the policies.
	BeforeTool func(ctx context.Context, s Session, use ToolUse) (HookVerdict, error)
	// AfterTool runs before the call's result is journaled.
	AfterTool func(ctx context.Context, s Session, use ToolUse, result ToolResult) (HookVerdict, error)
	// MayReplaceOutput reports whether AfterTool may redact the result of use. If so, and AfterTool
	// gives no verdict (an interrupt, a failure, an earlier refusal), the result's text and images are withheld.
	MayReplaceOutput func(use ToolUse) bool
	// AfterRound runs once all calls of a reply have a result, before the next request.
	// It also gets the calls that were invalid or denied, and ignores Match. [ActionAsk]
	// asks the user whether the turn continues, and fails it if nobody can answer.
	AfterRound func(ctx context.Context, s Session, calls []FinishedCall) (HookVerdict, error)
	// Stop runs after a reply without calls. blockCount is the number of consecutive times that Stop hooks have
	// returned [ActionBlock].
	Stop func(ctx context.Context, s Session, blockCount int) (HookVerdict, error)

	OnSession func(s Session, open bool)
	// OnTurn gets nil as a turn starts.
	OnTurn func(s Session, end *TurnEnd)
	// OnCompact gets nil as a compaction starts, and the compaction if it succeeds.
	OnCompact func(s Session, done *Compaction)
	// OnFrame gets every durable frame.
	OnFrame func(s Session, f Frame)
}

// A ToolUse is a call as a hook sees it.
type ToolUse struct {
	CallID string          `json:"call_id,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	// Dir is the session's working directory as the call starts.
	Dir string `json:"dir,omitempty"`
	// PendingWrites holds the Subjects.Writes of the later calls in the same reply.
	// It is set only for a call that has Subjects.Writes itself.
	PendingWrites []string `json:"pending_writes,omitempty"`
	Inspection
}

// A FinishedCall is a call as the model sent it, with the result that the model gets.
type FinishedCall struct {
	Tool   string
	Input  json.RawMessage
	Traits Traits // zero if the call failed before its inspection
	Result ToolResult
}

// HookAction is the action that a hook requests. The zero value continues.
type HookAction string

// The actions.
const (
	ActionContinue HookAction = ""
	ActionAsk      HookAction = "ask"      // force a permission prompt
	ActionRedirect HookAction = "redirect" // send a submitted prompt to another session
	ActionDeny     HookAction = "deny"     // reject this prompt or call
	ActionBlock    HookAction = "block"    // end the turn; from Stop, continue it instead
)

// A HookVerdict is a hook's response. It can restrict or modify a prompt, a call or a turn, but unlike a
// [PolicyDecision] it cannot allow a call.
type HookVerdict struct {
	Action HookAction `json:"action,omitempty"`
	Reason string     `json:"reason,omitempty"`
	// Session is where ActionRedirect sends the prompt.
	Session string `json:"session,omitempty"`
	// Input, from BeforeTool, replaces the call's input before authorization.
	Input json.RawMessage `json:"input,omitempty"`
	// Output, from AfterTool, replaces the result's text and images for later hooks, the journal and the model.
	Output *string `json:"output,omitempty"`
	// Images and Attached, from Submit, join those of the input.
	Images   []Image  `json:"images,omitempty"`
	Attached []string `json:"attached,omitempty"`
	// Context is added for the model to read.
	Context string `json:"context,omitempty"`
}
