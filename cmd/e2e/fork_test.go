package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weft/cmd/internal/testenv"
)

func TestForkDuringTurnExcludesLaterFrames(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		pending := testenv.Reply{Text: "answer-two", Deltas: make(chan string)}
		env := newTestEnv(t, program, toolCallReply("Bash", `{"command":"echo recorded-$((1+1))"}`), textReply("answer-one"), pending)
		env.Model.AllowBranching.Store(true)
		term := env.OpenTUI("--allowed-tools=Bash", "first")
		term.WaitForTurnEnd("answer-one")
		term.SubmitLine("/board add early card")
		term.SubmitLine("second " + strings.Repeat("long ", 150) + "tail-end")
		term.WaitForText("answer-two")
		term.SubmitLine("/board add late card")
		term.WaitForText("late card")
		source := env.SessionIDs()[0]

		term.TypeKeys("/fork\r\r")
		term.WaitForText("Forked from the session "+source, "tail-end", "early card")
		if text := term.ScreenText(); strings.Contains(text, "answer-two") || strings.Contains(text, "late card") {
			t.Errorf("the fork has what came after its cutoff:\n%s", text)
		}
		term.SubmitLine("")
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, "answer-one", "long tail-end", "early card")
		env.Model.AssertRequestOmits(t, "answer-two", "late card")

		// The source session keeps running, and the fork does not depend on its files.
		close(pending.Deltas)
		term.WaitForText("1 done")
		term.TypeKeys("\x04")
		term.WaitForExit()
		requireNoError(t, os.RemoveAll(filepath.Join(env.HomeDir, ".local/share/weft/sessions", source)))
		term = env.OpenTUI("--continue")
		term.TypeKeys("/replay\r\r")
		term.WaitForText("Replay", "recorded-2")
	})
}

func TestLockedSessionOffersFork(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("answer-one"))
	env.OpenTUI("first").WaitForTurnEnd("answer-one")
	output, err := env.NewCommand("-p", "--continue", "intrude").CombinedOutput()
	if err == nil || !bytes.Contains(output, []byte("in use")) || !bytes.Contains(output, []byte("--fork-session")) {
		t.Errorf("a second writer got %v:\n%s", err, output)
	}
	second := env.StartOnPTY(env.Program, "--continue")
	second.WaitForText("in use", "fork it")
	second.TypeKeys("y")
	second.WaitForText("answer-one", "This is a copy")
}

func TestForkIncludesOnlyEarlierCompactions(t *testing.T) {
	t.Parallel()
	tooLong := testenv.Reply{Status: 400, Text: "prompt is too long: 210000 tokens > 200000 maximum"}
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("TodoWrite", `{"todos":[{"content":"a model's card","status":"pending"}]}`),
		textReply(strings.Repeat("old-answer ", 500)),
		tooLong,
		textReply("after-overflow"),
		textReply("third-answer"),
	)
	env.Model.AllowBranching.Store(true)
	env.WriteFile("AGENTS.md", "The project's rule.")
	env.RunHeadless("first-prompt")
	if output := env.RunHeadless("--continue", "second-prompt"); !strings.Contains(output, "compacted the context") {
		t.Errorf("the compaction was not reported:\n%s", output)
	}
	env.Model.AssertRequestContains(t, "THE SUMMARY", "second-prompt", "The project's rule.", "a model's card")
	env.Model.AssertRequestOmits(t, "old-answer", "first-prompt")
	env.RunHeadless("--continue", "third-prompt")
	if output := env.RunHeadless(
		"--continue",
		"/context",
	) + env.RunHeadless(
		"--continue",
		"/fork",
	); !strings.Contains(output, "Summary of earlier work") ||
		!strings.Contains(output, "1. first-prompt\n2. second") {
		t.Errorf("/context and /fork say:\n%s", output)
	}

	source := env.SessionIDs()[0]
	forkAt := func(n string) {
		words := strings.Fields(env.RunHeadless("--resume", source, "/fork "+n))
		env.RunHeadless("--resume", strings.TrimSuffix(words[len(words)-1], "."), "in the fork")
	}
	forkAt("3")
	env.Model.AssertRequestContains(t, "THE SUMMARY", "after-overflow")
	env.Model.AssertRequestOmits(t, "old-answer", "third-prompt")
	forkAt("2")
	env.Model.AssertRequestContains(t, "old-answer")
	env.Model.AssertRequestOmits(t, "THE SUMMARY", "second-prompt")
}

