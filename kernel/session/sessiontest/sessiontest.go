// Package sessiontest runs real sessions on an in-memory store, for the kernel's tests.
package sessiontest

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A Journal stores one session's frames as JSON in memory.
type Journal struct {
	sdk.Journal // nil: artifacts are not supported

	mu       sync.Mutex
	lines    [][]byte
	writeErr error
}

// SetWriteError makes every later Append fail with err, or succeed if err is nil.
func (j *Journal) SetWriteError(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.writeErr = err
}

// Append implements [sdk.Journal].
func (j *Journal) Append(frames ...sdk.Frame) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.writeErr != nil {
		return j.writeErr
	}
	for _, f := range frames {
		line, err := json.Marshal(f)
		if err != nil {
			return err
		}
		j.lines = append(j.lines, line)
	}
	return nil
}

// SetUnseen implements [sdk.Journal].
func (*Journal) SetUnseen(bool) error { return nil }

// Release implements [sdk.Journal].
func (*Journal) Release() error { return nil }

// ReadFrames returns the stored frames.
func (j *Journal) ReadFrames() []sdk.Frame {
	j.mu.Lock()
	defer j.mu.Unlock()
	frames := make([]sdk.Frame, len(j.lines))
	for i, line := range j.lines {
		_ = json.Unmarshal(line, &frames[i]) // Append encoded the line
	}
	return frames
}

type store struct {
	sdk.Store
	journal *Journal
}

func (s store) Create(_ sdk.Header, frames []sdk.Frame) (sdk.Journal, error) {
	return s.journal, s.journal.Append(frames...)
}

func (s store) Replay(_ string, each func(sdk.Frame)) (sdk.ReplayResult, error) {
	for _, f := range s.journal.ReadFrames() {
		each(f)
	}
	return sdk.ReplayResult{}, nil
}

// A TurnFunc runs one turn of s.
type TurnFunc func(ctx context.Context, s *session.Session) error

type executor struct {
	session.Executor
	runTurn TurnFunc
}

func (e executor) RunTurn(ctx context.Context, s *session.Session) error { return e.runTurn(ctx, s) }
func (executor) Observe(*session.Session, sdk.Frame)                     {}
func (executor) PublishConfig(*session.Session)                          {}
func (executor) NotifySummaryChanged()                                   {}

// Start returns a user's session whose turns call runTurn. The session closes when the test ends.
func Start(t testing.TB, runTurn TurnFunc) (*session.Session, *Journal) {
	journal := &Journal{}
	s := session.New(store{journal: journal}, executor{runTurn: runTurn}, session.NewHeader("/project"))
	t.Cleanup(func() {
		s.Stop(context.Background())
		_ = s.Close() // the test may have closed it
	})
	return s, journal
}

// GetState returns a copy of the state of s.
func GetState(t testing.TB, s *session.Session) sdk.State {
	t.Helper()
	state, err := s.PluginHandle("").State()
	RequireNoError(t, err)
	return state
}

// RequireNoError ends the test if err is not nil.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
