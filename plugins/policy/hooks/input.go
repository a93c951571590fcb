package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"weft/plugins/internal/jsonutil"
	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
)

// An input is what a hook reads on its standard input.
type input struct {
	Event          hookspec.Event `json:"hook_event_name"`
	SessionID      string         `json:"session_id"`
	TranscriptPath string         `json:"transcript_path"`
	Dir            string         `json:"cwd"`
	PermissionMode string         `json:"permission_mode,omitempty"`

	AgentID             string `json:"agent_id,omitempty"`
	AgentType           string `json:"agent_type,omitempty"`
	AgentTranscriptPath string `json:"agent_transcript_path,omitempty"`

	ToolName     string        `json:"tool_name,omitempty"`
	ToolInput    toolInput     `json:"tool_input,omitzero"`
	ToolUseID    string        `json:"tool_use_id,omitempty"`
	ToolResponse *toolResponse `json:"tool_response,omitempty"`
	Error        string        `json:"error,omitempty"`

	Prompt               string  `json:"prompt,omitempty"`
	StopHookActive       *bool   `json:"stop_hook_active,omitempty"`
	LastAssistantMessage string  `json:"last_assistant_message,omitempty"`
	Source               string  `json:"source,omitempty"`
	Model                string  `json:"model,omitempty"`
	Reason               string  `json:"reason,omitempty"`
	Trigger              string  `json:"trigger,omitempty"`
	CompactSummary       *string `json:"compact_summary,omitempty"`
	Message              string  `json:"message,omitempty"`
	NotificationType     string  `json:"notification_type,omitempty"`
}

// A toolInput is the decoded JSON input of any tool.
type toolInput map[string]any

// A toolResponse has the fields of Claude Code's Bash response. The text of every tool is in Stdout.
type toolResponse struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
}

// encodeJSON encodes in without escaping "&" and ">", so that scripts can grep the JSON.
func (in input) encodeJSON() ([]byte, error) {
	line, err := jsonutil.Marshal(in)
	return append(line, '\n'), err
}

// A hookEvent is one occurrence of an event, with the data that selects its hooks.
type hookEvent struct {
	input
	// subjects are the strings that matchers test. If it is nil, every hook of the event runs.
	subjects []string
	use      sdk.ToolUse
	// files lists the paths of a call without file_path, such as a patch. A hook runs once for each.
	files []string
}

func newToolEvent(e hookspec.Event, use sdk.ToolUse, ws sdk.Workspace) (hookEvent, error) {
	event := hookEvent{Event: e, ToolName: use.Tool, ToolUseID: use.CallID, subjects: []string{use.Tool}, use: use}
	decoder := json.NewDecoder(bytes.NewReader(use.Input))
	decoder.UseNumber()
	if err := decoder.Decode(&event.ToolInput); err != nil {
		return event, err
	}
	event.Dir, ws.Dir = use.Dir, cmp.Or(use.Dir, ws.Dir)
	if use.RuleAlias != "" {
		event.subjects = append(event.subjects, use.RuleAlias)
	}
	path, hasPath := event.ToolInput["file_path"].(string)
	switch {
	case hasPath && len(use.Subjects.Reads)+len(use.Subjects.Writes) > 0:
		event.ToolInput["file_path"] = ws.Abs(path)
	case !hasPath && (use.RuleAlias == "Edit" || use.RuleAlias == "Write"):
		event.subjects = append(event.subjects, "Edit", "Write") // it may change files or create them
		event.files = slices.Compact(slices.Sorted(slices.Values(use.Subjects.Writes)))
	}
	return event, nil
}

// buildInputs returns one input per hook run: one for each of e.files, or else e.input.
func (e hookEvent) buildInputs() (inputs []input) {
	for _, file := range e.files {
		in := e.input
		in.ToolInput = toolInput{"file_path": file}
		maps.Copy(in.ToolInput, e.ToolInput)
		inputs = append(inputs, in)
	}
	if inputs == nil {
		return []input{e.input}
	}
	return inputs
}
