package shellproc

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc, whatever the kernel's own rate.
const clockTick = 10 * time.Millisecond

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// readProc reads about limit bytes at most, in half the calls of [os.ReadFile].
func readProc(path string, limit int) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	var text strings.Builder
	var chunk [1024]byte
	for text.Len() < limit {
		n, err := unix.Read(fd, chunk[:])
		if err != nil {
			return "", err
		}
		text.Write(chunk[:n])
		if n < len(chunk) {
			break
		}
	}
	return text.String(), nil
}

// A procStat is the part of a process's or thread's stat file that matters here.
type procStat struct {
	state  byte
	parent int
	cpu    time.Duration // includes the CPU time of reaped children
	start  time.Duration // since boot
}

func readStat(dir string) (procStat, bool) {
	text, _ := readProc(dir+"/stat", 1024)
	// The state follows the program's name, which may contain spaces and parentheses.
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) < 20 {
		return procStat{}, false
	}
	ticks := func(i int) time.Duration {
		n, _ := strconv.ParseInt(fields[i], 10, 64)
		return time.Duration(n) * clockTick
	}
	parent, _ := strconv.Atoi(fields[1])
	return procStat{state: fields[0][0], parent: parent, cpu: ticks(11) + ticks(12) + ticks(13) + ticks(14), start: ticks(19)}, true
}

// A threadBudget is the number of threads that one probe may still inspect.
type threadBudget int

// listThreads returns the directories of a process's oldest threads, one at least,
// and whether those are all.
func (b *threadBudget) listThreads(pid int) (tasks []string, all bool) {
	dir := procDir(pid) + "/task/"
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.IsNotExist(err)
	}
	defer unix.Close(fd)
	const entrySize = 32 // at most, for a name of seven digits
	var entries [(maxThreadsPerProcess + 3) * entrySize]byte
	n, err := unix.ReadDirent(fd, entries[:])
	_, _, names := unix.ParseDirent(entries[:max(n, 0)], maxThreadsPerProcess+1, nil)
	for _, name := range names[:min(len(names), maxThreadsPerProcess, max(int(*b), 1))] {
		tasks = append(tasks, dir+name)
	}
	*b -= threadBudget(len(tasks))
	return tasks, err == nil && len(tasks) == len(names)
}
