package lineprompt

import (
	"io"
	"os"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"
)

// IsTerminal reports whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}

// A Terminal is an input terminal whose mode can be changed and restored.
type Terminal struct {
	file         *os.File
	originalMode term.State
}

// OpenTerminal saves the mode of in. It returns false if in is not a terminal.
func OpenTerminal(in io.Reader) (*Terminal, bool) {
	file, ok := in.(*os.File)
	if !ok {
		return nil, false
	}
	mode, err := term.GetState(file.Fd())
	if err != nil {
		return nil, false
	}
	return &Terminal{file: file, originalMode: *mode}, true
}

// Read implements [io.Reader].
func (t *Terminal) Read(p []byte) (int, error) { return t.file.Read(p) }

// DisableLineEditing turns off echo and canonical mode, which truncates a long line (at 1,024 bytes on macOS),
// withholds the last line of a paste and doubles CRLF. Ctrl+C and Ctrl+Z still send signals.
func (t *Terminal) DisableLineEditing() error {
	mode := t.originalMode
	mode.Lflag &^= unix.ICANON | unix.ECHO
	mode.Iflag &^= unix.ICRNL
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 1, 0
	return term.SetState(t.file.Fd(), &mode)
}

// RestoreMode restores the mode that [OpenTerminal] saved.
func (t *Terminal) RestoreMode() {
	_ = term.SetState(t.file.Fd(), &t.originalMode) // a closed terminal needs no restoring
}
