package shellproc

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

const (
	maxQueuedBytes = 1 << 20
	// maxResponseBytes prevents a program that sends queries but never reads from filling the queue.
	maxResponseBytes = 16 << 10
)

// Errors returned by [Process.WriteInput] and [Process.Resize].
var (
	ErrNoTerminal = errors.New("the command has no terminal")
	ErrEnded      = errors.New("the command has ended")
	ErrInputFull  = errors.New("the command's unread input would exceed the 1 MiB limit")
)

// WriteInput queues data for the terminal, in order, and never blocks. On an error it queues nothing.
// Input that is still queued when the command ends is dropped.
func (p *Process) WriteInput(data []byte) error {
	if !p.stream.terminal {
		return ErrNoTerminal
	}
	return p.stream.input.writeKeys(data)
}

// An inputQueue serializes all writes to a terminal, so that keys and query responses are never
// interleaved.
type inputQueue struct {
	stream *stream
	writer sync.WaitGroup

	mu            sync.Mutex
	queue         []byte // the writer runs while this is not empty
	responseBytes int    // response bytes queued since the queue was last empty
	ended         bool
}

func (q *inputQueue) writeKeys(data []byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.ended:
		return ErrEnded
	case len(q.queue)+len(data) > maxQueuedBytes:
		return ErrInputFull
	}
	q.enqueueData(data)
	return nil
}

// writeResponse queues a query response, or drops all of it if maxResponseBytes are already queued.
func (q *inputQueue) writeResponse(data []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queue) == 0 {
		q.responseBytes = 0
	}
	if !q.ended && q.responseBytes < maxResponseBytes {
		q.responseBytes += len(data)
		q.enqueueData(data)
	}
}

// enqueueData writes data without blocking, and queues the remainder. The caller must hold q.mu.
func (q *inputQueue) enqueueData(data []byte) {
	if len(q.queue) > 0 {
		q.queue = append(q.queue, data...)
		return
	}
	written := max(0, q.stream.transferNonBlocking(syscall.Write, data))
	if rest := data[written:]; len(rest) > 0 {
		q.queue = append(q.queue, rest...)
		q.writer.Go(q.stream.panics.wrapWithRecover(q.flush))
	}
}

func (q *inputQueue) flush() {
	for next := q.consumeWritten(0); len(next) > 0; next = q.consumeWritten(len(next)) {
		if _, err := q.stream.file.Write(next); err != nil {
			q.discardPending()
			return
		}
	}
}

// consumeWritten removes written bytes from the queue and returns the next chunk. Chunks are small, so
// that queue capacity is freed as the command reads.
func (q *inputQueue) consumeWritten(written int) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if written >= len(q.queue) {
		q.queue = nil
		return nil
	}
	q.queue = q.queue[written:]
	return q.queue[:min(len(q.queue), 4<<10)]
}

func (q *inputQueue) discardPending() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue, q.ended = nil, true
}

func (q *inputQueue) close() {
	q.discardPending()
	_ = q.stream.file.SetWriteDeadline(time.Now())
	q.writer.Wait()
}
