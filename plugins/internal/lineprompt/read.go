package lineprompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"weft/kernel/sdk/view"
)

const (
	maxLineBytes = 64 << 10
	// cancelPollInterval is how often a wait for input checks whether its context is done.
	cancelPollInterval = 50 * time.Millisecond

	keyEndOfFile, keyBackspace, keyEraseLine, keyDelete = 0x04, 0x08, 0x15, 0x7f
)

// ReadLine returns the next line of in without its line ending, and consumes no input after it. The error
// wraps [io.EOF] if the input ends before the line starts, and is the cause of ctx if ctx is done first.
func ReadLine(ctx context.Context, in io.Reader) (string, error) { return scanLine(ctx, in, false) }

// ReadSecret is [ReadLine] without echo. It prints label to out only if in is a terminal.
func ReadSecret(ctx context.Context, in io.Reader, out io.Writer, label string) (string, error) {
	terminal, ok := OpenTerminal(in)
	if !ok {
		return ReadLine(ctx, in)
	}
	if err := terminal.DisableLineEditing(); err != nil {
		return "", fmt.Errorf("disable terminal echo: %w", err)
	}
	defer fmt.Fprintln(out)
	defer terminal.RestoreMode()
	fmt.Fprintf(out, "%s (hidden): ", view.StripControls(label))
	return scanLine(ctx, in, true)
}

// Confirm prints question to out, and reports whether the next line of in is "y" or "yes".
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) bool {
	fmt.Fprintf(out, "%s [y/N] ", view.StripControls(question))
	line, err := ReadLine(ctx, in)
	if err != nil {
		fmt.Fprintln(out) // no echoed newline has ended the prompt line
		return false
	}
	return normalizeYesNo(strings.TrimSpace(line)) == "y"
}

// scanLine reads one byte at a time, so that the following line remains in the input. If isRaw is true, the
// terminal's line editing is disabled and scanLine interprets the editing keys.
func scanLine(ctx context.Context, in io.Reader, isRaw bool) (string, error) {
	var line []byte
	for len(line) < maxLineBytes {
		b, err := readByte(ctx, in)
		atEOF := errors.Is(err, io.EOF) || isRaw && b == keyEndOfFile
		switch {
		case atEOF && len(line) == 0:
			return "", fmt.Errorf("nothing was entered: %w", io.EOF)
		case atEOF, b == '\n', isRaw && b == '\r':
			return string(line), nil
		case err != nil:
			return "", err
		case isRaw && b == keyEraseLine:
			line = line[:0]
		case isRaw && (b == keyDelete || b == keyBackspace):
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case b != '\r':
			line = append(line, b)
		}
	}
	return "", fmt.Errorf("input line exceeds the %d KiB limit", maxLineBytes>>10)
}

// readByte returns the next byte of in, or the cause of ctx.
func readByte(ctx context.Context, in io.Reader) (byte, error) {
	var b [1]byte
	if file, ok := in.(*os.File); ok {
		if err := waitForInput(ctx, int(file.Fd())); err != nil {
			return 0, err
		}
		_, err := io.ReadFull(file, b[:])
		return b[0], err
	}
	// Other readers cannot be polled, so a canceled read is abandoned on its goroutine.
	done := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(in, b[:])
		done <- err
	}()
	select {
	case err := <-done:
		return b[0], err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// waitForInput blocks until fd is readable. It uses select, since poll does not support terminals on macOS.
func waitForInput(ctx context.Context, fd int) error {
	for ctx.Err() == nil {
		var readable unix.FdSet
		readable.Set(fd)
		timeout := unix.NsecToTimeval(cancelPollInterval.Nanoseconds())
		readyCount, err := unix.Select(fd+1, &readable, nil, nil, &timeout)
		if readyCount > 0 || err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return context.Cause(ctx)
}
