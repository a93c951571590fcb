package journal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

func runScript(t *testing.T, dir, script string) {
	t.Helper()
	const prelude = `init_repo() { mkdir -p "$1"; git -C "$1" init -q; git -C "$1" -c user.name=t -c user.email=t@t commit -q --allow-empty -m "$2"; }; `
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func listIDs(t *testing.T, s *store, query sdk.SessionQuery) string {
	t.Helper()
	found, err := s.List(query)
	requireNoError(t, err)
	var ids []string
	for _, listing := range found {
		ids = append(ids, listing.ID)
	}
	return strings.Join(ids, " ")
}

func makeBaseDir(t *testing.T) string {
	t.Helper()
	base := t.TempDir()
	if inspectDirectory(base).id == "" {
		t.Skip("the file system has no birth times")
	}
	return base
}

func TestSessionsFollowTheirProject(t *testing.T) {
	const nonGit, repo = "mkdir p; echo text > p/file", "init_repo p first"
	const cloned = "init_repo upstream first; git clone -q upstream p"
	for _, c := range []struct{ name, setup, change, expectedDir, others string }{
		{"renamed", repo, "mv p q", "q", "p"},
		{"moved outside git", nonGit, "mkdir d; mv p d/q", "d/q", "d"},
		{"old path is a symbolic link", nonGit, "cp -r p q; rm -r p; ln -s q p", "q", ""},
		{"copied and deleted", repo, "cp -r p q; rm -rf p", "q", ""},
		{"moved across file systems outside git", nonGit, "cp -a p q; rm -r p", "q", ""},
		{"old path reused", nonGit, "mv p q; mkdir p", "q", "p"},
		{"old path reused by a repository", repo, "mkdir d; mv p d/q; init_repo p other", "d/q", "p"},
		{"live copy", repo, "cp -a p q", "p", "q"},
		{"live copy of a renamed project", repo, "cp -a p q; mv p r", "r", "q"},
		{"live clone", cloned, "git clone -q upstream q", "p", "q upstream"},
		{"cloned again at the same path", cloned, "rm -rf p; git clone -q upstream p", "p", "upstream"},
		{"restored at the same path", nonGit, "cp -r p q; rm -r p; mv q p", "p", ""},
		{"deleted", repo, "rm -rf p; init_repo q other", "", "q"},
	} {
		t.Run(c.name, func(t *testing.T) {
			base, s := makeBaseDir(t), newStore(t)
			runScript(t, base, c.setup)
			header := newHeader("a")
			header.Root = filepath.Join(base, "p")
			storeSession(t, s, header)
			runScript(t, base, c.change)
			for name := range strings.FieldsSeq(c.expectedDir + " " + c.others) {
				listed := listIDs(t, s, sdk.SessionQuery{Root: filepath.Join(base, name), Limit: 1}) == "a"
				if listed != (name == c.expectedDir) {
					t.Errorf("listed in %s = %t", name, listed)
				}
			}
		})
	}
}

func TestOpeningOrphanedSessionReassignsProject(t *testing.T) {
	base, s := makeBaseDir(t), newStore(t)
	runScript(t, base, "mkdir p q")
	for _, id := range []string{"a", "b"} {
		storeSession(t, s, sdk.Header{ID: id, Root: filepath.Join(base, "p"), Created: newHeader(id).Created})
	}
	s.root = filepath.Join(base, "q")
	for _, expected := range []string{"", "b a"} {
		journal, err := s.Acquire("a")
		requireNoError(t, err)
		requireNoError(t, journal.Release())
		if actual := listIDs(t, s, sdk.SessionQuery{Root: s.root}); actual != expected {
			t.Errorf("listed %q, expected %q", actual, expected)
		}
		runScript(t, base, "rm -rf p")
	}
}

func TestSessionsWithoutAProjectKeyFollowARename(t *testing.T) {
	const rename = "mv p q; touch q/new unrelated/new"
	for _, c := range []struct{ name, setup, recorded, change, expectedDir string }{
		{"only candidate", "mkdir p", "", "mv p q; touch q/new; mkdir -p unrelated", "q"},
		{"recorded file", "mkdir p unrelated; touch p/a.go", "$PWD/p/a.go", rename, "q"},
		{"recorded commit", "init_repo p one; init_repo unrelated two", "$(git -C p log --oneline)", rename, "q"},
		{"old path reused", "mkdir p unrelated; touch p/a.go", "$PWD/p/a.go", rename + "; mkdir p", "q"},
		{"two candidates", "mkdir p unrelated", "", rename, ""},
		{"deleted", "mkdir p q unrelated; touch p/a.go", "$PWD/p/a.go", "rm -r p; touch q/new", ""},
		{"live clone", "mkdir p q unrelated; touch p/a.go q/a.go", "$PWD/p/a.go", "touch q/new", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			base, s := makeBaseDir(t), newStore(t)
			runScript(t, base, c.setup+`; printf %s "`+c.recorded+`" > recorded`)
			writeKeylessSession(t, s, "a", base, "p")
			runScript(t, base, c.change)
			for range 2 {
				for _, name := range []string{"unrelated", "q"} {
					listed := listIDs(t, s, sdk.SessionQuery{Root: filepath.Join(base, name), Limit: 1}) == "a"
					if listed != (name == c.expectedDir) {
						t.Errorf("listed in %s = %t", name, listed)
					}
				}
				// The stored association must outlast the evidence.
				runScript(t, base, "rm -rf q/a.go q/.git")
			}
		})
	}
}

