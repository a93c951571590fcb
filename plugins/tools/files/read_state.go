package files

import (
	"cmp"
	"slices"
	"sync"

	"weft/kernel/sdk"
)

const (
	readStateVersion   = 1
	readStateKeyPrefix = "seen:"
)

// A readState records which lines of one version of a file the model has read.
type readState struct {
	Hash       string      `json:"hash"`
	IsComplete bool        `json:"whole,omitempty"`
	Lines      []lineRange `json:"lines,omitempty"` // sorted and disjoint; nil once IsComplete is set
	// Encoding was named in a Read, or detected with high confidence.
	Encoding string `json:"encoding,omitempty"`
}

// encodingFor returns the recorded encoding if it belongs to the content with this hash.
func (s readState) encodingFor(hash string) string {
	if s.Hash != hash {
		return ""
	}
	return s.Encoding
}

// A lineRange is an inclusive range of line numbers.
type lineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// firstUnreadLine returns the number of the first line that was not shown in full.
func (s readState) firstUnreadLine() int {
	if len(s.Lines) == 0 || s.Lines[0].First > 1 {
		return 1
	}
	return s.Lines[0].Last + 1
}

// A readTracker stores each readState in the session's saved state, so that it survives a resume and follows a
// rewind.
type readTracker struct {
	mu sync.Mutex // reads of one file may run concurrently
}

func readStateKey(path string) string { return readStateKeyPrefix + path }

func (*readTracker) loadState(session sdk.Session, path string) (readState, error) {
	return sdk.Load[readState](session, readStateKey(path), readStateVersion)
}

func (l *readTracker) saveState(session sdk.Session, path string, s readState) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return sdk.Save(session, readStateKey(path), readStateVersion, s)
}

// recordRead marks the shown ranges of f as read. lineCount is the total number of lines in f.
func (l *readTracker) recordRead(
	session sdk.Session,
	f fileSnapshot,
	encoding string,
	displayed []lineRange,
	lineCount int,
) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, err := l.loadState(session, f.path)
	switch {
	case err != nil:
		return err
	case s.Hash != f.hash || s.Encoding != encoding:
		s = readState{Hash: f.hash, Encoding: encoding}
	case s.IsComplete:
		return nil
	}
	s.Lines = mergeRanges(append(s.Lines, displayed...))
	if s.firstUnreadLine() > lineCount {
		s.IsComplete, s.Lines = true, nil
	}
	return sdk.Save(session, readStateKey(f.path), readStateVersion, s)
}

func mergeRanges(ranges []lineRange) []lineRange {
	slices.SortFunc(ranges, func(a, b lineRange) int { return cmp.Compare(a.First, b.First) })
	var merged []lineRange
	for _, s := range ranges {
		if n := len(merged) - 1; n >= 0 && s.First <= merged[n].Last+1 {
			merged[n].Last = max(merged[n].Last, s.Last)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
