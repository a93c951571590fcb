package checks

import (
	"os"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// simulateEdits writes files as one reply would, and returns all that the model receives.
func simulateEdits(t *testing.T, p *sdktest.LoadedPlugin, names ...string) (modelText string) {
	t.Helper()
	for _, name := range names {
		use := sdk.ToolUse{
			Tool:     "Write",
			Subjects: sdk.Subjects{Writes: []string{p.WriteFile(name, "text\n")}},
		}
		verdict, err := p.Hooks[0].AfterTool(t.Context(), p.Session, use, sdk.ToolResult{})
		if err != nil {
			t.Fatal(err)
		}
		modelText += verdict.Context
	}
	return modelText + p.Contribute("findings")
}

func TestFileNameIsPassedAsOneArgument(t *testing.T) {
	p := sdktest.Load(
		t,
		New(),
		sdktest.WithSetting(
			settingsKey,
			`[{"files": "*.txt", "check": ["sh", "-c", "printf '<%s>' \"$@\"; exit 1", "sh", "{file}", "--in={dir}"]}]`,
		),
	)
	const name = "-a b;$(touch planted){dir}.txt"
	if modelText := simulateEdits(
		t,
		p,
		name,
		"other.md",
		"~/outside.txt",
	); !strings.HasSuffix(modelText, "\n<./"+name+"><--in=.>") ||
		strings.Count(modelText, "failed") != 1 {
		t.Errorf("model text = %q", modelText)
	}
	if _, err := os.Stat(p.Workspace.Abs("planted")); err == nil {
		t.Error("the file name was executed as a command")
	}
}

func TestFindingsAreReportedToModel(t *testing.T) {
	for _, c := range []struct {
		rule, expected string
		times          int
	}{
		{`"check": "echo fine"`, "fine", 0},
		{`"check": "no-such-program {file}"`, "no-such", 0},
		{`"check": "false {dir}"`, "`false ./a`", 1},
		{`"check": "false {file}"`, "exit status 1", 2},
		{`"check": "sleep 600", "timeout": 0.05`, "was stopped after 50ms", 1},
		{`"check": ["sh", "-c", "seq 200000 >&2; exit 1"]`, "more bytes omitted", 1},
		{`"check": ["sh", "-c", "cat; echo no input; exit 1"]`, "\nno input", 1},
		{`"format": "true"`, "formatter", 0},
		{`"format": ["sh", "-c", "echo tidy >$1", "sh", "{file}"]`, "-text\n+tidy", 2},
		{`"format": ["sh", "-c", "seq 9000 >$1", "sh", "{file}"]`, "changed much of", 2},
	} {
		p := sdktest.Load(t, New(), sdktest.WithSetting(settingsKey, `[{"files": ["a/"], `+c.rule+`}]`))
		if modelText := simulateEdits(
			t,
			p,
			"a/1",
			"a/2",
		); strings.Count(modelText, c.expected) != c.times ||
			len(modelText) > 2*maxOutputBytes {
			t.Errorf("%s: model text = %.300q", c.rule, modelText)
		}
	}
}

func TestInvalidTableIsReported(t *testing.T) {
	for table, expected := range map[string]string{
		`"check": "true"`:                                   "files key is missing",
		`"files": "*"`:                                      "neither",
		`"files": "[", "check": "true"`:                     "not a valid pattern",
		`"files": 3, "check": "true"`:                       "must be a pattern",
		`"files": "*", "chek": "true"`:                      `"chek"`,
		`"files": "*", "check": "a | b"`:                    "needs a shell",
		`"files": "*", "check": ["sh", "-c", "cat {file}"]`: "file name as code",
		`"files": "*", "check": "bash -c {file}"`:           "file name as code",
		`"files": "*", "check": "true", "timeout": -1`:      "timeout",
	} {
		rules, notifications := readRules(sdk.Settings{
			{Key: settingsKey, Value: []byte(`[{` + table + `}, {"files": "*", "check": "true"}]`)},
		})
		if len(rules) != 1 || len(notifications) != 1 || !strings.Contains(notifications[0].Text, expected) {
			t.Errorf("%s: %d rules, %v", table, len(rules), notifications)
		}
	}
}

func TestFormattingWaitsForTheLastEditOfAReply(t *testing.T) {
	p := sdktest.Load(
		t,
		New(),
		sdktest.WithSetting(settingsKey, `[{"files": "*", "format": ["sh", "-c", "echo tidy >$1", "sh", "{file}"]}]`),
	)
	use := sdk.ToolUse{Subjects: sdk.Subjects{Writes: []string{p.WriteFile("a", "text\n")}}}
	use.PendingWrites = use.Subjects.Writes
	if verdict, err := p.Hooks[0].AfterTool(t.Context(), p.Session, use, sdk.ToolResult{}); err != nil || verdict.Context != "" {
		t.Errorf("formatted before the last edit: %q, %v", verdict.Context, err)
	}
	if modelText := p.Contribute("findings"); !strings.Contains(modelText, "+tidy") {
		t.Errorf("model text = %q", modelText)
	}
}

func TestFailedEditFormatsOnlyDeferredFiles(t *testing.T) {
	p := sdktest.Load(
		t,
		New(),
		sdktest.WithSetting(settingsKey, `[{"files": "*", "format": ["sh", "-c", "echo tidy >$1", "sh", "{file}"]}]`),
	)
	writes := []string{p.WriteFile("a", "text\n")}
	for index, step := range []struct {
		pendingWrites        []string
		isError, isFormatted bool
	}{{nil, true, false}, {writes, false, false}, {nil, true, true}} {
		use := sdk.ToolUse{PendingWrites: step.pendingWrites, Subjects: sdk.Subjects{Writes: writes}}
		verdict, err := p.Hooks[0].AfterTool(t.Context(), p.Session, use, sdk.ToolResult{IsError: step.isError})
		if err != nil || strings.Contains(verdict.Context, "+tidy") != step.isFormatted {
			t.Errorf("call %d: context = %q, error = %v", index, verdict.Context, err)
		}
	}
}