func TestDirectoryWithTwoPossibleFormerRootsListsNeither(t *testing.T) {
	base, s := makeBaseDir(t), newStore(t)
	runScript(t, base, "mkdir p; touch recorded")
	writeKeylessSession(t, s, "a", base, "p")
	writeKeylessSession(t, s, "b", base, "deleted")
	runScript(t, base, "mv p q")
	if actual := listIDs(t, s, sdk.SessionQuery{Root: filepath.Join(base, "q"), Limit: 1}); actual != "" {
		t.Errorf("q lists %q", actual)
	}
}

// writeKeylessSession stores a session of base/name whose prompt is the content of base/recorded.
func writeKeylessSession(t *testing.T, s *store, id, base, name string) {
	t.Helper()
	created := time.Now()
	data, err := journalfmt.EncodeHeader(sdk.Header{ID: id, Root: filepath.Join(base, name), Created: created})
	requireNoError(t, err)
	data, err = journalfmt.AppendFrames(data, []sdk.Frame{newPromptFrame(1, readFile(t, filepath.Join(base, "recorded")))})
	requireNoError(t, err)
	writeJournal(t, s, id, string(data))
	// File times are coarse, so wait until a new directory has a later birth time.
	for !inspectDirectory(t.TempDir()).birthTime.After(created) {
		runtime.Gosched()
	}
}

func TestSessionsFollowAMoveInTwoSteps(t *testing.T) {
	for _, setup := range []string{"mkdir p; echo text > p/file", "init_repo p first"} {
		base, s := makeBaseDir(t), newStore(t)
		runScript(t, base, setup+"; cp -a p q")
		for time.Since(inspectDirectory(filepath.Join(base, "q")).birthTime) <= clockTolerance {
			runtime.Gosched()
		}
		storeSession(t, s, sdk.Header{ID: "a", Root: filepath.Join(base, "p")})
		for _, step := range [][2]string{{"cp -a p/. q/", ""}, {"rm -rf p", "a"}} {
			runScript(t, base, step[0])
			if actual := listIDs(t, s, sdk.SessionQuery{Root: filepath.Join(base, "q")}); actual != step[1] {
				t.Errorf("after %q the copy lists %q, expected %q", step[0], actual, step[1])
			}
		}
	}
}

func TestTimeCacheFollowsAppends(t *testing.T) {
	s := newStore(t)
	for i := range minStaleEntries {
		header := newHeader(fmt.Sprint(i))
		header.Created = header.Created.Add(-time.Duration(i) * time.Minute)
		storeSession(t, s, header)
	}
	if newest := listIDs(t, s, sdk.SessionQuery{Limit: 1}); newest != "0" {
		t.Errorf("newest = %q", newest)
	}
	if cache := parseTimeCache(readFile(t, filepath.Join(s.dataDir, timeCacheName))); len(cache) != minStaleEntries {
		t.Errorf("the cache has %d entries", len(cache))
	}
	journal, err := s.Acquire("7")
	requireNoError(t, err)
	requireNoError(
		t,
		journal.Append(sdk.Frame{Seq: 1, At: newHeader("").Created.Add(time.Hour), Title: &sdk.Title{Text: "later"}}),
	)
	requireNoError(t, journal.Release())
	if newest := listIDs(t, s, sdk.SessionQuery{Limit: 2}); newest != "7 0" {
		t.Errorf("newest after the append = %q", newest)
	}
}

func FuzzParseTimeCache(f *testing.F) {
	f.Add("12 34 abc/\n5 6 to")
	f.Fuzz(func(t *testing.T, text string) {
		for id, entry := range parseTimeCache(text) {
			if reparsed := parseTimeCache(string(formatTimeCache([]listCandidate{entry}))); reparsed[id] != entry {
				t.Errorf("%+v was parsed back as %+v", entry, reparsed)
			}
		}
	})
}
