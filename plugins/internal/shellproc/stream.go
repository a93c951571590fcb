package shellproc

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// drainTimeout is how long output may follow the end of a command while something
	// else holds the stream open, as "> >(tee log)" does.
	drainTimeout = 100 * time.Millisecond
	// maxKernelBufferBytes is the maximum kernel buffer size of a pipe or a terminal.
	maxKernelBufferBytes = 1 << 20
)

type readBuffer [32 << 10]byte

var readBuffers sync.Pool

// A stream is weft's end of a command's terminal or pipe.
type stream struct {
	file      *os.File
	terminal  bool
	name      string // the terminal's device path
	input     inputQueue
	panics    panicCollector
	timedOut  bool // delivery ended at the deadline, not at EOF; valid once delivered is closed
	delivered chan struct{}
	stopped   chan struct{}
}

func openStream(size *Size) (s *stream, childEnd *os.File, err error) {
	s = &stream{terminal: size != nil, delivered: make(chan struct{}), stopped: make(chan struct{})}
	s.input.stream = s
	if size == nil {
		s.file, childEnd, err = os.Pipe()
		return s, childEnd, err
	}
	master, childEnd, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer master.Close()
	s.name = childEnd.Name()
	err = pty.Setsize(master, &pty.Winsize{Cols: size.Columns, Rows: size.Rows})
	if err == nil {
		s.file, err = dupNonBlocking(master)
	}
	if err != nil {
		childEnd.Close()
		return nil, nil, fmt.Errorf("set up a terminal: %w", err)
	}
	return s, childEnd, nil
}

// dupNonBlocking returns a non-blocking duplicate of f, which supports deadlines. Package pty opens
// its files in blocking mode.
func dupNonBlocking(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

// readLoop delivers output until finishDelivery, and then discards it, so that children in
// the background never block on a full terminal.
func (s *stream) readLoop(output func([]byte) []byte) {
	defer close(s.stopped)
	buffer, ok := readBuffers.Get().(*readBuffer)
	if !ok {
		buffer = new(readBuffer)
	}
	defer readBuffers.Put(buffer)

	s.panics.wrapWithRecover(func() { s.deliverOutput(buffer[:], output) })()
	close(s.delivered)
	for {
		if _, err := s.file.Read(buffer[:]); errors.Is(err, os.ErrDeadlineExceeded) {
			_ = s.file.SetReadDeadline(time.Time{})
		} else if err != nil {
			return
		}
	}
}

func (s *stream) deliverOutput(buffer []byte, output func([]byte) []byte) {
	for {
		n, readErr := s.file.Read(buffer)
		if n > 0 {
			if response := output(buffer[:n]); s.terminal && len(response) > 0 {
				s.input.writeResponse(response)
			}
		}
		if errors.Is(readErr, os.ErrDeadlineExceeded) {
			s.timedOut = true
			s.drainBuffered(buffer, output)
		}
		if readErr != nil {
			return // any error is the end: a terminal on Linux ends with EIO
		}
	}
}

// drainBuffered delivers buffered output: under load, the deadline can pass before the command's final
// output is read.
func (s *stream) drainBuffered(buffer []byte, output func([]byte) []byte) {
	for total := 0; total < maxKernelBufferBytes; {
		n := s.transferNonBlocking(syscall.Read, buffer)
		if n <= 0 {
			return
		}
		output(buffer[:n])
		total += n
	}
}

// transferNonBlocking makes one read or write that does not wait.
func (s *stream) transferNonBlocking(transfer func(fd int, data []byte) (int, error), data []byte) (n int) {
	_ = s.withFD(func(fd int) (err error) {
		n, err = transfer(fd, data)
		return err
	})
	return n
}

// withFD calls use with the file descriptor, which stays open during the call.
func (s *stream) withFD(use func(fd int) error) error {
	raw, err := s.file.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}

// finishDelivery waits for the last output of a command that has ended.
func (s *stream) finishDelivery() {
	_ = s.file.SetReadDeadline(time.Now().Add(drainTimeout))
	<-s.delivered
	s.input.close()
}

func (s *stream) close() {
	s.file.Close()
	<-s.stopped
}
