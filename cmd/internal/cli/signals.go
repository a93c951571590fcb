package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// A signalError is the cancellation cause of the program's context.
type signalError struct{ syscall.Signal }

func (s signalError) Error() string { return "ended by a signal: " + s.String() }

// A signalHandler terminates the program on a signal, except for SIGINT once a surface handles it.
type signalHandler struct {
	surfaceHandlesInterrupts atomic.Bool
	interrupts               chan struct{}
}

func newSignalContext() (context.Context, *signalHandler) {
	ctx, cancel := context.WithCancelCause(context.Background())
	incoming := make(chan os.Signal, 4)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) { // nohup, for example, ignores SIGHUP
			signal.Notify(incoming, s)
		}
	}
	// Handling SIGPIPE turns a write to a closed pipe into EPIPE, so that child processes are still terminated.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	s := &signalHandler{interrupts: make(chan struct{}, 2)}
	go func() {
		fatalSignal := s.waitForFatalSignal(incoming)
		cancel(signalError{fatalSignal})
		time.Sleep(stopTimeout + 300*time.Millisecond) // in case a write to a stalled terminal never returns
		os.Exit(128 + int(fatalSignal))
	}()
	return ctx, s
}

func (s *signalHandler) waitForFatalSignal(incoming <-chan os.Signal) syscall.Signal {
	for {
		received, _ := (<-incoming).(syscall.Signal)
		if received != syscall.SIGINT || !s.surfaceHandlesInterrupts.Load() {
			return received
		}
		select {
		case s.interrupts <- struct{}{}:
		default: // the surface is not draining the channel
			return received
		}
	}
}

func (s *signalHandler) takeInterrupts() <-chan struct{} {
	s.surfaceHandlesInterrupts.Store(true)
	return s.interrupts
}
