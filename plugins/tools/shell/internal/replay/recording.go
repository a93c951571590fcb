// Package replay plays terminal recordings: on a screen, or as their final text.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"weft/plugins/internal/asciicast"
)

// When the keyframes exceed either limit, every second one is deleted and their spacing doubles.
const (
	maxKeyframes           = 256
	maxKeyframeCells       = 2 << 20
	initialKeyframeSpacing = 128 << 10
)

// A recording is an open file, limited to its length when opened, and its index so far. It is safe for
// concurrent use.
type recording struct {
	file   *os.File
	length int64
	header asciicast.Header

	mu        sync.Mutex
	keyframes []keyframe // sorted; the first is at the start of the recording
	summary   recordingSummary
}

// A recordingSummary is the metadata that is known only at the end of a recording.
type recordingSummary struct {
	duration time.Duration // a lower bound until complete is set
	status   string
	complete bool
	readErr  error // the error that truncated playback
}

// openRecording reads only the header and the last page of path. The file is closed when ctx is
// canceled.
func openRecording(ctx context.Context, path string) (*recording, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("play %s: not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &recording{file: file, length: info.Size()}
	events, header, err := asciicast.NewReader(r.newReaderAt(0))
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("play %s: %w", path, err)
	}
	context.AfterFunc(ctx, func() { file.Close() })
	r.header = header
	r.keyframes = []keyframe{{terminal: newTerminal(header, nil), filePosition: events.Position()}}
	if summary, err := asciicast.Summarize(path); err == nil && summary.Bytes == r.length {
		r.summary = recordingSummary{duration: summary.Duration, status: summary.Status, complete: summary.Status != ""}
	}
	return r, nil
}

func (r *recording) newReaderAt(offset int64) io.Reader {
	return io.NewSectionReader(r.file, offset, r.length-offset)
}

func (r *recording) currentSummary() recordingSummary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.summary
}

// findKeyframe returns the last keyframe that is not after target.
func (r *recording) findKeyframe(target playbackPosition) keyframe {
	r.mu.Lock()
	defer r.mu.Unlock()
	index := slices.IndexFunc(r.keyframes[1:], func(p keyframe) bool { return p.position.isAfter(target) })
	if index < 0 {
		index = len(r.keyframes) - 1
	}
	return r.keyframes[index]
}

// buildIndex plays the whole recording once, to create the keyframes and the final summary.
func (r *recording) buildIndex(ctx context.Context) {
	cursor, spacing := r.newCursor(r.findKeyframe(playbackPosition{}), nil), int64(initialKeyframeSpacing)
	for !cursor.advanceTo(ctx, endPosition(), spacing) && ctx.Err() == nil {
		if r.addKeyframe(cursor.newKeyframe()) {
			spacing *= 2
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary = recordingSummary{cursor.position.time, cmp.Or(cursor.status, r.summary.status), true, cursor.readErr}
}

func (r *recording) addKeyframe(snapshot keyframe) (thinned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.duration = max(r.summary.duration, snapshot.position.time)
	r.keyframes = append(r.keyframes, snapshot)
	cells := 0
	for _, p := range r.keyframes {
		cells += p.cellCount
	}
	if len(r.keyframes) <= maxKeyframes && cells <= maxKeyframeCells {
		return false
	}
	i := 0
	r.keyframes = slices.DeleteFunc(r.keyframes, func(keyframe) bool { i++; return i%2 == 0 })
	return true
}
