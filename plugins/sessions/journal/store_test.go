package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"weft/kernel/sdk"
)

const (
	lockHolderVar = "JOURNAL_TEST_HOLDER"
	subprocessVar = "JOURNAL_TEST_ALONE"
)

func TestMain(m *testing.M) {
	if dataDir := os.Getenv(lockHolderVar); dataDir != "" {
		if err := holdSessionLock(dataDir); err != nil {
			fmt.Println(err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// holdSessionLock runs in a subprocess. That process and its child run until standard input closes.
func holdSessionLock(dataDir string) error {
	j, err := (&store{dataDir: dataDir, logger: slog.Default()}).Create(newHeader("a"), nil)
	if err != nil {
		return err
	}
	child := exec.Command("cat")
	child.Stdin = os.Stdin
	if err := errors.Join(j.Append(newPromptFrame(1, "seen")), child.Start()); err != nil {
		return err
	}
	fmt.Println("holding")
	return errors.Join(child.Wait(), j.Release())
}

func TestLockExcludesOtherProcessesUntilHolderIsKilled(t *testing.T) {
	s := newStore(t)
	input, keepAlive, err := os.Pipe()
	requireNoError(t, err)
	defer input.Close()
	defer keepAlive.Close()
	lockHolder := exec.Command(os.Args[0])
	lockHolder.Env, lockHolder.Stdin = append(os.Environ(), lockHolderVar+"="+s.dataDir), input
	out, err := lockHolder.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, lockHolder.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "holding\n" {
		t.Fatalf("lock holder output = %q", line)
	}

	_, err = s.Acquire("a")
	assertError(t, err, fmt.Sprintf("in use by process %d", lockHolder.Process.Pid))
	if !errors.Is(err, sdk.ErrInUse) || !errors.Is(s.Delete("a"), sdk.ErrInUse) {
		t.Fatal("Acquire and Delete must fail with ErrInUse")
	}
	assertPrompts(t, s, "seen")

	requireNoError(t, lockHolder.Process.Kill())
	_, _ = io.Copy(io.Discard, out)
	_ = lockHolder.Wait()
	j, err := s.Acquire("a") // the holder's child is still alive
	requireNoError(t, err)
	requireNoError(t, j.Release())
	assertPrompts(t, s, "seen")
}

func TestAcquireAppendsToStoredSession(t *testing.T) {
	s := newStore(t)
	storeSession(t, s, newHeader("a"), newPromptFrame(1, "<b>&"))
	j, err := s.Acquire("a")
	requireNoError(t, err)
	requireNoError(t, j.Append(newPromptFrame(2, "two"), newPromptFrame(3, "three")))
	requireNoError(t, j.Release())
	requireNoError(t, j.Release())
	if err := j.Append(newPromptFrame(4, "late")); !errors.Is(err, sdk.ErrClosed) {
		t.Errorf("Append after Release = %v", err)
	}
	if warnings := assertPrompts(t, s, "<b>& two three"); warnings != nil {
		t.Errorf("warnings = %q", warnings)
	}
	if !strings.Contains(readFile(t, s.journalPath("a")), "<b>&") {
		t.Error("HTML was escaped")
	}
	requireNoError(t, filepath.Walk(s.dataDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestFailedCreateLeavesNoFiles(t *testing.T) {
	if runInSubprocess(t) {
		return
	}
	s := newStore(t)
	storeSession(t, s, newHeader("a"), newPromptFrame(1, "first"))
	if _, err := s.Create(newHeader("a"), nil); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("a second Create = %v", err)
	}
	if _, err := s.Create(newHeader("b"), []sdk.Frame{{CallStart: &sdk.CallStart{Input: json.RawMessage("{")}}}); err == nil {
		t.Error("a frame that is not JSON was stored")
	}
	assertError(t, withFileLimit(t, 200, func() error {
		_, err := s.Create(newHeader("c"), newRoundFrames(1))
		return err
	}), "free some space")

	assertPrompts(t, s, "first")
	if remaining, _ := filepath.Glob(filepath.Join(s.dataDir, "*", "*")); len(remaining) != 1 {
		t.Errorf("directories = %q", remaining)
	}
}

// runInSubprocess reruns the test in a subprocess and returns true, or returns false in that
// subprocess. In the main process, a file size limit would also apply to the log of go test.
func runInSubprocess(t *testing.T) bool {
	t.Helper()
	if os.Getenv(subprocessVar) != "" {
		return false
	}
	subprocess := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	subprocess.Env = append(os.Environ(), subprocessVar+"=1")
	if out, err := subprocess.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return true
}

// withFileLimit calls write with RLIMIT_FSIZE set to size, which causes partial writes like a full
// disk does.
func withFileLimit(t *testing.T, size uint64, write func() error) error {
	t.Helper()
	var old syscall.Rlimit
	requireNoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	requireNoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: old.Max}))
	defer func() { requireNoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()
	return write()
}

func TestFullDiskStoresNothingAndRecovers(t *testing.T) {
	if runInSubprocess(t) {
		return
	}
	s := newStore(t)
	j, err := s.Create(newHeader("a"), []sdk.Frame{newPromptFrame(1, "one")})
	requireNoError(t, err)
	before := readFile(t, s.journalPath("a"))

	err = withFileLimit(t, uint64(len(before)+100), func() error {
		return j.Append(newPromptFrame(2, "fits"), newPromptFrame(3, strings.Repeat("x", 500)))
	})
	assertError(t, err, s.journalPath("a"), "free some space")
	if after := readFile(t, s.journalPath("a")); after != before {
		t.Fatalf("the failed Append left %q", after[len(before):])
	}

	requireNoError(t, j.Append(newPromptFrame(2, "two")))
	requireNoError(t, j.Release())
	assertPrompts(t, s, "one two")
}

func TestUnwritableDataDirReturnsOneError(t *testing.T) {
	s := newStore(t)
	requireNoError(t, os.WriteFile(s.dataDir, nil, fileMode)) // unlike a permission mode, this also fails for the root user
	_, err := s.Create(newHeader("a"), nil)
	assertError(t, err, s.dataDir, "XDG_DATA_HOME")
	if strings.Contains(err.Error(), "\n") {
		t.Errorf("more than one line: %q", err)
	}
}

func TestSyncRunsOnlyAfterAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, err := (&store{dataDir: t.TempDir(), logger: slog.Default()}).Create(newHeader("a"), nil)
		requireNoError(t, err)
		w := j.(*writer)
		for seq := range int64(2) {
			start := time.Now()
			w.pendingSyncs.Wait()
			if elapsed := time.Since(start); elapsed != syncDelay {
				t.Errorf("synced after %v on the fake clock", elapsed)
			}
			requireNoError(t, j.Append())
			if w.timer != nil {
				t.Error("a timer runs with nothing to sync")
			}
			requireNoError(t, j.Append(newPromptFrame(seq+1, "more")))
		}
		start := time.Now()
		requireNoError(t, j.Release())
		w.store.pendingCloses.Wait()
		if w.timer != nil || time.Since(start) != 0 {
			t.Error("Release did not start the last sync at once")
		}
	})
}

func TestFailedSyncIsReportedOnce(t *testing.T) {
	s := newStore(t)
	storeSession(t, s, newHeader("a"))
	j, err := s.Acquire("a")
	requireNoError(t, err)
	j.(*writer).syncErr = &fs.PathError{Op: "sync", Path: s.journalPath("a"), Err: syscall.ENOSPC}
	assertError(t, j.Append(newPromptFrame(1, "refused")), s.journalPath("a"))
	requireNoError(t, j.Append(newPromptFrame(1, "kept")))
	requireNoError(t, j.Release())
	assertPrompts(t, s, "kept")
}

func TestInvalidSessionIDsAreRejected(t *testing.T) {
	s := newStore(t)
	storeSession(t, s, newHeader("a"))
	for _, id := range []string{"", ".", "..", "../sessions/a", "a/", "/a", "a\x00", strings.Repeat("a", 300)} {
		if _, err := s.Create(newHeader(id), nil); err == nil || s.ArtifactDir(id) != "" {
			t.Errorf("%q was accepted as a session ID", id)
		}
		assertNotFound(t, s, id)
	}
	assertNotFound(t, s, "missing")
}

func assertNotFound(t *testing.T, s *store, id string) {
	t.Helper()
	_, acquireErr := s.Acquire(id)
	_, replayErr := s.Replay(id, nil)
	for _, err := range []error{acquireErr, replayErr, s.Delete(id)} {
		if !errors.Is(err, sdk.ErrNotFound) {
			t.Errorf("%q: %v, expected ErrNotFound", id, err)
		}
	}
}

func TestDeleteRemovesArtifactsAndStaleStagingDirs(t *testing.T) {
	s := newStore(t)
	storeSession(t, s, newHeader("a"))
	requireNoError(t, os.WriteFile(filepath.Join(s.ArtifactDir("a"), "output.txt"), nil, fileMode))
	crashed, err := s.createStagingDir()
	requireNoError(t, err)
	requireNoError(t, os.Chtimes(crashed, time.Time{}, time.Now().Add(-2*staleStagingAge)))
	inProgress, err := s.createStagingDir()
	requireNoError(t, err)

	requireNoError(t, s.Delete("a"))
	assertNotFound(t, s, "a")
	if remaining, _ := filepath.Glob(filepath.Join(s.dataDir, "*", "*")); len(remaining) != 1 || remaining[0] != inProgress {
		t.Errorf("directories = %q", remaining)
	}
}

func TestListFiltersAndSortsSessions(t *testing.T) {
	s := newStore(t)
	if found, err := s.List(sdk.SessionQuery{}); err != nil || found != nil {
		t.Fatalf("before any session: %v, %v", found, err)
	}
	elsewhere, agent := newHeader("elsewhere"), newHeader("agent")
	elsewhere.Root, agent.Kind = "/other", "agent"
	for i, header := range []sdk.Header{newHeader("old"), newHeader("new"), elsewhere, agent} {
		frame := newPromptFrame(1, strings.Repeat("long ", 2000))
		frame.At = header.Created.Add(time.Duration(i) * time.Hour)
		storeSession(t, s, header, frame)
		requireNoError(t, os.Chtimes(s.journalPath(header.ID), time.Time{}, header.Created.Add(-time.Duration(i)*time.Hour)))
	}
	writeJournal(t, s, "empty", "")
	requireNoError(t, os.Mkdir(s.ArtifactDir("pipe"), dirMode))
	requireNoError(t, syscall.Mkfifo(s.journalPath("pipe"), fileMode))
	requireNoError(t, os.WriteFile(s.ArtifactDir("regular-file"), nil, fileMode))

	for query, expected := range map[sdk.SessionQuery]string{
		{}:                 "agent elsewhere new old",
		{Limit: 2}:         "agent elsewhere",
		{Root: "/project"}: "agent new old",
		{Root: "/project", Kind: sdk.KindUser, Limit: 1}: "new",
	} {
		found, err := s.List(query)
		requireNoError(t, err)
		var ids []string
		for _, listing := range found {
			ids = append(ids, listing.ID)
		}
		if actual := strings.Join(ids, " "); actual != expected {
			t.Errorf("List(%+v) = %q, expected %q", query, actual, expected)
		}
	}
}

func TestListIncludesDamagedHeaders(t *testing.T) {
	s := newStore(t)
	writeJournal(t, s, "ours", "\x00\x00"+`","root":"/project","kind":"person"}`+"\n")
	writeJournal(t, s, "theirs", "\x00\x00"+`","root":"/other","kind":"person"}`+"\n")
	writeJournal(t, s, "unknown", "garbage\n")
	for limit, expected := range map[int]int{0: 2, 1: 1} {
		found, err := s.List(sdk.SessionQuery{Root: "/project", Kind: sdk.KindUser, Limit: limit})
		if err != nil || len(found) != expected || found[0].Title != damagedTitlePrefix || found[expected-1].ID != "ours" {
			t.Errorf("with the limit %d: %+v, %v", limit, found, err)
		}
	}
}
