package jsonrpc

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
)

const (
	// MaxMessageBytes is the maximum length of one line. The write buffer for a peer that does not read is limited
	// to a quarter of it.
	MaxMessageBytes = 256 << 20
	flushTimeout    = 250 * time.Millisecond
)

// A stream frames messages as lines. Writing never waits for the peer.
type stream struct {
	pipe   io.ReadWriteCloser
	lines  *bufio.Scanner
	onLine func(invalidLine []byte) error

	ctx  context.Context
	fail context.CancelCauseFunc

	mu          sync.Mutex
	writeBuffer []byte
	sequels     map[string]follower // by the id of the call
	wake        chan struct{}
	flushed     chan struct{}
	close       func() error
}

func newStream(pipe io.ReadWriteCloser, onLine func([]byte) error) *stream {
	s := &stream{
		pipe: pipe, lines: bufio.NewScanner(pipe), onLine: onLine,
		wake: make(chan struct{}, 1), flushed: make(chan struct{}),
	}
	if onLine == nil {
		s.onLine = func([]byte) error { return nil }
	}
	s.lines.Buffer(nil, MaxMessageBytes)
	s.lines.Split(splitLines())
	s.ctx, s.fail = context.WithCancelCause(context.Background())
	s.close = sync.OnceValue(func() error {
		select {
		case <-s.flushed:
		case <-time.After(flushTimeout):
		}
		return pipe.Close()
	})
	context.AfterFunc(s.ctx, func() { _ = s.close() }) // Close returns the error
	go s.runWriteLoop()
	return s
}

// splitLines is like [bufio.ScanLines], but resumes its search after each read, so a long line takes linear time.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

func (s *stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for s.ctx.Err() == nil && s.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(s.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc2.DecodeMessage(line)
		if err == nil {
			line = nil
		}
		if lineErr := s.onLine(line); lineErr != nil {
			s.fail(lineErr)
		} else if err == nil {
			return message, 0, nil
		}
	}
	err := cmp.Or(s.lines.Err(), io.EOF)
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("the peer sent a line of more than %d MiB", MaxMessageBytes>>20)
	}
	s.fail(err)
	return nil, 0, context.Cause(s.ctx)
}

func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.writeBuffer) > MaxMessageBytes/4 {
		s.fail(errors.New("the peer does not read its input"))
	}
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	start := len(s.writeBuffer)
	s.writeBuffer = append(jsonrpc2.AppendMessage(s.writeBuffer, message), '\n')
	s.startSequel(s.writeBuffer[start:])
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return 0, nil
}

func (s *stream) addSequel(id jsonrpc2.ID, f follower) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sequels == nil {
		s.sequels = map[string]follower{}
	}
	s.sequels[formatID(id)] = f
}

// startSequel reads a line back, since the library's own type for an answer hides its id.
func (s *stream) startSequel(line []byte) {
	if len(s.sequels) == 0 {
		return
	}
	message, _ := jsonrpc2.DecodeMessage(bytes.TrimSpace(line))
	if answer, ok := message.(*jsonrpc2.Response); ok {
		if f := s.sequels[formatID(answer.ID())]; f != nil {
			delete(s.sequels, formatID(answer.ID()))
			go f.follow()
		}
	}
}

func (s *stream) runWriteLoop() {
	defer close(s.flushed)
	for last := false; !last; {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			last = true
		}
		s.mu.Lock()
		batch := s.writeBuffer
		s.writeBuffer = nil
		s.mu.Unlock()
		if _, err := s.pipe.Write(batch); err != nil {
			s.fail(io.EOF)
			return
		}
	}
}

func (s *stream) Close() error {
	s.fail(ErrDisconnected)
	return s.close()
}
