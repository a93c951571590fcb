package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func newTestLoader(t testing.TB, files map[string]string) *profileLoader {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	for path, text := range files {
		path = filepath.Join(home, path)
		err = os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return newProfileLoader(sdk.Workspace{Home: home, Root: home + "/p", Dir: home + "/p/sub", ConfigDir: home + "/config"})
}

func TestNearestProfileTakesPrecedence(t *testing.T) {
	profilePaths := []string{
		"p/sub/.weft/agents/explore.md", "p/.weft/agents/Explore.md", "p/.weft/agents/A.md", "config/agents/deep/x.md",
		"p/.claude/agents/x.MD", ".claude/agents/x.md",
	}
	for first := range profilePaths {
		files := map[string]string{}
		for _, path := range profilePaths[first:] {
			files[path] = "\ufeff---\r\nName: Explore\r\ndescription: from " + path + "\r\n---\r\nbody"
		}
		l := newTestLoader(t, files)
		found, err := l.findProfile("EXPLORE")
		if all := l.listProfiles(); err != nil || found.description != "from "+profilePaths[first] ||
			all[0].path != found.path || len(all) != len(builtInProfiles()) {
			t.Errorf("with %s first, found %q (%v) among %d", profilePaths[first], found.description, err, len(all))
		}
	}
}

func TestInvalidProfileFailsWithoutFallback(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                       "file is empty",
		"---\ntools: Read\nbody":                 "does not end",
		"---\nmaxTurns: few\n---\nx":             `maxTurns is "few"`,
		"---\nisolation: worktre\n---\nx":        `isolation is "worktre"`,
		"---\ntools:\n  write: false\n---\nx":    "not a list",
		strings.Repeat("x", maxFileBytes+1):      "larger than",
		"---\ndescription: \xff\xfd\n---\nx\x00": "not UTF-8",
	} {
		_, err := newTestLoader(t, map[string]string{"config/agents/general-purpose.md": text}).findProfile(generalPurpose)
		if err == nil || !strings.Contains(err.Error(), expected) ||
			!strings.Contains(err.Error(), "~/config/agents/general-purpose.md") {
			t.Errorf("%.40q gave %v, expected %q", text, err, expected)
		}
	}
}

func TestRestrictionAppliesInEverySpelling(t *testing.T) {
	for _, text := range []string{
		"<!-- note -->\n---\ntools: Read\n---", "\ufeff\r\n<!-- a\r\nb -->\r\n\r\n<!-- c --> ---\r\nTools: Read\r\n---",
		"# Reviewer\n\n---\nname: x\ntools: Read\n---", "// note\n---\ntools: Read\n---", "\u200b---\ntools: Read\n---",
		"---\nallowed-tools: Read\n---", "---\nallowedTools: [Read]\n---", "---\nALLOWED_TOOLS:\n- Read\n---",
		"---\ndisallowed_tools: Write\n---", "---\nreadonly: true\n---",
		"---\npermission-mode: Plan\n---", "---\n{tools: [Read]}\n---",
		"---\ndescription: |\n  Isolation: none\ntools: Read\n---\nExample:\n```\n---\nmaxTurns: 1\n---\n```",
	} {
		parsed := parseProfile("x.md", text+"\nbody")
		if parsed.err != nil || parsed.tools.allowsTool("Write") || !parsed.tools.allowsTool("Read") {
			t.Errorf("%q: tools = %+v, error = %v", text, parsed.tools, parsed.err)
		}
	}
}

func TestMalformedRestrictionRejectsProfile(t *testing.T) {
	for text, expected := range map[string]string{
		"A title\n---\ntools: Read\n---":            "outside the front matter",
		"tools: Read\n---":                          "outside the front matter",
		"—\ntools: Read\n—":                         "outside the front matter",
		"+++\ntools = ['Read']\n+++":                "outside the front matter",
		"```yaml\n---\ntools: Read\n---\n```":       "outside the front matter",
		"<!-- open\n---\ntools: Read\n---":          "outside the front matter",
		"---\nname: x\n---\ntools: Read\n---":       "outside the front matter",
		"---\nname: x\n  tools: Read\n---":          "not a top-level field",
		"---\nname: x\ntools = Read\n---":           "not a top-level field",
		"---\nname: x\ntools Read\n---":             "not a top-level field",
		"---\nname: x\nallowed tools: Read\n---":    "not a top-level field",
		"---\ntools: Read\nTools: Write\n---":       "sets tools 2 times",
		"---\ntool: Read\n---":                      `unknown key "tool"`,
		"---\ntolos: Read\n---":                     `unknown key "tolos"`,
		"---\nmaxTurn: 3\n---":                      `unknown key "maxturn"`,
		"---\nblocked-tools: Write\n---":            `unsupported key "blockedtools"`,
		"---\npermission:\n  edit: deny\n---":       `unsupported key "permission"`,
		"---\npermissionMode: read-only\n---":       `permissionMode is "read-only"`,
		"---\ntools:\n---":                          "has no value",
		"---\ndisallowedTools: Write; Edit\n---":    "not a tool name",
		"---\ndisallowedTools:\n  write: true\n---": "not a tool name",
	} {
		if err := parseProfile("x.md", text+"\nbody").err; err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: error = %v, expected %q", text, err, expected)
		}
	}
}

