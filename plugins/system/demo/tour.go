package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/kernel/sdk"
)

const wordInterval = 25 * time.Millisecond

// A tourReply is one scripted reply: text and an optional tool call.
type tourReply struct{ text, tool, input string }

func formatTodos(first, second, third string) string {
	return fmt.Sprintf(`{"todos":[{"content":"Watch a plugin draw","status":%q},{"content":"Approve a command","status":%q},`+
		`{"content":"Try the board yourself","status":%q}]}`, first, second, third)
}

func tourReplies() []tourReply {
	return []tourReply{
		{
			"This is a **scripted tour**. No model is answering, and none of your files will change.\n\n" +
				"A model plans longer work on a board that you share with it.",
			"TodoWrite", formatTodos("in_progress", "pending", "pending"),
		},
		{"A plugin draws in three places: a live line above the composer, a panel, and a block right here.", toolName, "{}"},
		{"", "TodoWrite", formatTodos("completed", "in_progress", "pending")},
		{
			"A command waits for your approval, and then runs in a real terminal. This one only prints. Press `y` to let it.",
			"Bash", `{"command":"for step in warp weft weave; do tput setaf 2; printf ok; tput sgr0; echo \"  $step\"; sleep 0.4; done"}`,
		},
		{"", "TodoWrite", formatTodos("completed", "completed", "in_progress")},
		{text: "## Your turn\n\n- `/board` opens the board\n- `/theme` changes the colors\n- Ctrl+P lists every command\n\n" +
			"To work with a real model, quit with Ctrl+C twice and set a key:\n\n```sh\nexport ANTHROPIC_API_KEY=\"sk-ant-…\"\nweft\n```"},
	}
}

func newTourProvider() sdk.Provider {
	return sdk.Provider{
		ID:           "demo",
		Family:       "demo",
		DefaultModel: "tour",
		Stream:       streamTourReply,
		Model: func(id string) (sdk.Model, error) {
			if id != "tour" {
				return sdk.Model{}, fmt.Errorf("the demo has no model %q, only demo/tour", id)
			}
			return sdk.Model{}, nil
		},
	}
}

func notifyTourSession(s sdk.Session, isOpen bool) {
	if state, err := s.State(); isOpen && err == nil && state.Config.Model == "demo/tour" {
		s.Notify(
			sdk.Notification{Level: sdk.LevelInfo, Text: "demo/tour is a script, not a model.", Hint: "send any message to start the tour"},
		)
	}
}

// streamTourReply streams the reply that follows the last completed one in req, and starts over after
// the final reply. It skips replies whose tool is disabled.
func streamTourReply(ctx context.Context, req sdk.Request, out sdk.Stream) (reply sdk.Reply, err error) {
	replies := slices.DeleteFunc(tourReplies(), func(reply tourReply) bool {
		return reply.tool != "" && !slices.ContainsFunc(req.Tools, func(t sdk.ToolSpec) bool { return t.Name == reply.tool })
	})
	completedCount := 0
	for _, m := range req.Messages {
		if m.Role == sdk.RoleAssistant && m.Family == "demo" && isCompleteReply(m, replies[completedCount%len(replies)]) {
			completedCount++
		}
	}
	next := replies[completedCount%len(replies)]
	for word := range strings.SplitAfterSeq(next.text, " ") {
		out.Delta(sdk.Delta{Kind: sdk.BlockText, Text: word})
		if err := sleepContext(ctx, wordInterval); err != nil {
			return reply, err
		}
	}
	reply.Blocks = []sdk.ContentBlock{{Kind: sdk.BlockText, Text: next.text}}
	if next.tool != "" {
		reply.Blocks = append(reply.Blocks, sdk.ContentBlock{Kind: sdk.BlockCall, Tool: next.tool, Input: json.RawMessage(next.input)})
	}
	return reply, nil
}

// isCompleteReply reports whether message contains all of reply, which is false after an interruption.
func isCompleteReply(message sdk.Message, reply tourReply) bool {
	last := message.Blocks[len(message.Blocks)-1]
	return last.Kind == sdk.BlockCall || reply.tool == "" && last.Text == reply.text
}
