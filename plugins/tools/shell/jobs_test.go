package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/kernel/sdk/view"
)

// loadWithShortTimeouts loads the plugin with a prompt timeout of one hour in interactive sessions and
// 100 ms otherwise.
func loadWithShortTimeouts(t *testing.T) *sdktest.LoadedPlugin {
	plugin := New()
	plugin.promptTimeouts = promptTimeouts{
		probeInterval: 20 * time.Millisecond,
		interactive:   time.Hour,
		headless:      100 * time.Millisecond,
	}
	return sdktest.Load(t, plugin)
}

// assertSubstrings checks that text contains each of parts, or does not if the part starts with "!".
func assertSubstrings(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			t.Errorf("text %q does not satisfy %q", text, part)
		}
	}
}

// startAndWaitForText starts a call, and returns once its block shows the text.
func startAndWaitForText(t *testing.T, p *sdktest.LoadedPlugin, command, text string, fields ...string) <-chan sdk.ToolResult {
	t.Helper()
	tool, call := p.Prepare(toolName, encodeInput(command, fields...))
	shown, result := make(chan struct{}, 1), make(chan sdk.ToolResult, 1)
	call.Progress = func(summary string, v view.View) {
		if strings.Contains(summary+v.PlainText(), text) {
			signalNonBlocking(shown)
		}
	}
	go func() {
		r, _ := tool.Call(t.Context(), call)
		result <- r
	}()
	select {
	case <-shown:
	case r := <-result:
		t.Fatalf("command ended without showing %q: %+v", text, r)
	}
	return result
}

func getSessionSnapshot(p *sdktest.LoadedPlugin) sdk.State {
	state, _ := p.Session.State()
	return state
}

func TestPromptingCommandBecomesJobThatAcceptsInput(t *testing.T) {
	t.Parallel()
	p := loadWithShortTimeouts(t)
	actual := callBash(p, `echo first; read -rp 'Name? ' name; echo "hello $name"; read -rp 'Again? '; exit 3`)
	assertSubstrings(t, actual.Text, "first\nName?", "waiting for input", "job 1")
	assertSubstrings(t, getSessionSnapshot(p).LiveViews[0].View.PlainText(), "job 1  echo first")

	assertSubstrings(
		t,
		callBash(p, "Bo", `"task_id":1`, `"timeout":60000`).Text,
		"!first",
		"hello Bo",
		"Again?",
		"Job 1 is waiting for input",
	)
	assertSubstrings(t, p.Call(outputTool, `{"task_id":"1","block":false}`).Text, "(no new output)")
	assertFailure(t, callBash(p, "", `"task_id":"1"`, `"timeout":60000`), "exit 3", "Job 1 has ended")
	assertFailure(t, callBash(p, "late", `"task_id":"1"`), "", "has ended")
	assertFailure(t, p.Call(outputTool, `{"task_id":"7"}`), "", "the jobs are 1")
	if jobUpdates := p.Contribute("jobs"); jobUpdates != "" {
		t.Errorf("job exit was reported twice: %q", jobUpdates)
	}
}

func TestSilentCommandIsNotDetectedAsPrompt(t *testing.T) {
	t.Parallel()
	assertText(t, callBash(loadWithShortTimeouts(t), "sleep 1 | cat; echo built"), "built")
}

func TestJobsRunInBackground(t *testing.T) {
	t.Parallel()
	p := loadWithShortTimeouts(t)
	callBash(p, "mkfifo go")
	assertSubstrings(t, callBash(p, "read <go; echo finished", `"run_in_background":true`).Text, "job 1")
	result := startAndWaitForText(t, p, "echo ready; exec yes", "y\ny")
	if _, err := p.Run("/background", sdk.Capabilities{}); err != nil {
		t.Fatal(err)
	}
	assertSubstrings(t, (<-result).Text, "The user moved it", "job 2")
	if outcome, _ := p.Run("/jobs", sdk.Capabilities{}); strings.Count(outcome.View.PlainText(), "running") != 2 {
		t.Errorf("/jobs output = %q", outcome.View.PlainText())
	}
	for range 3 {
		assertSubstrings(t, p.Call(outputTool, `{"task_id":2,"timeout":100}`).Text, "Job 2 is running")
	}
	if stopped := p.Call(stopTool, `{"task_id":2}`); stopped.IsError || stopped.Summary != "stopped" {
		t.Errorf("TaskStop summary = %q", stopped.Summary)
	}

	callBash(p, "echo >go")
	first, _ := p.Run("/takeover 1", sdk.Capabilities{CanOpenScreens: true})
	if len(first.Effects) == 0 {
		t.Error("a job cannot be taken over")
	}
	assertText(t, p.Call(outputTool, `{"task_id":1}`), "finished\n\nJob 1 has ended: exit 0.")
}

