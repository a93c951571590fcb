package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

const forkDisabledConfig = "[plugins]\ndisabled = [\"weft.fork\"]\n"

func newWorkflowEnv(t *testing.T, template string, replies ...testenv.Reply) *testEnv {
	t.Helper()
	env := newTestEnv(t, "weft", replies...)
	env.Model.AllowBranching.Store(true)
	env.WriteConfig(forkDisabledConfig)
	if template != "" {
		env.WriteFile(".weft/workflows/mine.toml", template)
	}
	return env
}

// runWorkflowCommand runs "weft workflow" with args and fails the test unless it exits with status. It
// returns stdout and stderr.
func (env *testEnv) runWorkflowCommand(status int, args ...string) (output, progress string) {
	env.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := env.NewCommand(append([]string{"workflow"}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		env.t.Fatalf("weft workflow %q: %v, expected status %d\n%s%s", args, err, status, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func (env *testEnv) latestRunField(path string) string {
	env.t.Helper()
	output, _ := env.runWorkflowCommand(0, "status", "--json")
	return gjson.Get(output, "0."+path).String()
}

const allowBashAndWrite = "--allowed-tools=Bash,Write"

func TestWorkflowRepeatsUntilCheckPasses(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(
		t,
		"",
		textReply("tried"),
		toolCallReply("Write", `{"file_path":"sub/fixed","content":"x"}`),
		textReply("made the file"),
	)
	env.WriteFile("sub/other", "")
	output, progress := env.runWorkflowCommand(0, "run", "fix-until-green", "check=cd sub && cat fixed", allowBashAndWrite)
	assertContains(t, output, "The check passes", "made the file")
	assertContains(t, progress, "done: Check 2, exit 1", "skipped: Fix 3")
	env.Model.AssertRequestContains(t, "cat: fixed: No such file")

	output, progress = env.runWorkflowCommand(
		1,
		"run",
		"fix-until-green",
		"check=echo red; false",
		"rounds=1",
		"--json",
		allowBashAndWrite,
	)
	assertContains(t, output, `"state":"failed"`)
	assertContains(t, progress, "still fails after round 1:\nred")

	_, progress = env.runWorkflowCommand(1, "run", "fix-until-green", "check=touch made")
	assertContains(t, progress, "needs approval", "--allowed-tools")
	if exec.Command("test", "-e", env.ProjectDir+"/made").Run() == nil {
		t.Error("a command ran without approval")
	}
}

func TestWorkflowRunsReviewersConcurrently(t *testing.T) {
	t.Parallel()
	deltas := make(chan string)
	env := newWorkflowEnv(
		t,
		"",
		testenv.Reply{Text: "first finding", Deltas: deltas},
		testenv.Reply{Text: "second finding", Deltas: deltas},
		textReply("one report"),
	)
	term := env.StartOnPTY(env.Program, "workflow", "run", "review", "focus=speed", "focus=style")
	env.PollUntil("both reviewers", func() bool { return env.Model.RequestCount() == 2 })
	close(deltas)
	term.WaitForText("one report")
	if term.WaitForExit() != 0 {
		t.Error(term.ScreenText())
	}
	env.Model.AssertRequestContains(t, "first finding", "second finding", "speed", "style")
}

func TestWorkflowProcessesSessionBoard(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(
		t,
		"",
		textReply("noted"),
		toolCallReply("Bash", `{"command":"touch peeled"}`),
		textReply("they are peeled"),
		textReply("BLOCKED: no pot"),
		textReply("I see"),
	)
	term := env.OpenTUI("we like quinces")
	term.WaitForTurnEnd("noted")
	for _, card := range []string{"peel them", "boil them"} {
		term.SubmitLine("/board add " + card)
		term.WaitForText("○ " + card)
	}
	term.SubmitLine("/workflow run work-the-board")
	term.WaitForText("touch peeled", "Each open card")
	env.Model.AssertRequestContains(t, "we like quinces", "peel them")
	term.AnswerPermissionPrompt("y")
	term.WaitForText("Still open: 1", "they are peeled")
	term.SubmitLine("and now?")
	term.WaitForTurnEnd("I see")
	env.Model.AssertRequestContains(t, "ran the workflow work-the-board (done)", "no pot", `[in_progress] boil them`)
	env.Model.AssertRequestOmits(t, "touch peeled")

	term.SubmitLine("/workflow open " + env.latestRunField("id") + " each/1/work")
	term.WaitForText("Bash touch peeled")
	term.SubmitLine("/workflow back")
	term.WaitForText("I see")
	term.Kill()
	output, _ := env.runWorkflowCommand(0, "run", "work-the-board", "--continue")
	assertContains(t, output, "were open: 1. Still open: 0")
	_, progress := env.runWorkflowCommand(1, "run", "work-the-board")
	assertContains(t, progress, "a board belongs to a session")
}

const fourStepWorkflow = `result = "all four: ${think.report}"
[[steps]]
id = "first"
block = "command"
with.command = "sh step.sh first"
[[steps]]
id = "think"
block = "agent"
with.prompt = "think"
[[steps]]
id = "sure"
block = "approval"
with.question = "Go on?"
[[steps]]
id = "last"
block = "command"
with = { command = "sh step.sh", args = ["last"] }
`

func TestWorkflowResumesAfterKillAtEachStep(t *testing.T) {
	t.Parallel()
	for killedStep, expected := range map[string]string{"first": "first first last", "think": "first last", "sure": "first last", "last": "first last last"} {
		t.Run(killedStep, func(t *testing.T) {
			t.Parallel()
			replies := []testenv.Reply{textReply("thought")}
			if killedStep == "think" {
				replies = []testenv.Reply{{Text: "cut", Deltas: make(chan string)}, textReply("thought")}
			}
			env := newWorkflowEnv(t, fourStepWorkflow, replies...)
			env.WriteFile("step.sh", `echo $1 >>log; while [ "$(cat hold)" = $1 ]; do sleep 0.05; done`)
			env.WriteFile("hold", killedStep)
			term := env.StartOnPTY(env.Program, "workflow", "run", "mine", allowBashAndWrite)
			switch killedStep {
			case "think":
				env.PollUntil("the agent", func() bool { return env.Model.LastRequest() != "" })
			case "sure":
				term.WaitForText("Go on?")
			case "last":
				term.AnswerLinePrompt("y, n:", "y")
				fallthrough
			default:
				env.PollUntil("the command", func() bool { return strings.Contains(env.ReadFile("log"), killedStep) })
			}
			term.Kill()
			env.WriteFile("hold", "")
			env.WriteFile(".weft/workflows/mine.toml", "the run keeps its own copy")
			if state := env.latestRunField("state"); state != "interrupted" {
				t.Errorf("the run is %s", state)
			}
			if _, progress := env.runWorkflowCommand(
				1,
				"resume",
				allowBashAndWrite,
			); strings.Contains(
				progress,
				"may have had effects",
			) == (killedStep == "sure") {
				t.Errorf("unexpected output from a non-interactive resume:\n%s", progress)
			}
			term = env.StartOnPTY(env.Program, "workflow", "resume", env.latestRunField("id"), allowBashAndWrite)
			if killedStep != "sure" {
				term.WaitForText("Run “" + killedStep + "” again?")
				term.AnswerLinePrompt("y, s, n:", "y")
			}
			if killedStep != "last" {
				term.AnswerLinePrompt("y, n:", "y")
			}
			term.WaitForText("all four: thought")
			if log := strings.Join(
				strings.Fields(env.ReadFile("log")),
				" ",
			); term.WaitForExit() != 0 || log != expected ||
				env.Model.RequestCount() != len(replies) {
				t.Errorf("the workflow ran %q, with %d requests:\n%s", log, env.Model.RequestCount(), term.ScreenText())
			}
		})
	}
}

func TestWorkflowTemplateErrorsIncludeLineNumber(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "")
	for _, testCase := range [][3]string{
		{`id = "first"`, "id = \"first\"\nafter = [\"last\"]", "review.toml:2: steps form a dependency cycle"},
		{`"think"` + "\n[[", `"${first.ok}"` + "\n[[", "review.toml:9: prompt must be of type string, not bool"},
		{`"sh step.sh",`, `"echo ${think.report}",`, "review.toml:17: command is run as code"},
	} {
		env.WriteFile(
			"../.config/weft/workflows/review.toml",
			"\ufeff"+strings.ReplaceAll(strings.Replace(fourStepWorkflow, testCase[0], testCase[1], 1), "\n", "\r\n"),
		)
		_, stderr := env.runWorkflowCommand(1, "run", "review")
		listed, _ := env.runWorkflowCommand(0, "list")
		assertContains(t, stderr, testCase[2])
		assertContains(t, listed, testCase[2], "work-the-board")
	}
	env.runWorkflowCommand(2, "run", "fix-until-green", "make")
	if id := env.latestRunField("id"); id != "" {
		t.Errorf("the run %s was stored", id)
	}
}

func TestWorkflowStopsOnSignalOrCancel(t *testing.T) {
	t.Parallel()
	env := newWorkflowEnv(t, "")
	for _, state := range []string{"interrupted", "cancelled"} {
		env.WriteFile("pid", "")
		term := env.StartOnPTY(
			env.Program,
			"workflow",
			"run",
			"fix-until-green",
			"check=echo $$ >pid; exec sleep 100",
			"--permission-mode=bypassPermissions",
		)
		pid, status := env.waitForCommandPID(), 1
		if state == "cancelled" {
			env.runWorkflowCommand(1, "resume", env.latestRunField("id"))
			env.runWorkflowCommand(0, "cancel", env.latestRunField("id"))
		} else {
			status = 130
			term.TypeKeys("\x03")
		}
		term.WaitForText("the run was " + state)
		if term.WaitForExit() != status || env.latestRunField("state") != state {
			t.Errorf("the run state is %s:\n%s", env.latestRunField("state"), term.ScreenText())
		}
		env.PollUntil("the command's end", func() bool { return syscall.Kill(pid, 0) != nil })
	}
}

func TestWorkflowAgentsHaveProfilesAndWorktrees(t *testing.T) {
	t.Parallel()
	const agent = "result = \"${a.report}\"\n[[steps]]\nid = \"a\"\nblock = \"agent\"\nwith = { prompt = \"go\", worktree = true, profile = %q }"
	env := newWorkflowEnv(
		t,
		fmt.Sprintf(agent, "scribe"),
		textReply("hello"),
		toolCallReply("Write", `{"file_path":"new.txt","content":"x"}`),
		textReply("wrote it"),
	)
	env.WriteFile(".weft/agents/scribe.md", "---\nname: scribe\ndescription: writes\ntools: Write\n---\nUse a quill.")
	env.CommitAll()
	env.RunHeadless("remember plums")
	output, _ := env.runWorkflowCommand(0, "run", "mine", "--continue", allowBashAndWrite)
	assertContains(t, output, "wrote it", "1 changed file")
	env.Model.AssertRequestContains(t, "Use a quill.", "remember plums")
	if env.ReadFile("new.txt") != "" || fmt.Sprint(env.Model.ToolNames()) != "[Write]" {
		t.Errorf("the agent wrote to the project, or had the tools %v", env.Model.ToolNames())
	}
	env.WriteFile(".weft/workflows/mine.toml", fmt.Sprintf(agent, "scrib"))
	_, progress := env.runWorkflowCommand(1, "run", "mine")
	assertContains(t, progress, "the nearest is scribe")
}

func TestWorkflowContinuesAfterDisconnect(t *testing.T) {
	t.Parallel()
	deltas := make(chan string)
	server := newWorkflowEnv(t, "", testenv.Reply{Text: "looked", Deltas: deltas}, textReply("nothing to mend")).newSocketHost()
	term := server.OpenTUI("attach", "--start")
	term.SubmitLine("/workflow run review focus='the tests'")
	term.WaitForText("Review the tests")
	term.Kill()
	close(deltas)
	server.PollUntil("the run's end", func() bool { return server.latestRunField("state") == "done" })
	server.PollUntil("its record", func() bool { return len(server.ReadJournals("person")) == 1 })
	server.OpenTUI("attach", "--continue").WaitForText("nothing to mend")
}

func TestWorkflowResumesAfterPermissionDenial(t *testing.T) {
	t.Parallel()
	term := newWorkflowEnv(t, "").OpenTUI()
	term.SubmitLine(`/workflow fix-until-green check="touch made"`)
	term.AnswerPermissionPrompt("\x1b[27u")
	term.WaitForText("the user declined this call")
	term.SubmitLine("/workflow resume")
	term.AnswerPermissionPrompt("y")
	term.WaitForText("The check passes")
}
