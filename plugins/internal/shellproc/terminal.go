package shellproc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Resize sets the terminal's size. If that changes it, the kernel sends SIGWINCH
// to the foreground. After the command's end it does nothing.
func (p *Process) Resize(size Size) error {
	if !p.stream.terminal {
		return ErrNoTerminal
	}
	if p.hasEnded() {
		return nil
	}
	err := p.stream.withFD(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: size.Columns, Row: size.Rows})
	})
	if err != nil && !p.hasEnded() {
		return fmt.Errorf("resize the terminal: %w", err)
	}
	return nil
}

// isRawOrNoEcho reports whether echo or canonical mode is off, as for a password prompt or single-key
// input.
func (s *stream) isRawOrNoEcho() bool {
	const cooked = unix.ECHO | unix.ICANON
	var modes *unix.Termios
	err := s.withFD(func(fd int) (err error) {
		modes, err = unix.IoctlGetTermios(fd, getTermios)
		return err
	})
	return err == nil && modes.Lflag&cooked != cooked
}
