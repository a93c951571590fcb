package shell

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	toolName       = "Bash"
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
)

const bashDescription = `Runs a command in bash (or sh, where there is no bash) on a terminal, and returns what the screen showed and any non-zero exit status.

- The working directory lasts between calls. Variables and functions do not.
- No pager or editor opens. Prefer flags such as --yes to prompts: the user may answer one, and otherwise the command goes on as a job and you get its screen.
- Long output is cut to its start and end, and the result names a file that has more.
- For a server or other long work, set run_in_background instead of using &. It starts a job, which has no timeout.
- With task_id, command is typed into that job instead, followed by Enter unless it ends in a control character such as \u0003.`

const bashSchema = `{
	"type": "object",
	"properties": {
		"command": {"type": "string", "description": "The command to run"},
		"timeout": {"type": "number", "minimum": 0, "description": "Milliseconds until the command is stopped (default 120000, maximum 3600000)"},
		"description": {"type": "string", "description": "What the command does, in a few words"},
		"run_in_background": {"type": "boolean"},
		` + taskIDSchema + `,
		"tty": {"type": "boolean", "description": "False runs it on pipes, with no terminal and empty input"}
	},
	"required": ["command"]
}`

type bashInput struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout"`
	TTY        *bool   `json:"tty"`
	Background bool    `json:"run_in_background"`
	TaskID     jobID   `json:"task_id"`
}

func (in bashInput) usesTTY() bool { return in.TTY == nil || *in.TTY }

func (in bashInput) resolveTimeout() time.Duration { return parseTimeout(in.Timeout, defaultTimeout) }

func parseTimeout(milliseconds float64, defaultValue time.Duration) time.Duration {
	if milliseconds <= 0 {
		return defaultValue
	}
	return time.Duration(min(milliseconds*float64(time.Millisecond), float64(maxTimeout)))
}

func (p *Plugin) newBashTool() sdk.Tool {
	return sdk.TypedTool[bashInput]{
		Spec:    sdk.ToolSpec{Name: toolName, Description: bashDescription, Schema: []byte(bashSchema)},
		Inspect: inspectCall,
		Preview: previewCall,
		Call:    p.handleCall,
	}.Tool()
}

func inspectCall(call sdk.Call, in bashInput) (sdk.Inspection, error) {
	title, subjects := in.Command, sdk.Subjects{Commands: []string{in.Command}}
	switch {
	case in.TaskID != "":
		title = "type into job " + string(in.TaskID) + ": " + strconv.Quote(in.Command)
		subjects = sdk.Subjects{TerminalInput: []string{in.Command}}
	case strings.TrimSpace(in.Command) == "":
		return sdk.Inspection{}, errors.New("the command is empty")
	case strings.ContainsRune(in.Command, 0):
		return sdk.Inspection{}, sdk.WithHint(errors.New("the command contains a NUL byte"), `write it as printf '\0'`)
	}
	subjects.Dir = call.Dir
	return sdk.Inspection{
		Title:    title,
		Kind:     sdk.ToolKindExecute,
		Traits:   sdk.Traits{Trusted: true, Interruptible: true},
		Subjects: subjects,
	}, nil
}

func previewCall(_ context.Context, _ sdk.Call, in bashInput) (view.View, error) {
	return view.View{Code: &view.Code{Source: in.Command, Language: "bash"}}, nil
}
