package httpstream

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"weft/kernel/sdk"
)

const (
	maxBackoff = 30 * time.Second
	// maxRetryAfter is the maximum Retry-After delay that the client waits for.
	maxRetryAfter = 2 * time.Minute
	// address applies to a server that has never responded, whose URL is probably wrong, and to stalls,
	// each of which takes the full stall timeout.
	reducedMaxRetries = 2
)

// waitForRetry reports the retry to out and sleeps until the next attempt, or returns the error that ends
// the request.
func (c *Client) waitForRetry(ctx context.Context, failure *Failure, retryCount int, out sdk.Stream) error {
	maxRetries := c.limits.MaxRetries
	if !c.hasResponded.Load() || failure.Cause == Stalled {
		maxRetries = min(maxRetries, reducedMaxRetries)
	}
	now := time.Now()
	hint := failure.buildHint(c.service)
	switch {
	case failure.retryAt.Sub(now) > maxRetryAfter:
		when := failure.retryAt.Local().Format("Mon 2 Jan 15:04 MST")
		return sdk.WithHint(fmt.Errorf("%w; the limit resets on %s", failure, when), hint)
	case !failure.isRetryable, maxRetries == 0:
		return sdk.WithHint(failure, hint)
	case retryCount >= maxRetries:
		return sdk.WithHint(fmt.Errorf("%w (tried %d times)", failure, retryCount+1), hint)
	}

	until := failure.retryAt
	if until.IsZero() {
		until = now.Add(computeBackoff(c.limits.Backoff, retryCount))
	}
	out.Retry(sdk.Retry{Reason: failure.Error(), Attempt: retryCount + 1, MaxAttempts: maxRetries, Until: until})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(until)):
		return nil
	}
}

// computeBackoff doubles initialDelay for each retry, and subtracts up to 25% of jitter so that clients do
// not retry simultaneously.
func computeBackoff(initialDelay time.Duration, retryCount int) time.Duration {
	delay := min(initialDelay<<min(retryCount, 16), maxBackoff)
	return delay - rand.N(delay/4+1)
}

// parseRetryTime returns the retry time that header specifies, or the zero time.
func parseRetryTime(header http.Header, now time.Time) time.Time {
	if wait, ok := parseDelay(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return now.Add(wait)
	}
	if wait, ok := parseDelay(header.Get("Retry-After"), time.Second); ok {
		return now.Add(wait)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil && date.After(now) {
		return date
	}
	return time.Time{}
}

func parseDelay(text string, unit time.Duration) (time.Duration, bool) {
	const maxDelay = 365 * 24 * time.Hour // prevents overflow of time.Duration
	count, err := strconv.ParseFloat(text, 64)
	return time.Duration(min(count*float64(unit), float64(maxDelay))), err == nil && count > 0
}
