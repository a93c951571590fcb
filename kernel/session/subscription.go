package session

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"weft/kernel/sdk"
)

// maxBacklog is how many frames a client may fall behind before it gets a new
// snapshot instead.
const maxBacklog = 1024

// A Subscription is one client's queue of frames. The session never waits for it.
type Subscription struct {
	session      *Session
	wake         chan struct{}
	capabilities sdk.Capabilities
	transcript   sdk.Size // belongs to the session's goroutine

	mu              sync.Mutex
	frames          []sdk.Frame
	deltaText       []byte    // merged text that continues the last frame's Delta
	nextUpdateAt    time.Time // when ephemeral frames may next be taken
	hasDurableFrame bool
	needsSnapshot   bool
	ended           bool
}

// Subscribe returns a snapshot, and the queue of all that follows it.
func (s *Session) Subscribe(capabilities sdk.Capabilities) (sub *Subscription, snapshot sdk.State, err error) {
	sub = &Subscription{session: s, wake: make(chan struct{}, 1), capabilities: capabilities}
	err = s.runSync(func() error {
		s.isInteractive = s.isInteractive || capabilities.CanPrompt
		s.subscribers, snapshot = append(s.subscribers, sub), s.state.Clone()
		s.updateSummary()
		return nil
	})
	return sub, snapshot, err
}

// SetTranscript records the client's transcript size. If the size changed, it takes precedence over those of other
// clients.
func (sub *Subscription) SetTranscript(size sdk.Size) {
	s := sub.session
	s.runAsync(func() {
		if i := slices.Index(s.subscribers, sub); i >= 0 && size != sub.transcript {
			sub.transcript, s.subscribers = size, append(slices.Delete(s.subscribers, i, i+1), sub)
		}
	})
}

func (s *Session) describeClients() (a sdk.AttachedClients) {
	for _, sub := range s.subscribers {
		a.Interactive = a.Interactive || sub.capabilities.CanPrompt
		a.TranscriptSize = cmp.Or(sub.transcript, a.TranscriptSize)
	}
	return a
}

// Cancel ends the subscription, and a Next that waits on it.
func (sub *Subscription) Cancel() {
	s := sub.session
	s.runAsync(func() {
		s.subscribers = slices.DeleteFunc(s.subscribers, func(other *Subscription) bool { return other == sub })
		s.updateSummary()
	})
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.ended = true
	sub.wakeReader()
}

// Next waits for frames.
func (sub *Subscription) Next(ctx context.Context) (sdk.Update, error) {
	for closed := false; ; {
		sub.mu.Lock()
		frames, timer := sub.takeFrames(closed)
		needsSnapshot, ended := sub.needsSnapshot, sub.ended
		sub.mu.Unlock()
		switch {
		case needsSnapshot:
			return sub.takeSnapshot()
		case len(frames) > 0:
			return sdk.Update{Frames: frames}, nil
		case ended || closed:
			return sdk.Update{}, sdk.ErrClosed
		}
		select {
		case <-sub.wake:
		case <-timer:
		case <-sub.session.done:
			closed = true
		case <-ctx.Done():
			return sdk.Update{}, ctx.Err()
		}
	}
}

// takeFrames returns the buffered frames, or a timer if the client's update interval has not elapsed.
func (sub *Subscription) takeFrames(ignoreInterval bool) (frames []sdk.Frame, timer <-chan time.Time) {
	if len(sub.frames) == 0 {
		return nil, nil
	}
	if wait := time.Until(sub.nextUpdateAt); wait > 0 && !sub.hasDurableFrame && !ignoreInterval {
		return nil, time.After(wait)
	}
	sub.flushDeltaText()
	frames = sub.frames
	sub.frames, sub.hasDurableFrame = nil, false
	sub.nextUpdateAt = time.Now().Add(sub.capabilities.MinUpdateInterval)
	return frames, nil
}

func (sub *Subscription) takeSnapshot() (update sdk.Update, err error) {
	err = sub.session.Read(func(state *sdk.State) {
		sub.mu.Lock()
		defer sub.mu.Unlock()
		sub.needsSnapshot, update.Snapshot = false, new(state.Clone())
	})
	return update, err
}

func (sub *Subscription) pushFrame(f sdk.Frame) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.needsSnapshot || sub.mergeFrame(f) {
		return
	}
	sub.flushDeltaText()
	sub.hasDurableFrame = sub.hasDurableFrame || f.Seq != 0
	sub.frames = append(sub.frames, f)
	if len(sub.frames) > maxBacklog {
		sub.frames, sub.needsSnapshot = nil, true
	}
	sub.wakeReader()
}

// requireSnapshot makes the client's next update a snapshot.
func (sub *Subscription) requireSnapshot() {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.frames, sub.deltaText, sub.needsSnapshot = nil, nil, true
	sub.wakeReader()
}

func (sub *Subscription) wakeReader() {
	select {
	case sub.wake <- struct{}{}:
	default:
	}
}

// mergeFrame merges the ephemeral frame f into a buffered frame, and reports whether it did. It never searches
// past a durable frame, which could change the meaning of f.
func (sub *Subscription) mergeFrame(f sdk.Frame) bool {
	for i, buffered := range slices.Backward(sub.frames) {
		switch {
		case f.Delta != nil:
			continues := buffered.Delta != nil && buffered.Delta.Index == f.Delta.Index
			if continues {
				sub.deltaText = append(sub.deltaText, f.Delta.Text...)
			}
			return continues
		case f.Seq != 0 || buffered.Seq != 0:
			return false
		case supersedesFrame(f, buffered):
			sub.frames[i] = f
			return true
		}
	}
	return false
}

func (sub *Subscription) flushDeltaText() {
	if len(sub.deltaText) == 0 {
		return
	}
	last := &sub.frames[len(sub.frames)-1]
	joined := *last.Delta
	joined.Text += string(sub.deltaText)
	last.Delta, sub.deltaText = &joined, sub.deltaText[:0]
}

func supersedesFrame(f, old sdk.Frame) bool {
	// A buffered removal is never superseded, because it determines the key's position when the key is set again.
	isSameKey := func(a, b *sdk.KeyedView) bool {
		return a != nil && b != nil && a.Plugin == b.Plugin && a.Key == b.Key && !b.View.IsZero()
	}
	return isSameKey(f.LiveView, old.LiveView) || isSameKey(f.Status, old.Status) ||
		f.Pending != nil && old.Pending != nil ||
		f.Refresh != nil && old.Refresh != nil && *f.Refresh == *old.Refresh ||
		f.Progress != nil && old.Progress != nil && f.Progress.CallID == old.Progress.CallID
}
