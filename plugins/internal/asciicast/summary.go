package asciicast

import (
	"bytes"
	"io"
	"os"
	"time"
)

// A Summary is the metadata of a recording.
type Summary struct {
	Header
	Status   string // empty while the command runs, and after a crash
	Duration time.Duration
	Bytes    int64
}

// Summarize reads only the header and the last page of path. Status and Duration may be zero if the
// file was not written by a [Writer].
func Summarize(path string) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer file.Close()
	r, header, err := NewReader(file)
	if err != nil {
		return Summary{}, err
	}
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Header: header, Bytes: length}
	// No line crosses a page, so the last one starts in the last page.
	start := min(length, max(r.Position().Offset, (length-1)/pageSize*pageSize))
	page := make([]byte, length-start)
	if _, err := file.ReadAt(page, start); err != nil {
		return Summary{}, err
	}
	page = bytes.TrimSpace(page)
	if last, err := r.parseEvent(page[bytes.LastIndexByte(page, '\n')+1:]); err == nil && !r.position.relative {
		summary.Status, summary.Duration = last.Status(), last.Time
	}
	return summary, nil
}
