package shellproc

import "golang.org/x/sys/unix"

// classifyLegacySyscall recognizes the calls that newer architectures do not have.
func classifyLegacySyscall(call uint64) syscallKind {
	switch call {
	case unix.SYS_SELECT:
		return syscallSelect
	case unix.SYS_POLL:
		return syscallPoll
	case unix.SYS_EPOLL_WAIT:
		return syscallEpoll
	}
	return syscallOther
}
