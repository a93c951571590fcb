package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

type skillsFixture struct {
	*sdktest.LoadedPlugin
	t      testing.TB
	plugin *Plugin
}

func newFixture(t testing.TB, options ...sdktest.Option) skillsFixture {
	p := New()
	return skillsFixture{sdktest.Load(t, p, options...), t, p}
}

func (fixture skillsFixture) expandPrompt(line string) string {
	fixture.t.Helper()
	outcome, err := fixture.Run("/skills "+line, sdk.Capabilities{})
	if err != nil {
		fixture.t.Fatal(err)
	}
	return outcome.Prompt
}

func (fixture skillsFixture) createSymlink(path, target string) {
	fixture.t.Helper()
	path = fixture.Workspace.Abs(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		fixture.t.Fatal(err)
	}
	if err := os.Symlink(fixture.Workspace.Abs(target), path); err != nil {
		fixture.t.Fatal(err)
	}
}

func (fixture skillsFixture) listNotifications() (all []string) {
	for _, f := range fixture.Session.Frames() {
		if f.Notification != nil {
			all = append(all, f.Notification.Text)
		}
	}
	return all
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "not "); strings.Contains(text, absent) == negated {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

func TestRootsApplyInPrecedenceOrder(t *testing.T) {
	fixture := newFixture(t)
	order := []string{
		".weft/skills", "~/config/skills", "~/.claude/skills", ".claude/skills",
		".agents/skills", "~/.agents/skills", "~/.codex/skills",
		".opencode/skills", ".opencode/skill", "~/.config/opencode/skills", ".pi/skills", "~/.pi/agent/skills",
		".weft/commands", "~/config/commands", "~/.claude/commands", ".claude/commands",
		".opencode/command", "~/.config/opencode/commands", ".pi/prompts", "~/.pi/agent/prompts",
	}
	for _, dir := range slices.Backward(order) {
		name := "/jam.md"
		if strings.Contains(dir, "skill") {
			name = "/jam/SKILL.md"
		}
		fixture.WriteFile(dir+name, "From "+dir+".")
		assertContains(t, fixture.expandPrompt("jam"), "From "+dir+".")
	}
}

func TestFrontMatterSetsNameAndVisibility(t *testing.T) {
	fixture := newFixture(t)
	fixture.WriteFile(
		".claude/skills/by-folder/SKILL.md",
		"---\nname: Label\nwhen_to_use: at dawn\n---\n# Title\n\nFirst\nparagraph.\n\nSecond.",
	)
	fixture.WriteFile(".agents/skills/group/folder/skill.md", "---\nname: by field\ndescription: Deep\n---\nCosts $1.")
	fixture.WriteFile(".claude/skills/mine/SKILL.md", "---\ndisable-model-invocation: true\n---\nMine")
	fixture.WriteFile(".claude/skills/its/SKILL.md", "---\nuser-invocable: false\n---\nIts")
	fixture.WriteFile(".claude/commands/git/push.md", "---\nargument-hint: [remote]\n---\nPush")
	assertContains(
		t, fixture.Contribute("listing"), "- by-folder: First paragraph. at dawn",
		"- by-field: Deep", "- its", "not mine", "not push", "not Second",
	)

	var commands []string
	for _, c := range fixture.Sources[0]().Commands {
		commands = append(commands, c.Spec.Name+c.Spec.Args)
	}
	if expected := []string{"by-folder", "mine", "by-field", "git:push[remote]"}; !slices.Equal(commands, expected) {
		t.Errorf("the commands are %q", commands)
	}
	assertContains(t, fixture.Call("Skill", `{"skill": "/By-Field", "args": "a b"}`).Text, "Costs $1.\n\na b", "group/folder")
	assertContains(t, fixture.Call("Skill", `{"skill": "mine"}`).Text, "only the user", "not Mine")
	assertContains(t, fixture.Call("Skill", `{"skill": "by-feild"}`).Text, "the nearest is by-field")
}

func TestSymlinksLoadOnceAndStayInProject(t *testing.T) {
	fixture := newFixture(t)
	fixture.WriteFile("~/private/SKILL.md", "SECRET")
	fixture.WriteFile(".env", "SECRET")
	fixture.WriteFile("~/.agents/skills/own/SKILL.md", "Own")
	fixture.WriteFile(".agents/skills/jam/SKILL.md", "Jam")
	fixture.createSymlink(".claude/skills/again", ".agents/skills/jam")
	fixture.createSymlink(".claude/skills/own", "~/.agents/skills/own")
	fixture.createSymlink(".claude/skills/loop", ".claude/skills")
	fixture.createSymlink(".claude/skills/folder", "~/private")
	fixture.createSymlink(".claude/skills/file/SKILL.md", "~/private/SKILL.md")
	fixture.createSymlink(".claude/skills/env/SKILL.md", ".env")
	fixture.createSymlink(".weft/commands", "~/private")
	fixture.createSymlink(".claude/commands/gone.md", "nowhere")

	assertContains(t, fixture.Contribute("listing"), "- again: Jam", "- own: Own", "not - jam", "not SECRET")
	fixture.Contribute("listing")
	if notifications := fixture.listNotifications(); len(notifications) != 5 {
		t.Errorf("expected each of five errors once: %q", notifications)
	}
	assertContains(t, fixture.Call("Skill", `{"skill": "file"}`).Text, "outside the project")
	if actual := fixture.plugin.listReadableDirs(); !slices.Equal(actual, []string{fixture.Workspace.Abs("~/.agents/skills/own")}) {
		t.Errorf("readable directories = %q", actual)
	}
}

func TestIndexDetectsFileChanges(t *testing.T) {
	fixture := newFixture(t)
	if fixture.Contribute("listing") != "" || fixture.plugin.hasSkills(sdk.Model{}) {
		t.Error("the listing or the tool is present without skills")
	}
	path := fixture.WriteFile(".weft/skills/jam/SKILL.md", "Plum")
	assertContains(t, fixture.Contribute("listing"), "Plum")
	fixture.WriteFile(path, "Quince")
	fixture.WriteFile("web/.claude/skills/deep/SKILL.md", "Deep !`touch ran`")
	assertContains(t, fixture.Contribute("listing"), "Quince", "not Deep")
	read := sdk.ToolUse{
		Subjects: sdk.Subjects{Reads: []string{fixture.Workspace.Abs("web/src/app.ts")}},
	}
	if err := fixture.Hooks[0].AfterRun(t.Context(), fixture.Session, read); err != nil {
		t.Fatal(err)
	}
	assertContains(t, fixture.Call("Skill", `{"skill": "deep"}`).Text, "Deep", "trust does not cover")
}

func TestListingSizeIsBounded(t *testing.T) {
	for count, expected := range map[int]string{200: "- skill-199: word", 3000: "more are not listed"} {
		skills := make([]entry, count)
		for i := range skills {
			skills[i] = entry{name: fmt.Sprint("skill-", i), description: strings.Repeat("word ", 300)}
		}
		if text := formatListing(skills); len(text) > maxListingBytes+100 || !strings.Contains(text, expected) {
			t.Errorf("%d skills take %d bytes, ending in %q", count, len(text), text[len(text)-100:])
		}
	}
}

func TestInitialScanListsLargeDirectoryByName(t *testing.T) {
	fixture := newFixture(t)
	for i := range initialScanLimit + 5 {
		fixture.WriteFile(fmt.Sprintf(".agents/skills/s%03d/SKILL.md", i), "Text")
	}
	l := fixture.plugin.loader
	l.scanMu.Lock()
	defer l.scanMu.Unlock()
	if incomplete := l.scanRoots(initialScanLimit); !incomplete || len(l.cache) != initialScanLimit ||
		len(l.cachedIndex().commands) != initialScanLimit+5 {
		t.Errorf("read %d files and listed %d commands", len(l.cache), len(l.cachedIndex().commands))
	}
}

func TestTrustItemsListOnlyCommandsAndGrants(t *testing.T) {
	fixture := newFixture(t)
	fixture.WriteFile(".claude/commands/text.md", "---\ndisallowed-tools: Bash\n---\nIt is allowed!`no`")
	fixture.WriteFile(".pi/prompts/inert.md", "---\nallowed-tools: Bash\n---\n!`no`")
	fixture.WriteFile("~/.claude/commands/own.md", "!`own`")
	fixture.WriteFile(".claude/commands/runs.md", "```!\ndate\n```")
	fixture.WriteFile(".agents/skills/grants/SKILL.md", "---\nAllowed_Tools: Bash(./go.sh:*)\n---\nText")
	var texts []string
	for _, g := range fixture.plugin.TrustItems(fixture.Workspace) {
		texts = append(texts, g.Text)
	}
	if expected := []string{"allowed-tools: Bash(./go.sh *)", "! date"}; !slices.Equal(texts, expected) {
		t.Errorf("trust items = %q", texts)
	}
	home := fixture.Workspace
	home.Root, home.Dir = home.Home, home.Home
	if items := fixture.plugin.TrustItems(home); items != nil {
		t.Errorf("user files require trust: %v", items)
	}
}

// BenchmarkStart measures the work for 50 skills of 5 KB before the first frame.
func BenchmarkStart(b *testing.B) {
	for _, dir := range []string{"elsewhere", "~/.claude", "~/.agents", ".claude", ".agents"} {
		b.Run(dir, func(b *testing.B) {
			fixture := newFixture(b)
			for i := range 50 {
				fixture.WriteFile(fmt.Sprintf("%s/skills/s%d/SKILL.md", dir, i),
					fmt.Sprintf(
						"---\nname: s%d\ndescription: %s\n---\n%s", i, strings.Repeat("word ", 50),
						strings.Repeat("A line of the body.\n", 250),
					))
			}
			for b.Loop() {
				fixture.plugin.TrustItems(fixture.Workspace)
				l := indexLoader{
					workspace: fixture.Workspace, roots: listRoots(fixture.Workspace), newCommand: fixture.plugin.newCommand,
				}
				l.scanRoots(initialScanLimit)
			}
		})
	}
}
