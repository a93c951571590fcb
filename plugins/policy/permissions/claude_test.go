package permissions

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestClaudeCodeRulesOnlyRestrict(t *testing.T) {
	p := New()
	p.managedDir = t.TempDir()
	f := fixture{sdktest.Load(t, p, sdktest.WithEnv("CLAUDE_CONFIG_DIR=~/elsewhere"),
		withFile(t, p.managedDir+"/managed-settings.json", `{"permissions": {"deny": ["Bash(tac *)"]}}`),
		withFile(t, "~/elsewhere/settings.json", "\ufeff{\r\n\"permissions\": {\"deny\": [\"Bash(ls *)\"], \"deny\": []}}"),
		withFile(t, ".claude/settings.json",
			`{"permissions": {"allow": ["Bash"], "ask": ["Read(/docs/**)"], "defaultMode": "bypassPermissions"}}`),
		withFile(t, ".claude/settings.local.json", "\n")), t}
	f.assertCommands(deny, "ls\ntac a")
	f.assertCommands(ask, "touch a\ncat docs/a")
	f.assertPermission(allow, f.newCommandRequest("cat a"))
	assertContains(t, f.runCommand("/permissions").View.PlainText(), "deny Bash(ls *) (~/elsewhere/settings.json)",
		"ask Read(/docs/**) (.claude/settings.json)", "/permissions copy")
}

func TestMalformedClaudeSettingsForcePrompt(t *testing.T) {
	for content, expected := range map[string]string{
		"{\n\"permissions\": {\"deny\": [\"Bash\",]}}":        "settings.json:2",
		"\n{\"permissions\": {\n\"deny\": \"Bash\"}}":         "settings.json:3",
		"{\"permissions\": {\"ask\": [\n\"X\",\n\"Bash(\"]}}": "settings.json:3",
		`{"permissions": ["Bash"]}`:                           "must be an object",
		`[]`:                                                  "not a JSON object",
	} {
		f := loadFixture(t, withMode(modeBypass), withFile(t, ".claude/settings.json", content))
		assertContains(t, f.getNotifications(), expected)
		f.assertPrompt("", f.newReadRequest("Read", "a"))
	}
}

type recordedSettings struct {
	sdk.SettingsFiles
	changes []string
}

func (r *recordedSettings) Add(layer sdk.Layer, key string, values ...string) (string, error) {
	r.changes = append(r.changes, fmt.Sprint(layer, " ", key, " ", values))
	return string(layer), nil
}

func (r *recordedSettings) AddTable(layer sdk.Layer, key string, table json.RawMessage) (string, error) {
	return r.Add(layer, key, string(table))
}

func TestCopyImportsClaudeCodeRulesAndHooks(t *testing.T) {
	var files recordedSettings
	f := loadFixture(t, sdktest.WithService(string(sdk.SettingsService), &files), withListSetting(allowKey, "Bash(make)"),
		withFile(t, "~/.claude/settings.json",
			`{"permissions": {"allow": ["Bash(make)", "Read(/notes/**)", "Bash(", "Write(a)"]}}`),
		withFile(t, ".claude/settings.json", `{"hooks": {
			"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./x", "args": ["a"], "timeout": 5, "if": "Bash(git *)"}, {"type": "prompt"}]}],
			"TaskCreated": [{"hooks": [{"type": "command", "command": "y"}]}]}}`))
	choice := "no"
	f.Session.Answer = func(form sdk.Form) sdk.Answer {
		assertContains(t, form.Body.PlainText(), "./x a", "TaskCreated", `"prompt"`, "malformed", "Write(a)")
		return sdk.Answer{Choice: choice}
	}
	f.runCommand("/permissions copy")
	if files.changes != nil {
		t.Errorf("copied without confirmation: %v", files.changes)
	}
	choice = actionCopy
	assertContains(t, f.runCommand("/permissions copy").View.PlainText(), "once you trust it")
	expected := `user permissions.allow [Read(~/.claude/notes/**)]
local hooks.PreToolUse [{"matcher":"Bash","command":"./x","args":["a"],"timeout":5,"if":"Bash(git *)"}]`
	if actual := strings.Join(files.changes, "\n"); actual != expected {
		t.Errorf("copied:\n%s", actual)
	}
}

func TestDenyRuleWithNoBreakSpaceMatches(t *testing.T) {
	f := loadFixture(t, withFile(t, ".claude/settings.json", `{"permissions": {"deny": ["Bash(git\u00a0push:*)"]}}`))
	f.assertCommands(deny, "git push origin")
}
