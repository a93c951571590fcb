package e2e

import "testing"

func TestCommandDenyRuleIsCaseInsensitive(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", `{"command": "ls"}`), textReply("finished"))
	env.WriteFile("../.claude/commands/audit.md", "<!-- note -->\n---\ndisallowedTools: bash, Wirte\n---\nAudit.")

	term := env.OpenTUI("/audit")
	term.WaitForTurnEnd("finished")
	term.WaitForText("denies the call", "Wirte names no tool")
}
