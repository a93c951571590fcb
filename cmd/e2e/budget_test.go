package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

// scriptedRequestCost is what each reply of the scripted model costs, in US dollars.
const scriptedRequestCost = 0.0615

func buildDistinctCalls(count int) (replies []testenv.Reply) {
	for index := range count {
		replies = append(replies, toolCallReply("Glob", fmt.Sprintf(`{"pattern":"*.%d"}`, index)))
	}
	return replies
}

func TestLoopGuardFailsAHeadlessTurn(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]testenv.Reply{
		"failing":       toolCallReply("Read", `{"file_path":"missing.txt"}`),
		"invalid input": toolCallReply("Read", `{"file_path":7}`),
		"unknown tool":  toolCallReply("Missing", `{}`),
		"denied":        toolCallReply("Bash", `{"command":"touch made"}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft", slices.Repeat([]testenv.Reply{call}, 30)...)
			assertContains(t, env.RunExpectingFailure("-p", "go"), "same calls 10 times")
			if count := env.Model.RequestCount(); count != 10 {
				t.Fatalf("the model got %d requests, expected 10", count)
			}
			index := slices.IndexFunc(
				env.Model.Requests(),
				func(request string) bool { return strings.Contains(request, "same calls 3 times") },
			)
			if index != 3 {
				t.Errorf("the first warning is in the request at index %d, expected 3", index)
			}
		})
	}
}

func TestLoopGuardAsksTheUserAboutASubagent(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("loop", ""), textReply("parent-answer"))
	child := env.newSubagentModels(map[string][]testenv.Reply{"loop": slices.Repeat([]testenv.Reply{toolCallReply("Glob", `{"pattern":"*.x"}`)}, 30)}).children["loop"]
	term := env.OpenTUI("go")
	term.WaitForText("Continue this turn?", "same calls 10 times")
	term.WaitForTextGone("wait…")
	term.TypeKeys("y")
	term.WaitForText("same calls 20 times")
	term.WaitForTextGone("wait…")
	term.TypeKeys("n")
	term.WaitForTurnEnd("parent-answer")
	env.Model.AssertRequestContains(t, "the turn was stopped")
	if count := child.RequestCount(); count != 20 {
		t.Errorf("the sub-agent made %d requests, expected 20", count)
	}
}

func TestLoopGuardFailsAWorkflowStep(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, threeAgentWorkflow)
	env.Model.QueueReplies(slices.Repeat([]testenv.Reply{toolCallReply("Missing", `{}`)}, 30)...)
	_, progress := env.runWorkflowCommand(1, "run", "mine")
	assertContains(t, progress, "same calls 10 times")
}

func TestNestedParallelSubagentsShareOneBudget(t *testing.T) {
	t.Parallel()
	const branchCount, budget = 4, 1.0
	env := newTestEnv(t, "weft")
	scripts := map[string][]testenv.Reply{}
	var tasks []string
	for index := range branchCount {
		outer, inner := fmt.Sprint("outer", index), fmt.Sprint("inner", index)
		scripts[outer] = append([]testenv.Reply{agentCallReply(inner, "")}, buildDistinctCalls(30)...)
		scripts[inner] = buildDistinctCalls(30)
		tasks = append(tasks, agentInput(outer, ""))
	}
	models := env.newSubagentModels(scripts)
	models.parallelCalls.Store(&tasks) // this reply has no usage
	output, _ := env.NewCommand("-p", "--output-format=json", fmt.Sprint("--max-budget-usd=", budget), "go").Output()
	requestCount := env.Model.RequestCount()
	for _, child := range models.children {
		requestCount += child.RequestCount()
	}
	spent, result := float64(requestCount)*scriptedRequestCost, gjson.ParseBytes(output)
	if spent < budget || spent >= budget+branchCount*scriptedRequestCost {
		t.Errorf("spent $%.4f of $%.4f with %d requests in flight", spent, budget, branchCount)
	}
	if result.Get("subtype").Str != "error_max_budget_usd" || math.Abs(result.Get("total_cost_usd").Float()-spent) > 1e-9 {
		t.Errorf("expected a budget error and a cost of $%.4f: %s", spent, output)
	}
}

func TestSubagentCostCountsOnceTowardsTheBudget(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("work", ""))
	env.newSubagentModels(map[string][]testenv.Reply{"work": buildDistinctCalls(3)})
	// Five requests precede the last one: $0.3075.
	output := env.RunHeadless("--output-format=json", "--max-budget-usd=0.31", "go")
	assertContains(t, output, `"subtype":"success"`, `"total_cost_usd":0.369`)
}

func TestWorkflowSharesTheBudgetOfItsSession(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, threeAgentWorkflow)
	term := env.OpenTUI("--max-budget-usd=0.1", "hello")
	term.WaitForTurnEnd("$0.06")
	term.SubmitLine("/workflow run mine")
	term.WaitForText("limit of cost", "$0.12")
	if count := env.Model.RequestCount(); count != 2 {
		t.Errorf("the model got %d requests, expected 2", count)
	}
}

func TestOverflowingToolResultsAreReplacedWithPlaceholders(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteConfig("[providers.anthropic.models.claude-sonnet-4-6]\ncontext_window = 40000\n")
	env.Model.AllowBranching.Store(true)
	scripts := map[string][]testenv.Reply{}
	var tasks []string
	for index := range 4 {
		prompt := fmt.Sprint("part", index)
		scripts[prompt] = []testenv.Reply{textReply(prompt + "-report " + strings.Repeat("text ", 7000) + "end-of-report")}
		tasks = append(tasks, agentInput(prompt, ""))
	}
	env.newSubagentModels(scripts).parallelCalls.Store(&tasks)
	env.RunHeadless("go")
	env.Model.AssertRequestContains(t, "part0-report", "end-of-report", "This Agent call ran")
	env.Model.AssertRequestOmits(t, "part3-report")
}
