package loopguard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func newCall(input, result string) sdk.FinishedCall {
	return sdk.FinishedCall{Tool: "Read", Input: []byte(input), Result: sdk.ToolResult{Text: result}}
}

// buildCycle returns a generator that repeats rounds. Each letter of a round is one call.
func buildCycle(rounds ...string) func(int) []sdk.FinishedCall {
	return func(index int) (calls []sdk.FinishedCall) {
		for name := range strings.SplitSeq(rounds[index%len(rounds)], "") {
			calls = append(calls, newCall(`{}`, name))
		}
		return calls
	}
}

func TestGuardWarnsAndAsksInExpectedRounds(t *testing.T) {
	buildWait := func(isError bool) sdk.FinishedCall {
		return sdk.FinishedCall{Tool: "Wait", Traits: sdk.Traits{WaitsForJob: true}, Result: sdk.ToolResult{IsError: isError}}
	}
	for name, test := range map[string]struct {
		buildRound                  func(index int) []sdk.FinishedCall
		warningRound, questionRound int // 0 for never
	}{
		"one call":         {buildCycle("a"), 3, 10},
		"cycle of three":   {buildCycle("a", "b", "c"), 9, 30},
		"reordered batch":  {buildCycle("abc", "cab"), 3, 10},
		"cycle of batches": {buildCycle("ab", "cd"), 6, 20},
		"JSON formatting": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall([]string{`{"a":1,"b":{"c":"x","d":2}}`, `{ "b": {"d":2, "c":"\u0078"}, "a": 1 }`}[index%2], "")}
		}, 3, 10},
		"64-bit ids": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(fmt.Sprintf(`{"id":%d}`, 1<<62+index), "")}
		}, 0, 0},
		"changing result": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(`{}`, fmt.Sprint(index))}
		}, 0, 0},
		"one test between new edits": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(fmt.Sprint(index*(index%2)), "")}
		}, 0, 0},
		"changing image": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{{Result: sdk.ToolResult{Images: []sdk.Image{{Artifact: fmt.Sprint(index)}}}}}
		}, 0, 0},
		"poll between waits": {func(index int) []sdk.FinishedCall {
			return [][]sdk.FinishedCall{{buildWait(false)}, {newCall(`{}`, "")}}[index%2]
		}, 0, 0},
		"new job each time": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{{Result: sdk.ToolResult{Text: fmt.Sprint("job ", index), JobID: fmt.Sprint(index)}}}
		}, 3, 10},
		"failure with elapsed time": {func(index int) []sdk.FinishedCall {
			text := fmt.Sprintf("output-%024x.txt\nFAIL pkg 0.%03[1]ds (%[1]d ms)", index)
			return []sdk.FinishedCall{{Result: sdk.ToolResult{Text: text, IsError: true}}}
		}, 3, 10},
		"failing poll with a countdown": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{{Result: sdk.ToolResult{Text: fmt.Sprintf("ready in %ds", 100-index), IsError: true}}}
		}, 0, 0},
		"exit status 0 with elapsed time": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(`{}`, fmt.Sprintf("output-%024x.txt\nFAIL pkg 0.%03[1]ds", index))}
		}, 3, 10},
		"changing count with elapsed time": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(`{}`, fmt.Sprintf("%d passed in 0.%03[1]ds", index))}
		}, 0, 0},
		"changing omitted output": {func(index int) []sdk.FinishedCall {
			return []sdk.FinishedCall{newCall(`{}`, fmt.Sprintf("output-%024x.txt", index))}
		}, 0, 0},
		"denied wait": {func(int) []sdk.FinishedCall { return []sdk.FinishedCall{buildWait(true)} }, 3, 10},
	} {
		t.Run(name, func(t *testing.T) {
			loaded := sdktest.Load(t, New())
			hook := loaded.Hooks[0]
			for range 2 { // the second turn starts from zero
				var verdicts []sdk.HookVerdict
				for index := range 40 {
					verdict, err := hook.AfterRound(t.Context(), loaded.Session, test.buildRound(index))
					if err != nil {
						t.Fatal(err)
					}
					verdicts = append(verdicts, verdict)
				}
				warningRound := 1 + slices.IndexFunc(verdicts, func(v sdk.HookVerdict) bool { return v.Context != "" })
				questionRound := 1 + slices.IndexFunc(verdicts, func(v sdk.HookVerdict) bool { return v.Action == sdk.ActionAsk })
				if warningRound != test.warningRound || questionRound != test.questionRound {
					t.Errorf(
						"warned in round %d and asked in %d, expected %d and %d",
						warningRound,
						questionRound,
						test.warningRound,
						test.questionRound,
					)
				}
				if err := hook.AfterTurn(t.Context(), loaded.Session, sdk.TurnEnd{}); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
