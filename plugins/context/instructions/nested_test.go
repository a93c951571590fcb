package instructions

import (
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// appendCall appends one reply with a finished call.
func appendCall(p *sdktest.LoadedPlugin, subjects sdk.Subjects) {
	p.Session.Append(
		sdk.Frame{Reply: &sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockCall, CallID: "c", Tool: "AnyTool"}}}},
	)
	p.Session.Append(sdk.Frame{At: time.Now(), CallStart: &sdk.CallStart{CallID: "c", Subjects: subjects}})
	p.Session.Append(sdk.Frame{CallEnd: &sdk.CallEnd{CallID: "c"}})
}

func appendRead(p *sdktest.LoadedPlugin, path string) {
	appendCall(p, sdk.Subjects{Reads: []string{p.Workspace.Abs(path)}})
}

// assertNestedSent checks what the next request would add, and adds it as the kernel does.
func assertNestedSent(t *testing.T, p *sdktest.LoadedPlugin, expected string) {
	t.Helper()
	text := p.Contribute(nestedContext)
	if actual := extractFileTexts(text); actual != expected {
		t.Errorf("sent %q, expected %q", actual, expected)
	}
	if text != "" {
		p.Session.Append(sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: pluginID + "/" + nestedContext, Text: text}})
	}
}

func writeAll(p *sdktest.LoadedPlugin, files map[string]string) {
	for path, text := range files {
		p.WriteFile(path, text)
	}
}

func TestNestedFilesAreSentOncePerContext(t *testing.T) {
	p := sdktest.Load(t, New())
	writeAll(p, map[string]string{
		"AGENTS.md": "root", "a/AGENTS.md": "a", "a/CLAUDE.md": "root",
		"a/b/CLAUDE.md": "b", "c/AGENTS.md": "c", "d/AGENTS.md": "d",
		"node_modules/x/AGENTS.md": "foreign", "~/outside/AGENTS.md": "outside",
	})
	abs := func(path string) []string { return []string{p.Workspace.Abs(path)} }
	for _, step := range []struct {
		subjects sdk.Subjects
		expected string
	}{
		{sdk.Subjects{}, ""}, // as in a journal that predates subjects
		{sdk.Subjects{Reads: abs("a/b/x.go")}, "a|b"},
		{sdk.Subjects{Reads: abs("a")}, ""},
		{sdk.Subjects{Commands: []string{"cd ../c && cat y.go"}, Dir: p.Workspace.Abs("a")}, "c"},
		{sdk.Subjects{Writes: abs("d/new/z.go")}, "d"},
		{sdk.Subjects{Reads: abs("node_modules/x/i.js")}, ""},
		{sdk.Subjects{Reads: abs("~/outside/x")}, ""},
	} {
		appendCall(p, step.subjects)
		assertNestedSent(t, p, step.expected)
	}
	for _, text := range []string{"edited", "a"} {
		p.WriteFile("a/AGENTS.md", text)
		appendRead(p, "a/b/x.go")
		assertNestedSent(t, p, text)
	}

	state, err := p.Session.State()
	requireNoError(t, err)
	appendRead(p, "c/y.go")
	appendRead(p, "d/z.go")
	p.Session.Append(sdk.Frame{Compaction: &sdk.Compaction{SummarizedSeq: state.Generation, Summary: "so far"}})
	assertNestedSent(t, p, "c|d")
	assertNestedSent(t, p, "")
}

func TestPathRulesLoadOnMatchingAccess(t *testing.T) {
	p := sdktest.Load(t, New())
	writeAll(p, map[string]string{
		".claude/rules/always.md":  "---\ndescription: x\n---\nalways",
		".claude/rules/web/ts.md":  "---\r\npaths:\r\n  - \"src/**/*.{ts,tsx}\"\r\n---\r\nts",
		".claude/rules/docs.md":    "---\npaths: docs/, **/*.{md,rst}\n---\ndocs",
		"~/.claude/rules/go.md":    "---\npaths: [\"**/*.go\"]\n---\ngo",
		"lib/.claude/rules/lib.md": "lib",
	})
	assertFilesSent(t, p, "always")
	for _, step := range [][2]string{{"x.ts", ""}, {"src/a/x.tsx", "ts"}, {"a/b.rst", "docs"}, {"lib/x.go", "go|lib"}} {
		appendRead(p, step[0])
		assertNestedSent(t, p, step[1])
	}
}

func TestCollectionIncludesFilesOfOtherAgents(t *testing.T) {
	p := sdktest.Load(t, New())
	writeAll(p, map[string]string{
		"~/.codex/AGENTS.md": "codex", "AGENTS.md": "replaced", "AGENTS.override.md": "override",
		".claude/CLAUDE.md": "<!-- a\nnote -->\nkept\n```\n<!-- code -->\n```", "CLAUDE.local.md": "<!-- open",
	})
	const project = "|override|kept\n```\n<!-- code -->\n```|<!-- open"
	assertFilesSent(t, p, "codex"+project)
	p.WriteFile("~/.claude/CLAUDE.md", "claude")
	assertFilesSent(t, p, "claude"+project)
	p.WriteFile("~/config/AGENTS.md", "own")
	assertFilesSent(t, p, "own"+project)
}

func TestImportsAreLimitedByDepthAndProject(t *testing.T) {
	p := sdktest.Load(t, New())
	writeAll(p, map[string]string{
		"CLAUDE.md": "@docs/1.md @~/private.md `@code.md`", "code.md": "code", "~/private.md": "private",
		"docs/1.md": "@2.md @../CLAUDE.md", "docs/2.md": "@3.md",
		"docs/3.md": "@4.md", "docs/4.md": "@5.md", "docs/5.md": "too far",
	})
	assertFilesSent(t, p, "@docs/1.md @~/private.md `@code.md`|@2.md @../CLAUDE.md|@3.md|@4.md|@5.md")
	assertNotification(t, p, "outside the project")
	p.WriteFile("~/config/AGENTS.md", "@~/private.md")
	if text := extractFileTexts(p.Contribute("files")); !strings.HasPrefix(text, "@~/private.md|private|") {
		t.Errorf("sent %q", text)
	}
}

func TestImportCycleTerminates(t *testing.T) {
	p := sdktest.Load(t, New())
	writeAll(p, map[string]string{agentsFileName: "@CLAUDE.md", claudeFileName: "@AGENTS.md"})
	assertFilesSent(t, p, "")
}

func BenchmarkNestedContextAfter3000Calls(b *testing.B) {
	p := sdktest.Load(b, New())
	writeAll(p, map[string]string{"AGENTS.md": strings.Repeat("Run the tests before you commit.\n", 250), "a/b/x.go": ""})
	for range 3000 {
		appendRead(p, "a/b/x.go")
	}
	for b.Loop() {
		p.Contribute(nestedContext)
	}
}
