package host_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

// newShellPlugin returns the files of a plugin with a command and a context contributor. script may call the
// shell functions greet, which answers the handshake, and answer, which answers one request.
func newShellPlugin(id, script string) map[string]string {
	return map[string]string{
		protocol.ManifestName: fmt.Sprintf("id = %q\nsdk = '^0.1'\nprotocol = 1\ncommand = ['sh', 'main.sh']\n", id) +
			"start_timeout_ms = 1000\ntimeout_ms = 500\n" +
			"[[commands]]\nname = 'ping'\n[[contexts]]\nid = 'c'\nplacement = 'round'\n",
		"main.sh": `answer() { read -r line || exit 0; id=${line#*\"id\":}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%[,\}]*},\"result\":$1}"; }
greet() { answer '{"protocol":1}'; }
` + script,
	}
}

func TestProcessFailureIsReportedOnceAndIsolated(t *testing.T) {
	for script, expected := range map[string]string{
		"exec no-such-program":                          "not found",
		"echo fatal error >&2; exit 3":                  "exit status 3\n  fatal error",
		"exec sleep 600":                                "did not answer the handshake",
		"greet; exec sleep 600":                         "silent for 500ms",
		`answer '{"protocol":2}'; cat`:                  "speaks protocol 2",
		"greet; read -r line; echo crashed >&2; exit 1": "crashed",
		"greet; exec yes spam":                          "non-protocol text",
		// This one exceeds the rate limit or, on a slow machine, the timeout.
		`greet; exec yes '{"jsonrpc":"2.0","method":"x"}'`: "test.faulty failed",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			fixture := newHostFixture(t).installPlugin("test.faulty", newShellPlugin("test.faulty", script)).startHost()
			for range 3 {
				if end := fixture.runTurn("go"); end.Outcome != sdk.TurnDone {
					t.Fatalf("the turn ended as %+v", end)
				}
			}
			if _, err := fixture.runCommand("/ping"); !errors.Is(err, sdk.ErrReported) {
				t.Errorf("/ping returned %v", err)
			}
			assertContainsInOrder(t, fixture.notificationText(), "test.faulty", expected)
			if strings.Count(fixture.notificationText(), "test.faulty failed") != 1 {
				t.Errorf("expected exactly one notification:\n%s", fixture.notificationText())
			}
		})
	}
}

func TestProcessStartsLazilyRestartsAndStopsChildren(t *testing.T) {
	fixture := newHostFixture(t).installPlugin("test.lazy", newShellPlugin("test.lazy", `
		echo non-protocol line; trap '' TERM; sleep 600 & echo $! > child
		greet; [ -e crashed ] || { touch crashed; read -r line; exit 1; }
		answer '{"message":"pong"}'; wait`)).startHost()
	childPIDFile := filepath.Join(fixture.configDir, "plugins/test.lazy/child")
	if _, err := os.Stat(childPIDFile); err == nil {
		t.Error("process started before its first use")
	}
	if _, err := fixture.runCommand("/ping"); err == nil {
		t.Error("command succeeded although the process crashed")
	}
	fixture.expectCommandMessage("/ping", "pong")
	text, _ := os.ReadFile(childPIDFile)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	fixture.requireNoError(err)
	fixture.close()
	for syscall.Kill(pid, 0) == nil && t.Context().Err() == nil {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); strings.Contains(string(stat), ") Z") {
			break
		}
	}
}

func TestPluginsChangeWithoutARestart(t *testing.T) {
	newReplyingPlugin := func(text string) map[string]string {
		return newShellPlugin("test.live", `greet; while :; do answer '{"message":"`+text+`"}'; done`)
	}
	var host sdk.Host
	fixture := newHostFixture(t).installPlugin("test.live", newReplyingPlugin("one"))
	fixture.installPlugin("test.live-copy", newReplyingPlugin("test.live-copy"))
	fixture.installPlugin("unparsable", map[string]string{protocol.ManifestName: "id = ["})
	fixture.flags = nil
	fixture.startHost(newHostCapturePlugin(&host))
	assertContainsInOrder(t, fixture.notificationText(), "test.live-copy", "has the same id", "unparsable", "line 1")
	plugins, err := sdk.PluginsService.Lookup(host)
	fixture.requireNoError(err)
	if _, err := fixture.runCommand("/ping"); !errors.Is(err, sdk.ErrNotFound) ||
		plugins.Check(t.Context(), "test.live") != nil || plugins.Check(t.Context(), "unparsable") == nil {
		t.Fatalf("disabled plugin: command returned %v, or Check returned the wrong result", err)
	}
	expectState := func(expected sdk.PluginState) func(sdk.PluginStatus, error) {
		return func(actual sdk.PluginStatus, err error) {
			t.Helper()
			if err != nil || actual.State != expected {
				t.Fatalf("got %+v, %v; expected %s", actual, err, expected)
			}
		}
	}
	expectState(sdk.PluginLoaded)(plugins.SetEnabled(t.Context(), "TEST.live", true))
	fixture.expectCommandMessage("/ping", "one")
	fixture.installPlugin("test.live", newReplyingPlugin("two"))
	expectState(sdk.PluginLoaded)(plugins.Reload(t.Context(), "test.live"))
	fixture.expectCommandMessage("/ping", "two")
	expectState(sdk.PluginDisabled)(plugins.SetEnabled(t.Context(), "test.live", false))
	if menu, _ := fixture.client.Menu(t.Context()); slices.ContainsFunc(menu.Commands,
		func(c sdk.CommandSpec) bool { return c.Name == "ping" }) {
		t.Error("command remains after its plugin was disabled")
	}
	// The store remains loaded, because the session depends on it.
	expectState(sdk.PluginLoaded)(plugins.SetEnabled(t.Context(), "test.base", false))
}

func TestMalformedNotificationIsReportedOnce(t *testing.T) {
	fixture := newHostFixture(t).installPlugin("test.malformed", newShellPlugin("test.malformed", `greet
		echo '{"jsonrpc":"2.0","method":"session/extend","params":{"view":{"panel":{"note":1}}}}'
		echo '{"jsonrpc":"2.0","method":"session/panel"}'
		while :; do answer '{"message":"pong"}'; done`)).startHost()
	fixture.expectCommandMessage("/ping", "pong")
	fixture.runTurn("go")
	assertContainsInOrder(t, fixture.notificationText(), "test.malformed", "session/extend", "panel.note")
	if strings.Count(fixture.notificationText(), "cannot use") != 1 {
		t.Errorf("expected exactly one notification:\n%s", fixture.notificationText())
	}
}
