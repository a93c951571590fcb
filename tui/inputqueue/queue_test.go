package inputqueue

import (
	"slices"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"weft/tui/internal/tuitest"
)

func popAll(q *Queue) (messages []tea.Msg) {
	for msg, ok := q.Pop(); ok; msg, ok = q.Pop() {
		messages = append(messages, msg)
	}
	return messages
}

func TestInputIsDeliveredInOrderOnlyWhileUnblocked(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var q Queue
		var queued []tea.Msg
		activeBlocks, ids := map[BlockID]bool{}, []BlockID{0}
		for i := range 40 {
			switch rapid.IntRange(0, 3).Draw(t, "operation") {
			case 0:
				q.Push(i)
				queued = append(queued, i)
			case 1:
				id := q.Block()
				activeBlocks[id], ids = true, append(ids, id)
			default:
				id := rapid.SampledFrom(ids).Draw(t, "id")
				q.Unblock(id)
				delete(activeBlocks, id)
			}
			var expected []tea.Msg
			if len(activeBlocks) == 0 {
				expected, queued = queued, nil
			}
			if actual := popAll(&q); !slices.Equal(actual, expected) {
				t.Fatalf("popped %v, expected %v", actual, expected)
			}
		}
	})
}

func TestHandoffDeliversInputOnlyToNewQuestion(t *testing.T) {
	var q Queue
	q.BeginHandoff("old")
	q.Push("secret")
	q.SyncHandoff("old", false)
	if actual := popAll(&q); actual != nil {
		t.Fatalf("popped %v during the handoff", actual)
	}
	q.SyncHandoff("new", false)
	if actual := popAll(&q); len(actual) != 1 {
		t.Errorf("popped %v, expected the buffered input", actual)
	}
}

func TestHandoffTimeoutDiscardsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q Queue
		timeoutCmd := q.BeginHandoff("")
		q.Push("secret")
		if !q.Update(timeoutCmd().(TimeoutMsg)).InputDiscarded || popAll(&q) != nil {
			t.Error("the buffered input was not discarded")
		}
	})
}
