package workflows

import (
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func FuzzAppendArguments(f *testing.F) {
	for _, seed := range []string{
		"", "two words", "$(echo no)", "a'; echo no; '", "line\necho no", "*", "~", "{a,b}", "\x1b[0m",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		line, err := appendArguments("cd . && printf '<%s>'\n", []string{arg})
		if strings.ContainsRune(arg, 0) && err != nil {
			return
		}
		if out, _ := exec.Command("bash", "-c", isolateDirectoryChange(line)).Output(); string(out) != "<"+arg+">" {
			t.Errorf("%q printed %q, %v", line, out, err)
		}
	})
}

func TestAppendArgumentsRequiresTrailingProgram(t *testing.T) {
	for _, command := range []string{
		"", "true;", "true &&", "true |", "echo # note", "echo '", `echo \`, "echo >", "A=1", "cat <<E\ntext",
	} {
		if line, err := appendArguments(command, []string{"date"}); err == nil {
			t.Errorf("%q became %q", command, line)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`go test -run "A|B" $PKG`)
	f.Fuzz(func(t *testing.T, value string) {
		value = string([]rune(value))
		words, err := splitWords("run  check='" + strings.ReplaceAll(value, "'", `'"'"'`) + "' ''")
		if !slices.Equal(words, []string{"run", "check=" + value, ""}) {
			t.Errorf("got %q, %v", words, err)
		}
	})
}

func TestConditionEvaluatesAllTests(t *testing.T) {
	text := new(" all green\n")
	for i, c := range []struct {
		in               conditionInput
		satisfied, fails bool
	}{
		{in: conditionInput{Text: text, Equals: new("all green"), Contains: new("green"), Matches: new(`\ball\b`)}, satisfied: true},
		{in: conditionInput{Text: text, Contains: new("green"), Value: new(false)}},
		{in: conditionInput{Text: text, Equals: new("")}},
		{in: conditionInput{Text: text, Matches: new("(")}, fails: true},
		{in: conditionInput{Contains: text}, fails: true},
		{fails: true},
	} {
		if satisfied, err := c.in.evaluateTests(); satisfied != c.satisfied || (err != nil) != c.fails {
			t.Errorf("case %d gave %v, %v", i, satisfied, err)
		}
	}
}

func TestBackgroundedCommandFailsStep(t *testing.T) {
	call := sdk.StepCall{
		Progress: func(string, string) {},
		CallTool: func(context.Context, string, json.RawMessage) (sdk.ToolResult, error) {
			return sdk.ToolResult{JobID: "1"}, nil
		},
	}
	if out, err := runShell(t.Context(), call, commandInput{Command: "make"}); err == nil || out.OK {
		t.Errorf("output = %+v, error = %v; expected a failure", out, err)
	}
}
