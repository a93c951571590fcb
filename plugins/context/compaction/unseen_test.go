package compaction

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
)

func returnSummary(string) (sdk.Reply, error) { return newSummaryReply("SUMMARY") }

func TestOverflowRetainsSmallResultsAndNamesOmitted(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("the request")
	var results []string
	for index := range 20 {
		results = append(results, fmt.Sprintf("result-%d.", index)+strings.Repeat("x", 60_000))
	}
	session.appendRound("reading", append(results, "small-result")...)
	if err := session.runCompaction(sdk.CompactFull, nil); err != nil {
		t.Fatal(err)
	}
	assertContains(t, session.requestText(), "the request", "result-0.", "result-6.", "!result-7.", "small-result")
	if count := strings.Count(session.requestText(), "This Look call ran"); count != 13 {
		t.Errorf("%d results are named as omitted, expected 13", count)
	}

	// The next batch reuses the call ids.
	session.appendRound("reading again", results[7])
	assertContains(t, session.requestText(), "result-7.")
}

func TestOversizedReplyResultsMoveIntoSummary(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("the request")
	session.appendRound(strings.Repeat("y", 600_000), "small-result", strings.Repeat("z", 600_000))
	if err := session.runCompaction(sdk.CompactFull, returnSummary); err != nil {
		t.Fatal(err)
	}
	assertContains(
		t, session.requestText(), "SUMMARY", "small-result", "the result of Look {}, which did not fit", "!yyy", "!zzz",
	)
}

func TestUnseenResultsAreRetainedOrNamed(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	size := rapid.SampledFrom([]int{1, 5_000, 90_000})
	reason := rapid.SampledFrom([]sdk.CompactReason{sdk.CompactFull, sdk.CompactOverflow, sdk.CompactManual})
	rapid.Check(t, func(t *rapid.T) {
		var session conversationFixture
		session.appendPrompt("the request")
		for range rapid.IntRange(0, 4).Draw(t, "seen rounds") {
			session.appendRound(strings.Repeat("a", size.Draw(t, "reply")), strings.Repeat("b", size.Draw(t, "seen result")))
		}
		var results []string
		for index := range rapid.IntRange(1, 12).Draw(t, "batch size") {
			results = append(results, fmt.Sprintf("<%d %s>", index, strings.Repeat("c", size.Draw(t, "result"))))
		}
		session.appendRound(strings.Repeat("d", size.Draw(t, "last reply")), results...)
		for range 3 {
			_ = session.runCompaction(reason.Draw(t, "reason"), returnSummary) // there may be nothing to remove
			sent := session.requestText()
			count := strings.Count(sent, "did not fit")
			for _, result := range results {
				count += strings.Count(sent, result)
			}
			if count != len(results) {
				t.Fatalf("%d of %d results are kept or named", count, len(results))
			}
		}
	})
}

func TestOverflowClearsSeenResultsBeforeOmittingUnseenOnes(t *testing.T) {
	var session conversationFixture
	session.appendPrompt("the request")
	session.appendRound("one", strings.Repeat("older ", 3000))
	session.appendRound("two", strings.Repeat("newer ", 4000))
	if err := session.runCompaction(sdk.CompactOverflow, nil); err != nil {
		t.Fatal(err)
	}
	assertContains(t, session.requestText(), "!older", "newer")
}
