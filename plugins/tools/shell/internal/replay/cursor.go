package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"weft/plugins/internal/asciicast"
	"weft/plugins/internal/emulator"
)

const (
	// eventCost is the offset that each event adds, besides its output bytes.
	eventCost = 32
	// chunkBytes is the maximum output played between checks for cancellation.
	chunkBytes = 4096
	unlimited  = math.MaxInt64
)

// A playbackPosition is a position in a recording. Many pages of output can share one timestamp, so
// offset also counts the bytes played, plus eventCost per event. As a seek target, both fields are
// upper limits.
type playbackPosition struct {
	time   time.Duration
	offset int64
}

func atTime(t time.Duration) playbackPosition { return playbackPosition{t, unlimited} }
func atOffset(offset int64) playbackPosition  { return playbackPosition{unlimited, offset} }
func endPosition() playbackPosition           { return playbackPosition{unlimited, unlimited} }

func (p playbackPosition) isAfter(target playbackPosition) bool {
	return p.time > target.time || p.offset > target.offset
}

// playbackState is the state needed to resume playback.
type playbackState struct {
	terminal         *emulator.Terminal
	position         playbackPosition
	filePosition     asciicast.Position // the file position of the next event
	playedBytes      int                // the number of bytes of that event already played
	eventStartOffset int64              // the offset before the most recently started event
	status           string
}

// A keyframe is an immutable snapshot from which playback can resume.
type keyframe struct {
	playbackState
	cellCount int
}

// A playbackCursor plays a recording forward, ignoring its timing.
type playbackCursor struct {
	playbackState
	events  *asciicast.Reader
	next    asciicast.Event
	ended   bool
	readErr error
}

func newTerminal(header asciicast.Header, scrolled func([]byte)) *emulator.Terminal {
	return emulator.New(emulator.Options{Columns: header.Width, Rows: header.Height, Scrolled: scrolled})
}

func (r *recording) newCursor(snapshot keyframe, scrolled func([]byte)) *playbackCursor {
	cursor := &playbackCursor{
		playbackState: snapshot.playbackState,
		events:        asciicast.Resume(r.newReaderAt(snapshot.filePosition.Offset), snapshot.filePosition),
	}
	cursor.terminal = snapshot.terminal.Clone(emulator.Options{Scrolled: scrolled})
	cursor.loadEvent()
	return cursor
}

// selectCursor returns current, or a new cursor at a keyframe if that reaches target sooner.
func (r *recording) selectCursor(target playbackPosition, current *playbackCursor) *playbackCursor {
	if snapshot := r.findKeyframe(target); current.position.isAfter(target) || snapshot.position.offset > current.position.offset {
		return r.newCursor(snapshot, nil)
	}
	return current
}

func (c *playbackCursor) loadEvent() {
	var err error
	c.filePosition = c.events.Position()
	c.next, err = c.events.Next()
	c.ended = err != nil
	if !errors.Is(err, io.EOF) {
		c.readErr = cmp.Or(c.readErr, err)
	}
}

func (c *playbackCursor) newKeyframe() keyframe {
	columns, rows := c.terminal.Size()
	snapshot := keyframe{c.playbackState, columns * rows}
	snapshot.terminal = c.terminal.Clone(emulator.Options{})
	return snapshot
}

// remainingData returns the unplayed output of the next event.
func (c *playbackCursor) remainingData() string {
	if c.next.Kind != asciicast.Output {
		return ""
	}
	return c.next.Data[min(c.playedBytes, len(c.next.Data)):]
}

// eventEndOffset returns the offset after the next event.
func (c *playbackCursor) eventEndOffset() int64 {
	if c.playedBytes == 0 {
		return c.position.offset + eventCost + int64(len(c.remainingData()))
	}
	return c.position.offset + int64(len(c.remainingData()))
}

func (c *playbackCursor) hasReached(target playbackPosition) bool {
	return c.ended || c.next.Time > target.time || c.position.offset >= target.offset
}

// advanceTo plays until it reaches target. It returns false after about maxBytes, or if ctx is
// canceled.
func (c *playbackCursor) advanceTo(ctx context.Context, target playbackPosition, maxBytes int64) (reached bool) {
	for from := c.position.offset; !c.hasReached(target); {
		if c.position.offset-from >= maxBytes || ctx.Err() != nil {
			return false
		}
		c.feedBytes(min(chunkBytes, target.offset-c.eventEndOffset()+int64(len(c.remainingData()))))
	}
	return true
}

// feedBytes plays the next event, or at most maxBytes of its output.
func (c *playbackCursor) feedBytes(maxBytes int64) {
	if c.playedBytes == 0 {
		c.eventStartOffset, c.position = c.position.offset, playbackPosition{c.next.Time, c.position.offset + eventCost}
	}
	chunk := c.remainingData()
	chunk = chunk[:min(int64(len(chunk)), max(1, maxBytes))]
	c.terminal.Feed([]byte(chunk))
	c.position.offset, c.playedBytes = c.position.offset+int64(len(chunk)), c.playedBytes+len(chunk)
	if c.next.Kind == asciicast.Resize {
		c.terminal.Resize(c.next.Columns, c.next.Rows)
	}
	if c.remainingData() == "" {
		c.status, c.playedBytes = cmp.Or(c.next.Status(), c.status), 0
		c.loadEvent()
	}
}
