// Package subprocess runs a program that communicates over its standard streams, and terminates it with its whole
// process group.
package subprocess

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// exitTimeout is how long a program has to exit after its input closes, and again after SIGTERM.
const exitTimeout = 400 * time.Millisecond

// A Process reads the program's output and writes its input.
type Process struct {
	input, output *os.File
	pid           int
	done          chan struct{}
	err           error
}

// Start runs cmd in a new session (setsid), so that it has no controlling terminal. The caller may set cmd.Stderr.
func Start(cmd *exec.Cmd) (*Process, error) {
	childStdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdin.Close()
	output, childStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer childStdout.Close()
	cmd.Stdin, cmd.Stdout = childStdin, childStdout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = exitTimeout / 4
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	p := &Process{input: input, output: output, pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		p.sendSignal(syscall.SIGKILL) // surviving descendants would keep the output pipe open
	}()
	return p, nil
}

func (p *Process) Read(b []byte) (int, error) {
	n, err := p.output.Read(b)
	if errors.Is(err, os.ErrClosed) {
		err = io.EOF
	}
	return n, err
}

func (p *Process) Write(b []byte) (int, error) { return p.input.Write(b) }

// CloseInput closes the program's standard input without terminating it.
func (p *Process) CloseInput() { p.input.Close() }

// Close terminates the program and waits for it to exit. It is idempotent.
func (p *Process) Close() error {
	p.CloseInput()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.done:
		case <-time.After(exitTimeout):
			p.sendSignal(signal)
		}
	}
	<-p.done
	p.output.Close()
	return nil
}

// Wait blocks until the program exits, and returns the error of [exec.Cmd.Wait].
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

func (p *Process) sendSignal(s syscall.Signal) { _ = syscall.Kill(-p.pid, s) } // the group may have exited
