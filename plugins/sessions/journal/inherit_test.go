package journal

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
)

func writeArtifact(t *testing.T, s *store, path, content string, modified time.Time) {
	t.Helper()
	path = filepath.Join(s.ArtifactDir("a"), path)
	requireNoError(t, os.MkdirAll(filepath.Dir(path), dirMode))
	requireNoError(t, os.WriteFile(path, []byte(content), fileMode))
	requireNoError(t, os.Chtimes(path, time.Time{}, modified))
}

// assertInherited creates the session id as a fork of parent, and checks its artifacts.
func assertInherited(t *testing.T, s *store, parent, id string, forkSeq int64, expected string) {
	t.Helper()
	header := newHeader(id)
	header.Parent, header.ForkSeq = parent, forkSeq
	storeSession(t, s, header, newPromptFrame(cmp.Or(forkSeq, 100), "title"))
	paths, err := listArtifacts(s.ArtifactDir(id))
	requireNoError(t, err)
	if actual := strings.Join(paths, " "); actual != expected {
		t.Errorf("%s has the artifacts %q, expected %q", id, actual, expected)
	}
}

func TestForkInheritsArtifactsBySequenceNumber(t *testing.T) {
	s := newStore(t)
	future, past := time.Now().Add(time.Hour), time.Unix(1, 0)
	journal, err := s.Create(newHeader("a"), []sdk.Frame{newPromptFrame(1, "first")})
	requireNoError(t, err)
	writeArtifact(t, s, "sub/first", "content", future)
	writeArtifact(t, s, "torn-1", "", past)
	requireNoError(t, journal.Append(newPromptFrame(5, "second")))
	for _, path := range []string{"always", "late", "second"} {
		writeArtifact(t, s, path, "", past)
	}
	requireNoError(t, journal.RecordArtifact("always", 0))
	requireNoError(t, journal.RecordArtifact("late", 3))
	requireNoError(t, journal.RecordArtifact("late", 7))
	requireNoError(t, journal.Append(newPromptFrame(9, "third")))
	writeArtifact(t, s, "third", "", past)
	requireNoError(t, journal.Release())

	assertInherited(t, s, "a", "at1", 1, "always")
	assertInherited(t, s, "a", "at5", 5, "always late sub/first")
	assertInherited(t, s, "a", "at9", 9, "always late second sub/first")
	assertInherited(t, s, "a", "clone", 0, "always late second sub/first third")
	requireNoError(t, s.Delete("a"))
	assertInherited(t, s, "clone", "nested", 5, "always late sub/first")
	if content := readFile(t, filepath.Join(s.ArtifactDir("nested"), "sub/first")); content != "content" {
		t.Errorf("the inherited content is %q", content)
	}
}

func TestChildInheritsNoArtifacts(t *testing.T) {
	s := newStore(t)
	storeSession(t, s, newHeader("a"))
	writeArtifact(t, s, "file", "", time.Unix(0, 0))
	for _, header := range []sdk.Header{{ID: "flag", NoArtifacts: true}, {ID: "epoch", Cutoff: time.Unix(0, 0).UTC()}} {
		header.Parent = "a"
		storeSession(t, s, header)
		if paths, _ := listArtifacts(s.ArtifactDir(header.ID)); len(paths) > 0 {
			t.Errorf("%s inherited %q", header.ID, paths)
		}
	}
}

func TestForkInfersSequenceNumbersWithoutIndex(t *testing.T) {
	created := newHeader("a").Created
	for _, resumed := range []bool{false, true} {
		s := newStore(t)
		frames := []sdk.Frame{
			newPromptFrame(1, "first"),
			newPromptFrame(2, "see /dir/named1.txt."),
			newPromptFrame(3, "second"),
			newPromptFrame(4, "see named2.txt"),
		}
		for i := range frames {
			frames[i].At = created.Add(time.Duration(i) * time.Minute)
		}
		storeSession(t, s, newHeader("a"), frames...)
		requireNoError(t, os.Remove(filepath.Join(s.ArtifactDir("a"), indexName)))
		copied := created.Add(time.Hour)
		for path, content := range map[string]string{
			"named1.txt": "", "named2.txt": "", "no-evidence": "", "record1.json": `{"seq":2}`, "record2.json": `{"seq":3}`,
		} {
			writeArtifact(t, s, path, content, copied)
		}
		writeArtifact(t, s, "time1", "", created.Add(90*time.Second))
		writeArtifact(t, s, "time2", "", created.Add(150*time.Second))
		if resumed {
			journal, err := s.Acquire("a")
			requireNoError(t, err)
			requireNoError(t, journal.Append(newPromptFrame(5, "third")))
			requireNoError(t, journal.Release())
		}
		assertInherited(t, s, "a", "fork", 3, "named1.txt no-evidence record1.json time1")
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add([]byte("{\"path\":\"a\",\"seq\":3}\n{\"seq\":-7}\n{\"pa"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if seq := parseIndex(data).lookupSeq("a"); seq < unknownSeq {
			t.Errorf("seq = %d", seq)
		}
	})
}

func TestCopyFilePreservesContentAndModTime(t *testing.T) {
	to, modTime := filepath.Join(t.TempDir(), "copy"), newHeader("a").Created
	requireNoError(t, copyFile("testdata/v1.jsonl", to, modTime))
	info, err := os.Stat(to)
	requireNoError(t, err)
	if readFile(t, to) != readFile(t, "testdata/v1.jsonl") || !info.ModTime().Equal(modTime) || info.Mode().Perm() != fileMode {
		t.Errorf("the copy is %+v", info)
	}
}

func TestCreateRemovesStaleStagingDirs(t *testing.T) {
	s := newStore(t)
	stale, err := s.createStagingDir()
	requireNoError(t, err)
	requireNoError(t, os.Chtimes(stale, time.Time{}, time.Now().Add(-2*staleStagingAge)))
	fresh, err := s.createStagingDir()
	requireNoError(t, err)
	storeSession(t, s, newHeader("a"))
	if remaining, _ := filepath.Glob(filepath.Join(s.stagingDir(), "*")); len(remaining) != 1 || remaining[0] != fresh {
		t.Errorf("staged: %q, expected only %q", remaining, fresh)
	}
}
