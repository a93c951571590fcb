package httpstream

import (
	"io"
	"time"
)

const (
	batchDelay = 6 * time.Millisecond
	// A small read returns fewer than smallReadMaxBytes within smallReadMaxWait.
	smallReadMaxWait  = 8 * time.Millisecond
	smallReadMaxBytes = 1024
	// smallReadThreshold is the number of small reads before batching starts, so that short replies are
	// never delayed.
	smallReadThreshold = 32
)

// A batchReader sleeps for batchDelay between the reads of a stream of many small events, so that one read
// returns several. A wakeup per event uses more CPU time than decoding does.
type batchReader struct {
	io.Reader
	smallReadCount int
	drained        bool
}

func (r *batchReader) Read(p []byte) (int, error) {
	if r.smallReadCount >= smallReadThreshold && r.drained {
		time.Sleep(batchDelay)
	}
	start := time.Now()
	n, err := r.Reader.Read(p)
	switch {
	case time.Since(start) > smallReadMaxWait:
		r.smallReadCount = 0
	case n < smallReadMaxBytes:
		r.smallReadCount++
	}
	r.drained = n < len(p)/2 // a fuller buffer means that more data is ready
	return n, err
}
