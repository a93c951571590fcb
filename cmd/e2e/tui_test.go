package e2e

import (
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestEditSessionResumesAfterKill(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		read := toolCallReply("Read", `{"file_path":"add.sh"}`)
		read.Thinking, read.Text = "The sign looks wrong.", "Let me **look**."
		env := newTestEnv(t, program, read,
			toolCallReply("Edit", `{"file_path":"add.sh","old_string":"40 - 2","new_string":"40 + 2"}`),
			toolCallReply("Bash", `{"command":"test -t 1 && bash add.sh"}`), textReply("Fixed."))
		env.WriteFile("add.sh", "echo sum=$((40 - 2))\n")
		term := env.OpenTUI("fix", "the sum")

		term.WaitForText("› fix the sum", "The sign looks wrong.", "Let me look.", "+ echo sum=$((40 + 2))")
		if strings.Contains(env.ReadFile("add.sh"), "+") {
			t.Fatal("the edit was made before it was approved")
		}
		term.AnswerPermissionPrompt("y")
		term.WaitForText("╭─ Bash")
		term.AnswerPermissionPrompt("y")
		term.WaitForTurnEnd("Fixed.")
		term.WaitForText("sum=42", "% of context", "$0.")

		term.Kill()
		term = env.OpenTUI("--continue")
		term.WaitForText("Edit add.sh  +1 −1", "sum=42", "Fixed.")
		term.SubmitLine("thanks")
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, "fix the sum", `"signature":"signed"`, "sum=42", "thanks")
	})
}

func TestPermissionPromptAppliesDenyAndSessionRule(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(
			t,
			program,
			toolCallReply("Bash", `{"command":"touch refused"}`),
			toolCallReply("Bash", `{"command":"echo 1 >first"}`),
			toolCallReply("Bash", `{"command":"echo 2 >second"}`),
		)
		term := env.OpenTUI("go")
		term.AnswerPermissionPrompt("n")
		term.WaitForText("echo 1 >first")
		term.AnswerPermissionPrompt("a")
		term.WaitForText("Allow Edit(./**) for the rest of this session?")
		term.SubmitLine("")
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, "declined")
		if actual := env.ReadFile("first") + env.ReadFile("second"); actual != "1\n2\n" {
			t.Errorf("the approved commands wrote %q", actual)
		}
	})
}

func TestComposerKeepsFocusUntilTab(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		call := toolCallReply("Bash", `{"command":"echo ran >marker"}`)
		call.Deltas = make(chan string)
		env := newTestEnv(t, program, call)
		term := env.OpenTUI("go")
		term.TypeKeys("an")
		term.WaitForText("› an")
		close(call.Deltas)
		term.WaitForText("tab to answer")
		term.TypeKeys("y")
		term.WaitForText("› any")
		if env.ReadFile("marker") != "" {
			t.Fatal("a key that was meant for the draft answered the permission prompt")
		}
		term.TypeKeys(".\tyaml")
		term.WaitForText("› any.yaml")
		term.TypeKeys("\t")
		term.WaitForTextGone("tab to answer")
		term.AnswerPermissionPrompt("y")
		term.WaitForTurnEnd("ALL DONE")
		term.WaitForText("› any")
		if env.ReadFile("marker") == "" {
			t.Error("the focused permission prompt ignored the key")
		}
	})
}

func TestShiftTabCyclesPermissionMode(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, toolCallReply("Write", `{"file_path":"new.txt","content":"made"}`))
		term := env.OpenTUI()
		term.TypeKeys("\x1b[Z")
		term.WaitForText("accept edits")
		term.SubmitLine("write it")
		term.WaitForTurnEnd("ALL DONE")
		if env.ReadFile("new.txt") != "made" {
			t.Error("the file was not written")
		}
	})
}

func TestInterruptSubmitsQueuedMessage(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, testenv.Reply{Text: "Half a thought", Deltas: make(chan string)})
		term := env.OpenTUI("start")
		term.WaitForText("Half a thought")
		term.SubmitLine("second thougth")
		term.WaitForText("1 queued")
		term.TypeKeys("\x1b[A")
		term.WaitForTextGone("1 queued")
		term.WaitForText("› second thougth")
		term.SubmitLine("\x7f\x7fht")
		term.WaitForText("1 queued")
		term.PressEscape()
		term.WaitForTurnEnd("ALL DONE")
		term.WaitForText("Half a thought", "Interrupted")
		env.Model.AssertRequestContains(t, "Half a thought", "second thought")
	})
}

