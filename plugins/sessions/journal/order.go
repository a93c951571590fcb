package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

const (
	// timeCacheName is the file that caches the time of each journal's last frame. Journals are
	// append-only, so an entry is valid while the journal's size is unchanged.
	timeCacheName = "session-times"
	// minStaleEntries is how many journals a list must read before it rewrites the cache.
	minStaleEntries = 32
	// maxTailLines bounds the damaged lines that are skipped at the end of a journal.
	maxTailLines = 8
	// framePrefixBytes covers a frame's "seq" and "at" fields, which come first.
	framePrefixBytes = 96
)

// A listCandidate is a session whose header has not been read.
type listCandidate struct {
	id        string
	size      int64
	updatedNs int64 // in nanoseconds
}

// sortNewestFirst orders sessions by the time of their last frame, and drops the ids that have no journal.
func (s sessionsDirFD) sortNewestFirst(ids []string, cachePath string) []listCandidate {
	data, _ := os.ReadFile(cachePath) // without it, every entry is stale
	cache := parseTimeCache(string(data))
	candidates := iter.Map(ids, func(id *string) listCandidate {
		var stat unix.Stat_t
		if !isValidID(*id) || unix.Fstatat(int(s), *id+"/"+journalName, &stat, 0) != nil ||
			stat.Mode&unix.S_IFMT != unix.S_IFREG {
			return listCandidate{}
		}
		if cached, found := cache[*id]; found && cached.size == stat.Size {
			return cached
		}
		// The modification time is used only if the journal has no readable timestamp.
		return listCandidate{id: *id, size: stat.Size, updatedNs: cmp.Or(s.readChangeTime(*id, stat.Size), stat.Mtim.Nano())}
	})
	candidates = slices.DeleteFunc(candidates, func(c listCandidate) bool { return c.id == "" })
	slices.SortFunc(candidates, func(a, b listCandidate) int {
		return cmp.Or(cmp.Compare(b.updatedNs, a.updatedNs), cmp.Compare(b.id, a.id))
	})
	staleCount := 0
	for _, c := range candidates {
		if cache[c.id] != c {
			staleCount++
		}
	}
	if staleCount >= minStaleEntries {
		_ = replaceFile(cachePath, formatTimeCache(candidates)) // the next list tries again
	}
	return candidates
}

// readChangeTime returns the later of the header's and the last frame's time in nanoseconds, or 0.
func (s sessionsDirFD) readChangeTime(id string, size int64) int64 {
	fd, err := unix.Openat(int(s), id+"/"+journalName, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	file := fileDescriptor(fd)
	header, _ := readHeaderLine(file) // a damaged header has no time
	created := gjson.GetBytes(header, "created").Time()
	var last time.Time
	prefix := make([]byte, framePrefixBytes)
	for end, lineCount := size, 0; last.IsZero() && end > int64(len(header)) && lineCount < maxTailLines; lineCount++ {
		end, err = findLastLineEnd(file, end-1)
		if err != nil {
			break
		}
		n, _ := file.ReadAt(prefix, end) // the line may be shorter than prefix
		line, _, _ := bytes.Cut(prefix[:n], []byte("\n"))
		last = gjson.GetBytes(line, "at").Time()
	}
	if created.After(last) {
		last = created
	}
	if last.IsZero() {
		return 0
	}
	return last.UnixNano()
}

func formatTimeCache(candidates []listCandidate) (data []byte) {
	for _, c := range candidates {
		data = fmt.Appendf(data, "%d %d %s/\n", c.size, c.updatedNs, c.id)
	}
	return data
}

// parseTimeCache parses text and skips damaged lines. IDs contain no slash, so a trailing slash marks
// a complete line.
func parseTimeCache(text string) map[string]listCandidate {
	cache := make(map[string]listCandidate, strings.Count(text, "\n"))
	for line := range strings.Lines(text) {
		line, complete := strings.CutSuffix(line, "/\n")
		sizeText, rest, _ := strings.Cut(line, " ")
		updatedText, id, _ := strings.Cut(rest, " ")
		size, sizeErr := strconv.ParseInt(sizeText, 10, 64)
		updatedNs, updatedErr := strconv.ParseInt(updatedText, 10, 64)
		if complete && sizeErr == nil && updatedErr == nil {
			cache[id] = listCandidate{id: id, size: size, updatedNs: updatedNs}
		}
	}
	return cache
}

// replaceFile is atomic for readers. It does not sync, because it runs while a
// session starts, and only for files whose loss is tolerated.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