func TestIneffectiveCompactionFailsTurn(t *testing.T) {
	t.Parallel()
	tooLong := testenv.Reply{Status: 400, Text: "prompt is too long: 210000 tokens > 200000 maximum"}
	env := newTestEnv(
		t,
		"weft",
		append([]testenv.Reply{textReply(strings.Repeat("answer ", 500))}, slices.Repeat([]testenv.Reply{tooLong}, 10)...)...)
	env.Model.AllowBranching.Store(true)
	env.RunHeadless("first")
	output, err := env.NewCommand("-p", "--continue", "second").CombinedOutput()
	if err == nil || !bytes.Contains(output, []byte("instructions and tools take about")) || env.Model.RequestCount() > 3 {
		t.Errorf("weft exited with %v after %d requests:\n%s", err, env.Model.RequestCount(), output)
	}
}

func TestForkSessionFlagWorksWithoutForkPlugin(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteConfig(`plugins.disabled = ["weft.fork"]`)
	env.RunHeadless("first")
	env.RunHeadless("--continue", "--fork-session", "second")
	if output, err := env.NewCommand("-p", "--continue", "/clone").CombinedOutput(); err == nil || len(env.SessionIDs()) != 2 {
		t.Errorf("/clone gave %v: %s", err, output)
	}
}

func TestSessionsResumeAfterRandomKills(t *testing.T) {
	t.Parallel()
	var replies []testenv.Reply
	for i := range 200 {
		replies = append(
			replies,
			toolCallReply("Bash", fmt.Sprintf(`{"command":"echo %d | tee file"}`, i)),
			toolCallReply("Read", `{"file_path":"file"}`),
			textReply("done"),
		)
	}
	env := newTestEnv(t, "weft", replies...)
	env.Model.AllowBranching.Store(true)
	run := func(prompt string) *exec.Cmd {
		return env.NewCommand("-p", "--continue", "--allowed-tools=Bash", prompt)
	}
	requireNoError(t, run("start").Run())

	// Each prompt is first timed without a kill, so that the kills cover its duration on any machine.
	random := rand.New(rand.NewPCG(1, 2))
	for _, prompt := range []string{"work", "/fork 1", "/clone", "work", "/compact"} {
		startTime := time.Now()
		requireNoError(t, run(prompt).Run())
		elapsed := time.Since(startTime)
		requireNoError(t, run("more").Run())
		for range 8 {
			cmd := run(prompt)
			requireNoError(t, cmd.Start())
			kill := time.AfterFunc(time.Duration((0.4+0.6*random.Float64())*float64(elapsed)), func() { _ = cmd.Process.Kill() })
			_ = cmd.Wait()
			kill.Stop()
		}
		requireNoError(t, run("more").Run())
	}
	for _, id := range env.SessionIDs() {
		if output := env.RunHeadless("--resume", id, "--allowed-tools=Bash", "go on"); !strings.Contains(output, "done") {
			t.Errorf("the session %s answers:\n%s", id, output)
		}
	}
}

func TestForkAtQueuedPromptCanUndoPreviousTurn(t *testing.T) {
	t.Parallel()
	pending := testenv.Reply{Text: "answer-one", Deltas: make(chan string)}
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command":"echo spoiled > a.txt"}`), pending, textReply("answer-two"))
	env.Model.AllowBranching.Store(true)
	env.WriteFile("a.txt", "committed\n")
	env.CommitAll()
	term := env.OpenTUI("--allowed-tools=Bash", "first")
	term.WaitForText("answer-one")
	term.SubmitLine("two")
	term.SubmitLine("/rename Queued")
	term.WaitForText("Renamed")
	close(pending.Deltas)
	term.WaitForTurnEnd("answer-two")
	term.SubmitLine("/fork 2")
	term.WaitForText("Forked from", "› two")
	term.TypeKeys("\x7f\x7f\x7f")
	term.SubmitLine("/undo")
	term.ConfirmDialog("Undo the last turn")
	term.WaitForText("1 file restored")
	env.AssertFiles(map[string]string{"a.txt": "committed\n"})
}

func TestForkInheritsCurrentPermissionMode(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("answer-one"), textReply("answer-two"), textReply("answer-three"))
	env.Model.AllowBranching.Store(true)
	term := env.OpenTUI("--permission-mode", "acceptEdits", "first")
	term.WaitForTurnEnd("answer-one")
	term.SubmitLine("second")
	term.WaitForTurnEnd("answer-two")
	source := env.SessionIDs()[0]
	term.SubmitLine("/mode plan")
	term.WaitForText("plan mode")
	term.SubmitLine("/fork 2")
	term.WaitForText("Forked from", "plan mode")
	term.Kill()

	// This fork is opened by a process that never had its source open.
	words := strings.Fields(env.RunHeadless("--resume", source, "/fork 2"))
	env.OpenTUI("--resume", strings.TrimSuffix(words[len(words)-1], ".")).WaitForText("Forked from", "plan mode")
}
