package shellproc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// A Spec is a command to run.
type Spec struct {
	Shell   Shell
	Command string
	// Args, if set, is a program's path and arguments. It runs directly, and Shell and Command are ignored.
	Args []string
	Dir  string
	Env  []string
	// Terminal is the size of the pseudo-terminal. Without it, the command has
	// no input, and one pipe for its output and errors.
	Terminal *Size
	// Output is called from one goroutine with what the command writes, until
	// [Process.Done]. Its return value is written to the terminal as input.
	Output func(data []byte) (response []byte)

	stdin, stderr *os.File // if set, they replace the default streams
}

// Size is a terminal's size in cells.
type Size struct{ Columns, Rows uint16 }

// An Exit is how a command ended.
type Exit struct {
	Status int
	Signal syscall.Signal // if not zero, it killed the shell
	Dir    string         // the shell's last directory, if it reported it
	Err    error          // why output or the status was lost
	// OutputOpen is set if another process still had the output open. Its further output is discarded.
	OutputOpen bool
	// SkippedExitTrap is set if the wrapper's EXIT trap did not run, as after exec.
	SkippedExitTrap bool
}

// A Process is one command, and whatever it leaves running in its session.
type Process struct {
	pid      int // also the id of its session and of its first group
	stream   *stream
	holdPipe *os.File // closing it lets the shell exit

	identity Identity
	meter    cpuMeter
	panics   *panicCollector

	waiting atomic.Bool   // the shell has written its final report and waits on holdPipe
	reaped  chan struct{} // closed when the shell has been reaped
	// abandonedCtx is canceled if processes remain after SIGKILL, for example because they run as root.
	abandonedCtx context.Context
	abandon      context.CancelFunc
	done         chan struct{}
	exit         Exit
}

func startProcess(spec Spec) (_ *Process, err error) {
	// The child gets copies of its ends, so those always close here.
	var parentEnds, childEnds []io.Closer
	defer func() {
		if err != nil {
			childEnds = append(childEnds, parentEnds...)
		}
		for _, end := range childEnds {
			end.Close()
		}
	}()
	reports, reportsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	parentEnds, childEnds = append(parentEnds, reports), append(childEnds, reportsEnd)
	holdEnd, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	parentEnds, childEnds = append(parentEnds, hold), append(childEnds, holdEnd)
	out, outEnd, err := openStream(spec.Terminal)
	if err != nil {
		return nil, err
	}
	parentEnds, childEnds = append(parentEnds, out.file), append(childEnds, outEnd)

	cmd := spec.Shell.buildCommand(spec, reportsEnd, holdEnd)
	marker := rand.Text()
	cmd.Env = append(cmd.Env, markerVariable+"="+marker)
	cmd.Stdout, cmd.Stderr = outEnd, outEnd
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: spec.Terminal != nil}
	if spec.Terminal != nil {
		cmd.Stdin = outEnd
	}
	if spec.stdin != nil {
		cmd.Stdin = spec.stdin
	}
	if spec.stderr != nil {
		cmd.Stderr = spec.stderr
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{pid: cmd.Process.Pid, stream: out, holdPipe: hold, reaped: make(chan struct{}), done: make(chan struct{})}
	p.identity, p.panics = newIdentity(p.pid, marker), &out.panics
	p.abandonedCtx, p.abandon = context.WithCancel(context.Background())
	p.startMonitors(cmd, reports, spec.Output)
	return p, nil
}

// Done is closed once the command has ended and its output has been delivered.
// Background children do not delay it.
func (p *Process) Done() <-chan struct{} { return p.done }

func (p *Process) hasEnded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Exit waits for [Process.Done] and returns the exit status.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

func (p *Process) startMonitors(cmd *exec.Cmd, reports *os.File, output func([]byte) []byte) {
	var waitErr error
	withRecover := p.panics.wrapWithRecover
	go withRecover(func() { p.stream.readLoop(output) })()
	go withRecover(func() {
		defer close(p.reaped)
		waitErr = cmd.Wait()
	})()
	go withRecover(func() {
		// Children may have inherited the pipe, so EOF may never arrive.
		p.waitShell()
		_ = reports.SetReadDeadline(time.Now().Add(drainTimeout))
	})()
	collectExit := func() {
		last := readReports(reports)
		reports.Close()
		p.waiting.Store(last.isFinal)
		p.exit = Exit{Status: last.status, Dir: last.dir, SkippedExitTrap: !last.isFinal}
		if !last.isFinal || !last.statusIsReliable && p.hasNoChildren() {
			p.holdPipe.Close()
			if p.waitShell() {
				p.exit.setFromState(cmd.ProcessState, waitErr)
			} else {
				p.exit.Err = errors.New("the shell could not be stopped")
			}
		} else if !eofBeforeLeaderExit && p.hasNoChildren() {
			p.holdPipe.Close()
		}
	}
	go func() {
		defer close(p.done)
		withRecover(collectExit)()
		withRecover(p.stream.finishDelivery)()
		p.exit.OutputOpen = p.stream.timedOut
		p.exit.Err = errors.Join(p.exit.Err, p.panics.err())
	}()
}

// waitShell waits until the shell is reaped. It returns false if the process was abandoned first.
func (p *Process) waitShell() bool {
	select {
	case <-p.reaped:
		return true
	case <-p.abandonedCtx.Done():
		return false
	}
}

func (e *Exit) setFromState(state *os.ProcessState, waitErr error) {
	if state == nil {
		e.Err = waitErr
		return
	}
	e.Status = state.ExitCode()
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.Status, e.Signal = 128+int(status.Signal()), status.Signal()
	}
}

// releaseResources closes the hold pipe and the stream of a process whose session is empty.
func (p *Process) releaseResources() {
	p.holdPipe.Close()
	p.waitShell()
	p.stream.close()
}
