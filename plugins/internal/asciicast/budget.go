package asciicast

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The ledger has a line for each recording, oldest first: its quoted path, and
// the running total in a fixed width, so that the total is the file's last bytes.
const (
	ledgerName  = "recordings.ledger"
	totalDigits = 19
)

// TextPrefix starts the name of a file of output that a [Budget] may delete.
const TextPrefix = "output-"

// A Budget limits the total disk usage of recordings in any directory. Processes that use the same Dir
// share one budget.
type Budget struct {
	Dir      string // the directory of the ledger file
	MaxBytes int64
}

// Add adds finished recordings or text output files to the budget. If the total exceeds MaxBytes, it
// deletes the oldest files, except the last of paths, until 10% is free, so that evictions are rare.
func (b Budget) Add(paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := b.appendToLedger(paths); err != nil {
		return fmt.Errorf("enforce the disk budget of recordings: %w", err)
	}
	return nil
}

func (b Budget) appendToLedger(paths []string) error {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return err
	}
	name := filepath.Join(b.Dir, ledgerName)
	lock := flock.New(name+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	ledger, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()
	total, ok := readLastTotal(ledger)
	var lines []byte
	for _, path := range paths {
		total += measureDiskUsage(path)
		lines = appendEntry(lines, path, total)
	}
	if !ok || total > b.MaxBytes {
		return b.evictOldest(name, lines, paths[len(paths)-1])
	}
	_, err = ledger.Write(lines)
	return err
}

// readLastTotal returns the running total at the end of ledger. ok is false if a crash truncated the
// ledger.
func readLastTotal(ledger *os.File) (total int64, ok bool) {
	info, err := ledger.Stat()
	if err != nil || info.Size() == 0 {
		return 0, err == nil
	}
	end := make([]byte, totalDigits+1)
	if _, err := ledger.ReadAt(end, info.Size()-int64(len(end))); err != nil || end[totalDigits] != '\n' {
		return 0, false
	}
	total, err = strconv.ParseInt(string(end[:totalDigits]), 10, 64)
	return total, err == nil
}

func appendEntry(ledger []byte, path string, total int64) []byte {
	return fmt.Appendf(ledger, "%q %0*d\n", path, totalDigits, total)
}

// measureDiskUsage returns the size of path rounded up to whole pages, because most recordings are
// smaller than one. It returns 0 if path is missing or is neither a recording nor an output file.
func measureDiskUsage(path string) int64 {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || filepath.Ext(path) != Ext && !strings.HasPrefix(filepath.Base(path), TextPrefix) {
		return 0
	}
	return (info.Size() + pageSize - 1) / pageSize * pageSize
}

type ledgerEntry struct {
	path  string
	bytes int64
}

// evictOldest measures every recording again, since the total still counts those
// that were deleted by other means, and rewrites the ledger.
func (b Budget) evictOldest(name string, lines []byte, added string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	entries := append(measureEntries(string(text)+"\n"+string(lines), added), ledgerEntry{added, measureDiskUsage(added)})
	var total int64
	for _, e := range entries {
		total += e.bytes
	}
	var removeErr error
	if total > b.MaxBytes {
		entries = slices.DeleteFunc(entries, func(e ledgerEntry) bool {
			if e.path == added || total <= b.MaxBytes-b.MaxBytes/10 {
				return false
			}
			if err := os.Remove(e.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				removeErr = err // drop the entry anyway, or every later eviction would fail
			}
			total -= e.bytes
			return true
		})
	}
	text, total = text[:0], 0
	for _, e := range entries {
		total += e.bytes
		text = appendEntry(text, e.path, total)
	}
	return errors.Join(removeErr, renameio.WriteFile(name, text, 0o600, renameio.WithTempDir(b.Dir)))
}

// measureEntries returns the files of ledger that still exist, omitting the path except.
func measureEntries(ledger, except string) (entries []ledgerEntry) {
	seen := map[string]bool{except: true}
	for line := range strings.Lines(ledger) {
		var path string
		if _, err := fmt.Sscanf(line, "%q", &path); err != nil || seen[path] {
			continue
		}
		seen[path] = true
		if bytes := measureDiskUsage(path); bytes > 0 {
			entries = append(entries, ledgerEntry{path, bytes})
		}
	}
	return entries
}
