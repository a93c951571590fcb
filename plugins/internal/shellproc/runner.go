package shellproc

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// A Runner starts commands, and keeps track of each until its session is empty.
// The zero value is ready.
type Runner struct {
	mu       sync.Mutex
	live     map[*Process]struct{}
	stopped  bool
	cleanups sync.WaitGroup
}

// Start runs a command.
func (r *Runner) Start(spec Spec) (*Process, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return nil, errors.New("weft is shutting down")
	}
	p, err := startProcess(spec)
	if err != nil {
		return nil, err
	}
	if r.live == nil {
		r.live = map[*Process]struct{}{}
	}
	r.live[p] = struct{}{}
	r.cleanups.Go(p.panics.wrapWithRecover(func() {
		<-p.done
		r.releaseFinished()
	}))
	return p, nil
}

// releaseFinished releases the processes whose sessions are empty. It runs after each command, so
// background children need no timer.
func (r *Runner) releaseFinished() {
	for _, p := range r.listProcesses() {
		if p.hasEnded() && p.hasNoChildren() {
			r.releaseProcess(p)
		}
	}
}

func (r *Runner) releaseProcess(p *Process) {
	p.releaseResources()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.live, p)
}

func (r *Runner) listProcesses() []*Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.live))
}

// Stop terminates every process session. Later calls of Start fail.
func (r *Runner) Stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()

	var terminations sync.WaitGroup
	for _, p := range r.listProcesses() {
		terminations.Go(p.panics.wrapWithRecover(func() {
			p.Terminate()
			<-p.done
			r.releaseProcess(p)
		}))
	}
	terminations.Wait()
	r.cleanups.Wait()
}
