package asciicast

import (
	"fmt"
	"time"
)

// A tailSegment is full when it reaches either limit.
const maxSegmentBytes, maxSegmentEvents = 512 << 10, 8192

// A tailBuffer retains the latest events of a recording that has reached its size limit, in two
// alternating segments.
type tailBuffer struct {
	older, newer tailSegment
	droppedBytes int64
}

type tailSegment struct {
	size   terminalSize // the terminal size before the first event
	data   []byte
	events []bufferedEvent
}

type bufferedEvent struct {
	timestamp  time.Duration
	kind       Kind
	start, end int // in data
}

func (t *tailBuffer) addEvent(timestamp time.Duration, kind Kind, data []byte, before terminalSize) {
	s := &t.newer
	if len(s.data) >= maxSegmentBytes || len(s.events) >= maxSegmentEvents {
		t.droppedBytes += int64(len(t.older.data))
		t.older, t.newer = t.newer, tailSegment{data: t.older.data[:0], events: t.older.events[:0]}
	}
	if len(s.events) == 0 {
		s.size = before
	}
	s.events = append(s.events, bufferedEvent{timestamp, kind, len(s.data), len(s.data) + len(data)})
	s.data = append(s.data, data...)
}

func (t *tailBuffer) encodeEvents(e *encoder) {
	if t.droppedBytes > 0 {
		timestamp := t.older.events[0].timestamp
		e.encodeEvent(timestamp, Resize, []byte(t.older.size.String()))
		// CAN aborts any escape sequence that the gap interrupted.
		e.encodeEvent(timestamp, Output, fmt.Appendf(nil, "\x18\x1b[m\r\n[%d bytes were not recorded]\r\n", t.droppedBytes))
	}
	for _, s := range []tailSegment{t.older, t.newer} {
		for _, event := range s.events {
			e.encodeEvent(event.timestamp, event.kind, s.data[event.start:event.end])
		}
	}
}