func TestProjectProfileCannotLinkToUserFiles(t *testing.T) {
	l := newTestLoader(t, map[string]string{"private.md": "private", "p/.claude/agents/README.md": "no profile"})
	if err := os.Symlink(l.workspace.Home+"/private.md", l.workspace.Root+"/.claude/agents/x.md"); err != nil {
		t.Fatal(err)
	}
	if all := l.listProfiles(); len(all) != len(builtInProfiles())+1 || all[0].err == nil || all[0].prompt != "" {
		t.Errorf("found %+v", all[0])
	}
}

func TestLoaderReloadsChangedFile(t *testing.T) {
	l := newTestLoader(t, map[string]string{"config/agents/x.md": "old"})
	l.listProfiles()
	if err := os.WriteFile(l.workspace.ConfigDir+"/agents/x.md", []byte("newer"), 0o600); err != nil {
		t.Fatal(err)
	}
	if found, err := l.findProfile("x"); err != nil || found.prompt != "newer" {
		t.Errorf("found %q, %v", found.prompt, err)
	}
}

func TestToolsetAppliesAllowAndDenyLists(t *testing.T) {
	all := strings.Fields("Read Edit Write apply_patch Bash TaskOutput Agent mcp__db__query mcp__dbx__query")
	for fields, expected := range map[string]string{
		"tools: read, Task":                                   "Read Agent",
		"tools: '*'\nallowed-tools: Read":                     "Read",
		"tools: Read, Write\nallowed-tools: Read, Bash":       "Read",
		"tools: Read\nallowed-tools: '*'":                     "Read",
		"tools: '*'\nallowed-tools: []":                       "",
		"tools: []":                                           "",
		"tools:\n  - Bash(git *)\n  - mcp__db":                "Bash TaskOutput mcp__db__query",
		"tools: '*'\ndisallowedTools: Write, mcp__*":          "Read Edit Bash TaskOutput Agent",
		"tools: Edit, Agent\ndisallowed-tools: Agent(Plan)":   "Edit apply_patch Agent",
		"permissionMode: plan\ndisallowedTools: mcp__db__*":   "Read Agent mcp__dbx__query",
		"permissionMode: bypassPermissions\ntools: MultiEdit": "Edit apply_patch",
	} {
		// A sub-agent's toolset is stored as JSON, which must preserve every restriction.
		var tools toolset
		stored, _ := json.Marshal(parseProfile("x.md", "---\n"+fields+"\n---\nbody").tools)
		if err := json.Unmarshal(stored, &tools); err != nil {
			t.Fatal(err)
		}
		actual := slices.DeleteFunc(slices.Clone(all), func(tool string) bool { return !tools.allowsTool(tool) })
		if strings.Join(actual, " ") != expected {
			t.Errorf("%q has %v, expected %s", fields, actual, expected)
		}
	}
}

func TestModelAliasResolvesToNewestVersion(t *testing.T) {
	ids := strings.Fields("a/claude-opus-4.9 a/claude-opus-4.10 a/claude-opus-5:batch claude-opus-4-20250514 claude-sonnet-5")
	if actual := findNewestModel("claude-opus", ids); actual != "a/claude-opus-4.10" ||
		findNewestModel("claude-haiku", ids) != "" {
		t.Errorf("opus is %q", actual)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ntools: Agent(b, c), [\nmaxTurns: 3\n---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		p := parseProfile("x.md", text)
		if p.tools.allowsAgent("b") && !p.tools.allowsTool(toolName) || p.err == nil &&
			(p.description == "" || p.maxTurns < 0) || strings.Contains(p.name, "\n") {
			t.Errorf("it parsed as %+v", p)
		}
	})
}

func BenchmarkLoad1000Profiles(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf(".claude/agents/a%d.md", i)] = fmt.Sprintf(
			"---\nname: a%d\ndescription: Does things\ntools: Read\n---\n%s", i, strings.Repeat("text ", 500),
		)
	}
	ws := newTestLoader(b, files).workspace
	b.Run("find", func(b *testing.B) {
		for b.Loop() {
			if _, err := newProfileLoader(ws).findProfile("a999"); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			newProfileLoader(ws).listProfiles()
		}
	})
}

func TestDetachedPatternIsRejected(t *testing.T) {
	p := parseProfile("x.md", "---\ntools: Read, Bash (git *)\n---\nbody")
	if p.err == nil || !strings.Contains(p.err.Error(), "pattern without a tool name") {
		t.Errorf("err = %v, tools = %q", p.err, p.tools.Only)
	}
}
