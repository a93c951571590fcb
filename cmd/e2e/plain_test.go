package e2e

import (
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

const permissionChoices = "y, a, p, n, w:"

func TestPlainCompletesInteractiveTask(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		write := toolCallReply("Write", `{"file_path":"new.txt","content":"made\n"}`)
		write.Text, write.Deltas = "One \x1b[31mline.\nHalf", make(chan string)
		env := newTestEnv(t, program, write, toolCallReply("Bash", `{"command":"touch no\u001b[8m"}`),
			toolCallReply("TodoWrite", `{"todos":[{"content":"peel medlars","status":"pending"}]}`))
		env.Vars = append(env.Vars, "TERM=dumb")
		term := env.StartOnPTY(env.Program)
		term.AnswerLinePrompt(">", `first\`)
		term.AnswerLinePrompt("...", "second")
		term.WaitForText("One line.")
		if term.OutputContains("Half") {
			t.Error("half a line was printed")
		}
		term.SubmitLine("use lychees")
		term.WaitForText("Queued.")
		close(write.Deltas)
		term.WaitForText("Question: Write new.txt", "+made")
		term.AnswerLinePrompt(permissionChoices, "a")
		term.AnswerLinePrompt("(y or n):", "yes")
		term.WaitForText("Done: Write new.txt", "touch no␛[8m")
		term.AnswerLinePrompt("n, w:", "w")
		term.AnswerLinePrompt("Tell the model:", "not that")
		term.WaitForText("Not run: Bash", "Panel:", "peel medlars", "ALL DONE")
		env.Model.AssertRequestContains(t, `first\nsecond`, "use lychees", "not that")

		term.AnswerLinePrompt(">", "!echo $((6*7))")
		term.WaitForText("  42")
		term.AnswerLinePrompt(">", "/help")
		term.WaitForText("A message during a turn")
		term.AnswerLinePrompt(">", "pasted\rlines")
		term.AnswerLinePrompt("...", "")
		term.WaitUntil("the answer", func() bool { return strings.Contains(term.ScreenText(), "...\nALL DONE") })
		env.Model.AssertRequestContains(t, `pasted\nlines`)
		term.AnswerLinePrompt(">", "/quit")
		if term.WaitForExit() != 0 || term.OutputContains("\x1b") || env.ReadFile("new.txt") != "made\n" {
			t.Errorf("unexpected exit status, file content or escape sequence; output: %q", term.Output())
		}
		env.OpenPlain("--continue").WaitForText("The last answer was:", "peel medlars")
	})
}

func TestPlainTypeAheadDoesNotAnswerPrompt(t *testing.T) {
	t.Parallel()
	call := toolCallReply("Bash", `{"command":"echo ran >marker"}`)
	call.Text, call.Deltas = "Working.\n", make(chan string)
	env := newTestEnv(t, "weft", call)
	term := env.OpenPlain("go")
	term.WaitForText("Working.")
	term.SubmitLine("y")
	term.WaitForText("Queued.")
	term.TypeKeys("an")
	term.WaitForText("\nan")
	close(call.Deltas)
	term.WaitForText("First finish the message")
	term.AnswerLinePrompt("...", "y")
	term.AnswerLinePrompt(permissionChoices, "q")
	term.WaitForText("not one of the choices")
	term.AnswerLinePrompt(permissionChoices, "n")
	term.WaitForText("ALL DONE")
	env.Model.AssertRequestContains(t, `"y"`, `"any"`)
	if env.ReadFile("marker") != "" {
		t.Error("the command ran")
	}
}

func TestPlainAcceptsMultiSelectAndSecrets(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		jsonVariant,
		toolCallReply("AskUserQuestion", `{"questions":[{"question":"Which?","header":"Fruit","multiSelect":true,"options":[
		{"label":"fig","description":"soft"},{"label":"sloe","description":"sour"},{"label":"date","description":"sweet"}]}]}`),
	)
	term := env.OpenPlain("go")
	term.WaitForText("2: sloe. sour")
	term.AnswerLinePrompt("o, s:", "1, 3")
	term.WaitForText("ALL DONE")
	env.Model.AssertRequestContains(t, "fig; date")
	term.AnswerLinePrompt(">", "/secret")
	term.AnswerLinePrompt("Key (hidden):", "hunter2")
	term.WaitForText("got 7 bytes")
	term.AnswerLinePrompt(">", "/secret")
	term.WaitUntil("the question", func() bool { return strings.Count(term.ScreenText(), "(hidden)") == 2 })
	term.TypeKeys("hunter\x03")
	term.AnswerLinePrompt(">", "echoed again")
	term.WaitForText("echoed again")
	if term.OutputContains("hunter") || strings.Contains(env.ReadJournal(), "hunter") {
		t.Error("the secret leaked")
	}
}

func TestPlainInterruptsBeforeItQuits(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", testenv.Reply{Text: "Half a\nthought", Deltas: make(chan string)})
	term := env.OpenPlain("--append-system-prompt=Be terse.", "go")
	term.WaitForText("Half a")
	term.TypeKeys("\x03")
	term.WaitForText("thought", "Interrupted.")
	term.AnswerLinePrompt(">", "go on")
	term.WaitForText("ALL DONE\n>")
	env.Model.AssertRequestContains(t, "Be terse.")
	term.AnswerLinePrompt(">", "/new")
	term.WaitUntil("a new session", func() bool { return strings.Count(term.ScreenText(), "weft in") == 2 })
	term.TypeKeys("\x03")
	term.WaitForText("again to quit")
	term.TypeKeys("\x03")
	if term.WaitForExit() != 0 {
		t.Error("the exit status after Ctrl+C is not 0")
	}
	term = env.OpenPlain()
	env.Model.AllowBranching.Store(true)
	term.SubmitLine(strings.Repeat("long ", 1000) + "tayo word\x17\x7f\x7f\x7fil")
	term.WaitForText("ALL DONE")
	env.Model.AssertRequestContains(t, strings.Repeat("long ", 1000)+"tail")
	term.TypeKeys("\x04")
	if term.WaitForExit() != 0 {
		t.Error("the exit status after EOF is not 0")
	}
}

func TestPlainAsksForTrustBeforeItsPrompt(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"touch made"}`))
	env.WriteFile(".weft/config.toml", "[permissions]\nallow = ['Bash']\n")
	term := env.OpenPlain("go")
	term.AnswerLinePrompt("y, n, d:", "y")
	term.WaitForText("Done: Bash touch made", "ALL DONE")
}

func TestPlainRunsLineFollowedByEndOfFile(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	term := env.StartOnPTY(env.Program, "--plain")
	term.WaitForText("Type a message")
	term.WriteInput("/quit\n\x04")
	if status := term.WaitForExit(); status != 0 {
		t.Fatalf("exit status = %d, expected 0", status)
	}
}
