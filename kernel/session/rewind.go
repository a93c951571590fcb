package session

import (
	"errors"
	"fmt"
	"slices"

	"weft/kernel/sdk"
)

// Rewind restores the state at the sequence number to, which may be a frame that another rewind undid. It folds
// the journal again, and clients get a new snapshot.
func (s *Session) Rewind(to int64) error {
	return s.runSync(func() error {
		switch {
		case s.state.Turn != nil:
			return errors.New("a turn is running")
		case to < 0 || to > s.state.Generation || s.journal == nil:
			return fmt.Errorf("rewind: the session has no frame %d", to)
		}
		frames, err := s.readJournal()
		if err != nil {
			return err
		}
		return s.moveHead(frames, to, nil)
	})
}

func (s *Session) readJournal() ([]sdk.Frame, error) {
	if err := s.flushUnwritten(); err != nil {
		return nil, err
	}
	frames, _, err := Read(s.store, s.ID())
	return frames, err
}

// moveHead atomically appends a Rewind frame and then suffix, which must end any open turn if it is not empty.
func (s *Session) moveHead(frames []sdk.Frame, to int64, suffix []sdk.Frame) error {
	rewind := sdk.Frame{Seq: s.state.Generation + 1, Rewind: &sdk.Rewind{To: to}}
	rewound, live := sdk.Fold(append(frames, rewind)), s.state
	// The current queue is preserved. The turn, questions and queue that were open at the target are terminated.
	added := append([]sdk.Frame{rewind}, rewound.TerminationFrames(true)...)
	if len(suffix) > 0 {
		added = slices.DeleteFunc(added, func(f sdk.Frame) bool { return f.TurnEnd != nil })
	}
	for _, q := range live.Queue {
		added = append(added, sdk.Frame{Queue: &q})
	}
	added = append(added, suffix...)
	// Clients must not receive these frames: they apply only to the rewound state.
	for _, sub := range s.subscribers {
		sub.requireSnapshot()
	}
	if err := s.appendFrames(added...); err != nil {
		return err
	}
	for _, f := range added[1:] {
		rewound.Apply(f)
	}
	rewound.Header, rewound.Config, rewound.Pending = live.Header, live.Config, live.Pending
	rewound.LiveViews, rewound.Statuses, rewound.Invocations = live.LiveViews, live.Statuses, live.Invocations
	s.state = rewound
	return nil
}

// Read returns a stored session's frames and header, with every move of its project applied.
func Read(store sdk.Store, id string) (frames []sdk.Frame, replayed sdk.ReplayResult, err error) {
	replayed, err = store.Replay(id, func(f sdk.Frame) { frames = append(frames, f) })
	for i, f := range frames {
		if f.Move != nil {
			RelocateFrames(frames[:i], *f.Move)
			replayed.Header.Root = f.Move.To
		}
	}
	return frames, replayed, err
}
