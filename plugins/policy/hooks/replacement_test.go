package hooks

import (
	"encoding/json"
	"slices"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/policy/internal/hookspec"
)

func TestUpdatedToolOutputReplacesResult(t *testing.T) {
	const unchanged = "secret"
	for _, test := range []struct{ tool, fields, expected string }{
		{"Read", `"updatedToolOutput": "redacted"`, "redacted"},
		{"Read", `"updatedToolOutput": ""`, ""},
		{"Read", `"updatedToolOutput": null`, unchanged},
		{"Read", `"updatedToolOutput": "unterminated`, withheldOutput},
		{"Read", `"updatedToolOutput": {"stdout": "secret", "file": {"content": "redacted"}}`, "redacted"},
		{"Bash", `"updatedToolOutput": {"stdout": "out", "stderr": "err", "interrupted": false}`, "out\nerr"},
		{"Bash", `"updatedMCPToolOutput": "redacted"`, unchanged},
		{"mcp__s__t", `"updatedMCPToolOutput": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]`, "a\nb"},
		{"mcp__s__t", `"updatedToolOutput": {"content": [{"type": "text", "text": "a"}]}`, "a"},
		{"mcp__s__t", `"updatedToolOutput": {"id":9223372036854775807}`, `{"id":9223372036854775807}`},
	} {
		f := loadFixture(t, withHooks(hookspec.PostToolUse, `echo '{"hookSpecificOutput": {`+test.fields+`}}'`))
		verdict := f.requireVerdict(
			f.plugin.afterTool(
				t.Context(),
				f.Session,
				sdk.ToolUse{Tool: test.tool, Input: json.RawMessage(`{}`)},
				sdk.ToolResult{Text: unchanged},
			),
		)
		actual := unchanged
		if verdict.Output != nil {
			actual = *verdict.Output
		}
		if actual != test.expected {
			t.Errorf("%s: output = %q, expected %q", test.fields, actual, test.expected)
		}
	}
}

func TestOutputReplacementsAreChained(t *testing.T) {
	redact := func(word string) string {
		return `sed -E 's/.*"stdout":("[^"]*").*/{"hookSpecificOutput":{"updatedToolOutput":\1}}/; s/` + word + `/X/'`
	}
	for event, isError := range map[hookspec.Event]bool{hookspec.PostToolUse: false, hookspec.PostToolUseFailure: true} {
		f := loadFixture(t, withHooks(event, redact("alpha"), redact("beta")))
		verdict := f.requireVerdict(
			f.plugin.afterTool(t.Context(), f.Session, bashCall, sdk.ToolResult{Text: "alpha beta gamma", IsError: isError}),
		)
		if verdict.Output == nil {
			t.Fatalf("%s did not replace the output", event)
		}
		assertContains(t, *verdict.Output, "X X gamma")
	}
}

type fixedWorkingDir struct{ path *string }

func (d fixedWorkingDir) WorkingDir(sdk.Session) string { return *d.path }

func TestCwdFollowsTheShellAndTheProcessStartsInTheProject(t *testing.T) {
	const log = "cat >>log"
	dir := "/project/sub"
	f := loadFixture(
		t,
		withHooks(hookspec.PreToolUse, log),
		withHooks(hookspec.Stop, "cat >stop"),
		withHooks(hookspec.SessionEnd, "cat >end"),
		sdktest.WithService(string(sdk.WorkingDirService), fixedWorkingDir{&dir}),
	)
	use := sdk.ToolUse{Tool: "Read", Dir: "/project/call", Input: json.RawMessage(`{"file_path":"a"}`)}
	use.Subjects.Reads = []string{"/project/call/a"}
	f.callBeforeTool(use)
	f.requireVerdict(f.plugin.runStopHooks(t.Context(), f.Session, 0))
	if err := f.plugin.beforeClose(t.Context(), f.Session); err != nil {
		t.Fatal(err)
	}
	dir = "/closed"
	f.plugin.onSession(f.Session, false)
	f.plugin.work.Wait()
	assertContains(t, f.readFile("log"), `"cwd":"/project/call"`, `"file_path":"/project/call/a"`)
	assertContains(t, f.readFile("stop"), `"cwd":"/project/sub"`)
	assertContains(t, f.readFile("end"), `"cwd":"/project/sub"`)
}

func TestStopContextContinuesTheTurn(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.Stop, `echo '{"hookSpecificOutput": {"additionalContext": "run the tests"}}'`))
	verdict := f.requireVerdict(f.plugin.runStopHooks(t.Context(), f.Session, 0))
	assertContains(t, string(verdict.Action)+verdict.Reason, string(sdk.ActionBlock), "run the tests")
}

func TestOutputReplacementRequiresMatchingSynchronousHook(t *testing.T) {
	for table, expected := range map[string]bool{
		`{"matcher": "Bash", "command": "redact"}`: true,
		`{"matcher": "Edit", "command": "format"}`: false,
		`{"async": true, "command": "log"}`:        false,
	} {
		f := loadFixture(t, sdktest.WithSetting("hooks.PostToolUse", "["+table+"]"))
		actual := slices.ContainsFunc(
			f.Hooks,
			func(h sdk.Hook) bool { return h.MayReplaceOutput != nil && h.MayReplaceOutput(bashCall) },
		)
		if actual != expected {
			t.Errorf("%s: MayReplaceOutput = %v, expected %v", table, actual, expected)
		}
	}
}
