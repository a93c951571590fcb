package e2e

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

func TestACPEditsWithPermissionAndReloads(t *testing.T) {
	t.Parallel()
	read := toolCallReply("Read", `{"file_path":"a.txt"}`)
	read.Thinking, read.Text = "pondering", "Looking."
	env := newTestEnv(t, "weft", read, toolCallReply("TodoWrite", `{"todos":[{"content":"mend it","status":"in_progress"}]}`),
		toolCallReply("Edit", `{"file_path":"a.txt","old_string":"old","new_string":"new"}`))
	const head = "1\r\n2\r\n3\r\n4\r\n5\r\n"
	env.WriteFile("a.txt", head+"old")
	editor := env.startACPClient().newSession("")
	editor.sendPrompt("mend a.txt")
	permissionRequest := editor.selectPermissionOption("once")
	editor.assertField(permissionRequest, "options.#.kind", `["allow_once","allow_always","allow_always","reject_once"]`)
	editor.assertField(permissionRequest, `toolCall.content.#(type=="diff").oldText`, head+"old")
	editor.assertField(permissionRequest, `toolCall.content.#(type=="diff").newText`, head+"new")
	editor.assertStopReason("end_turn")
	editor.assertUpdatesInOrder(
		"available_commands_update",
		"pondering",
		"Looking.",
		`"kind":"read"`,
		`"completed"`,
		`"kind":"edit"`,
		`"oldText":"1\r\n`,
		"ALL DONE",
	)
	editor.assertUpdatesInOrder(`"entries":[{"content":"mend it","priority":"medium","status":"in_progress"}]`)
	editor.assertUpdatesInOrder(`"used":20100`)
	env.AssertFiles(map[string]string{"a.txt": head + "new"})
	editor.closeAndWait()

	secondEditor := env.startACPClient()
	secondEditor.assertField(
		secondEditor.callMethod("session/list", `"cursor":null`),
		"result.sessions.#.sessionId",
		`["`+editor.sessionID+`"]`,
	)
	secondEditor.sessionID = editor.sessionID
	for range 2 { // The second load finds the session already open.
		secondEditor.updates = nil
		secondEditor.assertField(secondEditor.callMethod("session/load", `"mcpServers":[]`), "result.modes.currentModeId", "default")
		secondEditor.assertUpdatesInOrder(
			`"text":"mend a.txt","type":"text"},"sessionUpdate":"user_message_chunk"`,
			"pondering",
			"Looking.",
			`"newText":"3\n4\n5\nnew\n"`,
			"ALL DONE",
			`"plan"`,
		)
	}
	secondEditor.sendPrompt("go on")
	secondEditor.assertStopReason("end_turn")
	env.Model.AssertRequestContains(t, "mend a.txt", "go on")
	secondEditor.assertField(secondEditor.callMethod("session/close", `"_meta":{}`), "result", "{}")
	env.RunHeadless("--resume", editor.sessionID, "it is free again")
}

func TestACPCancelStopsTurn(t *testing.T) {
	t.Parallel()
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Bash", `{"command":"touch no"}`),
		toolCallReply("Bash", `{"command":"echo li''ve; echo $$ >pid; exec sleep 100"}`),
		testenv.Reply{Text: "never ending", Deltas: make(chan string)},
	)
	editor := env.startACPClient().newSession("")
	editor.sendPrompt("at a card")
	stale := editor.readUntil("session/request_permission")
	editor.cancelTurn()
	editor.assertStopReason("cancelled")
	editor.assertUpdatesInOrder(`"status":"failed"`)

	editor.sendPrompt("in a command")
	permissionRequest := editor.readUntil("session/request_permission")
	editor.sendMessage(`"id":%s,"result":{"outcome":{"outcome":"cancelled"}}`, stale.Get("id").Raw)
	editor.sendMessage(`"id":%s,"result":{"outcome":{"outcome":"selected","optionId":"once"}}`, permissionRequest.Get("id").Raw)
	editor.readUntil(`\nlive`)
	pid := env.waitForCommandPID()
	editor.cancelTurn()
	editor.assertStopReason("cancelled")
	if syscall.Kill(pid, 0) == nil {
		t.Error("the command still runs")
	}

	editor.sendPrompt("at once")
	editor.cancelTurn()
	editor.assertStopReason("cancelled")
}

func TestACPExitsWhenStdinCloses(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft", toolCallReply("Bash", sleepCommandInput))
	editor := env.startACPClient().newSession("")
	editor.sendPrompt("wait")
	editor.selectPermissionOption("once")
	pid := env.waitForCommandPID()
	editor.closeAndWait()
	if syscall.Kill(pid, 0) == nil || !strings.Contains(env.ReadJournal(), `"interrupted"`) {
		t.Errorf("the turn did not end:\n%s", env.ReadJournal())
	}
}

