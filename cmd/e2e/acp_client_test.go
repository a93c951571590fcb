package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"weft/cmd/internal/testenv"

	"github.com/tidwall/gjson"
)

// An acpClient acts as the editor that is connected to "weft acp".
type acpClient struct {
	*testEnv
	cmd       *exec.Cmd
	stdin     io.WriteCloser
	stdout    *bufio.Reader
	lastID    int
	sessionID string
	updates   []string // the JSON of each session update received
}

func (env *testEnv) startACPClient() *acpClient {
	env.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*testenv.WaitTimeout)
	editor := &acpClient{testEnv: env, cmd: exec.CommandContext(ctx, env.Program, "acp")}
	editor.cmd.Dir, editor.cmd.Env = env.HomeDir, env.Vars
	editor.cmd.Stderr = env.t.Output()
	var err error
	editor.stdin, err = editor.cmd.StdinPipe()
	requireNoError(env.t, err)
	output, err := editor.cmd.StdoutPipe()
	requireNoError(env.t, err)
	editor.stdout = bufio.NewReader(output)
	requireNoError(env.t, editor.cmd.Start())
	env.t.Cleanup(func() {
		_, _ = editor.stdin.Close(), editor.cmd.Wait() // the test may have done both
		cancel()
	})
	editor.assertField(editor.callMethod("initialize", `"protocolVersion":1`), "result.protocolVersion", "1")
	return editor
}

func (editor *acpClient) sendMessage(format string, args ...any) {
	editor.t.Helper()
	_, err := fmt.Fprintf(editor.stdin, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	requireNoError(editor.t, err)
}

func (editor *acpClient) sendRequest(method, params string) {
	editor.t.Helper()
	editor.lastID++
	editor.sendMessage(
		`"id":%d,"method":%q,"params":{"sessionId":%q,"cwd":%q,%s}`,
		editor.lastID,
		method,
		editor.sessionID,
		editor.ProjectDir,
		params,
	)
}

// readUntil returns the first message that contains text, and records the updates that it reads.
func (editor *acpClient) readUntil(text string) gjson.Result {
	editor.t.Helper()
	for {
		line, err := editor.stdout.ReadString('\n')
		if err != nil || !gjson.Valid(line) {
			editor.t.Fatalf("waiting for %s, read %q, %v, after:\n%s", text, line, err, strings.Join(editor.updates, "\n"))
		}
		if update := gjson.Get(line, "params.update"); update.Exists() {
			editor.updates = append(editor.updates, update.Raw)
		}
		if strings.Contains(line, text) {
			return gjson.Parse(line)
		}
	}
}

func (editor *acpClient) readResponse() gjson.Result {
	editor.t.Helper()
	for {
		if message := editor.readUntil(`"id":`); !message.Get("method").Exists() && message.Get("id").Int() == int64(editor.lastID) {
			return message
		}
	}
}

func (editor *acpClient) callMethod(method, params string) gjson.Result {
	editor.t.Helper()
	editor.sendRequest(method, params)
	return editor.readResponse()
}

func (editor *acpClient) newSession(servers string) *acpClient {
	editor.t.Helper()
	editor.sessionID = editor.callMethod("session/new", `"mcpServers":[`+servers+`]`).Get("result.sessionId").Str
	if editor.sessionID == "" || editor.updates != nil {
		editor.t.Fatalf("the session is %q, and before it came %v", editor.sessionID, editor.updates)
	}
	return editor
}

func (editor *acpClient) sendPrompt(text string) {
	editor.t.Helper()
	editor.sendRequest("session/prompt", fmt.Sprintf(`"prompt":[{"type":"text","text":%q}]`, text))
}

func (editor *acpClient) cancelTurn() {
	editor.sendMessage(`"method":"session/cancel","params":{"sessionId":%q}`, editor.sessionID)
}

func (editor *acpClient) selectPermissionOption(option string) gjson.Result {
	editor.t.Helper()
	message := editor.readUntil("session/request_permission")
	editor.sendMessage(`"id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}`, message.Get("id").Raw, option)
	return message.Get("params")
}

func (editor *acpClient) assertStopReason(reason string) {
	editor.t.Helper()
	editor.assertField(editor.readResponse(), "result.stopReason", reason)
}

func (editor *acpClient) assertField(message gjson.Result, path, expected string) {
	editor.t.Helper()
	if actual := message.Get(path).String(); actual != expected {
		editor.t.Errorf("%s is %q, expected %q, in %s", path, actual, expected, message.Raw)
	}
}

// assertUpdatesInOrder fails the test unless the received updates contain texts in the given order.
func (editor *acpClient) assertUpdatesInOrder(texts ...string) {
	editor.t.Helper()
	rest, found := strings.Join(editor.updates, "\n"), false
	for _, text := range texts {
		_, rest, found = strings.Cut(rest, text)
		if !found {
			editor.t.Fatalf("%s is missing or out of order in:\n%s", text, strings.Join(editor.updates, "\n"))
		}
	}
}

func (editor *acpClient) closeAndWait() {
	editor.t.Helper()
	requireNoError(editor.t, editor.stdin.Close())
	requireNoError(editor.t, editor.cmd.Wait())
}
