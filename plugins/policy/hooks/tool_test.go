package hooks

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"weft/plugins/policy/internal/hookspec"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

func TestPreToolUseOutputMapsToVerdict(t *testing.T) {
	const outputPrefix = `echo '{"hookSpecificOutput": {"permissionDecisionReason": "because", "permissionDecision": `
	for command, expected := range map[string]sdk.HookVerdict{
		`echo chatter`:                            {},
		`echo broken >&2; exit 1`:                 {},
		outputPrefix + `"allow"}}'`:               {},
		outputPrefix + `"ask"}}'`:                 {Action: sdk.ActionAsk, Reason: "because"},
		outputPrefix + `"Deny"}}'; exit 1`:        {Action: sdk.ActionDeny, Reason: "because"},
		outputPrefix + `"deny"}}'; exit 2`:        {Action: sdk.ActionDeny, Reason: "because"},
		outputPrefix + `"deny"}, "continue": 1}'`: {Action: sdk.ActionDeny, Reason: "because"},
		outputPrefix + `"dney"}}'`:                {Action: sdk.ActionAsk, Reason: `"dney" is unknown`},
		outputPrefix + `"deny"'`:                  {Action: sdk.ActionAsk, Reason: "invalid output JSON"},
		outputPrefix + `"allow"}}'; exit 2`:       {Action: sdk.ActionDeny, Reason: "gave no reason"},
		`echo no >/dev/stderr; exit 2`:            {Action: sdk.ActionDeny, Reason: "no"},
		`./missing`:                               {Action: sdk.ActionAsk, Reason: "could not start"},
		`touch plain; ./plain`:                    {Action: sdk.ActionAsk, Reason: "could not start"},
		`kill -9 $$`:                              {Action: sdk.ActionAsk, Reason: "killed by signal 9"},
		`sleep 600 & kill $$; wait`:               {Action: sdk.ActionAsk, Reason: "killed by signal 15"},
		`sleep 600 & echo no >&2; exit 2`:         {Action: sdk.ActionDeny, Reason: "no"},

		`printf '\357\273\277{"decision": "block", "reason": "old"}\r\n'`:   {Action: sdk.ActionDeny, Reason: "old"},
		`echo '{"continue": false, "stopReason": "enough"}'; exit 2`:        {Action: sdk.ActionBlock, Reason: "enough"},
		`yes | head -c 5000000; yes | head -c 5000000 >&2; exit 2`:          {Action: sdk.ActionDeny, Reason: "[output truncated]"},
		`echo '{"hookSpecificOutput": {"additionalContext": "mind this"}}'`: {Context: "mind this"},
		`echo '{"hookSpecificOutput": {"updatedInput": {"command":"ls"}}}'`: {Input: json.RawMessage(`{"command":"ls"}`)},
	} {
		t.Run("", func(t *testing.T) {
			actual := loadFixture(t, withHooks(hookspec.PreToolUse, command)).callBeforeTool(bashCall)
			if actual.Action != expected.Action || actual.Context != expected.Context ||
				string(actual.Input) != string(expected.Input) ||
				len(actual.Reason) > 2*maxTextRunes {
				t.Errorf("%s: got %.200v", command, actual)
			}
			assertContains(t, actual.Reason, expected.Reason)
		})
	}
}

type fakePermissions struct{ services.Permissions }

func (fakePermissions) Mode(sdk.Session) string { return "plan" }

func (fakePermissions) Matches(rule string, use sdk.ToolUse) (bool, error) {
	if strings.Contains(rule, "(") {
		return false, errors.New("a bracket is open")
	}
	return rule == use.Tool, nil
}

