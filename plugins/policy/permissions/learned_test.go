package permissions

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestPromptSuggestsNarrowRules(t *testing.T) {
	for line, expected := range map[string]string{
		"go test -run 'A|B' ./... | tail":         "Bash(go test *)",
		"timeout 9 go vet && npm run build -- x":  "Bash(go vet *) Bash(npm run build *)",
		"git commit -m \"$(cat <<E\n*a*)\nE\n)\"": "Bash(git commit *)",
		"rm -rf build":                        "Bash(rm -rf build)",
		"python3 tool.py 'a (b)'":             "Bash(python3 tool.py 'a (b)')",
		"make -C sub":                         "Bash(make -C sub)",
		"PATH=. go test":                      "Bash(PATH=. go test)",
		"echo a > docs/a.md":                  "Edit(./docs/**)",
		"cat ../lib/a":                        "Read(~/lib/**)",
		"cat ../a":                            "Read(~/a)",
		"ls ..":                               "",
		"rm *.o":                              "",
		"rm '*.o'":                            "",
		"f=a; rm $f":                          "",
		"cat x | python3":                     "",
		"sudo bash":                           "",
		"psql db <<E\ndrop table a\nE":        "",
		"ls | xargs rm":                       "",
		"tool 'a\nb'":                         "",
		"tool a\u202eb":                       "",
		"tool " + strings.Repeat("long ", 30): "",
		"go test; cat .env":                   "",
		"a; b; c; d; e; f":                    "",
	} {
		f := loadFixture(t)
		f.assertPrompt(expected, f.newCommandRequest(line))
		if expected != "" {
			requireNoError(t, f.Policies[0].AddAllowRules(t.Context(), f.Session,
				f.assertPermission(ask, f.newCommandRequest(line)).Rules, sdk.ScopeSession))
			f.assertPermission(allow, f.newCommandRequest(line))
		}
	}
	f := loadFixture(t)
	f.assertPrompt("mcp__db__query", f.newMCPRequest("mcp__db__query"))
	f.assertPrompt("", f.newMCPRequest("mcp__db"))
	f.assertPrompt("", f.newWriteRequest("[id]/page.tsx"))
}

