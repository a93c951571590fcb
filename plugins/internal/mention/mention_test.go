package mention

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func newTestWorkspace(t testing.TB, names ...string) sdk.Workspace {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return sdk.Workspace{Root: dir, Dir: dir, Home: dir}
}

func TestFindResolvesMentions(t *testing.T) {
	w := newTestWorkspace(
		t, "a.go", "b.com", "app/(home)/[id].ts", "my notes.md", "odd:7",
		"shot.png", "Screen 1\u202fPM.PNG", "pkg/@scope/x.js", "説明.md",
	)
	for text, expected := range map[string]string{
		"@a.go":                                                   "a.go",
		"see @a.go, @./a.go and @~/b.com.":                        "a.go b.com",
		`(@a.go) **@b.com** "@odd:7"`:                             "a.go b.com odd:7",
		"@a.go's use?! @app/...":                                  "a.go app/",
		"@a.go,@b.com\r\n":                                        "a.go b.com",
		"请看@a.go，还有@説明.md。@b.comを":                                "a.go 説明.md b.com",
		"@a.go:10-20 @a.go#L3-L4. @a.go#5-6":                      "a.go:10-20 a.go:3-4 a.go:5-6",
		"@a.go:7: @a.go:9- @a.go:4-2 @a.go:8:15":                  "a.go:7-7 a.go:9-0 a.go:2-4 a.go:8-8",
		`@"my notes.md:1-2" @"my notes.md":3`:                     "my notes.md:1-2 my notes.md:3-3",
		`@my\ notes.md`:                                           "my notes.md",
		"@app/(home)/[id].ts @pkg/@scope/x.js":                    "app/(home)/[id].ts pkg/@scope/x.js",
		"a@b.com josé@b.com @app.route @Override @ @. @/ @@ a.go": "",
		"`@a.go` ``x ` @a.go`` `shot.png`":                        "",
		"```go\n@a.go\n~~~\n@a.go\n```\n@b.com":                   "b.com",
		"````\n```\n@a.go":                                        "",
		"```x``` and a stray ` @a.go":                             "a.go",
		"what is shot.png? And missing.png":                       "shot.png",
		"it's '" + w.Dir + "/Screen 1\u202fPM.PNG'":               "Screen 1\u202fPM.PNG",
		w.Dir + "/Screen\\ 1\u202fPM.PNG":                         "Screen 1\u202fPM.PNG",
		"file://" + w.Dir + "/sho%74.png":                         "shot.png",
		"https://example.com/shot.png a.go,b.png":                 "",
	} {
		var actual []string
		for _, m := range Find(text, w) {
			name := w.DisplayPath(m.Path)
			if m.IsDir {
				name += "/"
			}
			if m.FirstLine > 0 {
				name += fmt.Sprintf(":%d-%d", m.FirstLine, m.LastLine)
			}
			actual = append(actual, name)
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%q names %q, expected %q", text, actual, expected)
		}
	}
	if found := Marked("shot.png", w); found != nil {
		t.Errorf("marked: %v", found)
	}
}

func TestWriteRoundTripsThroughFind(t *testing.T) {
	names := []string{"a b", `say "hi" now`, "it's", `back\slash`, "tick`", "'quoted'", "a,@b", "end."}
	w := newTestWorkspace(t, names...)
	for _, name := range names {
		if found := Find("see "+Write(name)+" now", w); len(found) != 1 || found[0].Path != w.Abs(name) {
			t.Errorf("%s names %v", Write(name), found)
		}
	}
}

func FuzzFind(f *testing.F) {
	w := newTestWorkspace(f, "a.go", "b.png")
	f.Add("@a.go:1-2, `x` \"b.png\" @\"a\\\n```\n@")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range Find(text, w) {
			if _, err := os.Stat(m.Path); err != nil || m.LastLine != 0 && m.LastLine < m.FirstLine {
				t.Errorf("%+v: %v", m, err)
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	w := newTestWorkspace(b)
	for name, text := range map[string]string{
		"prompt": "Fix the failing test in the parser, and then run the linter again.",
		"5MB":    strings.Repeat("12:00:01 it's (a@b.com) `GET` \"/x\" @user\n", 5<<20/42),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Find(text, w)
			}
		})
	}
}
