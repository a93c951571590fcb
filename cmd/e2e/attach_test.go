package e2e

import (
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

// withOtherEnvironment returns a copy of server with a new working directory and the additional
// environment variables vars.
func (server *socketHost) withOtherEnvironment(vars ...string) *socketHost {
	env := *server.Env
	env.ProjectDir, env.Vars = server.t.TempDir(), slices.Concat(server.Vars, vars)
	return &socketHost{testEnv: &testEnv{Env: &env, t: server.t}, socketPath: server.socketPath}
}

func TestAttachedSessionUsesClientDirectoryAndEnvironment(t *testing.T) {
	t.Parallel()
	server := newWorkflowEnv(t, "", toolCallReply("Bash", `{"command":"echo \"$WHO $(basename $PWD) [$ONLY_HOST]\""}`)).newSocketHost()
	server.withOtherEnvironment("WHO=host", "ONLY_HOST=1").startHost()
	server.Vars = append(server.Vars, "WHO=client")
	server.InstallScript("own-python", `exec python3 "$@"`)
	server.WriteFile("../.config/weft/plugins/loom/weft-plugin.toml", strings.Replace(workflowPluginManifest, "python3", "own-python", 1))
	server.WriteFile("../.config/weft/plugins/loom/loom.py", workflowPluginSource)
	server.RunWeft("plugin", "enable", "acme.loom")

	server.RunWeft("attach", "-p", "go", allowBashAndWrite)
	server.Model.AssertRequestContains(t, "client project []")
	assertContains(t, server.RunWeft("attach", "-p", "/workflow shout word=hey", allowBashAndWrite), "it said HEY")
}

func TestAttachSupportsComposerAndSessionCommands(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft", textReply("add a quince"), textReply("add a damson")).newSocketHost()
	server.Model.AllowBranching.Store(true)
	server.withOtherEnvironment().startHost()
	server.WriteFile("recipes.txt", "BOIL IT")
	server.InstallScript("edit", `echo "jam from $(cat "$1")" >"$1"`)
	server.Vars = append(server.Vars, "EDITOR=edit")
	term := server.OpenTUI("attach")
	term.TypeKeys("@recip")
	term.WaitForText("recipes.txt")
	term.TypeKeys("\t\x07")
	term.WaitForText("› jam from @recipes.txt")
	term.SubmitLine("")
	term.WaitForTurnEnd("add a quince")
	server.Model.AssertRequestContains(t, "BOIL IT")

	term.SubmitLine("/new")
	term.WaitForTextGone("add a quince")
	term.SubmitLine("make cheese")
	term.WaitForTurnEnd("add a damson")
	term.SubmitLine("/resume")
	term.WaitForText("Resume a session", "jam from")
	term.SubmitLine("jam")
	term.WaitForTextGone("Resume a session")
	term.WaitForText("add a quince")
	term.TypeKeys("/fork\r\r")
	term.WaitForText("Forked from the session", "› jam from")
}

func TestAttachSupportsLoginAndTrust(t *testing.T) {
	t.Parallel()
	server := newTestEnv(
		t,
		"weft",
		textReply("hello back"),
		toolCallReply("Bash", `{"command":"touch made"}`),
		textReply("made it"),
	).newSocketHost()
	server.Model.AllowBranching.Store(true)
	server.Vars = sdk.Env(server.Vars).Without("ANTHROPIC_API_KEY")
	server.WriteFile(".weft/config.toml", "[permissions]\nallow = ['Bash']\n")
	term := server.OpenTUI("attach", "--start")
	term.WaitForText("Trust this project?")
	term.PressEscape()
	term.WaitForTextGone("Trust this project?")
	term.SubmitLine("/login anthropic api-key")
	term.WaitForText("Sign in to Anthropic")
	term.WaitForTextGone("wait…")
	term.SubmitLine("open-sesame")
	term.WaitForText("Signed in")
	term.SubmitLine("hello")
	term.WaitForTurnEnd("hello back")

	term.SubmitLine("/trust")
	term.WaitForText("y trust it")
	term.WaitForTextGone("wait…")
	term.TypeKeys("y")
	term.WaitForTextGone("not trusted")
	term.WaitForTurnEnd("hello back")
	term.SubmitLine("make the file")
	term.WaitForTurnEnd("made it")
	if term.OutputContains("open-sesame") {
		t.Error("the key was shown")
	}
}

func TestPastedImageIsUploadedToRemoteHost(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft", textReply("a grey square")).newSocketHost().startHost()
	var pngData strings.Builder
	requireNoError(t, png.Encode(&pngData, image.NewGray(image.Rect(0, 0, 3, 2))))
	server.WriteFile("../clipboard", pngData.String())
	server.InstallScript("xclip", `cat "$HOME/clipboard"`)
	remoteClient := server.withOtherEnvironment("DISPLAY=none", "XDG_DATA_HOME="+filepath.Join(server.HomeDir, "my laptop"))
	term := remoteClient.OpenTUI("attach", "--dir", server.ProjectDir)
	term.TypeKeys(bracketedPaste(""))
	term.WaitForText("image]")
	term.SubmitLine("what is it?")
	term.WaitForTurnEnd("a grey square")
	server.Model.AssertRequestContains(t, `"media_type":"image/png"`)
	server.Model.AssertRequestOmits(t, "my laptop")
}

func TestAttachReconnectsAfterHostRestart(t *testing.T) {
	t.Parallel()
	server := newTestEnv(t, "weft", textReply("first answer")).newSocketHost().startHost()
	term := server.OpenTUI("attach")
	requireNoError(t, server.cmd.Process.Kill())
	<-server.exited
	output, _ := server.NewCommand("attach", "-p", "go").CombinedOutput()
	assertContains(t, string(output), "no host is serving", "--start")
	term.SubmitLine("still there?")
	server.startHost()
	term.WaitForTurnEnd("first answer")
}

func TestInvalidSocketPathIsReported(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.WriteFile("notes", "mine")
	for path, expected := range map[string]string{"notes": "not a socket", "no/s": "does not exist", strings.Repeat("s", 200): "shorter"} {
		for _, verb := range []string{"serve", "attach"} {
			output, _ := env.NewCommand(verb, "--socket", path).CombinedOutput()
			assertContains(t, string(output), expected)
		}
	}
	env.AssertFiles(map[string]string{"notes": "mine"})
}
