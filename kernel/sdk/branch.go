package sdk

import "slices"

// Branch returns the frames on the path to the last frame. It omits Rewind frames and the frames that they undid.
func Branch(frames []Frame) []Frame {
	var branch []Frame
	skipping, to := false, int64(0)
	for _, f := range slices.Backward(frames) {
		switch {
		case skipping && f.Seq > to:
		case f.Rewind != nil:
			skipping, to = true, f.Rewind.To
		default:
			branch = append(branch, f)
		}
	}
	slices.Reverse(branch)
	return branch
}

// Fold returns the state after a session's durable frames. A rewind undoes all frames after its target, except
// for the title, the cost and local state.
func Fold(frames []Frame) (s State) {
	rewound := slices.ContainsFunc(frames, func(f Frame) bool { return f.Rewind != nil })
	branch := frames
	if rewound {
		branch = Branch(frames)
	}
	for _, f := range branch {
		s.Apply(f)
	}
	if !rewound {
		return s
	}
	s.Cost = 0
	for _, f := range frames {
		switch {
		case f.Local():
			s.Apply(f)
		case f.Reply != nil:
			s.Cost += f.Reply.Cost
		case f.CallEnd != nil:
			s.Cost += f.CallEnd.Cost
		case f.Record != nil:
			s.Cost += f.Record.Cost
		case f.Compaction != nil:
			s.Cost += f.Compaction.Cost
		}
		s.Generation = max(s.Generation, f.Seq)
	}
	return s
}

// Local reports whether the frame applies only to this session: a rewind does not undo it, and a fork does not
// inherit it.
func (f Frame) Local() bool { return f.Title != nil || f.Move != nil || f.Save != nil && f.Save.Local }

// TerminationFrames returns the frames that close the open questions and the running turn. If includeQueue is
// set, they also empty the queue.
func (s *State) TerminationFrames(includeQueue bool) (frames []Frame) {
	for _, q := range s.Questions {
		frames = append(frames, Frame{Answer: &Answer{Question: q.ID}})
	}
	for _, q := range s.Queue {
		if includeQueue {
			frames = append(frames, Frame{Unqueue: &Unqueue{ID: q.ID}})
		}
	}
	if s.Turn != nil {
		frames = append(frames, Frame{TurnEnd: &TurnEnd{Outcome: TurnInterrupted}})
	}
	return frames
}
