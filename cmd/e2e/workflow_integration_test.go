package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const threeAgentWorkflow = `[[steps]]
id = "thrice"
block = "repeat"
with.max = 3
[[steps.steps]]
id = "think"
block = "agent"
with.prompt = "think"
`

// Each reply of the scripted model costs $0.0615.
func TestWorkflowCostIsAddedOnceToSourceSession(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, threeAgentWorkflow)
	term := env.OpenTUI("hello")
	term.WaitForTurnEnd("$0.06")
	term.SubmitLine("/workflow run mine")
	term.WaitForText("done · $0.18", "$0.25")
	term.SubmitLine("/workflow report " + env.latestRunField("id"))
	term.WaitUntil("a second report", func() bool { return strings.Count(term.ScreenText(), "done · $0.18") == 2 })
	term.SubmitLine("again")
	term.WaitForTurnEnd("$0.31")
	output, _ := env.runWorkflowCommand(0, "status")
	assertContains(t, output, "mine  done · $0.18")
}

func TestWorkflowStopsAtItsBudget(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, threeAgentWorkflow)
	_, progress := env.runWorkflowCommand(1, "run", "mine", "--max-budget-usd=0.1")
	assertContains(t, progress, "limit of cost", "failed · $0.12")
	if env.Model.RequestCount() != 2 {
		t.Errorf("the model got %d requests", env.Model.RequestCount())
	}
	_, progress = env.runWorkflowCommand(0, "resume", "--again", "--max-budget-usd=0.1")
	assertContains(t, progress, "done · $0.18")
}

func TestWorkflowInHeadlessPromptRunsToCompletion(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "result = \"${thrice.rounds} rounds\"\n"+threeAgentWorkflow)
	assertContains(t, env.RunHeadless("--output-format=json", "/workflow run mine"), `"result":"3 rounds`)
	if output, err := env.NewCommand("-p", "/workflow run fix-until-green check='touch made'").CombinedOutput(); err == nil {
		t.Errorf("a run that failed printed %s", output)
	}
}

func TestWorkflowResumesUnstartedCommandWithoutPrompt(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "")
	env.runWorkflowCommand(1, "run", "fix-until-green", "check=echo ran >>log")
	term := env.StartOnPTY(env.Program, "workflow", "resume")
	term.WaitForText("echo ran >>log")
	term.Kill()
	env.runWorkflowCommand(0, "resume", allowBashAndWrite)
	if env.ReadFile("log") != "ran\n" {
		t.Errorf("the log is %q", env.ReadFile("log"))
	}
}

func TestWorkflowResumesAfterModelErrorWithoutPrompt(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "")
	_, progress := env.runWorkflowCommand(1, "run", "review", "--model=nobody/nothing")
	assertContains(t, progress, "nobody")
	output, _ := env.runWorkflowCommand(0, "resume")
	assertContains(t, output, "ALL DONE")
}

func TestWorkflowServiceListsUserTemplates(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, threeAgentWorkflow)
	env.WriteFile(".weft/workflows/review.toml", strings.Repeat("#", 1<<20))
	listed := gjson.Parse(env.RunWeft("plugin", "call", "weft.workflows/v1", "templates"))
	assertContains(t, listed.Get(`#(name=="mine").origin`).Str, "mine.toml")
	assertContains(t, listed.Get(`#(name=="review").error.message`).Str, "review.toml", "larger")
}

const workflowPluginManifest = `id = "acme.loom"
sdk = "^0.1"
protocol = 1
command = ["python3", "loom.py"]
concurrency = 1

[[blocks]]
id = "acme.shout"
gated = true
inputs = [{ name = "word", type = "string" }]
outputs = [{ name = "loud", type = "string" }]

[[templates]]
name = "shout"
source = '''
result = "it said ${s.loud}"
inputs.word = {}
steps = [{ id = "s", block = "acme.shout", with.word = "${inputs.word}" }]
'''

[[importers]]
id = "loom"
title = "Loom"
`

const workflowPluginSource = `import json, sys

def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def shout(params: dict) -> dict:
    command = "touch shouted; echo %s | tr a-z A-Z" % params["input"]["word"]
    send(id=1, method="block/tool", params={"call": params["call"], "tool": "Bash", "input": {"command": command}})
    answer = json.loads(sys.stdin.readline())
    return {"error": answer["error"]} if "error" in answer else {"result": {"loud": answer["result"]["text"]}}

frames = [{"prompt": {"text": "weave a scarf"}}, {"reply": {"blocks": [{"kind": "text", "text": "it is woven"}], "stop": "done"}}]
results = {
    "initialize": {"protocol": 1},
    "importer/list": [{"id": "scarf", "key": "k", "title": "A scarf"}],
    "importer/read": {"id": "scarf", "frames": frames, "skipped": 2},
}
for call in map(json.loads, sys.stdin):
    if call["method"] == "block/run":
        send(id=call["id"], **shout(call["params"]))
    elif "id" in call:
        send(id=call["id"], result=results.get(call["method"]))
`

func TestProcessPluginProvidesBlockTemplateAndImporter(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "")
	env.WriteFile("../.config/weft/plugins/loom/weft-plugin.toml", workflowPluginManifest)
	env.WriteFile("../.config/weft/plugins/loom/loom.py", workflowPluginSource)
	env.RunWeft("plugin", "enable", "acme.loom")
	env.RunWeft("plugin", "check")

	_, progress := env.runWorkflowCommand(1, "run", "shout", "word=hey")
	assertContains(t, progress, "needs approval")
	output, _ := env.runWorkflowCommand(0, "resume", allowBashAndWrite)
	assertContains(t, output, "it said HEY")

	assertContains(t, env.RunWeft("session", "import"), "Loom", "A scarf")
	env.RunHeadless("--continue", "and a hat")
	env.Model.AssertRequestContains(t, "weave a scarf", "it is woven", "and a hat")
}
