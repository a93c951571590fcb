package e2e

import (
	"fmt"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestSelectionCopiesSourceText(t *testing.T) {
	t.Parallel()
	code := "target:\n\tdeploy " + strings.Repeat("--flag value ", 15) + "END"
	prose := "A **bold** start, " + strings.Repeat("and more words ", 9) + "at last."
	answer := prose + "\n\n```make\n" + code + "\n```"
	term := newTestEnv(t, "weft", textReply(answer)).OpenTUI("go")
	term.WaitForTurnEnd("END")
	_, top := term.FindText("target:")
	_, bottom := term.FindText("END")
	term.DragMouse(1, top, 99, bottom)
	term.WaitForClipboard(code)
	term.WaitForText("sent to the terminal's clipboard")

	x, y := term.FindText("start,")
	endX, endY := term.FindText("last.")
	term.DragMouse(x, y, endX+3, endY)
	term.WaitForClipboard(prose[len("A **bold** ") : len(prose)-1])
	term.DragMouse(1, y, 99, endY)
	term.WaitForClipboard(prose)
	term.TypeKeys("\x1bc")
	term.WaitForClipboard(answer)

	term.TypeKeys("\x04")
	term.WaitForExit()
	term.WaitForText("target:", "weft --resume")
}

func TestTranscriptSupportsSearchAndPromptNavigation(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(
			t,
			program,
			toolCallReply("Bash", `{"command": "seq -f 'output %g.' 60"}`),
			textReply("first done"),
			textReply(repeatNumbered("%d. filler\n", 50)),
		)
		term := env.OpenTUI("--allowed-tools=Bash", "the first prompt")
		term.WaitForTurnEnd("first done")
		term.SubmitLine("the second prompt")
		term.WaitForTurnEnd("50. filler")
		term.TypeKeys("\x06OUTPUT 7.")
		term.WaitForText("output 7.", "output 8.", "1 of 1")
		term.TypeKeys("x")
		term.WaitForText("no match")
		term.PressEscape()
		term.TypeKeys("\x1b[1;5F\x1b[1;5A")
		term.WaitForText("› the second prompt")
		term.TypeKeys("\x1b[1;5A")
		term.WaitForText("› the first prompt")
	})
}

func TestReadCallsCollapseAndPathsAreLinks(t *testing.T) {
	t.Parallel()
	read := func(name string) testenv.Reply { return toolCallReply("Read", `{"file_path": "`+name+`"}`) }
	env := newTestEnv(
		t,
		"weft",
		read("a.go"),
		read("b.go"),
		toolCallReply("Glob", `{"pattern": "*.go"}`),
		textReply("See pkg/c.go:7 and https://example.com/x."),
	)
	env.WriteFile("a.go", "alpha")
	env.WriteFile("b.go", "beta")
	term := env.OpenTUI("go")
	term.WaitForTurnEnd("Read ×2, Glob  a.go, b.go")
	term.WaitForText("See pkg/c.go:7")
	if !term.OutputContains("/project/pkg/c.go\a") && !term.OutputContains("/project/pkg/c.go\x1b\\") ||
		!term.OutputContains(";https://example.com/x") {
		t.Error("a link is missing")
	}
	x, y := term.FindText("● Read")
	term.TypeKeys(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x, y))
	term.WaitForText("Read b.go", "beta")
}

func TestBackgroundSessionContinuesRunning(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		deltas := make(chan string)
		env := newTestEnv(
			t,
			program,
			testenv.Reply{Text: "thinking it over", Deltas: deltas},
			toolCallReply("Bash", `{"command": "touch made"}`),
			textReply("all done"),
		)
		term := env.OpenTUI("a long job")
		term.WaitForText("thinking it over")
		term.SubmitLine("then make the file")
		term.WaitForText("1 queued")
		term.TypeKeys("\x0e")
		term.WaitForText("◐ a long job")
		term.SubmitLine("another")
		term.WaitForText("1 running · ctrl+n")
		term.TypeKeys("\x04")
		term.WaitForText("Quit, and stop what is still running?", "a long job")
		term.TypeKeys("n\x1b[O")
		term.WaitForTextGone("Quit, and stop")
		close(deltas)
		term.WaitForText("1 waiting · ctrl+n")
		term.WaitUntil("the bell", term.BellRang)
		term.TypeKeys("\x0e")
		term.WaitForText("? a long job")
		term.SubmitLine("")
		term.AnswerPermissionPrompt("y")
		term.WaitForTurnEnd("all done")
		if !term.OutputContains("? waiting · a long job") {
			t.Error("the title did not show the state")
		}
	})
}

func TestExtremeMarkdownPreservesLayout(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat(
		"word ",
		200_000,
	) + "\n\n|" + strings.Repeat(
		" a wide cell |",
		30,
	) + "\n|" + strings.Repeat(
		" --- |",
		30,
	) + "\n\nשלום עולם مرحبا\n\n```go\nunclosed"
	term := newTestEnv(t, "weft", textReply(answer)).OpenTUI("go")
	term.WaitForTurnEnd("unclosed")
	for i := range 100 {
		term.Resize(40+i%60, 20+i%10)
	}
	term.Resize(100, 30)
	term.TypeKeys("still here")
	term.WaitForText("› still here", "unclosed", "ctrl+p commands")
}

func TestSearchMatchesRenderedText(t *testing.T) {
	t.Parallel()
	term := newTestEnv(
		t,
		"weft",
		textReply("Call **the** `parse` step with `**options`.\n\n```sh\necho `date`\n```\n\n"+repeatNumbered("%d. filler\n", 50)),
	).OpenTUI(
		"go",
	)
	term.WaitForTurnEnd("50. filler")
	term.TypeKeys("\x06call the parse step with **opt")
	term.WaitForText("1 of 1", "Call the parse step")
	term.TypeKeys("\x15nothing")
	term.WaitForText("no match")
	term.TypeKeys("\x15echo `date`")
	term.WaitForText("1 of 1")
}

func TestTranscriptShowsPendingCallAndTurnDuration(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "touch made; sleep 1"}`)).OpenTUI("go")
	term.WaitForText("Bash touch made; sleep 1  waits for your answer")
	term.AnswerPermissionPrompt("y")
	term.WaitForText("Worked for ")
}

func TestLongLineIsCopiedWithoutBreaks(t *testing.T) {
	t.Parallel()
	tail := "FROM " + strings.Repeat("word ", 200) + "END"
	term := newTestEnv(t, "weft", textReply(strings.Repeat("word ", 3200)+tail)).OpenTUI("go") // The TUI splits the line at 16 KiB.
	term.WaitForTurnEnd("END")
	x, y := term.FindText("FROM")
	endX, endY := term.FindText("END")
	term.DragMouse(x, y, endX+2, endY)
	term.WaitForClipboard(tail)
}
