package shellproc

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// Limits on what one probe inspects. Beyond them, the terminal's state decides.
const (
	maxProcesses         = 32
	maxThreadsPerProcess = 32 // of one process
	maxTotalThreads      = 64
)

func (p *Process) waitsForInput() bool {
	foreground := p.listForegroundPIDs()
	tty, err := findTerminal(p.stream.name)
	if err != nil {
		return false
	}
	// The newest first: a prompt is more often a leaf than an ancestor.
	slices.Reverse(foreground)
	inspected := foreground[:min(len(foreground), maxProcesses)]
	incomplete := len(inspected) < len(foreground)
	budget := threadBudget(maxTotalThreads)
	for _, pid := range inspected {
		switch tty.probeProcess(budget.listThreads(pid)) {
		case blockedOnTerminal:
			return p.meter.isIdle([]int{pid}, p.listMembers)
		case blockStateUnknown:
			incomplete = true
		case notBlockedOnTerminal:
		}
	}
	return len(inspected) > 0 && (hasBlockedReader(p.stream.name) || incomplete && p.stream.isRawOrNoEcho()) &&
		p.meter.isIdle(inspected, p.listMembers)
}

// listForegroundPIDs lists the foreground process group. Any other process would get SIGTTIN on a
// read.
func (p *Process) listForegroundPIDs() []int {
	var group uint32
	err := p.stream.withFD(func(fd int) (err error) {
		group, err = unix.IoctlGetUint32(fd, unix.TIOCGPGRP)
		return err
	})
	if err != nil {
		group = uint32(p.pid)
	}
	if group == 0 { // the session has lost its terminal
		return nil
	}
	pids, _ := listPIDs()
	return slices.DeleteFunc(pids, func(pid int) bool {
		pgid, err := unix.Getpgid(pid)
		return err != nil || pgid != int(group)
	})
}

// hasBlockedReader reports whether a process is blocked in a read of terminal, without access to that
// process. Linux serializes terminal reads and fails a concurrent non-blocking one with EAGAIN, even a
// zero-length read, which consumes no input.
func hasBlockedReader(terminal string) bool {
	fd, err := unix.Open(terminal, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.Read(fd, nil)
	return errors.Is(err, unix.EAGAIN)
}
