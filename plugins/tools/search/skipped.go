package search

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxSkipNotes    = 20
	deniedFilesNote = "[Files that the permission rules do not let a search read were left out, whether or not they match.]"
)

// A skipList collects the paths that a search did not cover. It is safe for concurrent use.
type skipList struct {
	mu    sync.Mutex
	notes []string
	// hasDeniedFiles is set if the searched tree contains a file that the policy denies reading.
	hasDeniedFiles atomic.Bool
}

func (l *skipList) addNote(name string, reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes = append(l.notes, fmt.Sprintf("\n[Not searched: %s: %v.]", name, reason))
}

func (l *skipList) formatNotes() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	notes := slices.Compact(slices.Sorted(slices.Values(l.notes)))
	if len(notes) > maxSkipNotes {
		notes = append(notes[:maxSkipNotes], fmt.Sprintf("\n[Not searched: %d more.]", len(notes)-maxSkipNotes))
	}
	if l.hasDeniedFiles.Load() {
		notes = slices.Insert(notes, 0, "\n"+deniedFilesNote)
	}
	return strings.Join(notes, "")
}