func TestEscapeCancelsRetryCountdown(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		term := newTestEnv(t, program, testenv.Reply{Status: 429, Text: "Slow down", RetryAfter: "50"}).OpenTUI("go")
		term.WaitForText("Retry 1 of")
		term.PressEscape()
		term.WaitForTurnEnd("Interrupted")
	})
}

func TestScrollPositionIsStableDuringStreaming(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		reply := testenv.Reply{Text: numberedParagraphs(0, 60), Deltas: make(chan string)}
		term := newTestEnv(t, program, reply).OpenTUI("talk")
		term.WaitForText("Paragraph 59")
		term.TypeKeys("\x1b[5~\x1b[<64;10;5M") // PgUp, then the wheel
		term.TypeKeys("x")
		term.WaitForText("more below", "› x")
		top := strings.Join(strings.Fields(term.ScreenText())[:2], " ")

		reply.Deltas <- numberedParagraphs(60, 120)
		close(reply.Deltas)
		term.WaitForTextGone("esc to interrupt")
		term.Resize(60, 30)
		term.WaitUntil("the same passage at the top", func() bool {
			return strings.Contains(term.ScreenText(), "narrow window.\n") && strings.HasPrefix(strings.TrimSpace(term.ScreenText()), top+" ")
		})
		term.TypeKeys("\x1b[1;5F")
		term.WaitForText("Paragraph 119")
		if term.OutputContains("\x1b[3J") {
			t.Error("the terminal's scrollback was erased")
		}
	})
}

func TestComposerHandlesMultilineInputAndHistory(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program)
		term := env.OpenTUI()
		term.TypeKeys("日本語abc")
		term.WaitUntil("the cursor after nine cells", func() bool {
			return term.CursorColumn() == len(" > ")+9
		})
		term.TypeKeys("\x1b[13;2utwo\x1b[27;2;13~three\nfour \x1b[200~pasted\rlines\x1b[201~")
		term.WaitForText("lines")
		term.SubmitLine("")
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, `日本語abc\ntwo\nthree\nfour pasted\nlines`)

		term.TypeKeys("draft")
		term.WaitForText("› draft")
		term.TypeKeys("\x1b[1089::99;5u") // Ctrl+C on a Cyrillic layout
		term.WaitForTextGone("› draft")
		term.TypeKeys("\x1b[A")
		term.WaitForText("› draft")
	})
}

func TestModelOutputControlSequencesAreStripped(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		term := newTestEnv(t, program, textReply("Vec<String> \x1b]0;title\a &#27;]52;c;aGk=&#7; `a&amp;b` end")).OpenTUI("go")
		term.WaitForText("Vec<String>", "a&amp;b end")
		if term.OutputContains("\x1b]0;title") || term.OutputContains("\x1b]52") {
			t.Error("a control sequence reached the terminal")
		}
	})
}

func TestMissingAPIKeyPreservesDraft(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program)
		env.Vars = env.Vars[len(env.Model.EnvVars()):]
		term := env.OpenTUI()
		term.WaitForText("ANTHROPIC_API_KEY")
		term.WaitForText("Welcome to weft")
		term.PressEscape()
		term.SubmitLine("keep me")
		term.WaitForText("✗", "› keep me")
	})
}

func TestPanickingPluginIsDisabled(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/explode")
	term.WaitForText("test.guest is disabled", "boom", "› /explode")
	term.SubmitLine("\x15still there?")
	term.WaitForTurnEnd("ALL DONE")
}

func TestSecretInputIsNeitherShownNorStored(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, jsonVariant)
	term := env.OpenTUI("a first turn, so that there is a journal")
	term.WaitForTurnEnd("ALL DONE")
	term.SubmitLine("/secret")
	term.WaitForText("│ Key:")
	term.SubmitLine("hunter2")
	term.WaitForText("got 7 bytes")
	if term.OutputContains("hunter") || strings.Contains(env.ReadJournal(), "hunter") {
		t.Error("the secret leaked")
	}
}
