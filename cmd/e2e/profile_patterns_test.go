package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestProfilePatternsRestrictSessionAndSubagents(t *testing.T) {
	buildReplies := func() []testenv.Reply {
		return []testenv.Reply{
			toolCallReply("Bash", `{"command": "git --version"}`),
			toolCallReply("Bash", `{"command": "git --version && touch refused"}`),
			writeFileReply("refused", "x"),
			writeFileReply("docs/allowed", "x"),
			textReply("finished"),
		}
	}
	for name, c := range map[string]struct{ mainProfile, childProfile string }{
		"main session":            {mainProfile: "limited"},
		"sub-agent":               {mainProfile: "general-purpose", childProfile: "limited"},
		"inherited":               {mainProfile: "limited", childProfile: "general-purpose"},
		"inherited in a worktree": {mainProfile: "limited", childProfile: "isolated"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft")
			env.WriteFile(".weft/agents/limited.md", "---\ntools: Agent, bash(git *), Write(docs/**)\n---\nUse git.")
			env.WriteFile(".weft/agents/isolated.md", "---\nisolation: worktree\n---\nWork alone.")
			env.CommitAll()
			model := env.Model
			if c.childProfile == "" {
				model.QueueReplies(buildReplies()...)
			} else {
				model.QueueReplies(agentCallReply("task", c.childProfile), textReply("done"))
				model = env.newSubagentModels(map[string][]testenv.Reply{"task": buildReplies()}).children["task"]
			}
			env.RunHeadless("--agent", c.mainProfile, "--allowed-tools=Bash,Write", "-p", "go")
			model.AssertRequestContains(t, "git version", "must match Bash(git *)", "must match Write(docs/**)", "Created docs/allowed")
			if _, err := os.Stat(filepath.Join(env.ProjectDir, "refused")); err == nil {
				t.Error("a call that matches no pattern ran")
			}
		})
	}
}
