package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

// subagentModels routes each sub-agent's requests to a separate mock model, selected by its prompt.
type subagentModels struct {
	parent   *testenv.MockModel
	children map[string]*testenv.MockModel
	// parallelCalls, if set, contains the inputs of the Agent calls in the parent's next reply.
	parallelCalls atomic.Pointer[[]string]
}

func (env *testEnv) newSubagentModels(scripts map[string][]testenv.Reply) *subagentModels {
	models := &subagentModels{parent: env.Model, children: map[string]*testenv.MockModel{}}
	for prompt, replies := range scripts {
		models.children[prompt] = testenv.NewUnstartedMockModel(env.t.Errorf, replies...)
	}
	server := httptest.NewServer(models)
	env.t.Cleanup(server.Close)
	env.Vars = append(env.Vars, "ANTHROPIC_BASE_URL="+server.URL)
	return models
}

func (models *subagentModels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if child := models.children[gjson.GetBytes(body, "messages.0.content.0.text").Str]; child != nil {
		child.ServeHTTP(w, r)
		return
	}
	inputs := models.parallelCalls.Swap(nil)
	if inputs == nil {
		models.parent.ServeHTTP(w, r)
		return
	}
	send := func(kind, fields string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
	}
	send("message_start", `,"message":{}`)
	for i, input := range *inputs {
		send(
			"content_block_start",
			fmt.Sprintf(`,"index":%d,"content_block":{"type":"tool_use","id":"together%[1]d","name":"Agent","input":{}}`, i),
		)
		send("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":"input_json_delta","partial_json":%q}`, i, input))
		send("content_block_stop", fmt.Sprintf(`,"index":%d`, i))
	}
	send("message_delta", `,"delta":{"stop_reason":"tool_use"}`)
	send("message_stop", "")
}

func agentInput(prompt, profile string) string {
	return fmt.Sprintf(`{"description":"do %s","prompt":%[1]q,"subagent_type":%q}`, prompt, profile)
}

func agentCallReply(prompt, profile string) testenv.Reply {
	return toolCallReply("Agent", agentInput(prompt, profile))
}

func TestSubagentReturnsReportAndTranscriptOpens(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, agentCallReply("search", "explore"), textReply("parent-answer"))
		env.WriteFile("a.txt", "needle-in-a\n")
		pending := testenv.Reply{Text: "child-words", Deltas: make(chan string)}
		child := env.newSubagentModels(map[string][]testenv.Reply{"search": {toolCallReply("Read", `{"file_path":"a.txt"}`), pending}}).children["search"]
		term := env.OpenTUI("parent-prompt")
		term.WaitForText("Agent do search", "Read a.txt", "Explore · 1 call · $0.06")
		term.ClickText("open its transcript")
		term.WaitForText("› search", "child-words", "This is a sub-agent")
		term.WaitForTextGone("returns to its parent")
		term.SubmitLine("/agents parent")
		term.WaitForText("parent-prompt")
		close(pending.Deltas)
		term.WaitForTurnEnd("parent-answer")
		term.WaitForText("$0.25")
		env.Model.AssertRequestContains(t, "child-words")
		env.Model.AssertRequestOmits(t, "needle-in-a")
		child.AssertRequestOmits(t, "parent-prompt")
		if actual := child.ToolNames(); !slices.Equal(actual, []string{"Glob", "Grep", "Read", "WebFetch"}) {
			t.Errorf("Explore has %v", actual)
		}

		term.ClickText("open its transcript")
		term.WaitForText("› search", "This is a sub-agent")
		term.SubmitLine("do more")
		term.WaitForText("this sub-agent has ended")
	})
}

func TestConcurrentSubagentPermissionPromptsAreQueued(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, textReply("parent-answer"))
		models := env.newSubagentModels(
			map[string][]testenv.Reply{
				"one": {writeFileReply("one.txt", "1"), textReply("report-one")},
				"two": {writeFileReply("two.txt", "2"), textReply("report-two")},
			},
		)
		models.parallelCalls.Store(&[]string{agentInput("one", ""), agentInput("two", "")})
		term := env.OpenTUI("go")
		term.WaitForText("1 more", "asks: Write")
		first, second := "one", "two"
		if strings.Contains(term.ScreenText(), "do two asks") {
			first, second = second, first
		}
		term.WaitForText("do " + first + " asks: Write " + first + ".txt")
		term.AnswerPermissionPrompt("y")
		term.WaitForText("do " + second + " asks: Write " + second + ".txt")
		term.AnswerPermissionPrompt("n")
		term.WaitForTurnEnd("parent-answer")
		if env.ReadFile(first+".txt") == "" || env.ReadFile(second+".txt") != "" {
			t.Errorf("only %s.txt should have been written", first)
		}
		models.children[first].AssertRequestOmits(t, "declined")
		models.children[second].AssertRequestContains(t, "declined")
		env.Model.AssertRequestContains(t, "report-one", "report-two")
	})
}

func TestEscapeStopsSubagentsAndRecordsCost(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("outer", ""))
	env.newSubagentModels(map[string][]testenv.Reply{
		"outer": {agentCallReply("inner", "")},
		"inner": {
			toolCallReply("Bash", `{"command":"echo $$ > job.pid; exec sleep 300","run_in_background":true}`),
			toolCallReply(
				"Bash",
				`{"command":"until test -s job.pid; do sleep 0.01; done; echo $$ > command.pid; echo both-$((1+1)); exec sleep 300"}`,
			),
		},
	})
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	term.WaitUntil("both commands", func() bool { return env.ReadFile("command.pid") != "" })
	term.PressEscape()
	term.WaitForTurnEnd("was stopped before it finished")
	term.WaitForText("$0.25")
	term.SubmitLine("and now")
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, "was stopped", "Agent do inner")
	for _, name := range []string{"job.pid", "command.pid"} {
		if pid, _ := strconv.Atoi(strings.TrimSpace(env.ReadFile(name))); syscall.Kill(pid, 0) == nil {
			t.Errorf("the process in %s still runs", name)
		}
	}
}

func TestUndoAndDiffIncludeSubagentChanges(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", writeFileReply("own.txt", "own\n"), agentCallReply("edit", ""), textReply("parent-answer"))
	env.WriteFile("a.txt", "committed\n")
	env.CommitAll()
	env.newSubagentModels(
		map[string][]testenv.Reply{
			"edit": {writeFileReply("new.txt", "made\n"), toolCallReply("Bash", `{"command":"echo spoiled > a.txt"}`)},
		},
	)
	term := env.OpenTUI("--allowed-tools=Bash,Write", "go")
	term.WaitForTurnEnd("parent-answer")
	term.SubmitLine("/undo")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("3 files restored")
	env.AssertFiles(map[string]string{"a.txt": "committed\n", "new.txt": "", "own.txt": ""})
	term.SubmitLine("/redo")
	term.ConfirmDialog("Reapply the reverted changes")
	term.WaitForText("Redo")
	term.SubmitLine("/diff")
	term.WaitForText("spoiled", "made")
}

func TestSubagentFailureBecomesToolResult(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		agentCallReply("refused", ""),
		agentCallReply("endless", "brief"),
		agentCallReply("x", "Explor"),
		agentCallReply("x", "lost"),
	)
	env.WriteFile(".claude/agents/brief.md", "---\ndescription: Has one round\nmaxTurns: 1\n---\nBe brief.")
	env.WriteFile(".claude/agents/lost.md", "---\ndescription: Has no model\nmodel: nowhere/at-all\n---\n")
	env.newSubagentModels(map[string][]testenv.Reply{
		"refused": {{Status: 400, Text: "no-such-luck"}},
		"endless": {{Text: "so-far", Tool: "Glob", Input: json.RawMessage(`{"pattern":"*"}`)}},
	})
	env.RunHeadless("go")
	env.Model.AssertRequestContains(
		t,
		"brief: Has one round",
		"no-such-luck",
		"limit of rounds",
		"so-far",
		"the nearest is Explore",
		"the model of the profile lost cannot be used",
	)
	if !strings.Contains(env.ReadJournals("person")[0], `"is_error":true,"cost":0.06`) {
		t.Errorf("a failed sub-agent's cost is not counted:\n%s", env.ReadJournals("person")[0])
	}
}

func TestSubagentsAreLimitedInDepthAndNumber(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	var delegations []testenv.Reply
	for index := range 11 { // distinct calls, so that the loop guard allows them
		delegations = append(delegations, toolCallReply("Agent", fmt.Sprintf(`{"description":"part %d","prompt":"inner"}`, index)))
	}
	models := env.newSubagentModels(map[string][]testenv.Reply{"outer": delegations, "inner": nil, "one of many": nil})
	models.parallelCalls.Store(
		new(append([]string{agentInput("outer", "")}, slices.Repeat([]string{agentInput("one of many", "")}, 50)...)),
	)
	env.RunHeadless("go")
	models.children["outer"].AssertRequestContains(t, "limit of 10 sub-agents")
	env.Model.AssertRequestContains(t, "limit of 50 sub-agents")
	if actual := len(env.ReadJournals("agent")); actual != 60 {
		t.Errorf("%d sub-agents ran, expected 60", actual)
	}
	for _, tool := range []string{"Agent", "AskUserQuestion", "ExitPlanMode"} {
		if slices.Contains(models.children["inner"].ToolNames(), tool) {
			t.Errorf("a sub-agent's sub-agent has %s", tool)
		}
	}

	// --continue skips sub-agent sessions, and deleting their parent deletes them.
	env.RunHeadless("--continue", "again")
	env.Model.AssertRequestContains(t, "limit of 50 sub-agents", "again")
	id := gjson.Get(env.ReadJournals("person")[0], "id").Str
	if output, err := env.NewCommand("session", "delete", id).CombinedOutput(); err != nil || len(env.SessionIDs()) > 0 {
		t.Errorf("deleting gave %v: %s, and left %v", err, output, env.SessionIDs())
	}
}

func TestProfileRestrictsSessionAndSubagents(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("inherits", ""), agentCallReply("cheap", "helper"), agentCallReply("x", "Plan"))
	env.WriteFile(
		"../.claude/agents/team/any-name.md",
		"---\nname: lead\ndescription: Leads\ntools: Read, Agent(helper, general-purpose)\nmodel: claude-opus-4-6\n---\nLEAD-PROMPT",
	)
	env.WriteFile(".weft/agents/helper.md", "---\ndescription: Helps\ntools: [Read, Write, Bash]\nmodel: haiku\n---\nHELPER-PROMPT")
	models := env.newSubagentModels(map[string][]testenv.Reply{"inherits": nil, "cheap": {writeFileReply("made", "x")}})
	env.RunHeadless("--agent", "lead", "--allowed-tools=Write", "go")
	env.RunHeadless("--continue", "again")
	env.Model.AssertRequestContains(t, "LEAD-PROMPT", "may not start Plan", "again")
	env.Model.AssertRequestedModel(t, "claude-opus-4-6")
	models.children["inherits"].AssertRequestedModel(t, "claude-opus-4-6")
	models.children["inherits"].AssertRequestOmits(t, "LEAD-PROMPT")
	cheap := models.children["cheap"]
	cheap.AssertRequestContains(t, "HELPER-PROMPT", `"model":"claude-haiku`)
	if _, err := os.Stat(env.ProjectDir + "/made"); err == nil || !slices.Equal(cheap.ToolNames(), []string{"Read"}) {
		t.Errorf("the sub-agent has %v, and its parent only %v", cheap.ToolNames(), env.Model.ToolNames())
	}

	env.RunHeadless("--agent", "lead", "--model", "anthropic/claude-sonnet-5", "go")
	env.Model.AssertRequestedModel(t, "claude-sonnet-5")
	if output, err := env.NewCommand(
		"-p",
		"--agent",
		"laed",
		"go",
	).CombinedOutput(); err == nil ||
		bytes.Count(output, []byte("the nearest is lead")) != 1 {
		t.Errorf("an unknown profile gave %v:\n%s", err, output)
	}
}

func TestSubagentIsLimitedByParentBudget(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("endless", ""))
	child := env.newSubagentModels(map[string][]testenv.Reply{"endless": slices.Repeat([]testenv.Reply{toolCallReply("Glob", `{"pattern":"*"}`)}, 10)}).children["endless"]
	// Each request costs $0.0615.
	if output, err := env.NewCommand("-p", "--max-budget-usd=0.2", "go").CombinedOutput(); err == nil || child.RequestCount() != 3 {
		t.Errorf("weft returned %v after %d requests of the sub-agent:\n%s", err, child.RequestCount(), output)
	}
}

func TestDenyRuleMatchesNormalizedProfileName(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", agentCallReply("x", " explore"))
	env.RunHeadless("--disallowed-tools=Agent(Explore)", "go")
	env.Model.AssertRequestContains(t, "permission denied")
}
