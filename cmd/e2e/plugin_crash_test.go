package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"weft/cmd/internal/testenv"
)

const hangingPluginManifest = `id = "victim"
sdk = "^0.1"
protocol = 1
command = ["sh", "main.sh"]
[[commands]]
name = "victim"
[[screens]]
id = "victim.screen"
[[tools]]
name = "victim_tool"
description = "Waits."
schema = '{"type":"object"}'
[[hooks]]
id = "guard"
points = ["before_tool"]
match = ["Bash"]
[[providers]]
id = "victim"
models = [{ id = "m", context_window = 100000 }]
`

// The plugin's first process starts a child and hangs in its first call after the handshake. Later
// processes respond normally.
const hangingPluginScript = `field() { value=${line#*\"$1\":}; echo "${value%%[,\}]*}"; }
send() { echo "{\"jsonrpc\":\"2.0\",$1}"; }
answer() { send "\"id\":$(field id),\"result\":$1"; }
hang() { [ -e pids ] || { sleep 100 & echo $$ $! >pids; wait; }; }
while read -r line; do
	case $(field method) in
	'"initialize"') answer '{"protocol":1}' ;;
	'"command/run"') answer '{"effects":[{"open_screen":{"id":"victim.screen"}}]}' ;;
	'"screen/open"') answer null ;;
	'"screen/event"') case $line in *'"key"'*) hang; esac; answer '{"view":{"text":{"text":"the victim lives"}}}' ;;
	'"tool/call"') hang; answer '{"text":"the victim lives"}' ;;
	'"hook/decide"') hang; answer '{"action":"deny","reason":"the victim lives"}' ;;
	'"provider/stream"')
		send "\"method\":\"provider/delta\",\"params\":{\"call\":$(field call),\"kind\":\"text\",\"text\":\"so far\"}"
		hang; answer '{"blocks":[{"kind":"text","text":"the victim lives"}]}' ;;
	esac
done
`

func newHangingPluginEnv(t *testing.T, replies ...testenv.Reply) *testEnv {
	t.Helper()
	env := newTestEnv(t, "weft", replies...)
	env.WriteFile(pluginsDir+"victim/weft-plugin.toml", hangingPluginManifest)
	env.WriteFile(pluginsDir+"victim/main.sh", hangingPluginScript)
	env.WriteConfig("[plugins]\nenabled = ['victim']\n")
	return env
}

// killPluginDuringCall waits for the plugin to hang, kills it, and waits for its child process to
// exit.
func (env *testEnv) killPluginDuringCall() {
	env.t.Helper()
	var plugin, child int
	env.PollUntil("the call", func() bool {
		_, err := fmt.Sscanf(env.ReadFile(pluginsDir+"victim/pids"), "%d %d\n", &plugin, &child)
		return err == nil
	})
	requireNoError(env.t, syscall.Kill(plugin, syscall.SIGKILL))
	env.WaitForProcessExit(child)
}

func TestPluginRestartsAfterKillDuringToolCall(t *testing.T) {
	t.Parallel()
	call := toolCallReply("victim_tool", `{}`)
	env := newHangingPluginEnv(t, call, textReply("first over"), call)
	term := env.OpenTUI("--allowed-tools=victim_tool", "go")
	env.killPluginDuringCall()
	term.WaitForTurnEnd("first over")
	term.WaitForText("victim", "killed")
	env.Model.AssertRequestContains(t, "killed")
	term.SubmitLine("again")
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, "the victim lives")
	term.Kill()
	env.assertSessionResumes()
}

func TestPluginKillDuringHookRequiresApproval(t *testing.T) {
	t.Parallel()
	call := toolCallReply("Bash", `{"command":"touch unasked"}`)
	env := newHangingPluginEnv(t, call, call)
	term := env.OpenTUI("--allowed-tools=Bash", "go")
	env.killPluginDuringCall()
	term.WaitForText("y once", "victim", "killed")
	term.PressEscape()
	term.WaitForTextGone("y once")
	term.WaitForTextGone("esc to interrupt")
	term.SubmitLine("again")
	term.WaitForTurnEnd("ALL DONE")
	env.Model.AssertRequestContains(t, "the victim lives")
	env.assertUnapprovedCallDidNotRun()
}

func TestPluginRestartsAfterKillDuringStream(t *testing.T) {
	t.Parallel()
	env := newHangingPluginEnv(t)
	term := env.OpenTUI("--model=victim/m", "go")
	term.WaitForText("so far")
	env.killPluginDuringCall()
	term.WaitForTurnEnd("killed")
	term.SubmitLine("again")
	term.WaitForTurnEnd("the victim lives")
}

func TestPluginKillClosesItsScreen(t *testing.T) {
	t.Parallel()
	env := newHangingPluginEnv(t)
	term := env.OpenTUI()
	term.SubmitLine("/victim")
	term.WaitForText("the victim lives")
	term.TypeKeys("x")
	env.killPluginDuringCall()
	term.WaitForText("killed", "›")
	term.WaitForTextGone("the victim lives")
	term.SubmitLine("/victim")
	term.WaitForText("the victim lives")
}
