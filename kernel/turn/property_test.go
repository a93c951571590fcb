package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/config"
	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/session/sessiontest"
	"weft/kernel/toolcatalog"
)

// A callPlan is the input of a generated call, and determines its outcome.
type callPlan struct {
	Traits   sdk.Traits
	Outcome  string
	Duration time.Duration
}

func decodePlan(t *testing.T, input json.RawMessage) (plan callPlan) {
	if err := json.Unmarshal(input, &plan); err != nil {
		t.Error(err)
	}
	return plan
}

// generateBatches returns the blocks of up to three replies. Call IDs count from 0.
func generateBatches(random *rand.Rand) (batches [][]sdk.ContentBlock, plans []callPlan) {
	outcomes := []string{"success", "success", "success", "error", "denial", "invalid input", "unknown tool"}
	for range 1 + random.IntN(3) {
		var batch []sdk.ContentBlock
		for range 1 + random.IntN(2*maxParallelCalls) {
			plan := callPlan{
				Traits:  sdk.Traits{Trusted: true, Concurrent: random.IntN(4) > 0, Interruptible: random.IntN(2) > 0},
				Outcome: outcomes[random.IntN(len(outcomes))], Duration: time.Duration(random.IntN(50)) * time.Millisecond,
			}
			block := sdk.ContentBlock{Kind: sdk.BlockCall, CallID: strconv.Itoa(len(plans)), Tool: "Probe"}
			block.Input, _ = json.Marshal(plan) // a callPlan always encodes
			if plan.Outcome == "unknown tool" {
				block.Tool = "Missing"
			}
			batch, plans = append(batch, block), append(plans, plan)
		}
		batches = append(batches, batch)
	}
	return batches, plans
}

// newPlannedToolPlugin returns the tool Probe and a policy, both of which follow each call's callPlan.
func newPlannedToolPlugin(t *testing.T, recordRun func(callID string)) testPlugin {
	return testPlugin{"test.tool", func(r *sdk.Registrar) {
		r.Policy(sdk.Policy{Decide: func(_ context.Context, req sdk.PolicyRequest) (sdk.PolicyDecision, error) {
			if decodePlan(t, req.Input).Outcome == "denial" {
				return sdk.PolicyDecision{Permission: sdk.PermissionDeny}, nil
			}
			return sdk.PolicyDecision{Permission: sdk.PermissionAllow}, nil
		}})
		r.Tool(sdk.Tool{
			Spec: sdk.ToolSpec{Name: "Probe", Description: "Probes.", Schema: json.RawMessage(`{"type":"object"}`)},
			Inspect: func(call sdk.Call) (sdk.Inspection, error) {
				plan := decodePlan(t, call.Input)
				if plan.Outcome == "invalid input" {
					return sdk.Inspection{}, errors.New("invalid input")
				}
				return sdk.Inspection{Traits: plan.Traits}, nil
			},
			Call: func(ctx context.Context, call sdk.Call) (sdk.ToolResult, error) {
				recordRun(call.ID)
				plan := decodePlan(t, call.Input)
				select {
				case <-ctx.Done():
					return sdk.ToolResult{}, ctx.Err()
				case <-time.After(plan.Duration):
				}
				if plan.Outcome == "error" {
					return sdk.ToolResult{}, errors.New("planned error")
				}
				return sdk.ToolResult{Text: "ran " + call.ID}, nil
			},
		})
	}}
}

// collectResults checks that each message answers exactly the calls of the previous one, in order.
func collectResults(t *testing.T, messages []sdk.Message) (results []sdk.ContentBlock) {
	var pendingIDs []string
	for index, message := range messages {
		var callIDs, resultIDs []string
		for _, block := range message.Blocks {
			if block.Kind == sdk.BlockCall {
				callIDs = append(callIDs, block.CallID)
			}
			if block.Kind == sdk.BlockResult {
				resultIDs, results = append(resultIDs, block.CallID), append(results, block)
			}
		}
		if len(message.Blocks) == 0 || !slices.Equal(resultIDs, pendingIDs) {
			t.Errorf("message %d has %d blocks and answers %q, expected %q", index, len(message.Blocks), resultIDs, pendingIDs)
		}
		pendingIDs = callIDs
	}
	if len(pendingIDs) > 0 {
		t.Errorf("calls %q have no result", pendingIDs)
	}
	return results
}

func checkRandomTurn(t *testing.T, random *rand.Rand) {
	batches, plans := generateBatches(random)
	var results []sdk.ContentBlock // of the latest request
	runIDs := make(chan string, 2*len(plans))
	modelPlugin := testPlugin{"test.model", func(r *sdk.Registrar) {
		r.Provider(sdk.Provider{
			ID: "scripted", DefaultModel: "model",
			Model: func(string) (sdk.Model, error) { return sdk.Model{}, nil },
			Stream: func(_ context.Context, req sdk.Request, _ sdk.Stream) (sdk.Reply, error) {
				results = collectResults(t, req.Messages)
				reply := sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockText, Text: "done"}}, Stop: sdk.StopDone}
				if len(batches) > 0 {
					reply.Blocks, batches = batches[0], batches[1:]
				}
				return reply, nil
			},
		})
	}}
	plugins := loadPlugins(t, modelPlugin, newPlannedToolPlugin(t, func(callID string) { runIDs <- callID }))
	setup := Setup{
		Plugins: plugins, Catalog: toolcatalog.New(plugins, func(sdk.Notification) {}), Ledger: &Ledger{},
		Tools: config.Selection{Default: "standard"}, ToolsTimeout: time.Second,
		WorkingDir: func(*session.Session) string { return "/project" },
	}
	s, _ := sessiontest.Start(t, func(ctx context.Context, s *session.Session) error { return Run(ctx, s, setup) })
	requireNoError(t, s.Submit(sdk.Input{Text: "start"}, nil))
	isInterrupted := random.IntN(2) > 0
	if isInterrupted {
		synctest.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		requireNoError(t, s.Interrupt(false))
	}
	synctest.Sleep(time.Minute)
	requireNoError(t, s.Submit(sdk.Input{Text: "continue"}, nil))
	synctest.Sleep(time.Minute)
	state := sessiontest.GetState(t, s)
	if state.FinalReplyText() != "done" || len(results) != len(plans) {
		t.Fatalf("%d results for %d calls; turn end = %+v", len(results), len(plans), state.LastTurnEnd())
	}
	close(runIDs)
	runCounts := map[string]int{}
	for callID := range runIDs {
		runCounts[callID]++
	}
	for index, result := range results {
		outcome, runCount := plans[index].Outcome, runCounts[result.CallID]
		maxRunCount := 0
		if outcome == "success" || outcome == "error" {
			maxRunCount = 1
		}
		isAccurate := result.IsError || outcome == "success" && result.Text == "ran "+strconv.Itoa(index)
		isComplete := runCount == maxRunCount && result.IsError == (outcome != "success")
		if runCount > maxRunCount || !isAccurate || !isInterrupted && !isComplete {
			t.Errorf("call %d with plan %+v ran %d times, and has the result %+v", index, plans[index], runCount, result)
		}
	}
}

func TestCallsGetOneResultEachInOrder(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { checkRandomTurn(t, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}
