package sdk

import (
	"context"
	"encoding/json"
	"time"
)

// WorkflowService is the key of the host's [Workflows].
const WorkflowService ServiceKey[Workflows] = "weft.workflows/v1"

// A WorkflowBlock is one kind of step in a workflow. Most are built with [NewWorkflowBlock].
type WorkflowBlock struct {
	Spec WorkflowBlockSpec
	// Run is called by the workflow scheduler, outside the session's goroutine. It returns an object with a
	// property for each output. An error fails the run.
	Run func(ctx context.Context, call StepCall) (json.RawMessage, error)
}

// A WorkflowBlockSpec is what a template is checked against.
type WorkflowBlockSpec struct {
	ID string `json:"id"`
	// Revision must change when the ports or their meaning change. A run resumes only with the revision that it
	// started with.
	Revision int    `json:"revision,omitempty"`
	Summary  string `json:"summary,omitempty"`
	Inputs   []Port `json:"inputs,omitempty"`
	Outputs  []Port `json:"outputs,omitempty"`
	// Repeatable marks a block without side effects, which a resumed run repeats without asking.
	Repeatable bool `json:"repeatable,omitempty"`
	// EffectsFollowAuthorization declares that the block has no side effects until a tool call is authorized or it
	// calls [StepCall].Begin.
	EffectsFollowAuthorization bool `json:"gated,omitempty"`
}

// A Port is a value of type [String], [Int], [Bool] or [Strings].
type Port struct {
	Name     string    `json:"name"`
	Type     ValueType `json:"type"`
	Summary  string    `json:"summary,omitempty"`
	Optional bool      `json:"optional,omitempty"`
	// Code marks a value that is executed. It accepts literal text from the template or one whole input of the
	// run, never a step's output.
	Code bool `json:"code,omitempty"`
}

// A StepCall is one step of a run.
type StepCall struct {
	Title string          // the step's title, for display
	Input json.RawMessage // an object with a property for each input port
	// Session is the run's own. Its questions go to whoever started or resumed it.
	Session Session
	// Source is the ID of the session that started the run, if any, and Generation is its generation at that time.
	Source     string
	Generation int64
	// CallTool calls a tool as the model would: through hooks, policies and a permission prompt.
	// A refusal is an error, and a call that ran and failed is a result.
	CallTool func(ctx context.Context, name string, input json.RawMessage) (ToolResult, error)
	// Progress publishes the step's status, and the ID of its own session if it has one.
	Progress func(summary, session string)
	// Begin records that the step may have side effects from now on. See
	// [WorkflowBlockSpec].EffectsFollowAuthorization.
	Begin func() error
	// AddCost adds the step's model cost, in US dollars, to the run's. The cost of CallTool is added
	// automatically.
	AddCost func(dollars float64) error
}

// NewWorkflowBlock returns a block whose input and output are Go values.
func NewWorkflowBlock[In, Out any](
	spec WorkflowBlockSpec, run func(ctx context.Context, call StepCall, in In) (Out, error),
) WorkflowBlock {
	return WorkflowBlock{Spec: spec, Run: func(ctx context.Context, call StepCall) (json.RawMessage, error) {
		return NewOperation(func(ctx context.Context, in In) (Out, error) { return run(ctx, call, in) })(ctx, call.Input)
	}}
}

// A Template is a workflow definition in TOML. A run stores a copy, so later edits do not affect it.
type Template struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Origin string `json:"origin,omitempty"` // the file name for error messages
}

// A TemplateLoader reads user-defined templates. The [Workflows] service calls it synchronously whenever it needs
// them, never during a turn. It reports a failure in [LoadedTemplate].Err.
type TemplateLoader func() []LoadedTemplate

// LoadedTemplate is a template, or only its name and why it could not be read.
type LoadedTemplate struct {
	Template
	Err error
}

// Workflows schedules runs, and keeps each in a session of its own.
type Workflows interface {
	// Templates validates and lists all templates. If two have the same name, the first is used; those from a
	// [TemplateLoader] come first.
	Templates() []TemplateInfo
	Blocks() []WorkflowBlockSpec
	// Create checks and stores a run, and returns its id, which is also its session's. Nothing runs yet.
	Create(req RunRequest) (string, error)
	// Execute continues a run until it ends or ctx is canceled. It fails with [ErrInUse] if the run is already
	// executing.
	Execute(ctx context.Context, id string, options ExecuteOptions) (Run, error)
	// Cancel ends a run permanently, even if another process is executing it.
	Cancel(id string) error
	Status(id string) (Run, error)
	// Runs returns at most limit of the project's runs, newest first.
	Runs(limit int) ([]Run, error)
}

// TemplateInfo describes a template and its validation error, if any.
type TemplateInfo struct {
	Name    string `json:"name"`
	Version int    `json:"version,omitempty"`
	Summary string `json:"summary,omitempty"`
	Origin  string `json:"origin"`
	Inputs  []Port `json:"inputs,omitempty"`
	Error   *Error `json:"error,omitempty"`
}

// A RunRequest names a template and its inputs as unparsed strings. A list input has one entry for each element.
type RunRequest struct {
	Template string              `json:"template"`
	Inputs   map[string][]string `json:"inputs,omitempty"`
	// Source is an open session, whose conversation so far the run's agents start from.
	Source string `json:"source,omitempty"`
}

// ExecuteOptions are the options of [Workflows.Execute].
type ExecuteOptions struct {
	// Parent, if set, is the open session that gets the run's questions.
	Parent string
	// RepeatInterrupted repeats an interrupted step without asking, even if it may have had side effects.
	RepeatInterrupted bool
	// OnChange, if set, gets the run after each change, one call at a time.
	OnChange func(Run)
}

// RunState is the state of a run or of a step.
type RunState string

// The states. Only a step is skipped.
const (
	RunWaiting     RunState = "waiting" // it has not begun
	RunRunning     RunState = "running"
	RunInterrupted RunState = "interrupted"
	RunFailed      RunState = "failed"
	RunCanceled    RunState = "cancelled"
	RunSkipped     RunState = "skipped"
	RunDone        RunState = "done"
)

// A Run is one use of a template.
type Run struct {
	ID       string    `json:"id"`
	Template string    `json:"template"`
	Version  int       `json:"version"`
	Source   string    `json:"source,omitempty"` // the session that it was started from
	Created  time.Time `json:"created"`
	State    RunState  `json:"state"`
	Error    *Error    `json:"error,omitempty"`
	// Cost is what the steps that have ended spent on models, in US dollars.
	Cost float64 `json:"cost,omitempty"`
	// Result is the template's, as Markdown, once the run is done.
	Result string `json:"result,omitempty"`
	// Steps includes the steps of each iteration of a repeat that has started.
	Steps []Step `json:"steps"`
}

// A Step is one step of a run.
type Step struct {
	Path    string          `json:"path"` // such as "loop/2/fix"
	Title   string          `json:"title"`
	Depth   int             `json:"depth,omitempty"`
	State   RunState        `json:"state"`
	Summary string          `json:"summary,omitempty"`
	Session string          `json:"session,omitempty"`
	Outputs json.RawMessage `json:"outputs,omitempty"`
}
