package asciicast

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	maxFileBytes    = 64 << 20
	maxCommandBytes = 4096
	// Output within batchInterval of the previous write is batched. The interval is shorter than a display
	// frame.
	batchInterval = 10 * time.Millisecond
	batchBytes    = 64 << 10
	nameLayout    = "20060102T150405.000000Z"
)

// A Writer records one command as it runs. If a write fails the recording ends
// there, and Close returns the error.
type Writer struct {
	file     *os.File
	start    time.Time
	maxBytes int64

	mu            sync.Mutex // shared with the timer
	encoder       encoder
	size          terminalSize
	pending       []byte        // output that is not yet an event
	pendingAt     time.Duration // the time of the first pending byte; negative if unset
	batchDeadline time.Duration // the time after which output is written without batching
	timer         *time.Timer
	batching      bool        // the timer is running
	tail          *tailBuffer // set once the file has reached its limit
	err           error
}

// Create starts a recording in dir, under a name that sorts by time. Only the
// owner can read it.
func Create(dir string, header Header) (*Writer, error) {
	start := time.Now()
	line, err := json.Marshal(fileHeader{
		Version: 2, Width: header.Width, Height: header.Height, Timestamp: json.Number(fmt.Sprint(start.Unix())),
		Command: header.Command[:min(len(header.Command), maxCommandBytes)],
	})
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("start a recording: %w", err)
	}
	file, err := os.CreateTemp(dir, start.UTC().Format(nameLayout)+"-*"+Ext)
	if err != nil {
		return nil, fmt.Errorf("start a recording: %w", err)
	}
	w := &Writer{file: file, start: start, maxBytes: maxFileBytes, pendingAt: -1, size: terminalSize{header.Width, header.Height}}
	w.encoder.lines = line
	w.encoder.endLine()
	w.writeBuffer()
	if w.err != nil {
		return nil, fmt.Errorf("start a recording: %w", errors.Join(w.err, file.Close(), os.Remove(file.Name())))
	}
	return w, nil
}

// ParseStartTime returns the time at which the recording at path was created,
// which is in its file name.
func ParseStartTime(path string) (time.Time, bool) {
	name := filepath.Base(path)
	if filepath.Ext(name) != Ext || len(name) < len(nameLayout) {
		return time.Time{}, false
	}
	started, err := time.Parse(nameLayout, name[:len(nameLayout)])
	return started, err == nil
}

// Path returns the path of the recording file.
func (w *Writer) Path() string { return w.file.Name() }

// Output records the command's output. It does not retain data.
func (w *Writer) Output(data []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil || len(data) == 0 {
		return
	}
	for len(data) > 0 {
		// Read the clock once per batch, because high-volume output arrives in many small reads.
		if w.pendingAt < 0 {
			w.pendingAt = time.Since(w.start)
		}
		n := min(len(data), batchBytes)
		w.pending, data = append(w.pending, data[:n]...), data[n:]
		if len(w.pending) >= batchBytes {
			w.flush()
		}
	}
	switch {
	case w.batching || w.pendingAt < 0:
	case w.pendingAt >= w.batchDeadline:
		w.flush()
	case w.timer == nil:
		w.batching, w.timer = true, time.AfterFunc(batchInterval, w.endBatch)
	default:
		w.batching = true
		w.timer.Reset(batchInterval)
	}
}

func (w *Writer) endBatch() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.batching = false
	w.flush()
}

// Resize records a resize event, unless the size is unchanged.
func (w *Writer) Resize(columns, rows int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if next := (terminalSize{columns, rows}); next != w.size {
		w.flush()
		w.recordEvent(time.Since(w.start), Resize, []byte(next.String()))
		w.size = next
	}
}

// Close ends the recording with status, a short text such as "exit 0". A trailing incomplete UTF-8
// sequence is dropped.
func (w *Writer) Close(status string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.flush()
	if w.tail != nil {
		w.tail.encodeEvents(&w.encoder)
	}
	w.encoder.encodeEvent(time.Since(w.start), Marker, []byte(statusLabel+status))
	w.writeBuffer()
	err := errors.Join(w.err, w.file.Close())
	w.err = os.ErrClosed
	if err != nil {
		return fmt.Errorf("record the command: %w", err)
	}
	return nil
}

// flush records the pending output, except a trailing incomplete UTF-8 sequence.
func (w *Writer) flush() {
	if n := completeRunesLength(w.pending); n > 0 {
		w.recordEvent(w.pendingAt, Output, w.pending[:n])
		w.pending = append(w.pending[:0], w.pending[n:]...)
		w.batchDeadline = time.Since(w.start) + batchInterval
	}
	w.pendingAt = -1
}

func (w *Writer) recordEvent(timestamp time.Duration, kind Kind, data []byte) {
	if w.tail == nil && w.encoder.byteCount() >= w.maxBytes {
		w.encoder.encodeEvent(timestamp, Marker, []byte(gapLabel))
		w.tail = &tailBuffer{}
	}
	if w.tail != nil {
		w.tail.addEvent(timestamp, kind, data, w.size)
	} else {
		w.encoder.encodeEvent(timestamp, kind, data)
	}
	w.writeBuffer()
}

func (w *Writer) writeBuffer() {
	if w.err == nil && len(w.encoder.lines) > 0 {
		_, w.err = w.file.Write(w.encoder.lines)
		if w.err != nil {
			_ = w.file.Truncate(w.encoder.written) // if this fails, readers treat the partial line as EOF
		}
	}
	w.encoder.written, w.encoder.lines = w.encoder.byteCount(), w.encoder.lines[:0]
}
