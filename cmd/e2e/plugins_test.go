package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const pluginsDir = "../.config/weft/plugins/"

// createDemoPlugin scaffolds the plugin "demo", or skips the test if language is not installed.
func (env *testEnv) createDemoPlugin(language string) {
	env.t.Helper()
	program := strings.Replace(language, "python", "python3", 1)
	if _, err := exec.LookPath(program); err != nil {
		env.t.Skip(err)
	}
	if language == "go" { // Without the build cache, each run would compile the standard library.
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		requireNoError(env.t, err)
		env.Vars = append(env.Vars, "GOCACHE="+strings.TrimSpace(string(cache)))
	}
	assertContains(env.t, env.RunWeft("plugin", "new", "demo", "--lang", language), "Wrote and enabled demo")
}

func (env *testEnv) editDemoPlugin(file, old, replacement string) {
	env.t.Helper()
	path := pluginsDir + "demo/" + file
	assertContains(env.t, env.ReadFile(path), old)
	env.WriteFile(path, strings.Replace(env.ReadFile(path), old, replacement, 1))
}

func TestScaffoldsRunUnmodified(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"python", "node", "go"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft", toolCallReply("demo_count", `{"by":40}`))
			env.createDemoPlugin(language)
			term := env.OpenTUI()
			term.SubmitLine("/demo")
			term.WaitForText("Hello from demo", "Count  0")
			term.SubmitLine("count")
			term.AnswerPermissionPrompt("y")
			term.WaitForTurnEnd("ALL DONE")
			term.WaitForText("Count  40")
			env.Model.AssertRequestContains(t, "The count is 40.")
			term.SubmitLine("/demo screen")
			term.WaitForText("Counter", "+ more")
			term.TypeKeys("+++-")
			term.WaitForText("The count is 42.")
			term.TypeKeys("\r")
			term.WaitForText("Count  42")

			env.editDemoPlugin("weft-plugin.toml", `name = "demo_count"`, `name = "demo_sum"`)
			output, err := env.NewCommand("plugin", "check", "demo").CombinedOutput()
			if err == nil {
				t.Error("the check passed")
			}
			assertContains(t, string(output), "the manifest declares tool:demo_sum", "serves tool:demo_count")
		})
	}
}

// Each library must redirect prints to the log, recover from a handler's error, propagate a
// cancellation while it serves other calls, and deliver events.
func TestScaffoldLibrariesHandleErrorsCancellationAndEvents(t *testing.T) {
	t.Parallel()
	for language, edit := range map[string][3]string{
		"python": {"main.py", "plugin.run()", `
@plugin.command("wait")
def wait(call: Call) -> None:
    print("a stray print")
    call.host("notify", text="waiting")
    call.cancelled.wait()
    call.host("notify", text="gave up")
plugin.command("fail")(lambda call: [][1])
plugin.on("event")(lambda call: call.host("notify", text="saw a " + call.params["kind"]))
`},
		"node": {"main.mjs", "plugin.run()", `
plugin.command("wait", async (call) => {
  console.log("a stray print");
  const aborted = new Promise((resolve) => call.signal.addEventListener("abort", resolve));
  await call.host("notify", { text: "waiting" });
  await aborted;
  await call.host("notify", { text: "gave up" });
});
plugin.command("fail", () => { throw new RangeError("index out of range"); });
plugin.on("event", "", (call) => call.host("notify", { text: "saw a " + call.params.kind }));
`},
		"go": {"main.go", "plugin.Run()", `
plugin.Command("wait", func(call *Call) (any, error) {
	fmt.Println("a stray print")
	call.Host("notify", JSON{"text": "waiting"}, nil)
	<-call.Context.Done()
	return nil, call.Host("notify", JSON{"text": "gave up"}, nil)
})
plugin.Command("fail", func(call *Call) (any, error) { return call.Args[1], nil })
plugin.On("event", "", func(call *Call) (any, error) { return nil, call.Host("notify", JSON{"text": "saw a session"}, nil) })
`},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft")
			env.createDemoPlugin(language)
			env.editDemoPlugin(edit[0], edit[1], edit[2]+edit[1])
			env.editDemoPlugin(
				"weft-plugin.toml",
				"[[commands]]",
				"events = ['session']\n[[commands]]\nname = 'wait'\n[[commands]]\nname = 'fail'\ninstant = true\n[[commands]]",
			)
			env.RunWeft("plugin", "check", "demo")
			term := env.OpenTUI()
			term.WaitForText("saw a session")
			term.SubmitLine("/wait")
			term.WaitForText("waiting")
			term.SubmitLine("/fail")
			term.WaitForText("index out of range")
			term.WaitForText("› /fail") // A failed command is restored to the composer.
			term.TypeKeys("\x15")
			term.PressEscape()
			term.WaitForText("gave up")
			term.SubmitLine("/plugins log demo")
			term.WaitForText("Log of demo")
			term.TypeKeys("\x1b[H")
			term.WaitForText("a stray print")
			if term.OutputContains("non-protocol text") {
				t.Error("the print reached the standard output")
			}
		})
	}
}

