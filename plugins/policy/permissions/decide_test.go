package permissions

import (
	"path/filepath"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestModeDeterminesDefaultPermission(t *testing.T) {
	for i, m := range listAllModes() {
		t.Run(string(m), func(t *testing.T) {
			f := loadFixture(t, withMode(m))
			artifactDir, _ := f.Session.ArtifactDir()
			confirmed := f.newReadRequest("Read", "a")
			confirmed.Confirm = "It is very large."
			fetch := f.newRequest("Fetch", sdk.Traits{Trusted: true, ReadOnly: true},
				sdk.Subjects{URLs: []string{"https://example.com"}})
			type byMode [5]sdk.Permission // default, acceptEdits, plan, dontAsk, bypassPermissions
			for _, testCase := range []struct {
				req      sdk.PolicyRequest
				expected byMode
			}{
				{f.newReadRequest("Read", "a"), byMode{allow, allow, allow, allow, allow}},
				{f.newReadRequest("Grep", "."), byMode{allow, allow, allow, allow, allow}},
				{f.newReadRequest("Read", ".git/config"), byMode{allow, allow, allow, allow, allow}},
				{f.newReadRequest("Read", filepath.Join(artifactDir, "output.txt")), byMode{allow, allow, allow, allow, allow}},
				{
					f.newRequest("Todo", sdk.Traits{Trusted: true, SessionOnly: true}, sdk.Subjects{}),
					byMode{allow, allow, allow, allow, allow},
				},
				{f.newReadRequest("Read", "../project-2/a"), byMode{ask, ask, ask, deny, allow}},
				{fetch, byMode{ask, ask, ask, deny, allow}},
				{confirmed, byMode{ask, ask, ask, deny, ask}},
				{f.newWriteRequest("new/a"), byMode{ask, allow, deny, deny, allow}},
				{f.newWriteRequest("../a"), byMode{ask, ask, deny, deny, allow}},
				{f.newWriteRequest(".git/config"), byMode{ask, ask, deny, deny, allow}},
				{f.newWriteRequest(filepath.Join(artifactDir, "journal.jsonl")), byMode{ask, ask, deny, deny, allow}},
				{f.newBashRequest(), byMode{ask, ask, deny, deny, allow}},
				{f.newMCPRequest("mcp__db__query"), byMode{ask, ask, deny, deny, allow}},
				{f.newRequest("Vague", sdk.Traits{Trusted: true}, sdk.Subjects{}), byMode{ask, ask, deny, deny, allow}},
			} {
				f.assertPermission(testCase.expected[i], testCase.req)
			}
		})
	}
}

func TestRulesApplyInPrecedenceOrder(t *testing.T) {
	allowAll := sdktest.WithSetting(allowKey, `["Bash", "Write", "Read"]`)
	f := loadFixture(t, withMode(modeBypass), allowAll, sdktest.WithSetting(askKey, `["Bash", "Read"]`),
		sdktest.WithSetting(denyKey, `["Bash"]`))
	f.addRule("Read")
	if reason := f.assertPermission(deny, f.newBashRequest()).Reason; !strings.Contains(reason, "Bash (test)") {
		t.Errorf("the reason lacks the rule and its origin: %q", reason)
	}
	f.assertPrompt("", f.newReadRequest("Read", "a"))

	f = loadFixture(t, withMode(modePlan), allowAll)
	f.assertPermission(deny, f.newBashRequest())
	f.assertPermission(deny, f.newWriteRequest("a"))
	f.assertPermission(allow, f.newReadRequest("Read", "../a"))

	f = loadFixture(t, withMode(modeDontAsk), allowAll, sdktest.WithSetting(askKey, `["Write"]`))
	f.assertPermission(allow, f.newBashRequest())
	f.assertPermission(deny, f.newWriteRequest("a"))
}

func TestRulesMatchMCPServers(t *testing.T) {
	f := loadFixture(t, sdktest.WithSetting(allowKey, `["mcp__db", "mcp__git__*", "mcp__web__get"]`),
		sdktest.WithSetting(denyKey, `["mcp__*__drop"]`))
	for tool, expected := range map[string]sdk.Permission{
		"mcp__db__query": allow, "mcp__git__log": allow, "mcp__web__get": allow,
		"mcp__db2__query": ask, "mcp__web__get_all": ask, "mcp__db__drop": deny,
	} {
		f.assertPermission(expected, f.newMCPRequest(tool))
	}
}

func TestFlagsSplitOutsideParentheses(t *testing.T) {
	f := loadFixture(t, withFlag(allowKey, `["Bash(echo $(a,b),c), Write,", "", "mcp__db"]`),
		sdktest.WithSetting(denyKey, `["Fetch"]`))
	f.addRule("Edit")
	expected := `Mode default: reads in the project and read-only commands are allowed, and other calls need approval.
deny Fetch (test)
allow Bash(echo $(a,b),c) (a flag)
allow Write (a flag)
allow mcp__db (a flag)
allow Edit (this session)`
	if actual := f.Policies[0].Describe(f.Session).PlainText(); actual != expected {
		t.Errorf("described as:\n%s", actual)
	}
}

func TestRegisterRejectsMalformedRules(t *testing.T) {
	for text, expected := range map[string]string{
		"": "names no tool", "(ls)": "names no tool", "Bash(ls": "must end", "Bash(ls) x": "must end", "Bash( )": "empty",
		"Bash)": "one tool", "Bash Write": "one tool", "Bash,Write": "one tool", "Ba[sh": "one tool",
		"*": "only after", "mcp__*": "only after", "mcp__d*__query": "only after",
	} {
		var r sdk.Registrar
		sdktest.WithSetting(allowKey, `["`+text+`"]`)(&r)
		err := New().Register(&r)
		if err == nil || !strings.Contains(err.Error(), expected) || !strings.HasPrefix(err.Error(), "test: ") ||
			sdk.ToError(err).Hint == "" {
			t.Errorf("%q: %v, expected its origin, a hint and %q", text, err, expected)
		}
	}
}
