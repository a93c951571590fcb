package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/config"
	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
	"weft/kernel/sdk/serve"
)

// installPlugin writes a plugin's directory to the fixture's config directory, and enables the plugin.
func (f *hostFixture) installPlugin(id string, files map[string]string) *hostFixture {
	f.t.Helper()
	if f.configDir == "" {
		f.configDir = f.t.TempDir()
	}
	dir := filepath.Join(f.configDir, "plugins", id)
	f.requireNoError(os.MkdirAll(dir, 0o700))
	for name, content := range files {
		f.requireNoError(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	f.flags = append(f.flags, config.Flag{Key: "plugins.enabled", Value: id})
	return f
}

// startWithConformancePlugin loads the plugin in process or as a process. The process has a concurrency of
// 1, which verifies that reentrant calls do not wait for a slot.
func (f *hostFixture) startWithConformancePlugin(asProcess bool, others ...testPluginSpec) *hostFixture {
	f.t.Helper()
	if !asProcess {
		f.inProcessPlugins = append(f.inProcessPlugins, &conformancePlugin{})
		return f.startHost(others...)
	}
	executable, err := os.Executable()
	f.requireNoError(err)
	manifest, err := serve.Describe(&conformancePlugin{}, executable, serveArg)
	f.requireNoError(err)
	manifest.Concurrency = 1
	text, err := manifest.TOML()
	f.requireNoError(err)
	return f.installPlugin(manifest.ID, map[string]string{protocol.ManifestName: string(text)}).startHost(others...)
}

func (f *hostFixture) runCommand(text string) (sdk.CommandOutcome, error) {
	line, _ := sdk.ParseCommandLine(text)
	return f.client.Run(f.t.Context(), f.sessionID(), line)
}

func (f *hostFixture) expectCommandMessage(command, expected string) {
	f.t.Helper()
	outcome, err := f.runCommand(command)
	f.requireNoError(err)
	assertContainsInOrder(f.t, outcome.Message, expected)
}

func newHostCapturePlugin(host *sdk.Host) testPluginSpec {
	return testPluginSpec{ID: "test.capture", start: func(h sdk.Host) error { *host = h; return nil }}
}

func TestPluginBehavesIdenticallyInProcessAndAsSubprocess(t *testing.T) {
	for name, test := range map[string]func(t *testing.T, asProcess bool){
		"turn":              testTurnConformance,
		"permission prompt": testPermissionPromptConformance,
		"cancellation":      testCancelConformance,
		"commands":          testCommandConformance,
		"model":             testModelConformance,
		"auth":              testAuthConformance,
		"rendering":         testRenderingConformance,
		"workflow":          testWorkflowConformance,
		"import":            testImportConformance,
	} {
		t.Run(name+" compiled in", func(t *testing.T) { test(t, false) })
		t.Run(name+" as a process", func(t *testing.T) { test(t, true) })
	}
}

func testTurnConformance(t *testing.T, asProcess bool) {
	fixture := newHostFixture(t, toolCallReply(`Stamp {"n":2}`, `Stamp {"n":13}`, `Stamp {"n":3}`, `Found {}`))
	fixture.flags = []config.Flag{{Key: "conformance.greeting", Value: "greetings"}}
	fixture.startWithConformancePlugin(asProcess, newAllowAllPolicy()).runTurn("go")
	assertContainsInOrder(t, fixture.lastRequestText(), "submitted go", "context says greetings", "stamped 2 may read true",
		"denied by hook", "stamped 5", "test error\ntry later", "saw a stamp")
	fixture.waitUntil(func() bool { return len(fixture.state.Statuses) > 0 })
	panel := fixture.state.Panels[0]
	displayed := fixture.state.Statuses[0].View.PlainText() + panel.Plugin + panel.View.PlainText()
	assertContainsInOrder(t, displayed, "turn done", "test.conformance", "total 5")
	fixture.expectCommandMessage("/prompts", `"text":"go"`)
}

func testPermissionPromptConformance(t *testing.T, asProcess bool) {
	fixture := newHostFixture(t, toolCallReply(`Stamp {"n":7}`)).startWithConformancePlugin(asProcess)
	fixture.submitPrompt("go")
	q := fixture.waitForQuestion()
	assertContainsInOrder(t, q.Title+q.Body.PlainText(), "Stamp 7", "would stamp 7")
}

func testCancelConformance(t *testing.T, asProcess bool) {
	fixture := newHostFixture(t, toolCallReply(`Stamp {"n":0}`)).startWithConformancePlugin(asProcess, newAllowAllPolicy())
	fixture.submitPrompt("go")
	fixture.waitUntil(func() bool {
		return slices.ContainsFunc(fixture.state.Items, func(i sdk.Item) bool {
			return i.Call != nil && i.Call.Progress != nil
		})
	})
	fixture.requireNoError(fixture.client.Interrupt(t.Context(), fixture.sessionID(), false))
	fixture.waitUntil(func() bool { return len(fixture.state.LiveViews) > 0 && fixture.state.LastTurnEnd() != nil })
	fixture.expectCommandMessage("/sum [1,1]", "2")
}

func testCommandConformance(t *testing.T, asProcess bool) {
	fixture := newHostFixture(t).startWithConformancePlugin(asProcess)
	fixture.expectCommandMessage("/sum [40,2]", "42")
	if _, err := fixture.runCommand(`/sum "x"`); err == nil {
		t.Error("the service accepted input of the wrong type")
	}
	completions, err := fixture.client.Complete(t.Context(), fixture.sessionID(),
		sdk.CommandLine{Name: "sum", Args: "a"})
	if err != nil || completions[0].Args != "a!" {
		t.Errorf("Complete returned %v, %v", completions, err)
	}
	messages := make(chan string)
	go func() { outcome, _ := fixture.runCommand("/ask"); messages <- outcome.Message }()
	fixture.answerQuestion("yes")
	assertContainsInOrder(t, <-messages, "yes")
}

func testModelConformance(t *testing.T, asProcess bool) {
	fixture := newHostFixture(t)
	fixture.flags = []config.Flag{{Key: "model", Value: "echo/green"}}
	fixture.startWithConformancePlugin(asProcess)
	fixture.runTurn("first prompt, which has enough text that a summary of it is shorter than the original")
	assertContainsInOrder(t, fixture.state.FinalReplyText(), "green repeats first prompt")
	fixture.expectCommandMessage("/shrink it", "")
	fixture.waitUntil(func() bool { return fixture.state.Compacted.Summary == "green repeats it" })
}

func testAuthConformance(t *testing.T, asProcess bool) {
	var host sdk.Host
	fixture := newHostFixture(t).startWithConformancePlugin(asProcess, newHostCapturePlugin(&host))
	if _, err := fixture.runCommand("/token"); !errors.Is(err, sdk.ErrNotFound) {
		t.Errorf("before a sign-in: %v", err)
	}
	accounts, err := sdk.AuthService.Lookup(host)
	fixture.requireNoError(errors.Join(err, accounts.Login(t.Context(), "acme", "api-key", "", fixedPrompter("test-secret"))))
	fixture.expectCommandMessage("/token", "test-secret-renewed")
}

func testRenderingConformance(t *testing.T, asProcess bool) {
	fixture, ctx := newHostFixture(t).startWithConformancePlugin(asProcess), t.Context()
	rendering, err := fixture.client.Render(ctx, "test.bar", sdk.RenderRequest{Version: 1, Width: 3})
	if _, declinedErr := fixture.client.Render(ctx, "test.bar", sdk.RenderRequest{Version: 9}); err != nil ||
		rendering.Rows[0][0].Text != "===" || !errors.Is(declinedErr, sdk.ErrDeclined) {
		t.Errorf("Render returned %v, %v; with an unknown version: %v", rendering, err, declinedErr)
	}
	screen, err := fixture.client.OpenScreen(ctx, fixture.sessionID(), sdk.ScreenRef{ID: "test.keys", Args: ">"})
	fixture.requireNoError(err)
	for _, expected := range []string{">k", ">kk"} {
		scene, err := fixture.client.SendEvent(ctx, screen, sdk.ScreenEvent{Key: &sdk.Key{Name: "k", Text: "k"}})
		fixture.requireNoError(err)
		assertContainsInOrder(t, scene.View.PlainText(), expected)
	}
}

func testWorkflowConformance(t *testing.T, asProcess bool) {
	var host sdk.Host
	fixture := newHostFixture(t).startWithConformancePlugin(asProcess, newHostCapturePlugin(&host))
	workflows, err := sdk.WorkflowService.Lookup(host)
	fixture.requireNoError(err)
	executeRun := func(n string) <-chan sdk.Run {
		id, err := workflows.Create(sdk.RunRequest{Template: "once", Inputs: map[string][]string{"n": {n}},
			Source: fixture.sessionID()})
		fixture.requireNoError(err)
		ended := make(chan sdk.Run, 1)
		go func() {
			run, _ := workflows.Execute(t.Context(), id, sdk.ExecuteOptions{Parent: fixture.sessionID()})
			ended <- run
		}()
		return ended
	}
	ended := executeRun("4")
	assertContainsInOrder(t, fixture.waitForQuestion().From+fixture.waitForQuestion().Title, "workflow once", "Stamp 4")
	fixture.answerQuestion("once")
	assertContainsInOrder(t, (<-ended).Result, "stamped 4")
	if run := <-executeRun("13"); run.State != sdk.RunFailed || !strings.Contains(run.Error.Message, "denied by hook") {
		t.Errorf("run with a denied tool call = %+v", run)
	}
}

func testImportConformance(t *testing.T, asProcess bool) {
	var host sdk.Host
	fixture := newHostFixture(t).startWithConformancePlugin(asProcess, newHostCapturePlugin(&host))
	imports, err := sdk.ImportService.Lookup(host)
	fixture.requireNoError(err)
	importSession := func(key string, expectAlreadyImported bool) string {
		actual, err := imports.Import(t.Context(), "", key)
		fixture.requireNoError(err)
		if actual.AlreadyImported != expectAlreadyImported {
			t.Fatalf("Import(%q) = %+v", key, actual)
		}
		return actual.Session
	}
	id := importSession("one", false)
	if importSession("one", true) != id || importSession("one two", false) != id {
		t.Error("import created a duplicate session")
	}
	fixture.state, err = fixture.client.Attach(t.Context(), sdk.Target{Session: id}, sdk.Capabilities{})
	fixture.requireNoError(err)
	fixture.runTurn("go on")
	fixture.requireNoError(fixture.client.Detach(t.Context(), id))
	assertContainsInOrder(t, fixture.lastRequestText(), "one", "two", "go on")
	importSession("one two three", true) // a continued session is not imported again
}

// BenchmarkCall measures one RPC service call, in process and across processes.
func BenchmarkCall(b *testing.B) {
	for name, asProcess := range map[string]bool{"compiled": false, "process": true} {
		b.Run(name, func(b *testing.B) {
			fixture := newHostFixture(b).startWithConformancePlugin(asProcess)
			fixture.expectCommandMessage("/sum [1,2]", "3")
			for b.Loop() {
				_, err := fixture.host.CallService(context.Background(), "test.sum/v1", "add", []byte("[1,2]"))
				fixture.requireNoError(err)
			}
		})
	}
}
