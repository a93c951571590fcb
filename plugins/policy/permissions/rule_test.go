package permissions

import (
	"encoding/json"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

func TestPathPatternsMatchMoreBroadlyInDenyRules(t *testing.T) {
	for _, testCase := range []struct {
		pattern                      string
		matchedByBoth, matchedByDeny string // paths that both kinds of rule match, and that only a deny rule matches
		unmatched                    string
	}{
		{"./a", "a a/b", "", "x/a ab"},
		{"a", "a x/a x/a/b", "", "ab ../a"},
		{"*.go", "a.go x/a.go", "", "a.goo ../a.go"},
		{"src/**", "src/a src/x/a", "x/src/a", "srcs/a"},
		{"src/*", "src/a", "src/x/a", "a"},
		{"build/", "build/a x/build/a", "", "builds/a"},
		{"./**/*.{md,txt}", "a.md x/y/a.txt", "", "a.go"},
		{"~/notes/**", "../notes/a", "", "notes/a"},
		{"../lib/*.c", "../lib/a.c", "", "lib/a.c"},
		{"//opt/weft-test/**", "/opt/weft-test/a", "", "opt/weft-test/a"},
		{"/docs/**", "docs/a", "/docs/a", "x/docs/a"},
	} {
		rule := "Edit(" + testCase.pattern + ")"
		allowing := loadFixture(t, withFlag(allowKey, `["`+rule+`"]`))
		denying := loadFixture(t, withMode(modeBypass), withListSetting(denyKey, rule))
		check := func(paths string, allowed, denied sdk.Permission) {
			for path := range strings.FieldsSeq(paths) {
				allowing.assertPermission(allowed, allowing.newWriteRequest(path))
				denying.assertPermission(denied, denying.newWriteRequest(path))
			}
		}
		check(testCase.matchedByBoth, allow, deny)
		check(testCase.matchedByDeny, ask, deny)
		check(testCase.unmatched, ask, allow)
	}
}

func TestPathRulesResolveSymlinks(t *testing.T) {
	f := loadFixture(t, withListSetting(allowKey, "Edit(./src/**)", "Edit(./out/**)"),
		withListSetting(denyKey, "Read(./vault/**)"), withListSetting(askKey, "Read(notes.txt)"))
	f.runShell("mkdir src real ../away; ln -s real vault; ln -s ../a src/a; ln -s ../away out")
	f.assertPermission(ask, f.newWriteRequest("src/a"))
	f.assertPermission(ask, f.newWriteRequest("out/a"))
	f.assertPermission(deny, f.newReadRequest("Read", "real/a"))
	f.assertPermission(deny, f.newWriteRequest("vault/a"))
	f.assertPrompt("", f.newReadRequest("Read", "src/notes.txt"))
	f.assertPermission(allow, f.newWriteRequest("src/notes.txt"))
}

func TestDenyRuleAppliesInSubdirectory(t *testing.T) {
	f := loadFixture(t, withListSetting(denyKey, "Read(./vault.txt)"), func(r *sdk.Registrar) { r.Workspace.Dir += "/src" })
	f.assertPermission(deny, f.newReadRequest("Read", "../vault.txt"))
}

func TestSecretFilesNeedApproval(t *testing.T) {
	f := loadFixture(t, withMode(modeAcceptEdits), withListSetting(allowKey, "Grep", "Read(./**)", "Read(.env.test)"))
	f.runShell("git init -q; mkdir -p test venv/.env; touch test/server.key; git add test; ln -s .env alias")
	mayRead := f.Policies[0].NewReadFilter(f.newReadRequest("Grep", "."))
	for path := range strings.FieldsSeq(".env a/.ENV.local prod.env alias id_rsa tls/server.key .npmrc " +
		"credentials.json .ssh/config") {
		f.assertPrompt("", f.newReadRequest("Read", path))
		f.assertPrompt("", f.newReadRequest("Grep", path))
		f.assertPrompt("", f.newWriteRequest(path))
		path = f.Workspace.Abs(path)
		if mayRead(path) || !f.Policies[0].NewReadFilter(f.newReadRequest("Grep", path))(path) {
			t.Errorf("a search must show %s only if it was approved by name", path)
		}
	}
	for path := range strings.FieldsSeq(".env.example id_rsa.pub credentials.go test/server.key venv/.env .env.test") {
		f.assertPermission(allow, f.newReadRequest("Read", path))
		if !mayRead(f.Workspace.Abs(path)) {
			t.Errorf("a search omits %s", path)
		}
	}
}

func TestRulesExcludeFilesFromSearches(t *testing.T) {
	f := loadFixture(t, withMode(modeBypass), withListSetting(denyKey, "Read(*.db)"),
		withListSetting(askKey, "Read(./private/**)"))
	f.createSymlink("alias", "a.db")
	all := f.Policies[0].NewReadFilter(f.newReadRequest("Grep", "."))
	private := f.Policies[0].NewReadFilter(f.newReadRequest("Grep", "private"))
	abs := f.Workspace.Abs
	if all(abs("alias")) || all(abs("private/a")) || !all(abs(".env")) || !private(abs("private/a")) ||
		private(abs("private/a.db")) {
		t.Error("a search includes a denied file, or omits a file that the user approved")
	}
}

type fakeTrust struct{ sdk.Trust }

func (fakeTrust) Covers(path string) bool { return strings.HasSuffix(path, "/check.sh") }

func TestTrustedFilesAreProtected(t *testing.T) {
	f := loadFixture(t, withMode(modeAcceptEdits), sdktest.WithService(string(sdk.TrustService), fakeTrust{}))
	f.assertPrompt("", f.newWriteRequest("check.sh"))
	f.assertPermission(allow, f.newWriteRequest("other.sh"))
}

func TestAdditionalAndSharedDirectoriesAreReadable(t *testing.T) {
	f := loadFixture(t, withMode(modeAcceptEdits), withFile(t, "../lib/a", ""), withFlag(dirsKey, `["../lib", "../typo"]`))
	assertContains(t, f.getNotifications(), "typo is not a directory")
	f.assertPermission(allow, f.newWriteRequest("../lib/b"))
	f.assertPrompt("", f.newWriteRequest("../lib/.git/config"))
	f.assertPermission(allow, f.newCommandRequest("grep -r a ../lib"))

	f.createSymlink("skill", "../private")
	f.getService().(services.ReadableDirSharer).AddReadableDirs(func() []string {
		return []string{f.Workspace.Abs("../skills/a"), f.Workspace.Abs("skill")}
	})
	f.assertPermission(allow, f.newReadRequest("Read", "../skills/a/SKILL.md"))
	f.assertPermission(ask, f.newWriteRequest("../skills/a/SKILL.md"))
	f.assertPermission(ask, f.newReadRequest("Read", "skill/a"))
}

func (f fixture) newFetchRequest(address string) sdk.PolicyRequest {
	return f.newRequest("WebFetch", sdk.Traits{Trusted: true, ReadOnly: true}, sdk.Subjects{URLs: []string{address}})
}

func TestDomainRulesMatchHosts(t *testing.T) {
	f := loadFixture(t, withListSetting(allowKey, "WebFetch(domain:A.com)", "WebFetch(domain:*.b.com)",
		"WebFetch(domain:c.*)"), withListSetting(denyKey, "WebFetch(domain:bad.b.com)"))
	for host, expected := range map[string]sdk.Permission{
		"a.com": allow, "A.COM.:8080": allow, "x.y.b.com": allow, "c.org": allow, "bad.b.com.": deny,
		"x.a.com": ask, "b.com": ask, "c.evil.org": ask, "a.com@evil.org": ask, "ｂad.b.com": ask,
	} {
		f.assertPermission(expected, f.newFetchRequest("https://"+host+"/a"))
	}
	f.assertPrompt("WebFetch(domain:d.org)", f.newFetchRequest("https://d.org/a?b"))
	if !f.getService().NamesHost(f.Session, "a.com") || f.getService().NamesHost(f.Session, "x.b.com") {
		t.Error("only a rule without a wildcard names a host")
	}
}

func TestDenyRulesMatchNamesAndInputFields(t *testing.T) {
	f := loadFixture(t, withListSetting(denyKey, "Task(Explore)", "Skill(deploy *)", "Bash(run_in_background:true)",
		"Bash(timeout:*)", "mcp__db__query(DROP *)"), withMode(modeBypass))
	newNamedRequest := func(tool, name string) sdk.PolicyRequest {
		return f.newRequest(tool, sdk.Traits{Trusted: true, SessionOnly: true}, sdk.Subjects{Names: []string{name}})
	}
	f.assertPermission(deny, newNamedRequest("Agent", "Explore"))
	f.assertPermission(allow, newNamedRequest("Agent", "Plan"))
	f.assertPermission(deny, newNamedRequest("Skill", "deploy prod"))
	f.assertPermission(allow, newNamedRequest("Skill", "deployment"))
	f.assertPermission(ask, f.newMCPRequest("mcp__db__query"))
	req := f.newBashRequest()
	req.Input = json.RawMessage(`{"run_in_background": false, "timeout": 5}`)
	f.assertPermission(allow, req)
	req.Input = json.RawMessage(`{"run_in_background": true}`)
	f.assertPermission(deny, req)
}

func TestDeniesToolRequiresRuleWithoutPattern(t *testing.T) {
	deniesTool := loadFixture(t, withListSetting(denyKey, "Bash(*)", "Edit(*)", "mcp__db")).Policies[0].DeniesTool
	if !deniesTool("Bash") || !deniesTool("mcp__db__query") || deniesTool("Edit") {
		t.Error("only a deny rule for every call disables a tool")
	}
}

type fakeHealth struct{ sdk.Health }

func (fakeHealth) Tools() []string { return []string{"Bash", "Write"} }

func TestIneffectiveRulesAreReported(t *testing.T) {
	f := loadFixture(t, sdktest.WithService(string(sdk.HealthService), fakeHealth{}),
		withListSetting(denyKey, "bash(rm *)", "mcp__db", "*"), withListSetting(allowKey, "Write(docs/**)", "Bash"),
		withFile(t, ".claude/settings.json", `{"permissions": {"deny": ["NotebookEdit"]}}`))
	assertContains(t, f.getNotifications(), "bash(rm *)", "did you mean Bash?", "Write(docs/**) (test) allows nothing")
	if strings.Count(f.getNotifications(), "\n") != 2 {
		t.Errorf("expected two notifications:\n%s", f.getNotifications())
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"Bash(git * main)", "Read(//a/**/{b,c})", "Edit(~/[a-)",
		"WebFetch(domain:*.a.com:80)", "mcp__a__*", "X(a:b)"} {
		f.Add(seed)
	}
	loaded := loadFixture(f)
	p := loaded.getService().(service).plugin
	f.Fuzz(func(t *testing.T, text string) {
		for _, from := range []ruleSource{{isAllow: true}, {isDeny: true}} {
			r, err := p.parseRule(text, from)
			if err != nil {
				continue
			}
			if from.isAllow && r.matchesTool("mcp__later__tool") && !strings.Contains(text, "mcp__later") {
				t.Errorf("%q allows the tool of a server that it does not name", text)
			}
			for _, req := range []sdk.PolicyRequest{loaded.newCommandRequest("git $x | cat a"),
				loaded.newWriteRequest("a/b"), loaded.newFetchRequest("https://a.com")} {
				p.parseCall(req).matchRule(r)
			}
		}
	})
}
