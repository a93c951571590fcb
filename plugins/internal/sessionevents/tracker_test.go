package sessionevents

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
)

// formatEvents returns a text form of events in which adjacent chunks are concatenated.
func formatEvents(events []Event) (text string) {
	for _, e := range events {
		switch {
		case e.Chunk != nil:
			text += e.Chunk.Text
		case e.Reply != nil:
			text += "<reply>"
		case e.Started != nil:
			text += "<start " + e.Started.ID + ">"
		case e.Call != nil:
			text += "<end " + e.Call.ID + ">"
		case e.End != nil:
			text += "<done>"
		case e.Rewound:
			text += "<rewound>"
		}
	}
	return text
}

func newTurnFrames(roundCount int) (frames []sdk.Frame, expected string) {
	appendDurable := func(tracker sdk.Frame) {
		tracker.Seq, tracker.At = int64(len(frames)+1), time.Unix(1, 0)
		frames = append(frames, tracker)
	}
	appendDurable(sdk.Frame{TurnStart: &sdk.TurnStart{}})
	for i := range roundCount {
		id := fmt.Sprint(i)
		for _, text := range []string{"round ", id} {
			frames = append(frames, sdk.Frame{Delta: &sdk.Delta{Kind: sdk.BlockText, Text: text}})
		}
		appendDurable(sdk.Frame{Reply: &sdk.Reply{Blocks: []sdk.ContentBlock{
			{Kind: sdk.BlockText, Text: "round " + id + "."}, {Kind: sdk.BlockCall, CallID: id},
		}}})
		appendDurable(sdk.Frame{CallStart: &sdk.CallStart{CallID: id}})
		appendDurable(sdk.Frame{CallEnd: &sdk.CallEnd{CallID: id}})
		expected += fmt.Sprintf("round %s.<reply><start %[1]s><end %[1]s>", id)
	}
	appendDurable(sdk.Frame{TurnEnd: &sdk.TurnEnd{}})
	return frames, expected + "<done>"
}

func TestTrackerEmitsSameEventsForSnapshotsAndFrames(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		frames, expected := newTurnFrames(rapid.IntRange(0, 6).Draw(t, "rounds"))
		var hostState sdk.State
		var events []Event
		tracker := NewTracker(sdk.State{})
		for batch := range slices.Chunk(frames, rapid.IntRange(1, 9).Draw(t, "batch")) {
			update := sdk.Update{Frames: batch}
			update.Apply(&hostState)
			if rapid.Bool().Draw(t, "use snapshot") {
				update = sdk.Update{Snapshot: new(hostState.Clone())}
			}
			events = append(events, tracker.Advance(update)...)
		}
		if actual := formatEvents(events); actual != expected {
			t.Fatalf("events:   %s\nexpected: %s", actual, expected)
		}
	})
}

func TestTrackerRepeatsNoItemAfterRewind(t *testing.T) {
	frames, _ := newTurnFrames(3)
	var earlier sdk.State
	sdk.Update{Frames: frames[:6]}.Apply(&earlier)
	tracker := NewTracker(sdk.State{})
	tracker.Advance(sdk.Update{Frames: frames})
	if actual := formatEvents(tracker.Advance(sdk.Update{Snapshot: &earlier})); actual != "<rewound>" {
		t.Errorf("events after the rewind are %q, expected only <rewound>", actual)
	}
}