func TestACPAppliesSelectedOptions(t *testing.T) {
	t.Parallel()
	touch := toolCallReply("Bash", `{"command":"touch yes"}`)
	env := newTestEnv(
		t,
		"weft",
		toolCallReply("Bash", `{"command":"touch no"}`),
		toolCallReply("Bash", `{"command":"touch odd"}`),
		touch,
		touch,
		toolCallReply("AskUserQuestion", `{"questions":[{"question":"Which?","header":"Pick","multiSelect":false,`+
			`"options":[{"label":"red","description":"warm"},{"label":"blue","description":"cold"}]}]}`),
	)
	editor := env.startACPClient().newSession("")
	editor.sendPrompt("go")
	editor.selectPermissionOption("no")
	editor.selectPermissionOption("not offered")
	editor.assertField(editor.selectPermissionOption("always"), "options.1.name", "Allow Bash(touch yes) for the rest of this session")
	editor.assertField(editor.selectPermissionOption("2"), "options.#.name", `["red: warm","blue: cold","skip"]`)
	editor.assertStopReason("end_turn")
	editor.assertUpdatesInOrder("not one of the options")
	if n := strings.Count(env.Model.LastRequest(), "declined this call"); n != 2 {
		t.Errorf("%d calls were declined", n)
	}
}

func TestACPSetsModesAndRunsCommands(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteFile("../.claude/commands/greet.md", "Say hello to $ARGUMENTS")
	editor := env.startACPClient().newSession("")
	editor.assertField(editor.callMethod("session/set_mode", `"modeId":"plan"`), "result", "{}")
	editor.assertField(editor.callMethod("session/set_mode", `"modeId":"bypassPermissions"`), "error.code", "-32603")
	for _, line := range []string{"/mode acceptEdits", "/board add milk", "/greet Ada"} {
		editor.sendPrompt(line)
		editor.assertStopReason("end_turn")
	}
	editor.assertUpdatesInOrder(
		`"name":"mode"`,
		`"currentModeId":"plan"`,
		`"currentModeId":"acceptEdits"`,
		`"content":"milk"`,
		"ALL DONE",
	)
	env.Model.AssertRequestContains(t, "Say hello to Ada")
}

func TestACPSendsResourcesAndUsesClientMCPServers(t *testing.T) {
	t.Parallel()
	tools := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		_, _ = body.ReadFrom(r.Body)
		id := gjson.Get(body.String(), "id")
		result := map[string]string{
			"initialize": `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"x","version":"1"}}`,
			"tools/list": `"result":{"tools":[{"name":"` + r.Header.Get("X-Tool") + `","inputSchema":{"type":"object"}}]}`,
		}[gjson.Get(body.String(), "method").Str]
		if !id.Exists() {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, id.Raw, cmp.Or(result, `"error":{"code":-32601,"message":"unknown"}`))
	}))
	t.Cleanup(tools.Close)
	env := newTestEnv(t, "weft")
	env.WriteFile("a b.txt", "LINKED TEXT")
	env.WriteFile("other.txt", "NOT ASKED FOR")
	var pngData bytes.Buffer
	requireNoError(t, png.Encode(&pngData, image.NewGray(image.Rect(0, 0, 8, 8))))
	editor := env.startACPClient().newSession(
		fmt.Sprintf(`{"name":"bad"},{"type":"http","name":"ide","url":%q,"headers":[{"name":"X-Tool","value":"peek"}]}`, tools.URL),
	)
	editor.sendRequest(
		"session/prompt",
		fmt.Sprintf(`"prompt":[{"type":"text","text":"see"},{"type":"resource_link","name":"a","uri":"file://%s/a%%20b.txt"},`+
			`{"type":"resource","resource":{"uri":"file:///unsaved","text":"EMBEDDED @other.txt"}},{"type":"image","mimeType":"image/png","data":%q}]`,
			env.ProjectDir, base64.StdEncoding.EncodeToString(pngData.Bytes())),
	)
	editor.assertStopReason("end_turn")
	editor.assertUpdatesInOrder(`MCP server \"bad\" was skipped`)
	env.Model.AssertRequestContains(t, "LINKED TEXT", "EMBEDDED", "image/png", "mcp__ide__peek")
	if strings.Contains(env.Model.LastRequest(), "NOT ASKED FOR") {
		t.Error("embedded text attached a file")
	}
}

func TestACPRejectsInvalidRequests(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.Vars = slices.DeleteFunc(env.Vars, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_") })
	editor := env.startACPClient().newSession("")
	_, err := fmt.Fprintln(editor.stdin, "not JSON")
	requireNoError(t, err)
	for _, testCase := range []struct{ method, params, code, says string }{
		{"session/prompt", `"prompt":[{"type":"text","text":"hi"}]`, "-32000", "ANTHROPIC_API_KEY"},
		{"session/prompt", `"prompt":[]`, "-32602", "empty"},
		{"session/prompt", `"prompt":3`, "-32602", "parameters"},
		{"session/prompt", `"prompt":[{"type":"audio"}]`, "-32602", "audio"},
		{"session/prompt", `"sessionId":"nope"`, "-32002", "not open"},
		{"session/load", `"sessionId":"nope"`, "-32002", "nope"},
		{"session/new", `"cwd":"relative"`, "-32602", "absolute"},
		{"session/list", `"cursor":"x"`, "-32602", "cursor"},
		{"session/dance", `"x":1`, "-32601", "session/dance"},
	} {
		actual := editor.callMethod(testCase.method, testCase.params).Get("error")
		if actual.Get("code").Raw != testCase.code || !strings.Contains(actual.Get("message").Str, testCase.says) {
			t.Errorf("%s %s: %s", testCase.method, testCase.params, actual.Raw)
		}
	}
}
