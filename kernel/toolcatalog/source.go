package toolcatalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
)

const (
	// The first failure is retried immediately. After that, the delay grows exponentially from backoff to
	// maxBackoff.
	initialBackoff = 2 * time.Second
	maxBackoff     = 2 * time.Minute
	// slowSourceTimeout is how long a turn waits for a source that has timed out before.
	slowSourceTimeout = 50 * time.Millisecond
	// discoveryGracePeriod is how long a source has after its deadline to return its own error.
	discoveryGracePeriod = 50 * time.Millisecond
)

// A source is the state of one [sdk.Discovery] of one plugin instance.
type source struct {
	reportError func(error)

	mu            sync.Mutex
	cachedListing *sdk.ToolListing
	activeCall    *discoveryCall
	err           error // the error of the last discovery
	timedOut      bool  // whether the last discovery timed out
	failureCount  int
	retryAt       time.Time
	revision      int64 // the Discovery's Revision at the last start
}

// A discoveryCall is one running discovery, shared by concurrent callers.
type discoveryCall struct {
	timeout     time.Duration
	cancel      context.CancelFunc
	waiterCount int
	done        chan struct{}
	tools       []sdk.Tool
	err         error
}

func isPermanent(err error) bool { return errors.Is(err, sdk.ErrMalformed) }

// listTools returns the source's tools. Unless force is set, it does not wait for a source that is failing.
func (s *source) listTools(
	ctx context.Context, discovery registry.Owned[sdk.Discovery], timeout time.Duration, force bool,
) ([]sdk.Tool, error) {
	deadline := time.Now().Add(timeout)
	for {
		s.mu.Lock()
		if discovery.Value.Revision > s.revision {
			s.retryAt, s.timedOut = time.Time{}, false
		}
		cached, lastErr, timedOut := s.cachedListing, s.err, s.timedOut
		if cached != nil || isPermanent(lastErr) || !force && time.Now().Before(s.retryAt) {
			s.mu.Unlock()
			if cached != nil {
				return cached.Tools, nil
			}
			return nil, lastErr
		}
		call := s.joinDiscovery(discovery, timeout, deadline)
		s.mu.Unlock()

		var waitExpired <-chan time.Time
		if timedOut && !force {
			waitExpired = time.After(slowSourceTimeout)
		} else if call.timeout != timeout {
			waitExpired, lastErr = time.After(time.Until(deadline)), newTimeoutError(timeout)
		}
		select {
		case <-call.done:
		case <-waitExpired:
			return nil, lastErr // the discovery continues, and a later turn uses its result
		case <-ctx.Done():
			s.removeWaiter(call)
			return nil, ctx.Err()
		}
		if call.err == nil || call.timeout == timeout {
			return call.tools, call.err
		}
		force = true // the failure may be due to another caller's timeout
	}
}

func newTimeoutError(timeout time.Duration) error {
	return sdk.WithHint(fmt.Errorf("source did not answer within %v", timeout),
		"its tools are added in a later turn once it responds; tools.execution.preparation_timeout_ms sets the timeout")
}

func (s *source) joinDiscovery(
	discovery registry.Owned[sdk.Discovery], timeout time.Duration, deadline time.Time,
) *discoveryCall {
	if s.activeCall == nil {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		call := &discoveryCall{timeout: timeout, cancel: cancel, done: make(chan struct{})}
		s.activeCall, s.revision = call, max(s.revision, discovery.Value.Revision)
		go s.runDiscovery(ctx, discovery, call)
	}
	s.activeCall.waiterCount++
	return s.activeCall
}

// removeWaiter decrements the waiter count of call, and cancels call when it reaches 0.
func (s *source) removeWaiter(call *discoveryCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.waiterCount--
	if call.waiterCount == 0 && s.activeCall == call {
		s.activeCall = nil
		call.cancel()
	}
}

func (s *source) runDiscovery(ctx context.Context, discovery registry.Owned[sdk.Discovery], call *discoveryCall) {
	defer close(call.done)
	defer call.cancel()
	result, err := registry.CallWithGrace(ctx, discovery.Owner, discoveryGracePeriod, func() (sdk.ToolListing, error) {
		return discovery.Value.Discover(ctx)
	})
	for i := 0; i < len(result.Tools) && err == nil; i++ {
		err = result.Tools[i].Spec.Check()
	}
	timedOut := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if timedOut && errors.Is(err, context.DeadlineExceeded) {
		err = newTimeoutError(call.timeout)
	}
	call.err = err
	if err == nil {
		call.tools = result.Tools
	}
	isFirstFailure := s.recordResult(call, result, timedOut)
	if isFirstFailure && !discovery.Owner.Disabled() {
		s.reportError(err)
	}
}

// recordResult stores the result of call, and reports whether it is the first of consecutive failures.
func (s *source) recordResult(call *discoveryCall, result sdk.ToolListing, timedOut bool) (isFirstFailure bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activeCall != call {
		return false // the discovery was canceled
	}
	s.activeCall, s.err, s.timedOut = nil, call.err, timedOut
	if call.err == nil {
		s.failureCount, s.retryAt = 0, time.Time{}
		if result.CachePolicy == (sdk.CachePolicy{Version: 1, RuntimeStable: true}) {
			s.cachedListing = &result
		}
		return false
	}
	const maxDoublings = 10
	s.retryAt = time.Now().Add(min(initialBackoff<<min(s.failureCount, maxDoublings)-initialBackoff, maxBackoff))
	s.failureCount++
	return s.failureCount == 1
}
