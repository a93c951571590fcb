package httpstream

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

var errStalled = errors.New("response stream stalled")

// A stallWatchdog cancels a request that receives no data for timeout.
type stallWatchdog struct {
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

// startStallWatchdog returns a context that is canceled with errStalled after timeout without data. A zero
// timeout disables the watchdog.
func startStallWatchdog(ctx context.Context, timeout time.Duration) (context.Context, *stallWatchdog) {
	if timeout == 0 {
		timeout = math.MaxInt64
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &stallWatchdog{
		timeout: timeout, cancel: cancel, timer: time.AfterFunc(timeout, func() { cancel(errStalled) }),
	}
}

// cancelRequest stops the timer and cancels the request's context.
func (w *stallWatchdog) cancelRequest() {
	w.timer.Stop()
	w.cancel(nil)
}

// A watchdogReader resets the watchdog after every read, including reads of pings and comments.
type watchdogReader struct {
	body     io.Reader
	watchdog *stallWatchdog
}

func (r watchdogReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	r.watchdog.timer.Reset(r.watchdog.timeout)
	return n, err
}
