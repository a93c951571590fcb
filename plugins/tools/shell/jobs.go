package shell

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/shellproc"
)

const (
	maxJobs      = 32
	maxEndedJobs = 16 // the number of ended jobs whose output remains available
	// maxBackoffFactor is the largest multiple of probeInterval between probes of a job without output.
	maxBackoffFactor = 16

	jobsKey     = "jobs"
	jobsVersion = 1
)

// job is a command that runs in the background.
type job struct {
	id          string
	inv         *invocation
	cancel      context.CancelFunc
	endReported atomic.Bool // the model has been notified of the exit

	done    chan struct{}
	outcome commandOutcome // valid once done is closed
}

// savedJobs is the stored job list, from which a later weft process reports orphaned jobs.
type savedJobs struct {
	Last    int        `json:"last"`
	Running []savedJob `json:"running,omitempty"`
}

type savedJob struct {
	ID       string             `json:"id"`
	Command  string             `json:"command"`
	Identity shellproc.Identity `json:"identity"`
}

func (j *job) hasEnded() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) formatState() string {
	switch {
	case j.hasEnded():
		return j.outcome.formatStatus()
	case j.inv.waiting.Load():
		return "waiting for input"
	}
	return "running"
}

func abbreviateCommand(command string) string {
	const maxRunes = 120
	line, _, truncated := strings.Cut(strings.TrimSpace(command), "\n")
	if runes := []rune(line); len(runes) > maxRunes {
		line, truncated = string(runes[:maxRunes]), true
	}
	if truncated {
		return line + " …"
	}
	return line
}

// convertToJob registers a running command as a background job.
func (p *Plugin) convertToJob(inv *invocation) *job {
	state := p.loadSessionState(inv.session)
	jobCtx, cancel := context.WithCancel(context.Background())
	j := &job{inv: inv, cancel: cancel, done: make(chan struct{})}
	state.mu.Lock()
	state.lastJobID++
	j.id, state.jobs = strconv.Itoa(state.lastJobID), append(state.jobs, j)
	for i := 0; len(state.jobs) > maxJobs+maxEndedJobs && i < len(state.jobs); i++ {
		if state.jobs[i].hasEnded() {
			state.jobs = slices.Delete(state.jobs, i, i+1)
		}
	}
	state.mu.Unlock()
	inv.withLock(func() {
		inv.background = true
		inv.publishState()
	})
	p.publishJobs(state, inv.session, true)

	p.host.Go(func(ctx context.Context) {
		defer context.AfterFunc(ctx, cancel)()
		j.outcome = j.monitorProcess(jobCtx, p.promptTimeouts, func() { p.publishJobs(state, inv.session, false) })
		p.finishInvocation(inv, j.outcome)
		close(j.done)
		if ctx.Err() == nil {
			p.publishJobs(state, inv.session, true)
			inv.session.Notify(sdk.Notification{
				Level: sdk.LevelInfo,
				Text:  fmt.Sprintf("Job %s ended (%s): %s", j.id, j.formatState(), abbreviateCommand(inv.command)),
			})
		}
	})
	return j
}

// monitorProcess waits until the job ends, and calls changed when it starts or stops waiting for
// input.
func (j *job) monitorProcess(ctx context.Context, timeouts promptTimeouts, changed func()) commandOutcome {
	backoffFactor, wasWaiting := time.Duration(1), false
	probe, output := time.After(timeouts.probeInterval), (<-chan struct{})(nil)
	for {
		select {
		case <-j.inv.process.Done():
			return classifyExit(j.inv.process.Exit())
		case <-ctx.Done():
			return j.inv.terminateProcess(commandOutcome{"stopped", "It was stopped."})
		case <-output:
			probe, output, backoffFactor = time.After(timeouts.probeInterval), nil, 1
		case <-probe:
			if j.inv.detectInputWait() != wasWaiting {
				wasWaiting = !wasWaiting
				changed()
			}
			backoffFactor = min(2*backoffFactor, maxBackoffFactor)
			probe, output = time.After(backoffFactor*timeouts.probeInterval), j.inv.changed
		}
	}
}

// publishJobs shows the running jobs in the live lane, and saves their list if store is set.
func (p *Plugin) publishJobs(state *sessionState, s sdk.Session, store bool) {
	state.publishMu.Lock()
	defer state.publishMu.Unlock()
	list, saved := &view.List{}, savedJobs{}
	for _, j := range slices.DeleteFunc(state.listJobs(), (*job).hasEnded) {
		item := view.Item{
			Mark:   "◐",
			Text:   "job " + j.id + "  " + abbreviateCommand(j.inv.command),
			Role:   view.RoleMuted,
			Action: &view.Action{Command: "/jobs"},
		}
		if j.inv.waiting.Load() {
			item.Role, item.Detail = view.RoleWarning, j.inv.formatHint()
		}
		list.Items = append(list.Items, item)
		saved.Running = append(saved.Running, savedJob{j.id, abbreviateCommand(j.inv.command), j.inv.process.Identity()})
	}
	if len(list.Items) > 0 {
		s.SetLiveView(jobsKey, view.View{List: list})
	} else {
		s.SetLiveView(jobsKey, view.View{})
	}
	if store {
		state.mu.Lock()
		saved.Last = state.lastJobID
		state.mu.Unlock()
		// The kernel reports a storage failure to the user and stops the turn.
		if err := sdk.SaveLocal(s, jobsKey, jobsVersion, saved); err != nil {
			p.logger.Warn("save job list", "session", s.ID(), "error", err)
		}
	}
}

// loadSessionState returns the state of s. The first call loads the jobs that an earlier process
// saved.
func (p *Plugin) loadSessionState(s sdk.Session) *sessionState {
	state := p.getSessionState(s)
	state.loadOnce.Do(func() {
		saved, err := sdk.Load[savedJobs](s, jobsKey, jobsVersion)
		if err != nil {
			s.Notify(sdk.NewErrorNotification(sdk.LevelWarning, err))
		}
		state.mu.Lock()
		defer state.mu.Unlock()
		state.lastJobID = saved.Last
		for _, j := range saved.Running {
			text := fmt.Sprintf("Job %s (%s) ended when weft last exited.", j.ID, j.Command)
			if pids := strings.Trim(fmt.Sprint(j.Identity.RunningPIDs()), "[]"); pids != "" {
				text = fmt.Sprintf("Job %s (%s) outlived the last weft and still runs, out of this one's reach.", j.ID, j.Command)
				s.Notify(sdk.Notification{Level: sdk.LevelWarning, Text: text, Hint: "to end it: kill " + pids})
			}
			state.pendingMessages = append(state.pendingMessages, text)
		}
	})
	return state
}

// reportEndedJobs returns a context message about ended jobs that the model has not been notified of.
func (p *Plugin) reportEndedJobs(_ context.Context, s sdk.Session) (string, error) {
	state := p.loadSessionState(s)
	state.mu.Lock()
	lines := state.pendingMessages
	state.pendingMessages = nil
	state.mu.Unlock()
	for _, j := range state.listJobs() {
		if !j.hasEnded() {
			continue
		}
		alreadyReported := j.endReported.Swap(true)
		if !alreadyReported {
			lines = append(
				lines,
				fmt.Sprintf(
					"Job %s (%s) has ended: %s. %s has its output.",
					j.id,
					abbreviateCommand(j.inv.command),
					j.formatState(),
					outputTool,
				),
			)
		}
	}
	return strings.Join(lines, "\n"), nil
}
