package hooks

import (
	"slices"
	"testing"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestEmptySettingsRegisterNoHooks(t *testing.T) {
	if f := loadFixture(t); len(f.Hooks)+len(f.ContextContributors)+len(f.Sources) > 0 {
		t.Errorf("got %+v", f.Contributions)
	}
}

func TestSettingsAcceptEquivalentForms(t *testing.T) {
	for key, table := range map[string]string{
		"PreToolUse":   `{"matcher": "Read|Bash", "hooks": [{"type": "command", "command": "exit 2", "timeout": 600, "statusMessage": "Checking"}]}`,
		"pretooluse":   `{"Matcher": " read, bash ", "COMMAND": "exit 2", "status_message": "Checking"}`,
		"pre_tool_use": `{"matcher": "^B.*h$", "command": "sh", "args": ["-c", "exit 2"]}`,
	} {
		f := loadFixture(t, sdktest.WithSetting("hooks."+key, "["+table+"]"))
		other := sdk.ToolUse{Tool: "BashOutput", Input: bashCall.Input}
		if actual := f.callBeforeTool(
			bashCall,
		); actual.Action != sdk.ActionDeny || f.callBeforeTool(other).Action != sdk.ActionContinue ||
			f.notificationText() != "" {
			t.Errorf("%s: got %+v and %q", key, actual, f.notificationText())
		}
	}
}

func TestMalformedHookIsReportedAndAsks(t *testing.T) {
	for table, expected := range map[string]string{
		`{"comand": "true"}`:                                    "the nearest key is command",
		`{"command": " "}`:                                      "the hook has no command",
		`{"command": ["true"]}`:                                 "command must be text",
		`{"command": "true", "Command": "false"}`:               "command is set twice",
		`{"command": "true", "matcher": ["Read"]}`:              "matcher must be text",
		`{"command": "true", "matcher": "^(?!Read)"}`:           "invalid matcher",
		`{"command": "true", "timeout": "5s"}`:                  "a number of seconds",
		`{"command": "true", "timeout": 0}`:                     "above 0",
		`{"command": "true", "timeout": 1e300}`:                 "at most 86400",
		`{"hooks": [{"type": "prompt"}]}`:                       `"prompt" is unsupported`,
		`{"hooks": [{"type": "http", "url": "x"}]}`:             `"http" is unsupported`,
		`{"hooks": ["true"]}`:                                   "the hook must be a table",
		`{"hooks": [], "matchr": "Bash"}`:                       "the nearest key is matcher",
		`{"hooks": [{"command": "true"}], "command": "exit 2"}`: "both a command and a list",
	} {
		f := loadFixture(t, withPreToolUse(table))
		if actual := f.callBeforeTool(bashCall); actual.Action != sdk.ActionAsk {
			t.Errorf("%s: got %+v", table, actual)
		}
		assertContains(t, f.notificationText(), "test:0: ", expected)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`[{"matcher": "Edit|Write", "hooks": [{"command": "a", "args": ["b"], "timeout": 1}]}]`)
	f.Fuzz(func(t *testing.T, value string) {
		all, notifications := readSettings(sdk.Settings{{Path: []string{"hooks", "PreToolUse"}, Value: []byte(value)}})
		valid := slices.DeleteFunc(slices.Clone(all), func(h hook) bool { return h.configErr != nil })
		if len(valid)+len(notifications) != len(all) || slices.ContainsFunc(valid, func(h hook) bool { return h.command == "" }) {
			t.Errorf("got %+v and %+v", all, notifications)
		}
	})
}

func FuzzExitStatusTwoAlwaysDenies(f *testing.F) {
	f.Add(`{"hookSpecificOutput": {"permissionDecision": "allow"}, "continue": true}`, "no")
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		if a := (hook{event: hookspec.PreToolUse}).interpretResult(
			processResult{2, stdout, stderr},
			"mcp__s__t",
		); a.decision < decisionDeny ||
			a.reason == "" {
			t.Errorf("got %+v", a)
		}
	})
}
