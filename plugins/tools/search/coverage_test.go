package search

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

func runGit(t *testing.T, p *sdktest.LoadedPlugin, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Env = p.Workspace.Root, p.Workspace.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func TestTrackedFilesOverrideGitIgnoreRules(t *testing.T) {
	p := sdktest.Load(t, New())
	for _, path := range []string{"build/deep/tracked.go", "tracked.log", "hidden.min.js", "module/tracked.out"} {
		p.WriteFile(path, "needle")
	}
	runGit(t, p, "init")
	runGit(t, p, "add", ".")
	runGit(t, p, "-C", "module", "init")
	runGit(t, p, "-C", "module", "add", ".")
	for _, path := range []string{"build/untracked.go", "build/deep/untracked.go", "untracked.log", "module/untracked.out", "untracked.bak", "listed.swp"} {
		p.WriteFile(path, "needle")
	}
	p.WriteFile(".gitignore", "build/\n*.log\n")
	p.WriteFile("module/.gitignore", "*.out\n")
	p.WriteFile(".ignore", "*.min.js\n")
	p.WriteFile("~/.gitconfig", "[core]\nexcludesFile = ~/excludes\n")
	p.WriteFile("~/excludes", "*.bak\n")
	p.WriteFile("~/.config/git/ignore", "*.swp\n")
	assertResults(
		t,
		p,
		"Grep",
		searchCase{`{"pattern": "needle"}`, "build/deep/tracked.go\nlisted.swp\nmodule/tracked.out\ntracked.log", "4 files"},
	)
	assertResults(t, p, "Glob", searchCase{`{"pattern": "**/*.go"}`, "build/deep/tracked.go", "1 file"})
}

func TestGlobsMatchLiteralBracketsAndNormalForms(t *testing.T) {
	p := sdktest.Load(t, New())
	const page, slug, decomposed = "app/[lang]/(shop)/page.tsx", "app/[[...slug]]/[id].ts", "e\u0301te\u0301/re\u0301sume\u0301.md"
	for _, path := range []string{page, slug, decomposed, "café.txt"} {
		p.WriteFile(path, "needle")
	}
	assertResults(t, p, "Glob",
		searchCase{`{"pattern": "app/[lang]/(shop)/**/*.tsx"}`, page, "1 file"},
		searchCase{`{"pattern": "app/\\[lang\\]/**"}`, page, "1 file"},
		searchCase{`{"pattern": "**/[lang]/**/*.[jt]sx"}`, page, "1 file"},
		searchCase{`{"pattern": "**/{[[...slug]],other}/[id].ts"}`, slug, "1 file"},
		searchCase{`{"pattern": "[id].ts"}`, slug, "1 file"},
		searchCase{`{"pattern": "été/*résumé*"}`, decomposed, "1 file"},
		searchCase{`{"pattern": "cafe\u0301.*"}`, "café.txt", "1 file"})
	assertResults(t, p, "Grep",
		searchCase{`{"pattern": "needle", "glob": "app/[lang]/**"}`, page, "1 file"},
		searchCase{`{"pattern": "needle", "path": "été", "glob": "résumé.md"}`, decomposed, "1 file"})
}

func TestSkippedLinksAreNamed(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile("~/shared/a.py", "needle")
	requireNoError(t, os.Symlink("../shared", p.Workspace.Abs("common")))
	requireNoError(t, os.Symlink("../shared/a.py", p.Workspace.Abs("b.py")))
	assertResults(t, p, "Glob", searchCase{`{"pattern": "**/*.py"}`, "b.py" + formatLinkNote("common"), "1 file"})
	assertResults(t, p, "Grep",
		searchCase{`{"pattern": "needle"}`, "No matches." + formatLinkNote("b.py") + formatLinkNote("common"), "no files"},
		searchCase{`{"pattern": "needle", "path": "common"}`, "common/a.py", "1 file"})
}

func formatLinkNote(name string) string {
	return "\n[Not searched: " + name + ": symbolic link; pass it as path to search it.]"
}

func TestSearchStartsAtTheCallDir(t *testing.T) {
	p := sdktest.Load(t, New())
	outside, dir := p.WriteFile("a.go", "needle"), p.Workspace.Abs("web")
	p.WriteFile("web/b.go", "needle")
	for _, c := range []struct{ tool, input, expected string }{
		{"Glob", `{"pattern": "*.go"}`, "b.go"},
		{"Glob", `{"pattern": "../*.go"}`, outside},
		{"Grep", `{"pattern": "needle"}`, "b.go"},
		{"Grep", `{"pattern": "needle", "path": ".."}`, outside + "\nb.go"},
	} {
		tool, call := p.Prepare(c.tool, c.input)
		call.Dir = dir
		result, err := tool.Call(t.Context(), call)
		if err != nil || result.Text != c.expected+"\n[Paths are relative to the shell's directory, "+dir+".]" {
			t.Errorf("%s %s: actual %q, %v", c.tool, c.input, result.Text, err)
		}
	}
}

// namedEncoding is a FileReader that reports one encoding for every file.
type namedEncoding string

func (namedEncoding) Read(context.Context, sdk.Session, string, int, int) (sdk.ToolResult, error) {
	return sdk.ToolResult{}, nil
}
func (namedEncoding) RecordChange(sdk.Session, string, []byte, bool) error { return nil }
func (n namedEncoding) Encoding(sdk.Session, string, []byte) string        { return string(n) }

func TestGrepDecodesFiles(t *testing.T) {
	const polish = "ja\xbc\xf1 text\n"
	p := sdktest.Load(t, New())
	p.WriteFile("french", "caf\xe9 au lait\n")
	p.WriteFile("polish", polish)
	assertResults(
		t,
		p,
		"Grep",
		searchCase{`{"pattern": "lait", "output_mode": "content"}`, "french:1:café au lait", "1 match"},
		searchCase{
			`{"pattern": "café"}`,
			"french\n[Not searched: polish: no match when decoded as Windows-1252, which is a guess; set encoding to search it as another.]",
			"1 file",
		},
		searchCase{`{"pattern": "caf\\xe9", "path": "french"}`, "french", "1 file"},
		searchCase{`{"pattern": "jaźń", "encoding": "ISO-8859-2"}`, "polish", "1 file"},
	)

	p = sdktest.Load(t, New(), sdktest.WithService(string(services.FileReaderKey), namedEncoding("ISO-8859-2")))
	p.WriteFile("polish", polish)
	assertResults(t, p, "Grep", searchCase{`{"pattern": "jaźń"}`, "polish", "1 file"})
}

func TestLinkToUnreadableTargetIsNamed(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile("~/shared/a.py", "needle")
	requireNoError(t, os.Mkdir(p.Workspace.Abs("denied"), 0o700))
	requireNoError(t, os.Symlink("../shared", p.Workspace.Abs("common")))
	requireNoError(t, os.Symlink("../../shared", p.Workspace.Abs("denied/common")))
	p.MayRead = func(path string) bool { return path == p.Workspace.Root }
	assertResults(t, p, "Grep", searchCase{`{"pattern": "needle"}`, "No matches." + formatLinkNote("common"), "no files"})
	assertResults(t, p, "Glob", searchCase{`{"pattern": "**/*.py"}`, "No files match." + formatLinkNote("common"), "no files"})
}

func TestGitFailureIsReported(t *testing.T) {
	for name, options := range map[string][]sdktest.Option{
		"corrupt index": nil,
		"missing git":   {func(r *sdk.Registrar) { r.Workspace.Env = sdk.Env{"PATH=" + t.TempDir()} }},
	} {
		p := sdktest.Load(t, New(), options...)
		runGit(t, p, "init")
		p.WriteFile(".git/index", "corrupt")
		p.WriteFile(".gitignore", "*.log\n")
		p.WriteFile("src/tracked.log", "needle")
		for tool, input := range map[string]string{"Grep": `{"pattern": "needle"}`, "Glob": `{"pattern": "src/*.log"}`} {
			text := p.Call(tool, input).Text
			if strings.Count(text, "tracked files that match an ignore rule are omitted, because git failed") != 1 {
				t.Errorf("%s: %s returned %q", name, tool, text)
			}
		}
	}
}

func TestGrepSplitsCROnlyFileIntoLines(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile("f", "one\rtwo\r")
	assertResults(t, p, "Grep",
		searchCase{`{"pattern": "^two$", "output_mode": "content"}`, "f:2:two", "1 match"},
		searchCase{`{"pattern": "one\\rtwo"}`, "f", "1 file"})
}
