package permissions

import (
	"testing"

	"weft/kernel/sdk"
)

func TestMatchesAllPartsRequiresEveryPart(t *testing.T) {
	f := loadFixture(t)
	assertMatch := func(expected bool, req sdk.PolicyRequest, patterns ...string) {
		t.Helper()
		actual, err := f.getService().MatchesAllParts(patterns, sdk.ToolUse{Tool: req.Tool, Inspection: req.Inspection})
		if err != nil || actual != expected {
			t.Errorf("%q on %+v = %t, %v; expected %t", patterns, req.Subjects, actual, err, expected)
		}
	}
	for line, expected := range map[string]bool{
		"git status":                     true,
		"git commit -m 'a; b'":           true,
		"git diff && go test ./... 2>&1": true,
		"git status 2>/dev/null":         true,
		"ls":                             false,
		"git status; touch a":            false,
		"git log | head":                 false,
		"git log $(touch a)":             false,
		"git log > a":                    false,
		"PATH=. git status":              false,
		"PATH=.; git status":             false,
		"$program status":                false,
		"git status '":                   false,
	} {
		assertMatch(expected, f.newCommandRequest(line), "git *", "go test:*")
	}
	assertMatch(true, f.newWriteRequest("docs/a.md"), "docs/**")
	assertMatch(false, f.newWriteRequest("main.go"), "docs/**")
	fetch := f.newRequest(toolFetch, sdk.Traits{}, sdk.Subjects{URLs: []string{"https://a.example/x"}})
	assertMatch(true, fetch, "domain:a.example")
	assertMatch(false, fetch, "domain:b.example")
	assertMatch(false, f.newMCPRequest("mcp__db__query"), "select *")
}
