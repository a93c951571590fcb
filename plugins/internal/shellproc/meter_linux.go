package shellproc

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// minSampleInterval is the shortest interval over which 10 ms CPU ticks are meaningful.
	minSampleInterval = 250 * time.Millisecond
	// busyCPUFraction is the fraction of one core above which a process is considered busy.
	busyCPUFraction = 0.1
)

// A cpuMeter distinguishes a program that waits from one that only monitors the
// terminal while it, or a process below it, works.
type cpuMeter struct {
	mu        sync.Mutex
	sampledAt time.Time
	cpuTimes  map[int]time.Duration // CPU time by pid, at since
	busy      bool                  // in the span that ended at since
}

// isIdle reports whether roots and their descendants are sleeping, and have used less than
// busyCPUFraction since the last sample.
func (m *cpuMeter) isIdle(roots []int, session func() []int) bool {
	cpuTimes, runnable := sampleCPUTimes(roots, sync.OnceValue(session))
	return !m.hasUsedCPU(cpuTimes, time.Now()) && !runnable
}

func (m *cpuMeter) hasUsedCPU(cpuTimes map[int]time.Duration, now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	var spent time.Duration
	hasBaseline := false
	for pid, total := range cpuTimes {
		if before, ok := m.cpuTimes[pid]; ok {
			spent, hasBaseline = spent+total-before, true
		}
	}
	if interval := now.Sub(m.sampledAt); !hasBaseline || interval >= minSampleInterval {
		m.sampledAt, m.cpuTimes, m.busy = now, cpuTimes, spent.Seconds() > busyCPUFraction*interval.Seconds()
	}
	return m.busy
}

// sampleCPUTimes returns the CPU time of each process in the trees below roots, and
// whether any thread there is awake.
func sampleCPUTimes(roots []int, session func() []int) (cpuTimes map[int]time.Duration, runnable bool) {
	cpuTimes = map[int]time.Duration{}
	budget := threadBudget(maxTotalThreads)
	for next := slices.Clone(roots); len(next) > 0 && len(cpuTimes) < 2*maxProcesses; next = next[1:] {
		pid := next[0]
		if _, seen := cpuTimes[pid]; seen {
			continue
		}
		process, ok := readStat(procDir(pid))
		if !ok {
			continue
		}
		cpuTimes[pid] = process.cpu
		// A stopped root cannot read input, but a stopped descendant does not make it busy.
		runnable = runnable || process.state == 'T' && slices.Contains(roots, pid)
		tasks, _ := budget.listThreads(pid)
		for _, task := range tasks {
			thread, _ := readStat(task)
			runnable = runnable || thread.state == 'R' || thread.state == 'D'
		}
		next = append(next, listChildren(pid, tasks, session)...)
	}
	return cpuTimes, runnable
}

// listChildren returns the children of pid. It prefers the /proc children files, which include other
// sessions, and scans the session if the kernel lacks them.
func listChildren(pid int, tasks []string, session func() []int) (pids []int) {
	for i, task := range tasks {
		list, err := readProc(task+"/children", 4<<10)
		if err != nil && i == 0 {
			return slices.DeleteFunc(slices.Clone(session()), func(other int) bool {
				process, _ := readStat(procDir(other))
				return process.parent != pid
			})
		}
		for field := range strings.FieldsSeq(list) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
