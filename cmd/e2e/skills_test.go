package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommandRulesExpireAfterTurn(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft",
		toolCallReply("Bash", `{"command": "touch first"}`), textReply("shipped"),
		toolCallReply("Bash", `{"command": "touch second"}`), textReply("over"))
	env.WriteFile("../.claude/commands/ship.md", "---\nallowed-tools: Bash(touch *)\n---\nShip $0. !`mkdir $0`")

	term := env.OpenTUI("/ship v1")
	term.WaitForText("Bash in /ship", "mkdir v1")
	term.AnswerPermissionPrompt("y")
	term.WaitForTurnEnd("shipped")
	for _, name := range []string{"v1", "first"} {
		_, err := os.Stat(filepath.Join(env.ProjectDir, name))
		requireNoError(t, err)
	}

	env.WriteFile(".weft/commands/later.md", "---\ndescription: Written meanwhile\n---\nGo on.")
	term.SubmitLine("once more")
	term.WaitForText("y once")
	term.AnswerPermissionPrompt("n")
	term.WaitForTurnEnd("over")
	term.SubmitLine("/skills")
	term.WaitForText("Written meanwhile")
}