func TestJobEndIsReportedOnce(t *testing.T) {
	t.Parallel()
	plugin := New()
	p := sdktest.Load(t, plugin)
	callBash(p, "exit 4", `"run_in_background":true`)
	<-plugin.getSessionState(p.Session).listJobs()[0].done
	assertSubstrings(t, p.Contribute("jobs"), "Job 1 (exit 4) has ended: exit 4")
	assertSubstrings(t, p.Contribute("jobs"), "!Job")
}

func TestRestartReportsOrphanedJobs(t *testing.T) {
	t.Parallel()
	p := loadWithShortTimeouts(t)
	callBash(p, "sleep 600", `"run_in_background":true`)
	saved, _ := p.Session.Load(jobsKey)
	restarted := loadWithShortTimeouts(t)
	if err := restarted.Session.Save(jobsKey, saved); err != nil {
		t.Fatal(err)
	}
	assertSubstrings(t, restarted.Contribute("jobs"), "Job 1 (sleep 600) outlived")
	assertSubstrings(t, getSessionSnapshot(restarted).Items[0].Notification.Hint, "kill ")
	assertSubstrings(t, callBash(restarted, "true", `"run_in_background":true`).Text, "job 2")
}

func TestTakeoverForwardsKeysWithoutRecordingThem(t *testing.T) {
	t.Parallel()
	p := loadWithShortTimeouts(t)
	p.Session.Answer, p.Session.Transcript = func(sdk.Form) sdk.Answer { return sdk.Answer{} }, sdk.Size{Width: 84, Height: 20}
	result := startAndWaitForText(t, p, `stty size; read -rsp 'PIN? ' pin; echo; stty size; echo ${#pin}`, "waiting for input")
	outcome, err := p.Run("/takeover", sdk.Capabilities{CanOpenScreens: true})
	if err != nil {
		t.Fatal(err)
	}
	s := p.Open(*outcome.Effects[0].OpenScreen)
	s.Send(sdk.ScreenEvent{Size: &sdk.Size{Width: 100, Height: 30}})
	s.Send(sdk.ScreenEvent{Paste: "hunt"})
	s.Press("e", "r", "x", "backspace", "enter")
	assertText(t, <-result, "20 80\nPIN? \n30 100\n6")
	s.Send(sdk.ScreenEvent{Tick: true})
	if len(s.Scene.Effects) != 1 || !s.Scene.Effects[0].Close {
		t.Errorf("after the end, the scene is %+v", s.Scene)
	}
	dir, _ := getRecordingDir(p.Session)
	files, _ := filepath.Glob(filepath.Join(dir, "*.cast"))
	recorded, _ := os.ReadFile(files[0])
	assertSubstrings(t, string(recorded), "PIN?", `"100x30"`, "!hunt")
}

func TestCommandRunsWhenRecordingFails(t *testing.T) {
	p := loadWithShortTimeouts(t)
	dir, _ := getRecordingDir(p.Session)
	if err := syscall.Mkfifo(dir, 0o600); err != nil {
		t.Fatal(err)
	}
	for i := range 2 {
		assertText(t, callBash(p, fmt.Sprint("echo ", i)), fmt.Sprint(i))
	}
	if items := getSessionSnapshot(p).Items; len(items) != 1 || !strings.Contains(items[0].Notification.Text, "recording") {
		t.Errorf("notifications = %+v", items)
	}
}

func TestTakeoverDelaysCloseAfterFailure(t *testing.T) {
	t.Parallel()
	p := loadWithShortTimeouts(t)
	p.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{} }
	result := startAndWaitForText(t, p, "read -rp 'user? '; exit 1", "waiting for input")
	outcome, _ := p.Run("/takeover", sdk.Capabilities{CanOpenScreens: true})
	s := p.Open(*outcome.Effects[0].OpenScreen)
	s.Press("enter")
	<-result
	s.Press("p", "w", "enter")
	if len(s.Scene.Effects) > 0 || s.Scene.Title != "ended: exit 1" {
		t.Errorf("the scene is %q with %+v", s.Scene.Title, s.Scene.Effects)
	}
}

func TestSpilledOutputCountsAgainstTheBudget(t *testing.T) {
	t.Parallel()
	p := sdktest.Load(t, New(), sdktest.WithSetting(budgetKey, "1"))
	for range 3 {
		callBash(p, "seq 1 200000")
	}
	dir, _ := p.Session.ArtifactDir()
	if spills, _ := filepath.Glob(filepath.Join(dir, "output-*")); len(spills) != 1 {
		t.Errorf("the files are %v", spills)
	}
}