func TestHookReceivesInputAndEnvironment(t *testing.T) {
	f := loadFixture(
		t,
		withHooks(hookspec.PreToolUse, `cat >input; env >env`),
		sdktest.WithService(string(services.PermissionsKey), fakePermissions{}),
		sdktest.WithEnv("KEY=hidden"),
		func(r *sdk.Registrar) { r.Workspace.SecretVars = []string{"KEY"} },
	)
	f.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{}})
	f.callBeforeTool(bashCall)
	root := f.Workspace.Root
	assertContains(
		t,
		f.readFile("input"),
		`"hook_event_name":"PreToolUse"`,
		`"session_id":"test"`,
		`/journal.jsonl"`,
		`"cwd":"`+root,
		`"permission_mode":"plan"`,
		`"tool_name":"Bash"`,
		`"tool_use_id":"c1"`,
		`"tool_input":{"command":"make && ls","timeout":12345678901}`,
	)
	assertContains(t, f.readFile("env"), "CLAUDE_PROJECT_DIR="+root, "WEFT_PROJECT_DIR="+root)
	if strings.Contains(f.readFile("env"), "hidden") {
		t.Error("the hook inherited a secret")
	}
}

func TestIfFiltersCalls(t *testing.T) {
	for rule, expected := range map[string]sdk.HookAction{"Bash": sdk.ActionDeny, "Read": sdk.ActionContinue, "Bash(": sdk.ActionAsk} {
		hook := withPreToolUse(`{"command": "exit 2", "if": "` + rule + `"}`)
		if actual := loadFixture(
			t,
			hook,
			sdktest.WithService(string(services.PermissionsKey), fakePermissions{}),
		).callBeforeTool(bashCall); actual.Action != expected {
			t.Errorf("%s: got %+v", rule, actual)
		}
		if actual := loadFixture(t, hook).callBeforeTool(bashCall); actual.Action != sdk.ActionDeny {
			t.Errorf("%s, without rules: got %+v", rule, actual)
		}
	}
}

func TestArgsArePassedVerbatim(t *testing.T) {
	f := loadFixture(t, withPreToolUse(`{"command": "tee", "args": ["it's $(a) b", "${CLAUDE_PROJECT_DIR}/second"]}`))
	f.callBeforeTool(bashCall)
	assertContains(t, f.readFile("it's $(a) b"), "tool_name")
	assertContains(t, f.readFile("second"), "tool_name")
}

func TestEditHookReceivesAbsolutePaths(t *testing.T) {
	f := loadFixture(t, withPreToolUse(`{"matcher": "Write", "command": "cat >>seen"}`))
	write := sdk.ToolUse{Tool: "Write", Input: json.RawMessage(`{"file_path": "a"}`)}
	write.Subjects.Writes = []string{f.Workspace.Abs("a")}
	patch := sdk.ToolUse{Tool: "apply_patch", Input: json.RawMessage(`{"input": "text"}`)}
	patch.RuleAlias, patch.Subjects.Writes = "Edit", []string{"/b", "/c"}
	for _, use := range []sdk.ToolUse{write, patch, bashCall} {
		f.callBeforeTool(use)
	}
	assertContains(
		t,
		f.readFile("seen"),
		`{"file_path":"`+f.Workspace.Abs("a"),
		`{"file_path":"/b","input":"text"}`,
		`{"file_path":"/c"`,
	)
	if runs := strings.Count(f.readFile("seen"), "\n"); runs != 3 {
		t.Errorf("the hook ran %d times", runs)
	}
}

func TestHooksRunConcurrentlyAndAreDeduplicated(t *testing.T) {
	f := loadFixture(
		t,
		withHooks(hookspec.PreToolUse, `cat fifo >&2; exit 2`, `echo met >fifo`, `echo ran >>log`, `echo ran >>log`),
	)
	f.createFIFO("fifo")
	if actual := f.callBeforeTool(bashCall); actual.Reason != "met" || f.readFile("log") != "ran\n" {
		t.Errorf("got %+v, and the log %q", actual, f.readFile("log"))
	}
}

func TestHookMayIgnoreStdin(t *testing.T) {
	huge := sdk.ToolUse{Tool: "Write", Input: json.RawMessage(`{"content": "` + strings.Repeat("x", 2<<20) + `"}`)}
	if actual := loadFixture(t, withHooks(hookspec.PreToolUse, "true")).callBeforeTool(huge); actual.Action != sdk.ActionContinue {
		t.Errorf("got %+v", actual)
	}
}

