package session

import (
	"errors"
	"syscall"
	"time"

	"weft/kernel/sdk"
)

// writeRetryInterval is the delay between attempts to store the unwritten frames.
const writeRetryInterval = time.Second

// AppendWithRetry is Append for the result of completed work, such as a reply. If the write fails with a
// system error, f is still applied, and is stored before any later frame.
func (s *Session) AppendWithRetry(f sdk.Frame) error {
	return s.runSync(func() error {
		err := s.appendFrames(f)
		s.deferWrite(f, err)
		return err
	})
}

// appendOrBroadcast is for frames that clients wait for, such as TurnEnd. It publishes f even if the store
// fails; [Open] appends a replacement for a frame that was not stored.
func (s *Session) appendOrBroadcast(f sdk.Frame) {
	if err := s.appendFrames(f); err != nil && !s.deferWrite(f, err) {
		f.At = currentTime()
		s.publishFrame(f)
	}
}

// deferWrite publishes f and buffers it for a retry, if writeErr is a system error. It rejects other failures,
// because an invalid frame would block all later frames.
func (s *Session) deferWrite(f sdk.Frame, writeErr error) bool {
	if _, isSystemError := errors.AsType[syscall.Errno](writeErr); !isSystemError || s.journal == nil {
		return false
	}
	f.Seq, f.At = s.state.Generation+1, currentTime()
	s.unwrittenFrames = append(s.unwrittenFrames, f)
	if len(s.unwrittenFrames) == 1 {
		s.scheduleFlush()
	}
	s.publishFrame(f)
	s.executor.Observe(s, f)
	return true
}

func (s *Session) scheduleFlush() {
	time.AfterFunc(writeRetryInterval, func() {
		s.runAsync(func() {
			if s.flushUnwritten() != nil {
				s.scheduleFlush()
			}
		})
	})
}

func (s *Session) flushUnwritten() error {
	if len(s.unwrittenFrames) == 0 {
		return nil
	}
	err := s.journal.Append(s.unwrittenFrames...)
	if err == nil {
		s.unwrittenFrames = nil
	}
	return err
}
