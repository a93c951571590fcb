package checkpoints

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

// A fixture loads the plugin and calls its hooks in the kernel's order.
type fixture struct {
	*sdktest.LoadedPlugin
	t         testing.TB
	plugin    *Plugin
	callCount int
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f := &fixture{t: t, plugin: New()}
	f.LoadedPlugin = sdktest.Load(t, f.plugin,
		sdktest.WithService(string(sdk.DerivationService), fakePromptService{fixture: f}))
	t.Cleanup(func() { requireNoError(t, f.plugin.beforeClose(context.Background(), f.Session)) })
	return f
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) runShell(script string) string {
	f.t.Helper()
	cmd := exec.Command("bash", "-ec",
		`git() { command git -c user.name=t -c user.email=t@example.com -c gc.auto=0 "$@"; }; `+script)
	cmd.Dir, cmd.Env = f.Workspace.Dir, f.Workspace.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// dumpTree describes every file, link and directory outside .git.
func (f *fixture) dumpTree() string {
	f.t.Helper()
	var lines []string
	requireNoError(f.t, filepath.Walk(f.Workspace.Dir, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Name() == ".git" {
			return filepath.SkipDir
		}
		content, err := os.Readlink(path)
		if data, _ := os.ReadFile(path); err != nil {
			content = string(data)
		}
		lines = append(lines, f.Workspace.DisplayPath(path)+" "+info.Mode().String()+" "+strconv.Quote(content))
		return nil
	}))
	return strings.Join(lines, "\n")
}

func (f *fixture) assertTree(expected string) {
	f.t.Helper()
	if actual := f.dumpTree(); actual != expected {
		f.t.Fatalf("the files are\n%s\nexpected\n%s", actual, expected)
	}
}

func (f *fixture) appendFrame(frame sdk.Frame) {
	frame.At = time.Now()
	f.Session.Append(frame)
}

func (f *fixture) beginTurn() {
	f.appendFrame(sdk.Frame{TurnStart: &sdk.TurnStart{}})
	f.appendFrame(sdk.Frame{Prompt: &sdk.Prompt{Text: "go"}})
	requireNoError(f.t, f.plugin.beforeTurn(f.t.Context(), f.Session))
}

func (f *fixture) runTurn(runCalls func()) {
	f.beginTurn()
	runCalls()
	requireNoError(f.t, f.plugin.afterTurn(f.t.Context(), f.Session, sdk.TurnEnd{}))
	f.appendFrame(sdk.Frame{TurnEnd: &sdk.TurnEnd{}})
}

// reopenSession simulates a crash: it discards the session's tracker without closing it, then calls
// afterOpen.
func (f *fixture) reopenSession() {
	t := f.plugin.getTracker(f.Session)
	for _, c := range t.runningCalls {
		c.stopHeartbeat()
	}
	requireNoError(f.t, errors.Join(t.project.stopBuild(), t.namedSnapshot.close()))
	clear(f.plugin.trackers)
	requireNoError(f.t, f.plugin.afterOpen(f.t.Context(), f.Session))
}

// proposeCall appends a model reply with a tool call that has not yet been authorized.
func (f *fixture) proposeCall(subjects sdk.Subjects) sdk.ToolUse {
	f.callCount++
	use := sdk.ToolUse{CallID: strconv.Itoa(f.callCount), Subjects: subjects}
	f.appendFrame(sdk.Frame{Reply: &sdk.Reply{Blocks: []sdk.ContentBlock{{Kind: sdk.BlockCall, CallID: use.CallID}}}})
	return use
}

func (f *fixture) startCall(use sdk.ToolUse) {
	f.appendFrame(sdk.Frame{CallStart: &sdk.CallStart{CallID: use.CallID}})
	requireNoError(f.t, f.plugin.beforeRun(f.t.Context(), f.Session, use))
}

func (f *fixture) finishCall(use sdk.ToolUse) {
	requireNoError(f.t, f.plugin.afterRun(f.t.Context(), f.Session, use))
	f.appendFrame(sdk.Frame{CallEnd: &sdk.CallEnd{CallID: use.CallID}})
}

func (f *fixture) newWriteSubjects(path string) sdk.Subjects {
	return sdk.Subjects{Writes: []string{f.Workspace.Abs(path)}}
}

func (f *fixture) runWriteTool(path, content string) {
	use := f.proposeCall(f.newWriteSubjects(path))
	f.startCall(use)
	requireNoError(f.t, os.MkdirAll(filepath.Dir(f.Workspace.Abs(path)), 0o777))
	f.WriteFile(path, content)
	f.finishCall(use)
}

func (f *fixture) runBashTool(script string) {
	use := f.proposeCall(sdk.Subjects{Commands: []string{script}})
	f.startCall(use)
	f.runShell(script)
	f.finishCall(use)
}

// runWithAnswer runs the slash command line, answers each form with choice, and returns the displayed
// text.
func (f *fixture) runWithAnswer(line, choice string) (displayed string) {
	f.t.Helper()
	f.Session.Answer = func(form sdk.Form) sdk.Answer {
		requireNoError(f.t, form.Body.Validate())
		displayed = form.Body.PlainText()
		return sdk.Answer{Choice: choice}
	}
	out, err := f.Run(line, sdk.Capabilities{CanPrompt: true})
	requireNoError(f.t, err)
	return displayed + out.Message + out.View.PlainText()
}

func assertContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%s", part, text)
		}
	}
}
