package subprocess

import "time"

const (
	backoffUnit     = time.Second
	maxBackoffShift = 12 // prevents overflow
)

// A Backoff computes when a failing process may be restarted. The zero value allows
// an immediate start. It is not safe for concurrent use.
type Backoff struct {
	failureCount int
	retryAt      time.Time
}

// RecordFailure delays the restart by 0, 1, 3, 7… seconds after consecutive failures, up to maxDelay.
func (b *Backoff) RecordFailure(maxDelay time.Duration) {
	b.scheduleRetry(min(backoffUnit<<min(b.failureCount, maxBackoffShift)-backoffUnit, maxDelay))
}

// RecordCostlyFailure is RecordFailure for a failure that must not be retried immediately, such
// as a hang. The delay is baseDelay, doubled for each preceding consecutive failure, up to maxDelay.
func (b *Backoff) RecordCostlyFailure(baseDelay, maxDelay time.Duration) {
	b.scheduleRetry(min(baseDelay<<min(b.failureCount, maxBackoffShift), maxDelay))
}

func (b *Backoff) scheduleRetry(delay time.Duration) {
	b.retryAt = time.Now().Add(delay)
	b.failureCount++
}

// RemainingDelay is zero or negative once a restart is allowed.
func (b *Backoff) RemainingDelay() time.Duration { return time.Until(b.retryAt) }

// Reset clears the failure count and allows an immediate restart.
func (b *Backoff) Reset() { *b = Backoff{} }
