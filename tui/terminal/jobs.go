package terminal

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sys/unix"
)

// A SuspendEvent reports SIGTSTP from another process. The receiver calls [Terminal.Suspend].
type SuspendEvent struct{}

// handleStopSignals prevents the process from stopping while the terminal is in raw mode.
// Go cannot restore the default action of SIGTSTP, so this handler sends SIGSTOP instead.
func (t *Terminal) handleStopSignals(send func(uv.Event)) {
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTSTP)
	go func() {
		for range stops {
			// If the process group is the session leader's, no shell exists that could continue it.
			if session, _ := unix.Getsid(0); t.isRawMode.Load() {
				send(SuspendEvent{})
			} else if session != syscall.Getpgrp() {
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
			}
		}
	}()
}

// Suspend restores the terminal and stops the process group. It returns once the
// process is in the foreground again, or ctx is canceled.
func (t *Terminal) Suspend(ctx context.Context) error {
	if err := t.Restore(); err != nil {
		return err
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	for {
		// Poll too, because no SIGCONT arrives without job control, or on "fg" after "bg".
		select {
		case <-continued:
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
		if group, err := unix.IoctlGetInt(int(t.in.Fd()), unix.TIOCGPGRP); err != nil || group == syscall.Getpgrp() {
			return t.Start(t.send)
		}
	}
}

// RunProgram restores the terminal, runs the command line args in it, and returns to raw
// mode. programErr is the command's error, and err is the terminal's.
func (t *Terminal) RunProgram(ctx context.Context, args ...string) (programErr, err error) {
	if err := t.Restore(); err != nil {
		return nil, err
	}
	cmd := t.newCommand(ctx, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.in, t.out, t.out
	programErr = cmd.Run()
	return programErr, errors.Join(ctx.Err(), t.Start(t.send))
}
