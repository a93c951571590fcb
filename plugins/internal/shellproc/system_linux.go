package shellproc

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// eofBeforeLeaderExit is true because a terminal returns EOF when its last descriptor closes, even
// while the session leader is running.
const eofBeforeLeaderExit = true

const getTermios = unix.TCGETS

func listPIDs() ([]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// isZombie matters in containers, whose first process may never reap orphans.
func isZombie(pid int) bool {
	process, _ := readStat(procDir(pid))
	return process.state == 'Z'
}

func readStartTime(pid int) (time.Duration, bool) {
	process, ok := readStat(procDir(pid))
	return process.start, ok
}

func readBootID() string {
	id, _ := readProc("/proc/sys/kernel/random/boot_id", 64)
	return strings.TrimSpace(id)
}

// readEnvironment returns the variables a process started with, each ending in NUL.
func readEnvironment(pid int) string {
	variables, _ := readProc(procDir(pid)+"/environ", 2<<20)
	return variables
}
