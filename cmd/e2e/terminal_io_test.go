package e2e

import (
	"bytes"
	"os"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestStreamUsesSynchronizedOutputAndStopsOnEscape(t *testing.T) {
	t.Parallel()
	reply := testenv.Reply{Text: numberedParagraphs(0, 60), Deltas: make(chan string)}
	term := newTestEnv(t, "weft", reply).OpenTUI("talk")
	term.WaitForText("Paragraph 59")
	term.ClearOutput()
	reply.Deltas <- numberedParagraphs(60, 63)
	term.WaitForText("Paragraph 62")
	term.WaitUntil(
		"a synchronized frame",
		func() bool { return term.OutputContains("\x1b[?2026h") && term.OutputContains("\x1b[?2026l") },
	)
	if term.OutputContains("\x1b[2J") {
		t.Error("the whole screen was erased")
	}
	term.TypeKeys("\x1b")
	term.WaitForText("Interrupted", "Paragraph 62")
}

func TestTUIRequestsBothKeyboardProtocols(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.WaitForText("Ctrl+J")
	if !term.OutputContains("\x1b[>4;2m") || !term.OutputContains("\x1b[>5u") {
		t.Error("modifyOtherKeys, or kitty's protocol with alternate keys, was not requested")
	}
}

func TestCopyWritesToTmuxAndClipboardProgram(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.InstallScript("tmux", `{ echo "$@"; cat; } > to-tmux`)
	env.InstallScript("xclip", `cat > to-xclip`)
	env.Vars = append(env.Vars, "TMUX=set", "DISPLAY=set")
	term := env.OpenTUI("go")
	term.WaitForTurnEnd("ALL DONE")
	term.TypeKeys("\x1bc")
	term.WaitForClipboard("ALL DONE")
	term.WaitForText("copied")
	if env.ReadFile("to-tmux") != "load-buffer -w -\nALL DONE" || env.ReadFile("to-xclip") != "ALL DONE" {
		t.Errorf("tmux got %q, and xclip %q", env.ReadFile("to-tmux"), env.ReadFile("to-xclip"))
	}
}

func TestRecalledQueuedPasteIsSentInFull(t *testing.T) {
	t.Parallel()
	deltas := make(chan string)
	env := newTestEnv(t, "weft", testenv.Reply{Text: "busy", Deltas: deltas})
	term := env.OpenTUI("go")
	term.WaitForText("busy")
	term.SubmitLine(bracketedPaste(repeatNumbered("row %d\r", 200)))
	term.WaitForText("1 queued")
	term.TypeKeys("\x1b[A")
	term.WaitForText("lines\u00a0pasted]")
	term.SubmitLine("")
	term.WaitForText("1 queued")
	close(deltas)
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, repeatNumbered(`row %d\n`, 200))
}

// The mock model fails the test if a request contains a blank text block.
func TestBlankReplyIsOmittedFromHistory(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("\n\n"))
	env.RunHeadless("first")
	env.Model.QueueReplies(testenv.Reply{Deltas: make(chan string)})
	term := env.OpenTUI("--continue", "second")
	env.PollUntil("the request", func() bool { return strings.Contains(env.Model.LastRequest(), `"second"`) })
	term.PressEscape()
	term.WaitForText("Interrupted")
	term.Kill()
	assertContains(t, env.RunHeadless("--continue", "third"), "ALL DONE")
}

func TestIdleSocketStdinDoesNotBlock(t *testing.T) {
	t.Parallel()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	requireNoError(t, err)
	remoteEnd, localEnd := os.NewFile(uintptr(pair[0]), "theirs"), os.NewFile(uintptr(pair[1]), "ours")
	defer remoteEnd.Close()
	defer localEnd.Close()
	cmd := newTestEnv(t, "weft").NewCommand("-p", "go")
	cmd.Stdin = remoteEnd
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Equal(output, []byte("ALL DONE\n")) {
		t.Errorf("weft ended with %v: %s", err, output)
	}
}

func TestTypeAheadReachesNextScreen(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI("go")
	term.WaitForTurnEnd("ALL DONE")
	term.TypeKeys("\x10rewind\rzzz")
	term.WaitForText("zzz", "Nothing matches")
}

func TestComposerDecodesXtermShiftedKeys(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, "weft").OpenTUI()
	term.TypeKeys("\x1b[27;2;201~t\x1b[27;2;32~\x1b[27;2;63~\x1b[27;2;1046~.")
	term.WaitForText("› Ét ?Ж.")
}
