package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"weft/kernel/sdk/view"
)

// MaxResultBytes limits the text that one call returns to the model. The kernel removes the middle of a longer
// text; tools should stay far below the limit.
const MaxResultBytes = 96_000

// A Tool is a function that the model can call. Most are built with [TypedTool].
//
// The turn calls Inspect, Preview and Call in that order, only with input that matches the schema, and waits
// for each. Calls with [Traits].Concurrent run in parallel. An error from any of the three becomes an error
// result, so its message should say what the model can do instead.
type Tool struct {
	Spec ToolSpec
	// OptIn keeps the tool from the model until the settings enable it.
	OptIn bool
	// SupportsModel, if set, limits the tool to some models.
	SupportsModel func(m Model) bool
	// Deferrable lets the catalog keep the tool from the model until a [ToolFinder] finds it.
	Deferrable bool
	Finder     *ToolFinder
	// Inspect describes a call from its input alone. If it is nil, every call gets the zero [Inspection], which is
	// the most restrictive.
	Inspect func(call Call) (Inspection, error)
	// Preview computes a call's effect without applying it, for the permission prompt.
	Preview func(ctx context.Context, call Call) (view.View, error)
	Call    func(ctx context.Context, call Call) (ToolResult, error)
}

// A ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"` // JSON Schema of an object
}

// A Call is one use of a tool.
type Call struct {
	ID      string
	Session Session
	Input   json.RawMessage
	// Dir is the session's working directory, against which relative paths
	// resolve. Inspect, Preview and Call get the same value.
	Dir string
	// Progress replaces the result's Summary and Display while the call
	// runs. It is never stored, and may be called at any rate.
	Progress func(summary string, display view.View)
	// MayRead reports whether the policies let the model see a file that the call found, such as a search match.
	// It is safe for concurrent use.
	MayRead func(path string) bool
	// Credentials are those of the tool's plugin.
	Credentials Credentials
	// Deferred is, for a [ToolFinder], the tools that it replaces.
	Deferred []ToolSpec
}

// An Inspection describes a call to hooks, policies and the transcript.
type Inspection struct {
	Title string   `json:"title,omitempty"` // follows the tool's name: a path, a pattern, a command
	Kind  ToolKind `json:"kind,omitempty"`
	// RuleAlias names another tool whose permission rules also cover this call.
	RuleAlias string `json:"like,omitempty"`
	// FullName is the tool's name before truncation. Rules match it too.
	FullName string   `json:"full_name,omitempty"`
	Traits   Traits   `json:"traits,omitzero"`
	Subjects Subjects `json:"subjects,omitzero"`
	// Confirm forces a permission prompt with this reason, whatever the rules and mode say.
	Confirm string `json:"confirm,omitempty"`
}

// ToolKind classifies a call for clients and other plugins. It never affects authorization.
type ToolKind string

// The tool kinds. The zero value is any other call.
const (
	ToolKindRead       ToolKind = "read"
	ToolKindEdit       ToolKind = "edit"
	ToolKindSearch     ToolKind = "search"
	ToolKindExecute    ToolKind = "execute"
	ToolKindFetch      ToolKind = "fetch"
	ToolKindPlan       ToolKind = "plan"
	ToolKindSwitchMode ToolKind = "switch_mode"
)

// Traits describe a call. The zero value is the most restrictive.
type Traits struct {
	Trusted       bool `json:"trusted,omitempty"` // policies ignore the other traits unless this is set
	ReadOnly      bool `json:"read_only,omitempty"`
	SessionOnly   bool `json:"session_only,omitempty"`  // it changes nothing outside the session
	Concurrent    bool `json:"concurrent,omitempty"`    // it can run in parallel with other concurrent calls
	Interruptible bool `json:"interruptible,omitempty"` // otherwise an interrupt waits for it
	// WaitsForJob marks a call that blocks on a background job, so that repeating it is not a loop.
	WaitsForJob bool `json:"waits_for_job,omitempty"`
}

