// Package inputqueue buffers keyboard and mouse input while its receiver is undetermined,
// for example while a command may be about to open a password field.
package inputqueue

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/tui/internal/task"
)

// handoffTimeout limits how long a handoff blocks input.
const handoffTimeout = 5 * time.Second

// A BlockID identifies one reason for blocking the queue. The zero value identifies none.
type BlockID int

// A TimeoutMsg reports that a block or a handoff has expired.
type TimeoutMsg struct{ id BlockID }

// An Action is the result of [Queue.Update].
type Action struct {
	InputDiscarded bool // a handoff expired and discarded buffered input
}

// A Queue is a FIFO of input messages that can be blocked. Its zero value is empty and unblocked.
type Queue struct {
	inputs  []tea.Msg
	blocks  []BlockID
	lastID  BlockID
	handoff *handoff // nil unless a handoff is in progress
}

// A handoff blocks input between a screen or question that closed and the one that its
// command opens next. That input may be a secret, so it must not reach the composer.
type handoff struct {
	id         BlockID
	questionID string // of the question that was open when the handoff began
}

// Push appends msg to the queue.
func (q *Queue) Push(msg tea.Msg) { q.inputs = append(q.inputs, msg) }

// PushFront inserts messages before all queued input.
func (q *Queue) PushFront(messages []tea.Msg) { q.inputs = append(messages, q.inputs...) }

// Pop removes and returns the oldest input. ok is false if the queue is empty or blocked.
func (q *Queue) Pop() (msg tea.Msg, ok bool) {
	if len(q.inputs) == 0 || len(q.blocks) > 0 || q.handoff != nil {
		return nil, false
	}
	msg, q.inputs = q.inputs[0], q.inputs[1:]
	return msg, true
}

// Block blocks the queue until [Queue.Unblock] is called with the returned ID.
func (q *Queue) Block() BlockID {
	q.lastID++
	q.blocks = append(q.blocks, q.lastID)
	return q.lastID
}

// BlockWithTimeout is like [Queue.Block], and the command ends the block after timeout.
func (q *Queue) BlockWithTimeout(timeout time.Duration) (BlockID, tea.Cmd) {
	id := q.Block()
	return id, task.After(timeout, TimeoutMsg{id})
}

// Unblock ends the block with the given id. It does nothing if that block has already ended.
func (q *Queue) Unblock(id BlockID) {
	q.blocks = slices.DeleteFunc(q.blocks, func(other BlockID) bool { return other == id })
}

// Update ends the block or the handoff that has expired.
func (q *Queue) Update(msg TimeoutMsg) Action {
	q.Unblock(msg.id)
	if q.handoff == nil || q.handoff.id != msg.id {
		return Action{}
	}
	action := Action{InputDiscarded: len(q.inputs) > 0}
	q.AbortHandoff()
	return action
}

// BeginHandoff blocks input until a question other than questionID opens; see [Queue.SyncHandoff].
func (q *Queue) BeginHandoff(questionID string) tea.Cmd {
	q.lastID++
	q.handoff = &handoff{id: q.lastID, questionID: questionID}
	return task.After(handoffTimeout, TimeoutMsg{q.lastID})
}

// EndHandoff ends the handoff, and keeps the buffered input.
func (q *Queue) EndHandoff() { q.handoff = nil }

// AbortHandoff ends the handoff, if any, and discards the buffered input, whose receiver never opened.
func (q *Queue) AbortHandoff() {
	if q.handoff != nil {
		q.handoff, q.inputs = nil, nil
	}
}

// SyncHandoff ends the handoff if questionID is a new question or hasOtherReceiver is set.
// Otherwise, Esc or Ctrl+C ends it and discards the input before that key.
func (q *Queue) SyncHandoff(questionID string, hasOtherReceiver bool) {
	if q.handoff == nil {
		return
	}
	cancelIndex := slices.IndexFunc(q.inputs, func(msg tea.Msg) bool {
		key, isKey := msg.(tea.KeyPressMsg)
		return isKey && (key.Keystroke() == "esc" || key.Keystroke() == "ctrl+c")
	})
	switch {
	case hasOtherReceiver, questionID != "" && questionID != q.handoff.questionID:
		q.handoff = nil
	case cancelIndex >= 0:
		q.handoff, q.inputs = nil, q.inputs[cancelIndex:]
	}
}
