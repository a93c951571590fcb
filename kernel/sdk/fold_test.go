package sdk

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// drawJournal returns durable frames in any order, including results without a call and calls without a result.
func drawJournal(t *rapid.T, withRewinds bool) (frames []Frame) {
	callIDs := []string{"unknown"}
	for seq := range rapid.Int64Range(0, 30).Draw(t, "frame count") {
		name := fmt.Sprint(seq)
		callID := callIDs[max(0, len(callIDs)-rapid.IntRange(1, 3).Draw(t, "call offset"))]
		calls := []ContentBlock{{Kind: BlockCall, CallID: name + "a"}, {Kind: BlockCall, CallID: name + "b"}}
		candidates := []Frame{
			{Reply: &Reply{Blocks: calls, Cost: 1}}, {CallStart: &CallStart{CallID: callID}},
			{CallEnd: &CallEnd{CallID: callID}},
			{TurnStart: &TurnStart{}}, {TurnEnd: &TurnEnd{}}, {Prompt: &Prompt{Text: name}},
			{ContextMessage: &ContextMessage{Text: name}}, {Title: &Title{Text: name}}, {Save: &SaveState{Key: name}},
			{Queue: &QueueEntry{ID: name}}, {Unqueue: &Unqueue{ID: fmt.Sprint(seq - 1)}},
			{Compaction: &Compaction{SummarizedSeq: seq / 2, Summary: name}},
		}
		if withRewinds {
			candidates = append(candidates, Frame{Rewind: &Rewind{To: rapid.Int64Range(0, seq).Draw(t, "rewind target")}})
		}
		f := rapid.SampledFrom(candidates).Draw(t, "frame")
		f.Seq, f.At = seq+1, time.Unix(seq, 0)
		if f.Reply != nil {
			callIDs = append(callIDs, name+"a", name+"b")
		}
		frames = append(frames, f)
	}
	return frames
}

func encodeJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func listCallIDs(m Message, kind BlockKind) (ids []string) {
	for _, block := range m.Blocks {
		if block.Kind == kind {
			ids = append(ids, block.CallID)
		}
	}
	return ids
}

func TestRequestHasOneResultPerCallForAnyPrefix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := drawJournal(t, true)
		for length := range len(frames) + 1 {
			state := Fold(frames[:length])
			var calls []string
			for _, m := range append(state.Request().Messages, Message{}) {
				if results := listCallIDs(m, BlockResult); !slices.Equal(results, calls) {
					t.Fatalf("after %d frames: results %q follow calls %q", length, results, calls)
				}
				calls = listCallIDs(m, BlockCall)
			}
		}
	})
}

func TestApplyOnCloneEqualsFoldAndPreservesOriginal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := drawJournal(t, false)
		length := rapid.IntRange(0, len(frames)).Draw(t, "prefix length")
		original := Fold(frames[:length])
		before, clone := encodeJSON(original), original.Clone()
		for _, f := range frames[length:] {
			clone.Apply(f)
		}
		if after := encodeJSON(original); after != before {
			t.Fatalf("original = %s, expected %s", after, before)
		}
		original.Apply(Frame{TurnEnd: &TurnEnd{Outcome: TurnFailed}})
		if actual, expected := encodeJSON(clone), encodeJSON(Fold(frames)); actual != expected {
			t.Fatalf("clone = %s, expected %s", actual, expected)
		}
	})
}

func TestRewindRestoresStateExceptTitleAndCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := drawJournal(t, true)
		target, rewindSeq := rapid.IntRange(0, len(frames)).Draw(t, "target"), int64(len(frames)+1)
		rewound := append(slices.Clone(frames), Frame{Seq: rewindSeq, Rewind: &Rewind{To: int64(target)}})
		if !slices.Equal(Branch(rewound), Branch(frames[:target])) {
			t.Fatalf("the branch differs from that of the first %d frames", target)
		}
		expected, latest := Fold(frames[:target]), Fold(frames)
		expected.Title, expected.Cost, expected.Generation = latest.Title, latest.Cost, rewindSeq
		if actual := encodeJSON(Fold(rewound)); actual != encodeJSON(expected) {
			t.Fatalf("state = %s, expected %s", actual, encodeJSON(expected))
		}
	})
}