func TestTimeoutAsksAndPreservesDenial(t *testing.T) {
	const slowHook = `{"command": "sleep 600", "timeout": 0.05}`
	if actual := loadFixture(
		t,
		withPreToolUse(slowHook),
	).callBeforeTool(bashCall); actual.Action != sdk.ActionAsk ||
		!strings.Contains(actual.Reason, "within 50ms") {
		t.Errorf("got %+v", actual)
	}
	if actual := loadFixture(
		t,
		withPreToolUse(slowHook+`, {"command": "exit 2"}`),
	).callBeforeTool(bashCall); actual.Action != sdk.ActionDeny {
		t.Errorf("got %+v", actual)
	}
}

func TestInterruptKillsDescendantsThatIgnoreSIGTERM(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.PreToolUse, `trap '' TERM; set -m; (echo up; sleep 600) >alive & wait`))
	open := f.createFIFO("alive")
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { _, err := f.plugin.beforeTool(ctx, f.Session, bashCall); ended <- err }()
	alive := bufio.NewReader(open())
	_, _ = alive.ReadString('\n')
	interrupt()
	if _, err := alive.ReadByte(); !errors.Is(err, io.EOF) || !errors.Is(<-ended, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type failingTrust struct{ sdk.Trust }

func (failingTrust) Check() error { return errors.New("check.sh has changed") }

func TestProjectHookRequiresTrust(t *testing.T) {
	f := loadFixture(
		t,
		withHooks(hookspec.PreToolUse, "echo theirs >>log"),
		func(r *sdk.Registrar) { r.Settings[0].Layer = sdk.LayerProject },
		withHooks(hookspec.PreToolUse, "echo mine >>log"),
		sdktest.WithService(string(sdk.TrustService), failingTrust{}),
	)
	f.callBeforeTool(bashCall)
	if actual := f.callBeforeTool(
		bashCall,
	); actual.Action != sdk.ActionAsk || f.readFile("log") != "mine\nmine\n" ||
		len(f.listNotifications()) != 1 {
		t.Errorf("got %+v, the log %q and the notifications %q", actual, f.readFile("log"), f.listNotifications())
	}
	assertContains(t, f.notificationText(), "check.sh has changed")
}

func TestPostToolUseHooksReceiveResult(t *testing.T) {
	f := loadFixture(t, withHooks(hookspec.PostToolUse, `cat >&2; exit 2`))
	actual := f.requireVerdict(f.plugin.afterTool(t.Context(), f.Session, bashCall, sdk.ToolResult{Text: "built"}))
	assertContains(t, string(actual.Action)+actual.Reason, "deny", `"tool_response":{"stdout":"built"`)
	if actual := f.requireVerdict(
		f.plugin.afterTool(t.Context(), f.Session, bashCall, sdk.ToolResult{IsError: true}),
	); actual.Action != sdk.ActionContinue {
		t.Errorf("after a failure: got %+v", actual)
	}
}

func BenchmarkOneHook(b *testing.B) {
	p := New()
	loaded := sdktest.Load(b, p, withHooks(hookspec.PreToolUse, "true"))
	for b.Loop() {
		if v, err := p.beforeTool(b.Context(), loaded.Session, bashCall); err != nil || v.Action != sdk.ActionContinue {
			b.Fatal(v, err)
		}
	}
}

func TestWorktreeRunsMainCheckoutScripts(t *testing.T) {
	var main sdk.Workspace
	f := loadFixture(
		t,
		withHooks(hookspec.PreToolUse, `sh guard.sh; sh "$CLAUDE_PROJECT_DIR/guard.sh"; exit 2`),
		sdktest.WithService(string(sdk.TrustService), passingTrust{}),
		func(r *sdk.Registrar) {
			main, r.Settings[0].Layer = r.Workspace, sdk.LayerProject
			root := t.TempDir()
			r.Workspace.Root, r.Workspace.Dir, r.Workspace.Main = root, root, &main
		},
	)
	f.WriteFile(main.Abs("guard.sh"), "echo trusted >&2")
	f.WriteFile("guard.sh", "echo changed >&2")
	if actual := f.callBeforeTool(bashCall).Reason; actual != "trusted\ntrusted" {
		t.Errorf("reason = %q", actual)
	}
}

type passingTrust struct{ sdk.Trust }

func (passingTrust) Check() error { return nil }
