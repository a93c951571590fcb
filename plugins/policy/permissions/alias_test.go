package permissions

import (
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func (f fixture) newPatchRequest() sdk.PolicyRequest {
	req := f.newWriteRequest("a.go")
	req.Tool, req.RuleAlias = "apply_patch", "Edit"
	return req
}

func TestRulesCoverAliasedTool(t *testing.T) {
	for _, name := range []string{"Edit", "Write", "apply_patch"} {
		f := loadFixture(t, withMode(modeBypass), sdktest.WithSetting(denyKey, `["`+name+`"]`))
		f.assertPermission(deny, f.newPatchRequest())
		f = loadFixture(t, withMode(modeBypass), sdktest.WithSetting(askKey, `["`+name+`"]`))
		f.assertPrompt("", f.newPatchRequest())
		f = loadFixture(t, withMode(modeBypass), sdktest.WithSetting(denyKey, `["`+name+`(*.go)"]`))
		f.assertPermission(deny, f.newPatchRequest())
	}
	for name, expected := range map[string]sdk.Permission{"Edit": allow, "apply_patch": allow, "Write": ask} {
		f := loadFixture(t, sdktest.WithSetting(allowKey, `["`+name+`"]`))
		f.assertPermission(expected, f.newPatchRequest())
	}
}

func TestRuleAliasRequiresTrustedCall(t *testing.T) {
	f := loadFixture(t)
	f.assertPrompt("Edit(./**)", f.newPatchRequest())
	f.addRule("Edit")
	f.assertPermission(allow, f.newPatchRequest())
	untrusted := f.newPatchRequest()
	untrusted.Traits.Trusted = false
	f.assertPrompt("apply_patch", untrusted)
}

func TestRulesMatchFullNameOfTruncatedTool(t *testing.T) {
	long := strings.Repeat("x", 70)
	req := sdk.PolicyRequest{
		Tool: "mcp__my_db__a_b_0123abcd", FullName: "mcp__my.db__a/b" + long,
	}
	for _, rule := range []string{"mcp__my.db", "mcp__my_db", req.FullName, "mcp__my_db__a_b" + long} {
		f := loadFixture(t, sdktest.WithSetting(allowKey, `["`+rule+`"]`))
		req.Session = f.Session
		f.assertPermission(allow, req)
		loadFixture(t, withMode(modeBypass), sdktest.WithSetting(denyKey, `["`+rule+`"]`)).assertPermission(deny, req)
	}
	req.FullName = "mcp__my_db__a.b"
	loadFixture(t, sdktest.WithSetting(allowKey, `["mcp__my_db__a_b"]`)).assertPermission(ask, req)
}