// Subjects are what permission rules match. Paths are absolute.
type Subjects struct {
	Commands []string `json:"commands,omitempty"` // lines for a shell
	Dir      string   `json:"dir,omitempty"`      // the initial working directory of Commands
	// TerminalInput is text for a program that is already running, which may be a shell.
	TerminalInput []string `json:"typed,omitempty"`
	// Names are what a rule such as Agent(Explore) or Skill(deploy *) matches.
	Names  []string `json:"names,omitempty"`
	URLs   []string `json:"urls,omitempty"`
	Reads  []string `json:"reads,omitempty"`
	Writes []string `json:"writes,omitempty"`
	// Line is the 1-based line at which the call starts in its file, for editors that follow along.
	Line int `json:"line,omitempty"`
}

// A ToolResult is the result of a tool call. Unlike a [CommandOutcome], it is always stored and sent to the model.
type ToolResult struct {
	Text    string `json:"text"` // for the model
	IsError bool   `json:"is_error,omitempty"`
	// Denied says that a policy, a hook or the user refused the call. The kernel sets it.
	Denied bool `json:"denied,omitempty"`
	// JobID is set if the call has not finished and continues as that background job.
	JobID string `json:"job_id,omitempty"`
	// Images are sent to a model that supports them. Any other model gets a placeholder text.
	Images []Image `json:"images,omitempty"`
	// Cost is what the call spent on models, in US dollars. It counts towards the session's.
	Cost float64 `json:"cost,omitempty"`
	// ChildSession is the id of the [ChildSpec] session that ran the call. The kernel then sets Cost
	// to what that session and its descendants spent, which the budget has already counted.
	ChildSession string `json:"child_session,omitempty"`
	// Summary and Display are for the user and never reach the model. Summary
	// ends the block's title line, as in "+2 −1"; Display is its body. An error
	// without a Display shows its Text.
	Summary string    `json:"summary,omitempty"`
	Display view.View `json:"display,omitzero"`
}

// FullOutput returns the complete result as plain text for the user. That is Display, unless Display is empty or
// only an excerpt of Text: the last rows of a finished command, or the preview of a child session's report.
func (r ToolResult) FullOutput() string {
	isTail := !r.Display.Find(func(v view.View) bool { return v.Terminal != nil || v.Code != nil && v.Code.Tail }).IsZero()
	if r.Display.IsZero() || r.ChildSession != "" || isTail && r.JobID == "" {
		return r.Text
	}
	return r.Display.PlainText()
}

// ErrorResult returns a result whose Text is the message of err and its hint. The hint is for the model, so the
// user sees only the message, plus the full-disk hint of [ToError], which only the user can act on.
func ErrorResult(err error) ToolResult {
	described := ToError(err)
	result := ToolResult{IsError: true, Text: strings.TrimSpace(described.Message + "\n" + described.Hint)}
	switch {
	case isDiskFull(err), described.Hint == diskFullHint:
		result.Display = view.NewText(view.RoleError, described.Message+"\n"+diskFullHint)
	case described.Hint != "":
		result.Display = view.NewText(view.RoleError, described.Message)
	}
	return result
}

// TypedTool is a [Tool] whose input is decoded into In.
type TypedTool[In any] struct {
	Spec          ToolSpec
	OptIn         bool
	SupportsModel func(m Model) bool
	Inspect       func(call Call, in In) (Inspection, error)
	Preview       func(ctx context.Context, call Call, in In) (view.View, error)
	Call          func(ctx context.Context, call Call, in In) (ToolResult, error)
}

// Tool returns the form that a [Registrar] takes.
func (t TypedTool[In]) Tool() Tool {
	tool := Tool{
		Spec: t.Spec, OptIn: t.OptIn, SupportsModel: t.SupportsModel,
		Preview: withDecodedInput(t.Preview), Call: withDecodedInput(t.Call),
	}
	if t.Inspect != nil {
		tool.Inspect = func(call Call) (Inspection, error) {
			in, err := decodeInput[In](call)
			if err != nil {
				return Inspection{}, err
			}
			return t.Inspect(call, in)
		}
	}
	return tool
}

func withDecodedInput[In, Out any](
	f func(context.Context, Call, In) (Out, error),
) func(context.Context, Call) (Out, error) {
	if f == nil {
		return nil
	}
	return func(ctx context.Context, call Call) (out Out, err error) {
		in, err := decodeInput[In](call)
		if err != nil {
			return out, err
		}
		return f(ctx, call, in)
	}
}

func decodeInput[In any](call Call) (in In, err error) {
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return in, fmt.Errorf("invalid input: %w", err)
	}
	return in, nil
}