func TestPluginTutorialCodeRuns(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/plugins/tutorial.md")
	requireNoError(t, err)
	code := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		code[block[1]] += block[2]
	}
	env := newTestEnv(t, "weft", toolCallReply("note", `{"text":"oil the hinge"}`))
	env.createDemoPlugin("python")
	term := env.OpenTUI()
	env.editDemoPlugin("main.py", "plugin.run()", code["python"]+"plugin.run()")
	env.editDemoPlugin("weft-plugin.toml", "[[screens]]", code["toml"]+"[[screens]]")
	term.SubmitLine("/plugins reload demo")
	term.WaitForText("Reloaded demo.")
	term.SubmitLine("go")
	term.WaitForTurnEnd("ALL DONE")
	term.WaitForText("Notes")
	env.Model.AssertRequestContains(t, "Noted.")
	term.SubmitLine("/review-notes")
	term.WaitForText("Review", "enter done", "oil the hinge")
	term.TypeKeys("\r")
	term.WaitForText("Nothing matches.")
}

func TestPluginsScreenAppliesChangesWithoutRestart(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program)
		env.createDemoPlugin("python")
		term := env.OpenTUI()
		term.SubmitLine("/demo")
		term.WaitForText("Hello from demo")
		env.editDemoPlugin("main.py", "Hello from", "Welcome back from")
		term.SubmitLine("/plugins")
		term.WaitForText("Plugins", "demo_count", "~/.config/weft/plugins/demo")
		term.TypeKeys("\rc")
		term.WaitForText("demo passes its check.")
		term.TypeKeys("r")
		term.WaitForText("Reloaded demo.")
		term.TypeKeys("\x03")
		term.SubmitLine("/demo")
		term.WaitForText("Welcome back from demo")

		term.SubmitLine("/plugins demo")
		term.WaitForText("d disable")
		term.TypeKeys("d")
		term.WaitForText("Disabled demo.", "listed in plugins.disabled")
		term.TypeKeys("\x03")
		term.SubmitLine("/demo")
		term.WaitForText("command /demo not found", "› /demo")
		term.TypeKeys("\x15")
		term.SubmitLine("/plugins enable demo")
		term.WaitForText("Enabled demo.")
		term.SubmitLine("/plugins disable weft.plugins")
		term.WaitForText("does not disable itself", "› /plugins disable")
		term.TypeKeys("\x15")

		// Edited settings can still unload the plugin manager during its own action.
		env.WriteConfig("[plugins]\nenabled = ['demo']\ndisabled = ['weft.plugins']\n")
		term.SubmitLine("/plugins reload demo")
		term.WaitForText("Reloaded demo.")
		term.SubmitLine("/plugins")
		term.WaitForText("command /plugins not found")
	})
}

func TestHelloExampleRunsAsProcessPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	dir := filepath.Join(env.ProjectDir, pluginsDir, "hello")
	if output, err := exec.Command(
		"go",
		"build",
		"-buildvcs=false",
		"-o",
		filepath.Join(dir, "hello"),
		"weft/examples/hello",
	).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	describe := exec.Command("./hello", "manifest")
	describe.Dir = dir
	described, err := describe.Output()
	requireNoError(t, err)
	manifest, err := os.ReadFile("../../examples/hello/weft-plugin.toml")
	requireNoError(t, err)
	if string(manifest) != string(described) {
		t.Errorf("examples/hello/weft-plugin.toml should be:\n%s", described)
	}
	env.WriteFile(pluginsDir+"hello/weft-plugin.toml", string(manifest))
	env.WriteConfig("[hello]\ngreeting = 'Ahoy'\n")

	assertContains(t, env.RunWeft("plugin", "list"), "example.hello", "not listed in plugins.enabled")
	assertContains(t, env.RunWeft("plugin", "check"), "example.hello passes")
	env.RunWeft("plugin", "enable", "example.hello")
	assertContains(t, env.RunWeft("plugin", "services"), "example.hello/v1")
	assertContains(t, env.RunWeft("plugin", "call", "example.hello/v1", "greet", `{"name":"Ada"}`), `"Ahoy, Ada!"`, `"signed_in": false`)

	login := env.NewCommand("auth", "login", "hello")
	login.Stdin = strings.NewReader("open-sesame\n")
	requireNoError(t, login.Run())
	assertContains(t, env.RunWeft("plugin", "call", "example.hello/v1", "greet"), `"signed_in": true`)

	term := env.OpenTUI()
	term.SubmitLine("go")
	term.WaitForText("hello saw turn 1 end")
	term.SubmitLine("/greet Bo")
	term.WaitForText("v1  Ahoy, Bo!", "v2  Ahoy, Bo!")

	greeting, err := env.newSocketHost().startHost().dialClient(
		env.ProjectDir,
	).Call(
		t.Context(),
		"example.hello/v1",
		"greet",
		[]byte(`{"name":"Cy"}`),
	)
	requireNoError(t, err)
	assertContains(t, string(greeting), `"Ahoy, Cy!"`)
}
