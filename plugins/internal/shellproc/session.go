package shellproc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// killDelay is the time between SIGTERM and SIGKILL.
const killDelay = time.Second

// Terminate ends all processes in the command's session, and waits until they have exited. A daemon
// that has started its own session is not signaled.
func (p *Process) Terminate() {
	p.sendSignal(unix.SIGTERM)
	p.sendSignal(unix.SIGCONT) // a stopped process cannot act on SIGTERM
	if pollUntil(killDelay, p.isIdle) {
		return
	}
	// Repeat SIGKILL, because a process may fork between the listing and the signal.
	killed := pollUntil(killDelay, func() bool {
		p.sendSignal(unix.SIGKILL)
		return len(p.listMembers()) == 0
	})
	if !killed {
		p.abandon()
	}
}

// pollUntil reports whether condition became true within timeout. It polls because only a parent is
// notified of a process exit.
func pollUntil(timeout time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 25*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func (p *Process) sendSignal(sig unix.Signal) { signalGroups(p.listMembers(), sig) }

// signalGroups signals the process group of each pid, which also reaches a child that is just being forked.
func signalGroups(pids []int, sig unix.Signal) {
	var groups []int
	for _, pid := range pids {
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
			groups = append(groups, group)
			_ = unix.Kill(-group, sig)
		}
	}
}

// isIdle reports whether the session is empty, or contains only a shell that waits on holdPipe.
func (p *Process) isIdle() bool {
	waiting := p.waiting.Load()
	return !slices.ContainsFunc(p.listMembers(), func(pid int) bool { return pid != p.pid || !waiting })
}

// Orphans reports whether the command has ended and left children running in
// its session.
func (p *Process) Orphans() bool { return p.hasEnded() && !p.hasNoChildren() }

// hasNoChildren reports whether the session contains at most the shell.
func (p *Process) hasNoChildren() bool {
	return !slices.ContainsFunc(p.listMembers(), func(pid int) bool { return pid != p.pid })
}

// listMembers lists the live processes of the session.
func (p *Process) listMembers() []int {
	select {
	case <-p.reaped:
		// A PID is reused only after its session has become empty.
		if _, err := unix.Getsid(p.pid); err == nil {
			return nil
		}
	default:
	}
	return listSessionMembers(p.pid)
}

func listSessionMembers(session int) []int {
	pids, err := listPIDs()
	if err != nil {
		pids = []int{session} // its group, at least, can still be signaled
	}
	return slices.DeleteFunc(pids, func(pid int) bool {
		sessionID, err := unix.Getsid(pid)
		return err != nil || sessionID != session || isZombie(pid)
	})
}
