package shellproc

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A blockState is what a thread or a process is blocked on. A process's state is the maximum of its
// threads' states.
type blockState int

const (
	notBlockedOnTerminal blockState = iota
	blockStateUnknown
	blockedOnTerminal
)

// A syscallKind is a family of blocking system calls that receive file descriptors in the same way.
type syscallKind int

const (
	syscallOther syscallKind = iota
	syscallRead
	syscallSelect
	syscallPoll
	syscallEpoll
	syscallOpaque
)

func classifySyscall(call uint64) syscallKind {
	switch call {
	case unix.SYS_READ, unix.SYS_READV:
		return syscallRead
	case unix.SYS_PSELECT6:
		return syscallSelect
	case unix.SYS_PPOLL:
		return syscallPoll
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		return syscallEpoll
	case unix.SYS_RESTART_SYSCALL, unix.SYS_IO_URING_ENTER:
		return syscallOpaque
	}
	return classifyLegacySyscall(call)
}

// maxWatchedFDs limits the descriptors checked in one set. A terminal's descriptor is usually among
// the first.
const maxWatchedFDs = 64

// A terminalDevice identifies a terminal by its own path and by /dev/tty.
type terminalDevice struct{ pts, devTTY unix.Stat_t }

func findTerminal(name string) (*terminalDevice, error) {
	var d terminalDevice
	_ = unix.Stat("/dev/tty", &d.devTTY) // a container may lack it
	return &d, unix.Stat(name, &d.pts)
}

func (d *terminalDevice) probeProcess(tasks []string, all bool) blockState {
	found := notBlockedOnTerminal
	if !all {
		found = blockStateUnknown
	}
	for _, task := range tasks {
		found = max(found, d.probeThread(task))
		if found == blockedOnTerminal {
			break
		}
	}
	return found
}

func (d *terminalDevice) probeThread(task string) blockState {
	text, err := readProc(task+"/syscall", 256)
	if err != nil {
		// A thread that has exited cannot be reading the terminal.
		if thread, ok := readStat(task); !ok || thread.state == 'Z' {
			return notBlockedOnTerminal
		}
		return blockStateUnknown
	}
	// The call's number and its arguments; or "running", or -1 outside a call.
	var call [3]uint64
	fields := strings.Fields(text)
	if len(fields) < len(call) {
		return notBlockedOnTerminal
	}
	for i := range call {
		call[i], err = strconv.ParseUint(fields[i], 0, 64)
		if err != nil {
			return notBlockedOnTerminal
		}
	}
	var watched []int32
	switch classifySyscall(call[0]) {
	case syscallRead, syscallEpoll:
		watched = []int32{int32(call[1])}
	case syscallSelect:
		watched, err = readSelectFDs(task, call[2], uint32(call[1]))
	case syscallPoll:
		watched, err = readPollFDs(task, call[1], uint32(call[2]))
	case syscallOpaque:
		return blockStateUnknown
	case syscallOther:
	}
	if err != nil {
		return blockStateUnknown
	}
	for _, fd := range watched[:min(len(watched), maxWatchedFDs)] {
		if d.isWatchedBy(task, strconv.Itoa(int(fd)), true) {
			return blockedOnTerminal
		}
	}
	return notBlockedOnTerminal
}

// isWatchedBy reports whether fd reads the terminal, or is an epoll instance that watches it.
func (d *terminalDevice) isWatchedBy(task, fd string, followEpoll bool) bool {
	var file unix.Stat_t
	link := task + "/fd/" + fd
	if unix.Stat(link, &file) != nil {
		return false
	}
	switch file.Mode & unix.S_IFMT {
	case unix.S_IFCHR:
		// The permission bits of the /proc symlink show whether fd is open for reading.
		// Go registers even write-only files with epoll.
		return (file.Rdev == d.pts.Rdev || file.Rdev == d.devTTY.Rdev) &&
			unix.Lstat(link, &file) == nil && file.Mode&unix.S_IRUSR != 0
	case 0, unix.S_IFREG: // an anonymous inode is either, by the kernel's version
		return followEpoll && d.isInEpoll(task, fd)
	}
	return false
}

func (d *terminalDevice) isInEpoll(task, epoll string) bool {
	info, _ := readProc(task+"/fdinfo/"+epoll, 64<<10)
	ptsInode, devTTYInode := " ino:"+strconv.FormatUint(d.pts.Ino, 16)+" ", " ino:"+strconv.FormatUint(d.devTTY.Ino, 16)+" "
	for line := range strings.Lines(info) {
		// Filtering by inode avoids a stat call for each socket of a server.
		if !strings.Contains(line, ptsInode) && !strings.Contains(line, devTTYInode) {
			continue
		}
		fields := strings.Fields(line) // tfd: 0 events: 19 data: ...
		if len(fields) < 4 || fields[0] != "tfd:" {
			continue
		}
		events, err := strconv.ParseUint(fields[3], 16, 32)
		if err == nil && events&unix.EPOLLIN != 0 && d.isWatchedBy(task, fields[1], false) {
			return true
		}
	}
	return false
}

// readSelectFDs lists the descriptors in the read set of a select.
func readSelectFDs(task string, address uint64, count uint32) (fds []int32, err error) {
	const wordSize = bits.UintSize / 8
	count = min(count, 1024)
	set, err := readProcessMemory(task, address, (count+bits.UintSize-1)/bits.UintSize*wordSize)
	for fd := range min(int32(count), int32(8*len(set))) {
		if set[fd/8]&(1<<(fd%8)) != 0 { // little-endian
			fds = append(fds, fd)
		}
	}
	return fds, err
}

// readPollFDs lists the descriptors that a poll wants to read.
func readPollFDs(task string, address uint64, count uint32) (fds []int32, err error) {
	const entrySize = 8 // struct pollfd
	entries, err := readProcessMemory(task, address, min(count, 1024)*entrySize)
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		if binary.NativeEndian.Uint16(entries[4:])&(unix.POLLIN|unix.EPOLLRDNORM) != 0 {
			fds = append(fds, int32(binary.NativeEndian.Uint32(entries)))
		}
	}
	return fds, err
}

func readProcessMemory(task string, address uint64, size uint32) ([]byte, error) {
	if address == 0 || size == 0 {
		return nil, nil // a select or poll that only sleeps
	}
	fd, err := unix.Open(task+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	// On arm64, the top byte of a pointer may hold a tag.
	n, err := unix.Pread(fd, data, int64(address&(1<<56-1)))
	return data[:max(n, 0)], errors.Join(err, unix.Close(fd))
}
