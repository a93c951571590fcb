package asciicast

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

const (
	maxLineBytes = 16 << 20
	maxTime      = 10 * 365 * 24 * time.Hour
)

var errNotCast = errors.New("not an asciicast v2 or v3 recording")

// fileHeader is the first line of either version.
type fileHeader struct {
	Version int `json:"version"`
	Width   int `json:"width"`
	Height  int `json:"height"`
	Term    struct {
		Cols int `json:"cols"`
		Rows int `json:"rows"`
	} `json:"term,omitzero"`
	Timestamp json.Number `json:"timestamp"`
	IdleLimit float64     `json:"idle_time_limit,omitempty"`
	Command   string      `json:"command,omitempty"`
	Title     string      `json:"title,omitempty"`
}

// A Position is a file offset between two events, from which [Resume] can continue reading.
type Position struct {
	Offset   int64
	Time     time.Duration
	relative bool // in v3, an event's time is relative to the previous event
}

// A Reader reads the events of a recording in order.
type Reader struct {
	lines        *bufio.Scanner
	position     Position
	unterminated bool // the last line has no newline, so it may be truncated
}

// NewReader reads the header from src. If the header has no command, Header.Command is its title.
func NewReader(src io.Reader) (*Reader, Header, error) {
	r := Resume(src, Position{})
	line, err := r.readLine()
	if errors.Is(err, io.EOF) {
		return nil, Header{}, errors.New("the recording is empty")
	} else if err != nil {
		return nil, Header{}, err
	}
	var file fileHeader
	if err := json.Unmarshal(line, &file); err != nil || file.Version != 2 && file.Version != 3 {
		return nil, Header{}, errNotCast
	}
	header := Header{Width: file.Width, Height: file.Height, Command: cmp.Or(file.Command, file.Title)}
	header.IdleLimit = secondsToDuration(min(file.IdleLimit, maxTime.Seconds()))
	if file.Version == 3 {
		header.Width, header.Height, r.position.relative = file.Term.Cols, file.Term.Rows, true
	}
	if err := (terminalSize{header.Width, header.Height}).validateRange(); err != nil {
		return nil, Header{}, err
	}
	return r, header, nil
}

// Resume returns a reader that continues at position. src must start at position.Offset.
func Resume(src io.Reader, position Position) *Reader {
	r := &Reader{lines: bufio.NewScanner(src), position: position}
	r.lines.Buffer(nil, maxLineBytes)
	r.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		r.position.Offset += int64(n)
		r.unterminated = n > 0 && data[n-1] != '\n'
		return n, line, err
	})
	return r
}

// Position returns the position after the event that Next last returned.
func (r *Reader) Position() Position { return r.position }

// Next returns the next event, or io.EOF at the end of the file or at a truncated last line.
func (r *Reader) Next() (Event, error) {
	for {
		start := r.position.Offset
		line, err := r.readLine()
		if err != nil {
			return Event{}, err
		}
		event, err := r.parseEvent(line)
		switch {
		case err != nil && r.unterminated && !json.Valid(line):
			return Event{}, cmp.Or(r.lines.Err(), io.EOF)
		case err != nil:
			return Event{}, fmt.Errorf("the event at byte %d: %w", start, err)
		case event.Kind != "":
			return event, nil
		}
	}
}

// readLine returns the next line that is neither blank nor a comment.
func (r *Reader) readLine() ([]byte, error) {
	for r.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(r.lines.Bytes(), []byte("\uFEFF")))
		if len(line) > 0 && line[0] != '#' {
			return line, nil
		}
	}
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("the line at byte %d is longer than %d MiB", r.position.Offset, maxLineBytes>>20)
	}
	return nil, cmp.Or(r.lines.Err(), io.EOF)
}

// parseEvent decodes line. An event of an unsupported kind has an empty Kind.
func (r *Reader) parseEvent(line []byte) (Event, error) {
	var event Event
	var seconds float64
	err := json.Unmarshal(line, &[3]any{&seconds, &event.Kind, &event.Data})
	switch event.Kind {
	case "":
		return Event{}, errors.New("event is not [time, code, data]")
	case Output, Resize, Marker, Exit:
	default:
		event, err = Event{}, nil // ignore its data, but advance the time
	}
	if err != nil {
		return Event{}, err
	}
	if event.Kind == Resize {
		if _, err := fmt.Sscanf(event.Data, "%dx%d", &event.Columns, &event.Rows); err != nil {
			return Event{}, errors.New("event size is not COLUMNSxROWS")
		}
		if err := (terminalSize{event.Columns, event.Rows}).validateRange(); err != nil {
			return Event{}, err
		}
	}
	var base time.Duration
	if r.position.relative {
		base = r.position.Time
	}
	if seconds > (maxTime - base).Seconds() {
		return Event{}, errors.New("event time exceeds ten years")
	}
	event.Time = max(r.position.Time, base+secondsToDuration(seconds))
	r.position.Time = event.Time
	return event, nil
}

func secondsToDuration(seconds float64) time.Duration {
	return time.Duration(math.Round(max(seconds, 0)*1e6)) * time.Microsecond
}
