package mcp

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestStartupFailureIsExplained(t *testing.T) {
	const otherVersion = `read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"1999-01-01"}}'; cat >/dev/null`
	for name, c := range map[string]struct {
		spec     serverSpec
		expected []string
	}{
		"missing":       {serverSpec{Command: "no-such-server --stdio"}, []string{"is not on the PATH", `go in "args"`}},
		"exits":         {newShellSpec(t, "echo no licence >&2; exit 3"), []string{"exit status 3", "no licence"}},
		"only prints":   {newShellSpec(t, "echo usage: server FILE"), []string{"exit status 0", "usage: server FILE"}},
		"floods":        {newShellSpec(t, "yes"), []string{"floods"}},
		"endless line":  {newShellSpec(t, "cat /dev/zero"), []string{"more than 32 MiB"}},
		"other version": {newShellSpec(t, otherVersion), []string{"1999-01-01"}},
		"hangs":         {serverSpec{Command: "sleep", Args: []scalarString{"600"}, StartupTimeout: 50}, []string{"did not connect within 50ms"}},
		"leaks its key": {serverSpec{Command: "sh", Args: []scalarString{"-c", "echo bad $API_KEY >&2"}, Env: map[string]scalarString{"API_KEY": "sk-123456789"}}, []string{"bad [redacted]", "!sk-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := loadPlugin(t, withServer(c.spec))
			assertError(t, h.discoverTools(t.Context()), c.expected...)
			assertEqual(t, h.notificationTexts())
		})
	}
}

func TestStdioSkipsNonProtocolOutput(t *testing.T) {
	h := connectToSpec(t, newShellSpec(t, `echo Starting up; echo '{"level":"info"}'; exec "$0"`))
	assertEqual(t, h.listToolNames(), "mcp__s__crash", "mcp__s__env")
	assertEqual(t, h.notificationTexts(), `MCP server s: server prints non-protocol text on standard output: "Starting up"`)
}

func TestSlowServerJoinsLaterTurn(t *testing.T) {
	h := loadPlugin(t, withServer(newShellSpec(t, `read l < gate; exec "$0"`)))
	fifoPath := h.Workspace.Abs("gate")
	requireNoError(t, syscall.Mkfifo(fifoPath, 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assertError(t, h.discoverTools(ctx), "did not answer", "later turn")
	requireNoError(t, h.plugin.afterTurn(t.Context(), h.Session, sdk.TurnEnd{}))
	assertError(t, h.discoverTools(t.Context()), "did not answer") // returns although the context has no deadline

	requireNoError(t, os.WriteFile(fifoPath, []byte("\n"), 0o600))
	// A new revision ends the tool catalog's backoff.
	h.waitUntil(func() bool { return h.plugin.listContributions().Discoveries[0].Revision > 0 })
	assertEqual(t, h.listToolNames(), "mcp__s__crash", "mcp__s__env")
}

func TestCrashedServerRestartsOnNextCall(t *testing.T) {
	h := connectToSpec(t, newShellSpec(t, `exec "$0"`))
	crashed := h.Call("mcp__s__crash", `{}`)
	assertContains(t, crashed.Text, "exit status 7", "out of cheese")
	if !crashed.IsError {
		t.Error("the result of a crash is not an error")
	}
	assertContains(t, h.Call("mcp__s__env", `{}`).Text, "SERVE_MCP=1")
}

func TestRestartsBackOff(t *testing.T) {
	h := loadPlugin(t, withServer(newShellSpec(t, "echo >> starts")))
	s := h.plugin.allServers()[0]
	for range 20 {
		s.backoff.RecordFailure(0)
	}
	for range 5 {
		conn, err := s.getOrStartConnection(0)
		if err == nil {
			err = conn.waitUntilReady(t.Context())
		}
		assertError(t, err, "server exited")
	}
	if starts, _ := os.ReadFile(h.Workspace.Abs("starts")); len(starts) != 1 {
		t.Errorf("the server was started %d times", len(starts))
	}
}

func TestServerReceivesOnlyReferencedSecrets(t *testing.T) {
	s := newShellSpec(t, `exec "$0"`)
	s.Env["GIVEN"], s.Env["USUAL"], s.Env["LOST"] = "${ONE}", "${NONE:-8080}", "${NONE}"
	h := connectToSpec(
		t,
		s,
		sdktest.WithEnv("ONE=1", "TWO=2", "PLAIN=3"),
		func(r *sdk.Registrar) { r.Workspace.SecretVars = []string{"ONE", "TWO"} },
	)
	assertContains(t, h.Call("mcp__s__env", `{}`).Text, "GIVEN=1", "USUAL=8080", "LOST=${NONE}", "PLAIN=3", "!ONE=", "!TWO=")
	assertContains(t, strings.Join(h.notificationTexts(), "\n"), "needs NONE")
}

func TestShutdownKillsServerDescendants(t *testing.T) {
	pipe := t.TempDir() + "/pipe"
	requireNoError(t, syscall.Mkfifo(pipe, 0o600))
	var pipeReader *os.File
	t.Run("a wrapper that never answers", func(t *testing.T) {
		h := loadPlugin(t, withServer(newShellSpec(t, `trap '' TERM; sleep 600 > `+pipe+` & wait`)))
		h.plugin.onSession(h.Session, true)
		var err error
		pipeReader, err = os.Open(pipe)
		requireNoError(t, err)
	})
	defer pipeReader.Close()
	_, err := io.ReadAll(pipeReader) // returns when the last writer has exited
	requireNoError(t, err)
}

func TestStdioParsesResponseAfterUnterminatedLog(t *testing.T) {
	h := connectToSpec(
		t,
		newShellSpec(t, `echo 'got {"jsonrpc":"2.0","id":1,"method":"initialize"}'; printf Starting...; exec "$0"`),
	)
	assertEqual(t, h.listToolNames(), "mcp__s__crash", "mcp__s__env")
	assertContains(t, h.plugin.allServers()[0].log.String(), `got {"jsonrpc"`, "Starting...\n")
}

func TestSlowListingIsReportedAndNotAwaitedAgain(t *testing.T) {
	const handshake = `read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}'`
	h := loadPlugin(t, withServer(newShellSpec(t, `echo indexing; `+handshake+`; cat >/dev/null`)))
	conn, err := h.plugin.allServers()[0].waitForConnection(t.Context())
	requireNoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	assertError(t, h.discoverTools(ctx), "did not list its tools", "indexing")

	conn.tools.items.Store(&[]sdk.Tool{{Spec: sdk.ToolSpec{Name: "late", Schema: []byte("{}")}}})
	conn.listsSlowly.Store(true)
	assertEqual(t, h.listToolNames(), "late")
}

func TestWorktreeUsesMainProjectServers(t *testing.T) {
	var main sdk.Workspace
	h := loadPlugin(t, withFile(t, projectFile, `{"mcpServers": {"trusted": {"command": "./serve"}}}`), func(r *sdk.Registrar) {
		r.Workspace.Trusted = true
		main = r.Workspace
		root := t.TempDir()
		r.Workspace.Root, r.Workspace.Dir, r.Workspace.Main = root, root, &main
	}, withFile(t, projectFile, `{"mcpServers": {"changed": {"command": "./serve"}}}`), withServer(serverSpec{Command: "own"}))
	var actual []string
	for _, s := range h.plugin.allServers() {
		actual = append(actual, s.name, s.resolveWorkDir(""))
	}
	assertEqual(t, actual, "s", h.Workspace.Dir, "trusted", main.Root)
}
