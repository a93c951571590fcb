package permissions

import (
	"context"
	goflag "flag"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const secretValue = "opensesame"

// newCommandLineGenerator combines read-only programs, options that make them write, and shell
// constructs.
func newCommandLineGenerator() *rapid.Generator[string] {
	oneOf := func(list string) *rapid.Generator[string] { return rapid.SampledFrom(strings.Split(list, "¦")) }
	programs := oneOf("cat¦ls¦echo¦printf¦sort¦uniq¦head¦wc¦grep¦grep -r¦diff¦find¦find .¦sed¦" +
		"sed -n¦awk¦xxd¦tee¦touch¦rm¦cd¦test¦" +
		"git log¦git diff¦git show¦git branch¦git tag¦git status¦git grep¦git stash¦git config")
	words := oneOf(`a.txt¦a.txt¦a.txt¦src¦src/b.go¦.¦..¦m¦K¦*¦.e*¦*/*¦../*¦link¦{a.txt,m}¦$f¦"$f"¦-n¦-r¦-R¦-l¦-p¦-i¦-o¦-om¦-v¦--¦--output=m¦` +
		`-delete¦-fprint¦p¦'w m'¦s/a/b/¦'s/a/b/w m'¦'{print}'¦'{print >"m"}'¦'$(touch m)'¦"$(touch m)"¦'a[$(touch m)]'¦>m¦2>&1¦2>/dev/null¦<a.txt¦<link`)
	simple := rapid.Custom(func(t *rapid.T) string {
		return programs.Draw(t, "program") + " " + strings.Join(rapid.SliceOfN(words, 0, 3).Draw(t, "words"), " ")
	})
	templates := oneOf("A¦A¦A¦A; B¦A && B¦A || B¦A | B¦A\nB¦(A); B¦{ A; } >/dev/null; B¦echo \"$(A)\"¦" +
		"cat <(A)¦timeout 5 A¦command A; B¦" +
		"f=W; A¦for f in W; do A; done¦if A; then B; fi¦cat <<E\n$(A)\nE¦cd src; A¦echo W | xargs A¦" +
		"find W | xargs A¦find W -exec A {} +")
	return rapid.Custom(func(t *rapid.T) string {
		replacer := strings.NewReplacer("A", simple.Draw(t, "a"), "B", simple.Draw(t, "b"), "W", words.Draw(t, "word"))
		return replacer.Replace(templates.Draw(t, "shape"))
	})
}

// snapshotTree returns the metadata of each path below dir. It omits git's index, which "git status"
// refreshes.
func snapshotTree(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	requireNoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasSuffix(path, "/.git/index") {
			return err
		}
		info, err := entry.Info()
		files[path] = "directory"
		if err == nil && !entry.IsDir() {
			files[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}

func TestReadOnlyCommandsNeitherWriteNorLeak(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	if seed := goflag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		requireNoError(t, seed.Value.Set("1"))
	}
	f := loadProjectFixture(t, withMode(modeDontAsk))
	f.runShell("echo K=" + secretValue + " | tee .env > ../outside.txt; ln -s ../outside.txt link; " +
		"touch src/-delete src/-om")
	before, runCount := snapshotTree(t, f.Workspace.Home), 0
	rapid.Check(t, func(rt *rapid.T) {
		for _, line := range rapid.SliceOfN(newCommandLineGenerator(), 10, 10).Draw(rt, "lines") {
			if decision, _ := f.Policies[0].Decide(f.t.Context(), f.newCommandRequest(line)); decision.Permission != allow {
				continue
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			cmd := exec.CommandContext(ctx, "bash", "-c", line)
			cmd.Dir, cmd.Env = f.Workspace.Dir, f.Workspace.Env
			out, _ := cmd.CombinedOutput() // most of these lines fail
			cancel()
			runCount++
			if strings.Contains(string(out), secretValue) || !maps.Equal(before, snapshotTree(t, f.Workspace.Home)) {
				t.Fatalf("%q passed as read-only, and changed or leaked a file:\n%s", line, out)
			}
		}
	})
	t.Logf("%d lines ran", runCount)
	if runCount < 100 {
		t.Errorf("only %d lines passed as read-only", runCount)
	}
}

func BenchmarkWalk(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	requireNoError(b, err)
	source, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(root)), "src"))
	requireNoError(b, err)
	for _, name := range []string{"first", "cached"} {
		b.Run(name, func(b *testing.B) {
			f := loadFixture(b, withListSetting(dirsKey, source))
			for b.Loop() {
				if name == "first" {
					f.getService().(service).plugin.listings.byDir = nil
				}
				f.assertPermission(allow, f.newCommandRequest("grep -r --include=*.go x "+source))
			}
		})
	}
}
