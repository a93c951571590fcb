package e2e

import (
	"fmt"
	"strings"
	"testing"

	"weft/cmd/internal/cli"
)

// requiredPluginErrors maps each plugin that has no substitute to the text that weft -p prints when it
// is disabled.
var requiredPluginErrors = map[string][]string{
	"weft.journal":   {"no plugin stores sessions", "[plugins]"},
	"weft.anthropic": {"anthropic", "[plugins]"},
	"weft.headless":  {"headless", "[plugins]"},
}

func (env *testEnv) disablePlugin(id string) {
	env.WriteConfig(fmt.Sprintf("[plugins]\ndisabled = [%q]\n", id))
}

func TestBundledPluginsCanBeDisabledIndividually(t *testing.T) {
	t.Parallel()
	for _, p := range cli.BundledPlugins() {
		id := p.Manifest().ID
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			readCall := toolCallReply("Read", `{"file_path":"notes.txt"}`)
			if id == "weft.files" {
				readCall = toolCallReply("Grep", `{"pattern":"oil","output_mode":"content"}`)
			}
			env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"touch unasked"}`), readCall)
			env.WriteFile("notes.txt", "oil the hinge\n")
			env.disablePlugin(id)
			if expected, ok := requiredPluginErrors[id]; ok {
				assertContains(t, env.RunExpectingFailure("-p", "go"), expected...)
				return
			}
			output := env.RunHeadless("go")
			assertContains(t, output, "ALL DONE")
			if strings.Contains(output, "weft.") {
				t.Errorf("another plugin reported an error:\n%s", output)
			}
			if id == "weft.permissions" { // Every call needs approval, which a headless run cannot give.
				env.Model.AssertRequestOmits(t, "oil the hinge")
			} else {
				env.Model.AssertRequestContains(t, "oil the hinge")
			}
			env.assertUnapprovedCallDidNotRun()
		})
	}
}

func TestCallsRequireApprovalWithoutPolicyPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Read", `{"file_path":"notes.txt"}`))
	env.WriteFile("notes.txt", "oil the hinge\n")
	env.disablePlugin("weft.permissions")
	term := env.OpenTUI("go")
	term.WaitForText("y once")
	term.AnswerPermissionPrompt("y")
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, "oil the hinge")
}

func TestPromptRemainsInComposerWithoutJournalPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.disablePlugin("weft.journal")
	term := env.OpenTUI()
	term.SubmitLine("my words")
	term.WaitForText("no plugin stores sessions", "[plugins]", "› my words")
}

func TestTerminalWorksWithoutTUIPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.disablePlugin("weft.tui")
	env.StartOnPTY(env.Program, "go").WaitForText("ALL DONE")
}

func TestProjectAllowRulesAreIgnoredWithoutTrustPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"touch unasked"}`))
	env.WriteFile(".weft/config.toml", "[permissions]\nallow = ['Bash']\n")
	env.disablePlugin("weft.trust")
	assertContains(t, env.RunHeadless("go"), "ALL DONE")
	env.assertUnapprovedCallDidNotRun()
}