func TestProjectRulesSurviveConcurrentUpdates(t *testing.T) {
	first := loadFixture(t)
	withSameWorkspace := func(r *sdk.Registrar) { r.Workspace = first.Workspace }
	var group sync.WaitGroup
	for i := range 10 {
		f := loadFixture(t, withSameWorkspace)
		group.Go(func() {
			texts := []string{fmt.Sprintf("Bash(tool%d)", i)}
			if err := f.Policies[0].AddAllowRules(t.Context(), f.Session, texts, sdk.ScopeProject); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i := range 10 {
		first.assertPermission(allow, first.newCommandRequest(fmt.Sprint("tool", i)))
	}
	other := loadFixture(t, func(r *sdk.Registrar) { r.Workspace.DataDir = first.Workspace.DataDir })
	other.assertPermission(ask, other.newCommandRequest("tool1"))

	loadFixture(t, withSameWorkspace).runCommand("/permissions forget Bash(tool1)")
	first.assertPermission(ask, first.newCommandRequest("tool1"))

	requireNoError(t, os.WriteFile(getProjectRulesPath(first.Workspace), []byte("{"), 0o600))
	broken := loadFixture(t, withSameWorkspace)
	assertContains(t, broken.getNotifications(), "cannot be read")
	if broken.Policies[0].AddAllowRules(t.Context(), broken.Session, []string{"Bash(a)"}, sdk.ScopeProject) == nil {
		t.Error("a damaged file was replaced")
	}
}

// subAgent is a child of the fixture's session.
type subAgent struct{ *sdktest.Session }

func (subAgent) ID() string { return "agent" }

func (subAgent) Header() sdk.Header {
	return sdk.Header{ID: "agent", Kind: sdk.KindAgent, Parent: "test"}
}

func (s subAgent) State() (sdk.State, error) { return sdk.State{Header: s.Header()}, nil }

func TestSubAgentInheritsParentPolicy(t *testing.T) {
	f := loadFixture(t)
	req := f.newBashRequest()
	req.Session = subAgent{loadFixture(t).Session}
	requireNoError(t, f.Policies[0].AddAllowRules(t.Context(), req.Session, f.assertPermission(ask, req).Rules,
		sdk.ScopeSession))
	f.assertPermission(allow, req)
	f.assertPermission(allow, f.newBashRequest())
	f.grantForNewTurn(sdk.TemporaryRules{Deny: []string{"Bash(go *)"}})
	f.assertPermission(deny, req)
	req.Subjects.Commands = []string{"touch a"}
	f.runCommand("/mode acceptEdits")
	f.assertPermission(allow, req)
	f.runCommand("/mode plan")
	f.assertPermission(deny, req)
}

func (f fixture) grantForNewTurn(temporary sdk.TemporaryRules) {
	f.startTurn()
	requireNoError(f.t, f.getService().GrantForTurn(f.Session, temporary))
}

func TestTemporaryRulesOutsideTurnAreDiscarded(t *testing.T) {
	f, temporary := loadFixture(t), sdk.TemporaryRules{Allow: []string{"Bash(", "Bash(go test *)"}}
	request := f.newBashRequest()
	request.TemporaryRules = temporary
	if actual, _ := f.Policies[0].Decide(t.Context(), request); actual.Permission != allow {
		t.Errorf("with temporary rules, decision = %+v", actual)
	}
	requireNoError(t, f.getService().GrantForTurn(f.Session, temporary))
	f.assertPermission(ask, f.newBashRequest())
}

func TestTemporaryRulesExpireWithTurn(t *testing.T) {
	f := loadFixture(t)
	temporary := sdk.TemporaryRules{Allow: []string{"Bash(go test *)"}}
	f.grantForNewTurn(temporary)
	f.assertPermission(allow, f.newBashRequest())
	requireNoError(t, f.Hooks[0].AfterTurn(t.Context(), f.Session, sdk.TurnEnd{}))
	f.assertPermission(ask, f.newBashRequest())
	requireNoError(t, f.getService().GrantForTurn(f.Session, temporary)) // from a tool that outlived its turn
	f.startTurn()
	f.assertPermission(ask, f.newBashRequest())
	if f.getService().GrantForTurn(f.Session, sdk.TemporaryRules{Allow: []string{"*"}}) == nil {
		t.Error("GrantForTurn accepted an allow rule for every tool")
	}
}

func TestServiceMatchesRuleAgainstToolUse(t *testing.T) {
	f := loadFixture(t)
	use := sdk.ToolUse{Tool: "Bash", Inspection: f.newCommandRequest("ls && env git push").Inspection}
	for rule, expected := range map[string]bool{
		"Bash(git *)": true, "Bash": true, "Bash(rm *)": false, "Edit(*.go)": false,
	} {
		if actual, err := f.getService().Matches(rule, use); actual != expected || err != nil {
			t.Errorf("%s: %v, %v", rule, actual, err)
		}
	}
	if _, err := f.getService().Matches("Bash(", use); err == nil {
		t.Error("Matches accepted a malformed rule")
	}
}

func TestRulesScreenRemovesLearnedRule(t *testing.T) {
	f := loadFixture(t, withListSetting(denyKey, "Bash(rm *)"))
	f.addRule("Bash(go test *)")
	outcome, err := f.Run("/permissions", sdk.Capabilities{CanOpenScreens: true})
	requireNoError(t, err)
	screen := f.Open(*outcome.Effects[0].OpenScreen)
	assertContains(t, screen.Scene.View.PlainText(), "deny Bash(rm *)", "allow Bash(go test *)", "this session")
	screen.Submit("0")
	assertContains(t, screen.Scene.View.PlainText(), "is defined in test")
	screen.Submit("1")
	screen.Press("esc")
	f.assertPermission(allow, f.newBashRequest())
	screen.Submit("1")
	screen.Press("y")
	f.assertPermission(ask, f.newBashRequest())
	if _, err := f.Run("/permissions forget Bash(rm *)", sdk.Capabilities{}); err == nil {
		t.Error("/permissions forget accepted a rule from the settings")
	}
}
