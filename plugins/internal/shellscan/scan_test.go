package shellscan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func TestScanExpandsWordsLikeBash(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.go", "b.go", ".c.go"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, expected := range map[string]string{
		`x a\ b "c\"\d" 'e\' $'f\tg'`: `a b|c"\d|e\|f` + "\tg",
		`x *.go '*.go' \*.go *.c`:     "a.go|b.go|*.go|*.go|*.c",
		`x .c* [ab].go ./?.go`:        ".c.go|a.go|b.go|./a.go|./b.go",
		`x a{b,c{d,e}} "{a,b}"`:       "ab|acd|ace|{a,b}",
		`x ~ ~/a "~" $HOME/b`:         "/home|/home/a|~|/home/b",
		`v='a b'; x "$v" c$v`:         "a b|c…",
		`x ~root a$(y)b {1..3} .*`:    "…|a…|…|.…",
	} {
		parts := Scan(text, dir, sdk.Env{"HOME=/home"}).Parts
		var actual []string
		for _, w := range parts[len(parts)-1].Words[1:] {
			if w.Unknown {
				w.Text += "…"
			}
			actual = append(actual, w.Text)
		}
		if strings.Join(actual, "|") != expected {
			t.Errorf("%s expands to %q, expected %q", text, actual, expected)
		}
	}
}

func TestScanReportsLinesThatExceedLimits(t *testing.T) {
	for name, text := range map[string]string{
		"size":     "echo " + strings.Repeat("a", maxScriptBytes),
		"nesting":  strings.Repeat("( ", 100_000),
		"braces":   "echo " + strings.Repeat("{a,b}", 40),
		"wrappers": strings.Repeat("nice ", 1000) + "ls",
		"eval":     strings.Repeat("eval ", 1000) + "ls",
		"loops":    strings.Repeat("for i in 1 2 3 4 5 6; do ", 20) + "ls" + strings.Repeat("; done", 20),
		"values":   "a=aaaaaaaa; " + strings.Repeat("a=$a$a; ", 60) + "$a",
		"find":     strings.Repeat("find -exec ", 1000) + "ls",
	} {
		if line := Scan(text, t.TempDir(), nil); !line.MayRunUnlisted {
			t.Errorf("%s: MayRunUnlisted = false with %d parts, expected true", name, len(line.Parts))
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		"git -C a log -p -- b | head -5 >c 2>&1", `for f in *.go {a,b}; do cat "$f"; done`, "cat <<E\n$(ls `pwd`)\nE",
		"x=1 env -S 'a b' c",
		`find . -name a -exec sh -c 'b {}' \;`, "[[ -f a && $((1+b)) ]] || cp -r a b",
		"sed -n 1p a; awk '{print}' b; export A=${b:-c}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		line := Scan(text, dir, nil)
		if line.MayRunUnlisted && line.UnresolvedReason == "" {
			t.Error("MayRunUnlisted is set, but UnresolvedReason is empty")
		}
		for _, part := range line.Parts {
			if len(part.Forms) == 0 || len(part.Spellings) == 0 {
				t.Errorf("no rule could match %+v", part)
			}
		}
		// With any suffix, a command is either listed in Parts or reported by MayRunUnlisted.
		line = Scan("touch m\n"+text, dir, nil)
		isListed := slices.ContainsFunc(line.Parts, func(part Part) bool {
			return slices.Equal(part.Spellings, []string{"touch m"})
		})
		if !isListed && !line.MayRunUnlisted {
			t.Errorf("the first command is missing from Parts: %+v", line)
		}
	})
}
