package shellproc

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A cpuMeter is empty on macOS: only currently running threads mark a command as busy.
type cpuMeter struct{}

// waitsForInput relies on the terminal modes, because macOS does not expose what a thread is blocked
// on.
func (p *Process) waitsForInput() bool {
	if !p.stream.isRawOrNoEcho() {
		return false
	}
	leader, err := unix.SysctlKinfoProc("kern.proc.pid", p.pid)
	if err != nil || leader.Eproc.Tpgid <= 0 {
		return false
	}
	group, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", int(leader.Eproc.Tpgid))
	return err == nil && len(group) > 0 && !slices.ContainsFunc(group, func(proc unix.KinfoProc) bool {
		return proc.Proc.P_stat == stateStopped || isRunning(int(proc.Proc.P_pid))
	})
}

// isRunning queries the task info, because p_stat is SRUN for sleeping processes too. Another user's
// task is inaccessible and is treated as sleeping.
func isRunning(pid int) bool {
	const callPidInfo, flavorTaskInfo = 2, 4
	var task struct { // proc_taskinfo
		_       [6]uint64
		_       [10]int32
		running int32
		_       int32
	}
	//nolint:staticcheck // Package unix has no wrapper for proc_pidinfo.
	_, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPidInfo, uintptr(pid), flavorTaskInfo, 0,
		uintptr(unsafe.Pointer(&task)), unsafe.Sizeof(task))
	return errno == 0 && task.running > 0
}
