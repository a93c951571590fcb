package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTrustPromptAppliesProjectSettings(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "touch made"}`), textReply("all done"))
	env.WriteFile(".weft/config.toml", "theme = 'dark'\n[permissions]\nallow = ['Bash']\n")

	term := env.OpenTUI()
	term.WaitForText("Trust this project?", "permissions.allow = 'Bash'")
	term.PressEscape()
	term.WaitForTextGone("Trust this project?")
	term.Kill()
	if sessions, _ := os.ReadDir(filepath.Join(env.HomeDir, ".local/share/weft/sessions")); len(sessions) > 0 {
		t.Error("the question alone stored a session")
	}

	term = env.OpenTUI("make the file")
	term.WaitForText("y trust it")
	term.WaitForTextGone("wait…")
	term.TypeKeys("y")
	term.WaitForTurnEnd("all done")
	if _, err := os.Stat(filepath.Join(env.ProjectDir, "made")); err != nil || strings.Count(env.ReadJournal(), `"prompt":{"text"`) != 1 {
		t.Errorf("the prompt did not run once under the project's rule: %v", err)
	}
}

func TestTrustDenialPersists(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("all done"))
	env.WriteFile(".weft/config.toml", "[permissions]\nallow = ['Bash']\n")
	term := env.OpenTUI("hello")
	term.WaitForText("d don't ask again")
	term.WaitForTextGone("wait…")
	term.TypeKeys("d")
	term.WaitForTurnEnd("all done")
	term.Kill()
	term = env.OpenTUI("again")
	term.WaitForText("not trusted", "› again")
}

func TestPermissionDenialSendsReasonToModel(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, toolCallReply("Bash", `{"command": "touch made"}`), textReply("understood"))
		term := env.OpenTUI("go")
		term.AnswerPermissionPrompt("w")
		term.WaitForText("Tell the model:")
		term.SubmitLine("name it yam instead")
		term.WaitForTurnEnd("understood")
		env.Model.AssertRequestContains(t, "declined", "name it yam instead")
	})
}

func TestAskUserQuestionReturnsAnswers(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		const options = `"options": [{"label": "Pear", "description": "soft"}, {"label": "Fig"}, {"label": "Plum"}]`
		env := newTestEnv(t, program, toolCallReply("AskUserQuestion", `{"questions": [
			{"question": "Which one?", `+options+`}, {"question": "Which others?", "multiSelect": true, `+options+`}, {"question": "And last?", `+options+`}]}`),
			textReply("noted"))
		term := env.OpenTUI("go")
		for _, question := range [][2]string{{"Which one?", "\x1b[B\r"}, {"Which others?", " 3\r"}, {"And last?", "o3 quinces\r"}} {
			term.WaitForText(question[0], "Pear  soft")
			term.WaitForTextGone("wait…")
			term.TypeKeys(question[1])
		}
		term.WaitForTurnEnd("noted")
		env.Model.AssertRequestContains(t, "answer: Fig", "answer: Pear; Plum", "answer: 3 quinces")
	})
}
