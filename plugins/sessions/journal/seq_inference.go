package journal

import (
	"bufio"
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/asciicast"
)

// maxSeqSearchBytes bounds the prefix of a JSON artifact that is searched for its "seq" field.
const maxSeqSearchBytes = 4096

// A frameTime is the sequence number and the timestamp of one frame.
type frameTime struct {
	seq int64
	at  time.Time
}

// journalEvidence is the journal data used to date artifacts that have no index record.
type journalEvidence struct {
	frameTimes []frameTime
	// firstMention maps an artifact's base name to the first frame that contains it, or to unknownSeq.
	firstMention map[string]int64
}

// inferSeqs returns sequence numbers for artifacts that were written before the
// session in dir had an index. An artifact with no evidence gets 0, so that no fork loses it.
func inferSeqs(dir string, paths []string) (map[string]int64, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	evidence, err := readEvidence(dir, paths)
	if err != nil {
		return nil, err
	}
	seqByPath := make(map[string]int64, len(paths))
	for _, path := range paths {
		seqByPath[path] = evidence.inferSeq(filepath.Join(dir, path))
	}
	return seqByPath, nil
}

func readEvidence(dir string, paths []string) (*journalEvidence, error) {
	file, err := os.Open(filepath.Join(dir, journalName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	evidence := &journalEvidence{firstMention: map[string]int64{}}
	for _, path := range paths {
		evidence.firstMention[filepath.Base(path)] = unknownSeq
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, math.MaxInt)
	var latest time.Time
	for lines.Scan() {
		fields := gjson.GetManyBytes(lines.Bytes(), "seq", "at")
		seq := fields[0].Int()
		if seq < 1 {
			continue
		}
		// The system clock may have been set back, and frameTimes must be sorted.
		if at := fields[1].Time(); at.After(latest) {
			latest = at
		}
		evidence.frameTimes = append(evidence.frameTimes, frameTime{seq, latest})
		for word := range bytes.FieldsFuncSeq(lines.Bytes(), isNameSeparator) {
			name := bytes.TrimRight(word, ".")
			if evidence.firstMention[string(name)] == unknownSeq {
				evidence.firstMention[string(name)] = seq
			}
		}
	}
	return evidence, lines.Err()
}

func isNameSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '-' && r != '_'
}

// inferSeq prefers evidence that survives a copy of the data directory: a JSON
// record's own "seq" field, then the start time in a recording's name. Otherwise
// it takes the lower of two upper bounds: the first mention, and the modification time.
func (e *journalEvidence) inferSeq(path string) int64 {
	if filepath.Ext(path) == ".json" {
		prefix, _ := textfile.Read(path, maxSeqSearchBytes)
		if field := gjson.Get(prefix, "seq"); field.Type == gjson.Number {
			return max(field.Int(), 0)
		}
	}
	if started, ok := asciicast.ParseStartTime(path); ok {
		seq, _ := e.findGenerationAt(started)
		return seq
	}
	var bounds []int64
	if seq := e.firstMention[filepath.Base(path)]; seq != unknownSeq {
		bounds = append(bounds, seq)
	}
	if info, err := os.Stat(path); err == nil {
		// A time after the last frame may be that of a copy, and proves nothing.
		if seq, inRange := e.findGenerationAt(info.ModTime()); inRange {
			bounds = append(bounds, seq)
		}
	}
	if len(bounds) == 0 {
		return 0
	}
	return slices.Min(bounds)
}

// findGenerationAt returns the last frame before at, and whether any frame follows it.
func (e *journalEvidence) findGenerationAt(at time.Time) (seq int64, inRange bool) {
	next, _ := slices.BinarySearchFunc(e.frameTimes, at.Truncate(time.Millisecond), func(f frameTime, at time.Time) int {
		return f.at.Compare(at)
	})
	if next > 0 {
		seq = e.frameTimes[next-1].seq
	}
	return seq, next < len(e.frameTimes)
}
