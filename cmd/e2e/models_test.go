package e2e

import (
	"strings"
	"testing"
)

func TestModelAndEffortCommandsChangeRequests(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, textReply("one"), textReply("two"), textReply("three"))
		env.Model.AllowBranching.Store(true)
		env.WriteConfig(
			"[providers.own]\napi = 'anthropic'\nbase_url = '" + env.Model.URL + "'\n[providers.own.models.'big-1.5']\ncontext_window = 40000\nprice.input = 1",
		)
		term := env.OpenTUI("first")
		term.WaitForTurnEnd("one")
		term.SubmitLine("/effort low")
		term.WaitForText("claude-sonnet-4-6 low")
		term.SubmitLine("second")
		term.WaitForTurnEnd("two")
		env.Model.AssertRequestContains(t, `"effort":"low"`)

		term.TypeKeys("/model\rown/big\r")
		term.WaitForText("the model is own/big-1.5", "51% of context")
		term.SubmitLine("third")
		term.WaitForTurnEnd("three")
		env.Model.AssertRequestContains(t, `"model":"big-1.5"`, "second")
		term.SubmitLine("/cost")
		term.WaitForText("From cache", "$0.0200", "In all")

		term.Kill()
		env.OpenTUI("--continue").WaitForText(" big-1.5 ·")
	})
}

func TestWelcomeScreenStartsTourAndLogin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.Vars = env.Vars[len(env.Model.EnvVars()):]
	term := env.OpenTUI()
	term.WaitForText("Welcome to weft", "Use a local server", "ANTHROPIC_API_KEY")
	term.SubmitLine("tour")
	term.WaitForText("demo/tour is a script")
	term.Kill()

	term = env.OpenTUI()
	term.WaitForText("Welcome to weft")
	term.SubmitLine("")
	term.WaitForText("enter sign in")
	term.SubmitLine("groq")
	term.WaitForText("Groq API key")
	term.SubmitLine("sk-typed-secret")
	term.WaitForTextGone("no model")
	if term.OutputContains("typed-secret") ||
		!strings.Contains(env.ReadFile("../.local/share/weft/credentials.json"), "sk-typed-secret") {
		t.Error("the key was shown, or not stored")
	}
}
