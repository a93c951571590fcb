package asciicast

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A budgetFixture is a budget of ten pages, and a directory of recordings.
type budgetFixture struct {
	Budget
	t   *testing.T
	dir string
}

func newBudgetFixture(t *testing.T) budgetFixture {
	return budgetFixture{Budget{Dir: filepath.Join(t.TempDir(), "data"), MaxBytes: 10 * pageSize}, t, t.TempDir()}
}

func (s budgetFixture) addRecording(name string, pages int) {
	path := filepath.Join(s.dir, name+Ext)
	if err := os.WriteFile(path, make([]byte, pages*pageSize), 0o600); err != nil {
		s.t.Error(err)
	}
	if err := s.Add(path); err != nil {
		s.t.Error(err)
	}
}

func (s budgetFixture) listNames() (names []string) {
	entries, err := os.ReadDir(s.dir)
	requireNoError(s.t, err)
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), Ext))
	}
	return names
}

func (s budgetFixture) assertFiles(expected string) {
	s.t.Helper()
	if actual := strings.Join(s.listNames(), ","); actual != expected {
		s.t.Errorf("left %q, expected %q", actual, expected)
	}
}

func TestBudgetEvictsOldestFirst(t *testing.T) {
	s := newBudgetFixture(t)
	s.addRecording("a \"\n", 4)
	s.addRecording("b", 3)
	s.addRecording("c", 3)
	s.assertFiles("a \"\n,b,c")
	s.addRecording("d", 2)
	s.assertFiles("b,c,d")
	s.addRecording("huge", 11)
	s.assertFiles("huge")
	s.addRecording("e", 1)
	s.assertFiles("e")
}

func TestDeletedRecordingsDoNotCount(t *testing.T) {
	s := newBudgetFixture(t)
	s.addRecording("a", 2)
	s.addRecording("b", 7)
	requireNoError(t, os.Remove(filepath.Join(s.dir, "b.cast")))
	s.addRecording("c", 8)
	s.assertFiles("a,c")
}

func TestBudgetRepairsTruncatedLedger(t *testing.T) {
	s := newBudgetFixture(t)
	s.addRecording("a", 4)
	s.addRecording("b", 4)
	ledger := filepath.Join(s.Dir, ledgerName)
	info, err := os.Stat(ledger)
	requireNoError(t, err)
	requireNoError(t, os.Truncate(ledger, info.Size()-3))
	s.addRecording("c", 4)
	s.assertFiles("b,c")
}

func TestBudgetDeletesRecordingsOnly(t *testing.T) {
	s := newBudgetFixture(t)
	notes := filepath.Join(s.dir, "notes.txt")
	requireNoError(t, os.WriteFile(notes, []byte("mine"), 0o600))
	requireNoError(t, s.Add(notes))
	s.addRecording("huge", 11)
	s.assertFiles("huge,notes.txt")
}

func TestWritersShareABudget(t *testing.T) {
	s := newBudgetFixture(t)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 10 {
				s.addRecording(fmt.Sprint(writer, "-", i), 1)
			}
		})
	}
	writers.Wait()
	if remaining := s.listNames(); len(remaining) < 9 || len(remaining) > 10 {
		t.Errorf("left %q", remaining)
	}
}

func BenchmarkBudgetAdd(b *testing.B) {
	w, budget := createWriter(b), Budget{Dir: b.TempDir(), MaxBytes: 1 << 40}
	requireNoError(b, w.Close("exit 0"))
	for b.Loop() {
		requireNoError(b, budget.Add(w.Path()))
	}
}
