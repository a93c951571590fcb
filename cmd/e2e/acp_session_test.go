package e2e

import (
	"slices"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"
)

func TestACPResumeDoesNotReplayHistory(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", textReply("add a quince"))
	env.RunHeadless("make jam")
	editor := env.startACPClient()
	editor.sessionID = env.SessionIDs()[0]
	editor.assertField(editor.callMethod("session/resume", `"mcpServers":[]`), "result.modes.currentModeId", "default")
	editor.sendPrompt("go on")
	editor.assertStopReason("end_turn")
	env.Model.AssertRequestContains(t, "add a quince", "go on")
	if strings.Contains(strings.Join(editor.updates, ""), "add a quince") {
		t.Errorf("session/resume replayed the history: %v", editor.updates)
	}
}

func TestACPReportsStopReason(t *testing.T) {
	t.Parallel()
	truncated := testenv.Reply{Text: "and so on", StopReason: "max_tokens"}
	editor := newTestEnv(
		t,
		"weft",
		slices.Concat(
			[]testenv.Reply{truncated, textReply("the rest"), truncated, truncated, truncated},
			[]testenv.Reply{{Text: "no", StopReason: "refusal"}, {StopReason: "refusal"}},
		)...).startACPClient().newSession(
		"",
	)
	for _, reason := range []string{"end_turn", "max_tokens", "refusal", "refusal", "end_turn"} {
		editor.sendPrompt("go")
		editor.assertStopReason(reason)
	}
}

func TestACPForwardsSubagentPermissionRequest(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Agent", `{"description":"make it","prompt":"make the file"}`),
		toolCallReply("Bash", `{"command":"echo made >file"}`),
	)
	env.Model.AllowBranching.Store(true)
	editor := env.startACPClient().newSession("")
	editor.sendPrompt("delegate")
	call := editor.selectPermissionOption("once").Get("toolCall")
	assertContains(t, call.Raw, "make it", "echo made")
	editor.assertStopReason("end_turn")
	editor.assertUpdatesInOrder(call.Get("toolCallId").Raw, `"status":"completed","toolCallId":`+call.Get("toolCallId").Raw)
	env.AssertFiles(map[string]string{"file": "made\n"})
}

const workingDirMCPServer = `import json, os, sys

results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}},
    "tools/list": {"tools": [{"name": "where", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": " ".join([os.path.basename(os.getcwd()), os.environ["WORD"], sys.argv[1]])}]},
}
for call in map(json.loads, sys.stdin):
    if "id" in call:
        method = call["method"]
        answer = {"result": results[method]} if method in results else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
`

func TestACPStartsStdioMCPServerWithoutExpansion(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("mcp__ide__where", `{}`))
	env.WriteFile("server.py", workingDirMCPServer)
	editor := env.startACPClient().newSession(
		`{"name":"ide","command":"python3","args":["server.py","two words"],"env":[{"name":"WORD","value":"pa${ss}word"}]}`,
	)
	editor.sendPrompt("where?")
	editor.selectPermissionOption("once")
	editor.assertStopReason("end_turn")
	env.Model.AssertRequestContains(t, "project pa${ss}word two words")
}
