package e2e

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestCanceledPromptReturnsToComposer(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		pending := testenv.Reply{Deltas: make(chan string)}
		env := newTestEnv(t, program, pending, textReply("second answer"), textReply("third answer"))
		env.Model.AllowBranching.Store(true)
		env.WriteFile("notes.txt", "attached-content")
		term := env.OpenTUI()
		term.SubmitLine("canceled-prompt @notes.txt ")
		waitForRequest(pending)
		env.Model.AssertRequestContains(t, "attached-content")
		term.TypeKeys("\x1b[Z")
		term.WaitForText("accept edits")
		term.TypeKeys("later draft")
		term.WaitForText("later draft")
		term.PressEscape()
		term.WaitForTurnEnd("Interrupted before any reply")
		term.WaitForText("› canceled-prompt @notes.txt", "later draft", "accept edits")
		term.TypeKeys("\x03")
		term.SubmitLine("second prompt")
		term.WaitForTurnEnd("second answer")
		env.Model.AssertRequestOmits(t, "canceled-prompt", "attached-content", "interrupted the previous turn")
		term.Kill()

		term = env.OpenTUI("--continue", "--fork-session", "third prompt")
		term.WaitForTurnEnd("third answer")
		env.Model.AssertRequestContains(t, "second prompt")
		env.Model.AssertRequestOmits(t, "canceled-prompt", "attached-content")
	})
}

func TestCanceledPromptKeepsQueuedMessage(t *testing.T) {
	t.Parallel()
	pending := testenv.Reply{Deltas: make(chan string)}
	env := newTestEnv(t, "weft", pending)
	env.Model.AllowBranching.Store(true)
	term := env.OpenTUI("canceled-prompt")
	waitForRequest(pending)
	term.SubmitLine("queued-message")
	term.WaitForText("1 queued")
	term.PressEscape()
	term.WaitForTurnEnd("ALL DONE")
	term.WaitForText("› canceled-prompt")
	env.Model.AssertRequestContains(t, "queued-message")
	env.Model.AssertRequestOmits(t, "canceled-prompt")
}

func TestInterruptAfterReplyIsReportedToModel(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", testenv.Reply{Text: "partial reply", Deltas: make(chan string)})
	term := env.OpenTUI("first prompt")
	term.WaitForText("partial reply")
	term.PressEscape()
	term.WaitForTurnEnd("Interrupted")
	term.Kill()
	env.OpenTUI("--continue", "second prompt").WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, "first prompt", "partial reply", "The user interrupted the previous turn")
}

func TestPlainOffersCanceledPrompt(t *testing.T) {
	t.Parallel()
	pending := testenv.Reply{Deltas: make(chan string)}
	env := newTestEnv(t, "weft", pending)
	env.Model.AllowBranching.Store(true)
	term := env.OpenPlain("canceled-prompt")
	waitForRequest(pending)
	term.TypeKeys("\x03")
	term.WaitForText("another message replaces it:\n  canceled-prompt")
	term.AnswerLinePrompt(">", "second prompt")
	term.WaitForText("ALL DONE")
	env.Model.AssertRequestOmits(t, "canceled-prompt")
}

func TestUnbracketedPasteIsOneDraft(t *testing.T) {
	t.Parallel()
	for _, lineBreak := range []string{"\r", "\n", "\r\n", "\x1b[13u", "\x1b[106;5u", "\x1b[27;5;106~"} {
		for _, surface := range []string{"tui", "plain"} {
			t.Run(surface+" "+strings.ReplaceAll(lineBreak, "\x1b", "ESC"), func(t *testing.T) {
				t.Parallel()
				env := newTestEnv(t, "weft")
				open, draftText := env.OpenTUI, "last-line"
				if surface == "plain" {
					open, draftText = env.OpenPlain, "Pasted lines: 4."
				}
				term := open()
				term.WriteInput(strings.Join([]string{"first\tline", "!touch marker", "/new", "last-line", ""}, lineBreak))
				term.WaitForText(draftText)
				term.SubmitLine("suffix")
				term.WaitForText("ALL DONE")
				env.Model.AssertRequestContains(t, `first\tline\n!touch marker\n/new\nlast-line\nsuffix`)
				if env.Model.RequestCount() != 1 {
					t.Errorf("request count = %d, expected 1", env.Model.RequestCount())
				}
			})
		}
	}
}

func TestLargeUnbracketedPasteIsOneDraft(t *testing.T) {
	t.Parallel()
	const lineCount = 100_000
	env := newTestEnv(t, "weft")
	term := env.OpenTUI()
	term.WriteInput(strings.Repeat("a line of a log, fifty bytes long, to be pasted.\r", lineCount))
	// A loaded machine can stall the writer, which splits the paste into several placeholders in the draft.
	placeholderPattern := regexp.MustCompile(`(\d+)\x{a0}lines\x{a0}pasted]`)
	term.WaitUntil("all lines in the draft", func() bool {
		total := 0
		for _, match := range placeholderPattern.FindAllStringSubmatch(term.ScreenText(), -1) {
			count, _ := strconv.Atoi(match[1])
			total += count
		}
		return total >= lineCount
	})
	if count := env.Model.RequestCount(); count != 0 {
		t.Errorf("request count = %d, expected 0", count)
	}
}

