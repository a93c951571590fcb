package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"weft/kernel/sdk"
)

const defaultTimeoutSeconds = 30 * 60

type commandInput struct {
	Command string
	Args    []string
	Timeout int
}

type commandOutput struct {
	OK     bool   `json:"ok"`
	Output string `json:"output"`
}

type bashInput struct {
	Command      string `json:"command"`
	Milliseconds int    `json:"timeout"`
	TTY          bool   `json:"tty"`
}

func commandBlock() sdk.WorkflowBlock {
	return sdk.NewWorkflowBlock(sdk.WorkflowBlockSpec{
		ID: "command", Summary: "Runs a command with the Bash tool", EffectsFollowAuthorization: true,
		Inputs: []sdk.Port{
			{Name: "command", Type: sdk.String, Code: true},
			{Name: "args", Type: sdk.Strings, Optional: true, Summary: "appended to the command, each as one word"},
			{Name: "timeout", Type: sdk.Int, Optional: true, Summary: "in seconds"},
		},
		Outputs: []sdk.Port{{Name: "ok", Type: sdk.Bool, Summary: "whether it succeeded"}, {Name: "output", Type: sdk.String}},
	}, runShell)
}

func runShell(ctx context.Context, call sdk.StepCall, in commandInput) (out commandOutput, err error) {
	line, err := appendArguments(in.Command, in.Args)
	if err != nil {
		return out, err
	}
	if in.Timeout <= 0 {
		in.Timeout = defaultTimeoutSeconds
	}
	input, err := json.Marshal(bashInput{Command: isolateDirectoryChange(line), Milliseconds: in.Timeout * 1000})
	if err != nil {
		return out, err
	}
	call.Progress(line, "")
	result, err := call.CallTool(ctx, "Bash", input)
	switch {
	case err != nil: // replace the hint, which is addressed to the model
		return out, sdk.WithHint(err, "approve it on a terminal, or allow it with --allowed-tools")
	case result.JobID != "":
		return out, errors.New("the command was moved to the background, so its outcome is not known")
	}
	call.Progress(result.Summary, "")
	return commandOutput{OK: !result.IsError, Output: strings.TrimRight(result.Text, "\n")}, nil
}

// containsCall reports whether line has a simple command for which match returns true.
func containsCall(line string, match func(words []*syntax.Word) bool) (found bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		found = found || ok && len(call.Args) > 0 && match(call.Args)
		return !found
	})
	return found
}

// appendArguments appends the quoted args to command. It returns an error if they would not
// be parsed as arguments, as after ";", a comment or a here-document.
func appendArguments(command string, args []string) (string, error) {
	line := strings.TrimSpace(command)
	if line == "" {
		return "", errors.New("the command is empty")
	}
	if len(args) > 0 && !containsCall(line+" x", func(words []*syntax.Word) bool {
		return len(words) > 1 && words[len(words)-1].Pos().Offset() == uint(len(line)+1)
	}) {
		return "", sdk.WithHint(
			fmt.Errorf("arguments cannot follow %q", line), "end the command with the program that takes them",
		)
	}
	for _, arg := range args {
		word, err := syntax.Quote(arg, syntax.LangBash)
		if err != nil {
			return "", fmt.Errorf("an argument cannot be passed: %w", err)
		}
		line += " " + word
	}
	return line, nil
}

// isolateDirectoryChange runs line in a subshell if it may change directory. The Bash tool
// persists a cd, and every step must start in the same directory.
func isolateDirectoryChange(line string) string {
	if containsCall(line, func(words []*syntax.Word) bool {
		return slices.Contains([]string{"cd", "pushd", "source", "."}, words[0].Lit())
	}) {
		return "( " + line + "\n)"
	}
	return line
}
