package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResumeSearchesTitlesAndContent(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		term := newTestEnv(t, program, textReply("add a quince"), textReply("add a damson")).OpenTUI()
		term.SubmitLine("make jam")
		term.WaitForTurnEnd("add a quince")
		term.SubmitLine("/rename Autumn preserves")
		term.WaitForText("Renamed")
		term.SubmitLine("/new")
		term.WaitForTextGone("add a quince")
		term.SubmitLine("make cheese")
		term.WaitForTurnEnd("add a damson")

		term.SubmitLine("/resume")
		term.WaitForText("Resume a session", "Autumn preserves", "› make jam")
		term.SubmitLine("autumn")
		term.WaitForTextGone("Resume a session")
		term.WaitForText("add a quince")

		term.SubmitLine("/resume")
		term.WaitForText("Resume a session")
		term.SubmitLine("\tDAMSON")
		term.WaitForText("Sessions with “DAMSON”", "1/1")
		term.SubmitLine("")
		term.WaitForTextGone("Sessions with")
		term.WaitForText("add a damson")
	})
}

func TestTreeSwitchesToParentSession(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, textReply("add a quince"), textReply("add a damson"))
		term := env.OpenTUI()
		term.SubmitLine("make jam")
		term.WaitForTurnEnd("add a quince")
		term.Kill()

		term = env.OpenTUI("--continue", "--fork-session")
		term.SubmitLine("make it darker")
		term.WaitForTurnEnd("add a damson")
		term.SubmitLine("/tree")
		term.WaitForText("Ancestors and forks", "2 prompts")
		term.TypeKeys("k")
		term.WaitForText("1 prompt")
		term.SubmitLine("")
		term.WaitForTextGone("Ancestors and forks")
		term.WaitForText("add a quince")
		term.WaitForTextGone("add a damson")
	})
}

func TestSessionDeleteConfirmsOnTerminal(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	const journal = "../.local/share/weft/sessions/jam/journal.jsonl"
	env.WriteFile(journal, `{"version":1}`+"\n"+`{"seq":1,"title":{"text":"Autumn"}}`+"\n")
	for _, answer := range []string{"", "y"} {
		term := env.StartOnPTY(env.Program, "session", "delete", "jam")
		term.WaitForText("jam (Autumn) for good? [y/N]")
		term.SubmitLine(answer)
		status := term.WaitForExit()
		if _, err := os.Stat(filepath.Join(env.ProjectDir, journal)); (err != nil) != (answer == "y") || (status == 0) != (answer == "y") {
			t.Errorf("after %q the status is %d, and the journal: %v", answer, status, err)
		}
	}
}

func TestRewindResetsAutomaticTitle(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("answer-one"), textReply("answer-two"))
	env.Model.AllowBranching.Store(true)
	term := env.OpenTUI("secret")
	term.WaitForTurnEnd("answer-one")
	term.SubmitLine("/rewind 1")
	term.ConfirmDialog("Go back to before")
	term.WaitForTextGone("answer-one")
	term.WaitForText("Rewind to before", "› secret")
	term.SubmitLine(strings.Repeat("\x7f", len("secret")) + "afresh")
	term.WaitForTurnEnd("answer-two")
	term.TypeKeys("\x04")
	term.WaitForExit()
	if output, err := env.NewCommand("session", "list").Output(); err != nil || !strings.HasSuffix(string(output), "  afresh\n") {
		t.Errorf("the list is %q: %v", output, err)
	}
}
