package permissions

import (
	"path/filepath"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestEditsOfExternalOrProtectedPathsNeedApproval(t *testing.T) {
	withAcceptEdits, withEditRule := loadFixture(t, withMode(modeAcceptEdits)), loadFixture(t)
	withEditRule.assertPrompt("Edit(./**)", withEditRule.newWriteRequest("a"))
	withEditRule.addRule("Edit(./**)")
	withLegacyRule := loadFixture(t)
	withLegacyRule.addRule("Write") // as a session of an earlier version has it
	for _, f := range []fixture{withAcceptEdits, withEditRule, withLegacyRule} {
		f.WriteFile("src/main.go", "")
		f.WriteFile("../elsewhere/deep/a", "")
		f.createSymlink("up", "..")
		f.createSymlink("dangling", "../not-yet")
		f.createSymlink("deep", "../elsewhere/deep")
		f.createSymlink("climb", "deep/../a")
		f.createSymlink("loop", "loop")
		f.createSymlink("hooks", ".git/hooks")
		f.createSymlink(".claude", "agent-settings")
		f.createSymlink("src/.mcp.json", "servers.json")
		f.createSymlink("alias", "src")
		f.createSymlink("../door", "project")

		for _, path := range []string{"a", "new/folder/a", "alias/main.go", "up/project/a", ".gitignore", ".github/ci.yml"} {
			f.assertPermission(allow, f.newWriteRequest(path))
		}
		for _, path := range []string{
			"../a", "up/new/a", "dangling", "climb", "loop",
			".git/hooks/pre-commit", ".GIT/config", "vendor/lib/.git", ".weft/config.toml", ".mcp.json",
			"hooks/pre-commit", ".claude/settings.json", "agent-settings/settings.json", "src/.mcp.json",
			".agents/skills/a/SKILL.md", ".opencode/commands/a.md", ".pi/mcp.json",
		} {
			f.assertPermission(ask, f.newWriteRequest(path))
		}
		f.assertPrompt("", f.newWriteRequest(".git/config"))
		f.assertPrompt("", f.newReadRequest("Read", "deep/a"))
		f.assertPrompt("", f.newRequest("Write", sdk.Traits{Trusted: true}, sdk.Subjects{Writes: []string{"relative"}}))
	}
}

func TestWeftDirectoriesAreProtectedInHomeProject(t *testing.T) {
	f := loadFixture(t, withMode(modeAcceptEdits), func(r *sdk.Registrar) { r.Workspace.Root = r.Workspace.Home })
	f.assertPermission(allow, f.newWriteRequest("~/notes.txt"))
	f.assertPrompt("", f.newWriteRequest(filepath.Join(f.Workspace.ConfigDir, "config.toml")))
	f.assertPrompt("", f.newWriteRequest(filepath.Join(f.Workspace.DataDir, "sessions/a/journal.jsonl")))
}

func TestReadFilterAllowsOnlyApprovedPaths(t *testing.T) {
	assertReadable := func(f fixture, searched string, expected map[string]bool) {
		t.Helper()
		mayRead := f.Policies[0].NewReadFilter(f.newReadRequest("Grep", searched))
		for path, expected := range expected {
			if actual := mayRead(f.Workspace.Abs(path)); actual != expected {
				t.Errorf("searching %s, may read %s = %v", searched, path, actual)
			}
		}
	}
	f := loadFixture(t)
	artifactDir, _ := f.Session.ArtifactDir()
	for _, path := range []string{"a", "../lib/b", "../private"} {
		f.WriteFile(path, "")
	}
	f.createSymlink("same", "a")
	f.createSymlink("leak", "../private")
	f.createSymlink("lib", "../lib")
	f.createSymlink("../lib/leak", "../private")
	assertReadable(f, ".", map[string]bool{
		"a": true, "same": true, artifactDir + "/out": true, "leak": false, "lib/b": false,
	})
	assertReadable(f, "../lib", map[string]bool{"../lib/b": true, "../lib/leak": false})
	assertReadable(loadFixture(t, sdktest.WithSetting(allowKey, `["Grep"]`)), ".", map[string]bool{"../private": true})
	assertReadable(loadFixture(t, withMode(modeBypass)), ".", map[string]bool{"../private": true})
}

func BenchmarkDecideEdit(b *testing.B) {
	f := loadFixture(b, withMode(modeAcceptEdits))
	req := f.newWriteRequest(f.WriteFile("src/parser/read.go", ""))
	for b.Loop() {
		f.assertPermission(allow, req)
	}
}

func BenchmarkReadFilter(b *testing.B) {
	f := loadFixture(b)
	path, mayRead := f.WriteFile("src/parser/read.go", ""), f.Policies[0].NewReadFilter(f.newReadRequest("Grep", "."))
	for b.Loop() {
		mayRead(path)
	}
}

func TestSearchDetectsNewSymlinksAndSecrets(t *testing.T) {
	f := loadProjectFixture(t, withListSetting(denyKey, "Read(./src/vault)"))
	f.runShell(`mkdir src/vault; touch -t 202001010000 src`)
	mayRead := func(path string) bool {
		return f.Policies[0].NewReadFilter(f.newReadRequest("Grep", "."))(f.Workspace.Abs(path))
	}
	if !mayRead("src/b.go") || mayRead("src/vault") {
		t.Error("the filter returned the wrong result for a regular directory")
	}
	f.runShell(`ln -sf ../../outside.txt src/b.go; touch src/.env`)
	if mayRead("src/b.go") || mayRead("src/.env") {
		t.Error("the directory's stale listing was used")
	}
}
