package processplugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

// pingTimeout is how long a program may remain unresponsive after a call is canceled.
const pingTimeout = 3 * time.Second

// callMethod starts the program if necessary, waits for a slot, and makes one call.
func callMethod[P, R any](ctx context.Context, p *Plugin, method jsonrpc.Method[P, R], params P) (result R, err error) {
	run, err := p.connect(ctx)
	if err != nil {
		return result, err
	}
	return callMethodOnRun(ctx, p, run, method, params)
}

func callMethodOnRun[P, R any](
	ctx context.Context, p *Plugin, run *processRun, method jsonrpc.Method[P, R], params P,
) (result R, err error) {
	if err := p.slots.acquire(ctx); err != nil {
		return result, err
	}
	defer p.slots.release()
	// A login waits for the user, so it has no inactivity timeout.
	if string(method) != string(protocol.AuthLogin) {
		defer p.watchInactivity(run, string(method))()
	}
	result, err = method.Call(ctx, run.conn, params)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, jsonrpc.ErrDisconnected):
		<-run.ended
		return result, run.err
	case errors.Is(err, context.DeadlineExceeded) && blocksTurn(string(method)):
		run.conn.Fail(fmt.Errorf("%w: did not answer %s in time", errHung, method))
		<-run.ended
		return result, run.err
	case ctx.Err() != nil:
		p.host.Go(func(context.Context) {
			if !p.respondsToPing(run) {
				run.conn.Fail(fmt.Errorf("process remained unresponsive after %s was canceled", method))
			}
		})
		return result, err
	}
	sdkErr := sdk.ToError(err)
	return result, &sdk.Error{Code: sdkErr.Code, Message: p.log.Redact(sdkErr.Message),
		Hint: p.log.Redact(sdkErr.Hint)}
}

func blocksTurn(method string) bool {
	return method == string(protocol.ContextContribute) || method == string(protocol.HookDecide)
}

func (p *Plugin) respondsToPing(run *processRun) bool {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	_, err := protocol.Ping.Call(ctx, run.conn, jsonrpc.None{})
	return !errors.Is(err, context.DeadlineExceeded)
}

// watchInactivity terminates the program if, during a call, it sends no message and has no open call to the
// host.
func (p *Plugin) watchInactivity(run *processRun, method string) (stop func()) {
	timeout := millisecondsOrDefault(p.manifest.TimeoutMS, defaultTimeout)
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(timeout, func() {
		mu.Lock()
		defer mu.Unlock()
		switch remaining := timeout - time.Since(time.Unix(0, p.lastMessageAt.Load())); {
		case timer == nil:
		case p.hostCallCount.Load() > 0:
			timer.Reset(timeout)
		case remaining > 0:
			timer.Reset(remaining)
		default:
			run.conn.Fail(fmt.Errorf("%w: silent for %v during %s", errHung, timeout, method))
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// registerCall assigns a call number, and stores callContext for the call's callbacks until done is called.
func registerCall[T any](p *Plugin, name string, s sdk.Session, callContext T) (ref protocol.Ref, done func()) {
	ref = newRef(name, s)
	ref.Call = p.lastCallNumber.Add(1)
	p.callContexts.Store(ref.Call, callContext)
	return ref, func() { p.callContexts.Delete(ref.Call) }
}

func newRef(name string, s sdk.Session) protocol.Ref {
	if s == nil {
		return protocol.Ref{Name: name}
	}
	return protocol.Ref{Name: name, Session: s.ID()}
}

// A callSemaphore limits concurrent calls. Its count may be negative after a temporary slot is removed.
type callSemaphore struct {
	mu        sync.Mutex
	available int
	waiters   []chan struct{}
}

func (s *callSemaphore) acquire(ctx context.Context) error {
	s.mu.Lock()
	if s.available > 0 {
		s.available--
		s.mu.Unlock()
		return nil
	}
	granted := make(chan struct{})
	s.waiters = append(s.waiters, granted)
	s.mu.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	waiterCount := len(s.waiters)
	s.waiters = slices.DeleteFunc(s.waiters, func(other chan struct{}) bool { return other == granted })
	wasGranted := len(s.waiters) == waiterCount
	s.mu.Unlock()
	if wasGranted {
		s.release()
	}
	return ctx.Err()
}

func (s *callSemaphore) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.available++
	if s.available > 0 && len(s.waiters) > 0 {
		close(s.waiters[0])
		s.available, s.waiters = s.available-1, s.waiters[1:]
	}
}

// addTemporarySlot adds a slot for a reentrant call that results from the plugin's own call to the host.
// Existing waiters do not receive it.
func (s *callSemaphore) addTemporarySlot() (remove func()) {
	add := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.available += n
	}
	add(1)
	return func() { add(-1) }
}
