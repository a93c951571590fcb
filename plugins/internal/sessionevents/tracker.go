// Package sessionevents converts a session's updates to events for an append-only surface. It compares states
// instead of reading frames, so a slow client that receives a snapshot still gets exactly one event per item.
package sessionevents

import (
	"slices"

	"weft/kernel/sdk"
)

// An Event is one change to a session: exactly one of its pointers is set, or Rewound is true. Item.Call is set
// only when the call has its result.
type Event struct {
	sdk.Item
	Started *sdk.CallItem
	// Chunk is text of the next reply. All chunks precede the event for that reply.
	Chunk *TextChunk
	// Retry invalidates the chunks since the last reply.
	Retry   *sdk.Retry
	Panel   *sdk.KeyedView
	Rewound bool
}

// A Tracker maintains a session's state and records which parts of it have been emitted as events.
type Tracker struct {
	sdk.State
	nextItemIndex int // the first item that has not been emitted
	openCalls     []openCall
	reply         streamedReply
	lastRetry     *sdk.Retry
	lastPanels    []sdk.KeyedView
	events        []Event
}

type openCall struct {
	itemIndex    int
	startEmitted bool
}

// NewTracker returns a tracker that treats the existing contents of state as already emitted.
func NewTracker(state sdk.State) *Tracker {
	return &Tracker{State: state, nextItemIndex: len(state.Items), lastPanels: slices.Clone(state.Panels)}
}

// Advance applies update to the state and returns the resulting events.
func (t *Tracker) Advance(update sdk.Update) []Event {
	t.events = nil
	if update.Snapshot != nil {
		t.applySnapshot(*update.Snapshot)
		t.collectEvents()
	}
	for _, frame := range update.Frames {
		t.Apply(frame)
		t.collectEvents()
	}
	return t.events
}

func (t *Tracker) emitEvent(e Event) { t.events = append(t.events, e) }

func (t *Tracker) applySnapshot(snapshot sdk.State) {
	sameSeq := func(a, b sdk.Item) bool { return a.Seq == b.Seq }
	if len(snapshot.Items) < t.nextItemIndex || !slices.EqualFunc(t.Items, snapshot.Items[:t.nextItemIndex], sameSeq) {
		t.nextItemIndex = slices.IndexFunc(snapshot.Items, func(item sdk.Item) bool { return item.Seq > t.Generation })
		if t.nextItemIndex < 0 {
			t.nextItemIndex = len(snapshot.Items)
		}
		t.openCalls, t.reply = nil, streamedReply{}
		if snapshot.CanceledSince(t.Generation) == nil { // a canceled turn is reported by its End event
			t.emitEvent(Event{Rewound: true})
		}
	}
	t.State = snapshot
}

func (t *Tracker) collectEvents() {
	t.collectCalls()
	for ; t.nextItemIndex < len(t.Items); t.nextItemIndex++ {
		switch item := t.Items[t.nextItemIndex]; {
		case item.Call != nil:
			t.openCalls = append(t.openCalls, openCall{itemIndex: t.nextItemIndex})
			t.collectCalls()
			continue
		case item.Reply != nil:
			t.reply.emitRemainder(item.Reply, t.emitEvent)
			fallthrough
		case item.End != nil:
			t.reply = streamedReply{}
		}
		t.emitEvent(Event{Item: t.Items[t.nextItemIndex]})
	}
	if t.Retry != nil && (t.lastRetry == nil || !t.Retry.Until.Equal(t.lastRetry.Until)) {
		t.lastRetry, t.reply = t.Retry, streamedReply{}
		t.emitEvent(Event{Retry: t.Retry})
	}
	t.reply.emitPartials(t.Partial, t.emitEvent)
	t.collectPanels()
}

func (t *Tracker) collectCalls() {
	stillOpen := t.openCalls[:0]
	for _, c := range t.openCalls {
		item := t.Items[c.itemIndex]
		if !c.startEmitted && !item.Call.Started.IsZero() {
			c.startEmitted = true
			t.emitEvent(Event{Started: item.Call})
		}
		if item.Call.Result == nil {
			stillOpen = append(stillOpen, c)
		} else {
			t.emitEvent(Event{Item: item})
		}
	}
	t.openCalls = stillOpen
}

func (t *Tracker) collectPanels() {
	if slices.Equal(t.lastPanels, t.Panels) {
		return
	}
	for _, p := range t.Panels {
		hasSameText := func(old sdk.KeyedView) bool { return old == p || old.View.PlainText() == p.View.PlainText() }
		if !slices.ContainsFunc(t.lastPanels, hasSameText) {
			t.emitEvent(Event{Panel: &p})
		}
	}
	t.lastPanels = slices.Clone(t.Panels)
}
