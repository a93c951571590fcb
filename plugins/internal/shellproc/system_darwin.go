package shellproc

import (
	"time"

	"golang.org/x/sys/unix"
)

// eofBeforeLeaderExit is false because a session keeps its own reference to its
// terminal: the output may not end until the leader exits.
const eofBeforeLeaderExit = false

const getTermios = unix.TIOCGETA

const (
	stateStopped = 4 // SSTOP
	stateZombie  = 5 // SZOMB
)

func listPIDs() ([]int, error) {
	procs, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, 0, len(procs))
	for i := range procs {
		// To getsid, 0 means the caller.
		if pid := int(procs[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func isZombie(pid int) bool {
	proc, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && proc.Proc.P_stat == stateZombie
}

func readStartTime(pid int) (time.Duration, bool) {
	proc, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, false
	}
	return time.Duration(proc.Proc.P_starttime.Nano()), true
}

func readBootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// readEnvironment returns a process's arguments and variables, each ending in NUL.
func readEnvironment(pid int) string {
	variables, _ := unix.SysctlRaw("kern.procargs2", pid)
	return string(variables)
}
