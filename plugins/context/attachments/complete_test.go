package attachments

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/walk"
)

func listCompletions(t testing.TB, p *sdktest.LoadedPlugin, query string) (paths []string) {
	t.Helper()
	found, err := p.Commands[0].Complete(t.Context(), sdk.CommandContext{Args: query})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range found {
		paths = append(paths, c.Args)
	}
	return paths
}

func TestCompletionRanksMatchingPaths(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile(".gitignore", "build/\n")
	for _, name := range []string{
		".git/HEAD", "build/recipe.o", "deep/er/Recipe.txt", "deep/recipes_old.txt",
		"re/ci/pe.go", "my notes.md", "line\nbreak", "~/far/away.txt",
		"e\u0301te\u0301/x",
	} {
		p.WriteFile(name, "")
	}
	outsideDir := p.Workspace.Abs("~/far")
	for query, expected := range map[string]string{
		"":                 "re/|deep/|e\u0301te\u0301/|my notes.md|.gitignore",
		"été/x":            "e\u0301te\u0301/x",
		"recipe":           "deep/er/Recipe.txt|deep/recipes_old.txt|re/ci/pe.go",
		"deep/":            "deep/|deep/er/|deep/recipes_old.txt|deep/er/Recipe.txt",
		"./d/e/RCP":        "deep/er/Recipe.txt",
		"notes:10-20":      "my notes.md:10-20",
		"notes#L":          "my notes.md#L",
		`"my no`:           "my notes.md",
		"build/r":          "build/recipe.o",
		"~/fa":             "~/far/",
		"../far/":          "../far/away.txt",
		outsideDir + "/aw": outsideDir + "/away.txt",
		"HEAD":             "",
		"break":            "",
		"/no/such/":        "",
	} {
		if actual := strings.Join(listCompletions(t, p, query), "|"); actual != expected {
			t.Errorf("%q gives %q, expected %q", query, actual, expected)
		}
	}
}

func TestIndexRefreshesAndExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plugin := New()
		p := sdktest.Load(t, plugin)
		for i := range 2 * maxCompletions {
			p.WriteFile(fmt.Sprint("old", i), "")
		}
		if actual := listCompletions(t, p, "old"); len(actual) != maxCompletions {
			t.Errorf("%d completions", len(actual))
		}
		p.WriteFile("new", "")
		if actual := listCompletions(t, p, "new"); !slices.Equal(actual, []string{"new"}) {
			t.Errorf("got %q", actual)
		}
		time.Sleep(2 * indexTTL) // on the fake clock
		plugin.index.mu.Lock()
		defer plugin.index.mu.Unlock()
		if plugin.index.entries != nil {
			t.Error("the index was not released after indexTTL")
		}
	})
}

func TestAttachSetsDraft(t *testing.T) {
	p := sdktest.Load(t, New())
	p.WriteFile("my notes.md", "")
	for args, expected := range map[string]string{"my notes.md:3": `@"my notes.md:3" `, `'my notes.md'`: `@'my notes.md' `} {
		if out, err := p.Run("/attach "+args, sdk.Capabilities{}); err != nil || *out.Effects[0].SetDraft != expected {
			t.Errorf("%s: %+v, %v", args, out, err)
		}
	}
	if _, err := p.Run("/attach nothing", sdk.Capabilities{}); err == nil {
		t.Error("/attach accepted a missing file")
	}
}

func TestCleanupDeletesOnlyExpiredPastes(t *testing.T) {
	p := sdktest.Load(t, New())
	old, recent := p.WriteFile("pastes/old.png", ""), p.WriteFile("pastes/recent.png", "")
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-2*pasteLifetime)); err != nil {
		t.Fatal(err)
	}
	deleteExpiredPastes(p.Workspace.Abs("pastes"), slog.New(slog.DiscardHandler))
	if actual := listCompletions(t, p, ".png"); !slices.Equal(actual, []string{p.Workspace.DisplayPath(recent)}) {
		t.Errorf("remaining pastes = %q", actual)
	}
}

func BenchmarkRank100000Paths(b *testing.B) {
	words := strings.Fields("server client internal components Session parser testdata vendor render storage")
	files := make([]walk.File, 100_000)
	for i := range files {
		files[i].Path = fmt.Sprintf(
			"packages/%s/src/%s/%s/%s_%s%d.ts", words[i/10000], words[i/1000%10], words[i/100%10], words[i/10%10], words[i%10], i,
		)
	}
	entries := buildEntries(files)
	for _, query := range []string{"s", "pars", "srvprs", "packages/src/render", "pcksrcts"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				rankMatches(context.Background(), entries, query)
			}
		})
	}
}