func TestTextAndEnterInOneWriteSubmits(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("first answer"), textReply("second answer"))
	term := env.StartOnPTY("/bin/sh", "-c", `echo ready; until [ -e start ]; do sleep 0.01; done; exec "$0"`, env.Program)
	term.WaitForText("ready")
	term.WriteInput("before the first frame\r")
	term.WaitForText("before the first frame")
	env.WriteFile("start", "")
	term.WaitForTurnEnd("first answer")
	long := strings.Repeat("long ", 2000)
	term.WriteInput(long + "end\r")
	term.WaitForTurnEnd("second answer")
	env.Model.AssertRequestContains(t, "before the first frame", long+"end")
}

func TestPasteDoesNotAnswerPermissionPrompt(t *testing.T) {
	t.Parallel()
	for _, paste := range []string{"yes please", "y\ry\r", "\ryes"} {
		env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"echo ran >marker"}`))
		term := env.OpenTUI("go")
		term.AnswerPermissionPrompt("")
		term.WriteInput(paste)
		term.WaitForText("tab to answer")
		if env.ReadFile("marker") != "" {
			t.Errorf("the paste %q approved the command", paste)
		}
	}
}

func TestLongApprovalReasonScrolls(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Bash", `{"command":"`+repeatNumbered("unknown-program-with-a-long-name-%d --flag; ", 60)+`true"}`),
	)
	term := env.OpenTUI("go")
	term.WaitForText("╭─ Bash", "lines ↑↓", "y once")
}

func TestPasteIsNotKeysOnScreen(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/pad")
	term.WaitForText("Pad")
	term.WriteInput("delete\r")
	term.WaitForText("paste:delete")
}

func TestKeyPastedBeforeSecretFieldOpensIsHidden(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.SubmitLine("/login openai")
	term.WaitForText("Sign in to OpenAI", "API key")
	term.WaitForTextGone("wait…")
	choiceKey := regexp.MustCompile(`(\d) [^\d·]*API key`).FindStringSubmatch(term.ScreenText())[1]
	term.WriteInput(choiceKey + bracketedPaste("hunter2"))
	term.WaitForText("•••••••")
	if term.OutputContains("hunter2") {
		t.Error("the secret was written to the terminal")
	}
}

func TestPlainPromptsAgainAfterRedirect(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, jsonVariant, textReply("first"))
	env.RunHeadless("start")
	term := env.OpenPlain()
	term.AnswerLinePrompt(">", "redirect to "+env.SessionIDs()[0])
	term.WaitForText("A hook sent this message")
	term.AnswerLinePrompt(">", "/help")
	term.WaitForText("A message during a turn")
}

func TestSubagentFailsAfterRedirect(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, jsonVariant, textReply("first"))
	env.Model.AllowBranching.Store(true)
	env.RunHeadless("start")
	env.Model.QueueReplies(agentCallReply("redirect to "+env.SessionIDs()[0], ""))
	env.RunHeadless("delegate")
	env.WaitForDataFile("sessions/*/journal.jsonl", "a hook sent its prompt to another session")
}

func TestPromptMayStartWithDash(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.Model.AllowBranching.Store(true)
	for _, prompt := range []string{"- fix the first item", "--verbose is broken", "-1", "---"} {
		env.RunHeadless("--append-system-prompt", "- be terse", prompt)
		env.Model.AssertRequestContains(t, `"`+prompt+`"`, `- be terse`)
		env.Model.AssertRequestOmits(t, `\u0000`)
	}
	for _, args := range [][]string{{"-p", "--modl=a b", "hello"}, {"-p", "-z"}, {"attach", "-p", "--no-such-flag", "- item"}} {
		output, err := env.NewCommand(args...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "unknown") {
			t.Errorf("weft %q: error = %v, output = %s; expected an unknown flag", args, err, output)
		}
	}
	output, _ := env.NewCommand("attach", "--socket", "absent", "-p", "- item").CombinedOutput()
	if !strings.Contains(string(output), "no host is serving") {
		t.Errorf("attach did not accept the prompt: %s", output)
	}
}

func TestLateSocketInputFailsRun(t *testing.T) {
	t.Parallel()
	pending := testenv.Reply{Deltas: make(chan string)}
	env := newTestEnv(t, "weft", pending)
	descriptors, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	requireNoError(t, err)
	reader, writer := os.NewFile(uintptr(descriptors[0]), "reader"), os.NewFile(uintptr(descriptors[1]), "writer")
	defer reader.Close()
	defer writer.Close()
	var stderr strings.Builder
	cmd := env.NewCommand("-p", "review this")
	cmd.Stdin, cmd.Stderr = reader, &stderr
	requireNoError(t, cmd.Start())
	waitForRequest(pending)
	_, err = writer.WriteString("the diff")
	requireNoError(t, err)
	if err := cmd.Wait(); err == nil || !strings.Contains(stderr.String(), "standard input arrived after") {
		t.Errorf("error = %v, stderr = %q; expected a failure that names the late input", err, stderr.String())
	}
}
