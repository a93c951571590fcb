package testenv

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
)

// A Terminal is a process on a PTY with an emulated screen.
type Terminal struct {
	t             TB
	Cmd           *exec.Cmd
	PTY           *os.File
	screenChanged chan struct{}
	exited        chan struct{}
	bellRang      atomic.Bool

	mu             sync.Mutex
	screen         *cvt.Emulator
	output         []byte
	lastOutputTime time.Time
}

// OpenTUI starts weft on a 100×30 PTY and waits for its first frame.
func (env *Env) OpenTUI(args ...string) *Terminal {
	env.t.Helper()
	term := env.StartOnPTY(env.Program, args...)
	term.WaitForText("›")
	return term
}

// StartOnPTY starts program with args on a 100×30 PTY.
func (env *Env) StartOnPTY(program string, args ...string) *Terminal {
	env.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = env.ProjectDir, env.Vars
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30})
	requireNoError(env.t, err)
	return env.AttachTerminal(cmd, master)
}

// AttachTerminal emulates the terminal of the running process cmd, whose PTY is master. The process is
// killed at cleanup.
func (env *Env) AttachTerminal(cmd *exec.Cmd, master *os.File) *Terminal {
	term := &Terminal{
		t:             env.t,
		Cmd:           cmd,
		PTY:           master,
		screen:        cvt.NewEmulator(100, 30),
		screenChanged: make(chan struct{}, 1),
		exited:        make(chan struct{}),
	}
	term.screen.SetCallbacks(cvt.Callbacks{Bell: func() { term.bellRang.Store(true) }})
	go func() { _, _ = io.Copy(term.PTY, term.screen); _, _ = io.Copy(io.Discard, term.screen) }() // Forward the emulator's replies to terminal queries.
	go func() { _, _ = io.Copy(term, term.PTY) }()
	go func() { _ = term.Cmd.Wait(); close(term.exited) }()
	env.t.Cleanup(term.Kill)
	return term
}

// Write records output from the process and passes it to the emulator.
func (term *Terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.output, term.lastOutputTime = append(term.output, p...), time.Now()
	select {
	case term.screenChanged <- struct{}{}:
	default:
	}
	return term.screen.Write(p)
}

// Kill sends SIGKILL, waits for the process to exit and closes the PTY.
func (term *Terminal) Kill() {
	_ = term.Cmd.Process.Kill()
	<-term.exited
	_ = term.PTY.Close()
}

// WaitForExit returns the exit status. It fails the test after WaitTimeout.
func (term *Terminal) WaitForExit() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(WaitTimeout):
		term.t.Fatalf("the program did not exit:\n%s", term.ScreenText())
	}
	return term.Cmd.ProcessState.ExitCode()
}

// ScreenText returns the screen as plain text.
func (term *Terminal) ScreenText() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// OutputContains reports whether the raw output contains text.
func (term *Terminal) OutputContains(text string) bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return bytes.Contains(term.output, []byte(text))
}

// Resize resizes the emulator and the PTY.
func (term *Terminal) Resize(columns, rows int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(columns, rows)
	requireNoError(term.t, pty.Setsize(term.PTY, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

// OutputSize returns the size of the raw output in bytes.
func (term *Terminal) OutputSize() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return len(term.Output())
}

// StartOnClosablePTY starts weft on a PTY that can be closed during a read. Closing it sends SIGHUP
// only if controlling is true.
func (env *Env) StartOnClosablePTY(controlling bool, args ...string) *Terminal {
	env.t.Helper()
	blocking, tty, err := pty.Open()
	requireNoError(env.t, err)
	defer tty.Close()
	defer blocking.Close()
	requireNoError(env.t, pty.Setsize(blocking, &pty.Winsize{Cols: 100, Rows: 30}))
	syscall.ForkLock.RLock()
	fd, err := syscall.Dup(int(blocking.Fd()))
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	requireNoError(env.t, err)
	requireNoError(env.t, syscall.SetNonblock(fd, true))

	cmd := env.NewCommand(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: controlling}
	requireNoError(env.t, cmd.Start())
	return env.AttachTerminal(cmd, os.NewFile(uintptr(fd), "master"))
}

// OpenPlain starts weft --plain on a PTY and waits for its greeting.
func (env *Env) OpenPlain(args ...string) *Terminal {
	env.t.Helper()
	term := env.StartOnPTY(env.Program, append([]string{"--plain"}, args...)...)
	term.WaitForText("Type a message")
	return term
}

// RenderScreen returns the screen with its styles as ANSI sequences.
func (term *Terminal) RenderScreen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.Render()
}

// CursorColumn returns the cursor's 0-based column.
func (term *Terminal) CursorColumn() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.CursorPosition().X
}

// Output returns the raw output of the process.
func (term *Terminal) Output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.output)
}

// ClearOutput discards the recorded raw output. The screen is unchanged.
func (term *Terminal) ClearOutput() {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.output = nil
}

// LastOutputTime returns the time at which output last arrived.
func (term *Terminal) LastOutputTime() time.Time {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.lastOutputTime
}

// BellRang reports whether the process has rung the bell.
func (term *Terminal) BellRang() bool { return term.bellRang.Load() }
