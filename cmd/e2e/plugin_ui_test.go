package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestBoardIsSharedByUserAndModel(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		plan := toolCallReply("TodoWrite", `{"todos":[{"content":"peel medlars","status":"in_progress"}]}`)
		plan.Text, plan.Deltas = "Planning.", make(chan string)
		env := newTestEnv(t, program, plan)
		term := env.OpenTUI("plan it")
		term.WaitForText("Planning.")
		term.SubmitLine("/board add sift flour")
		term.WaitForText("│ ○ sift flour")

		term.TypeKeys("\x10boa\r") // from the palette
		term.WaitForText("To do  1")
		close(plan.Deltas)
		term.WaitForText("Doing  1", "▸ peel medlars")
		term.TypeKeys("adelete nothing\r") // These keys are sent before the input field appears.
		term.WaitForText("To do  2", "○ delete nothing")
		term.ClickText("sift flour")
		term.TypeKeys("d")
		term.WaitForText("u undo")
		term.TypeKeys("uw")
		term.WaitForText("› /board work sift flour")
		term.WaitUntil("the card's turn", func() bool { return strings.Count(term.ScreenText(), "ALL DONE") == 2 })
		env.Model.AssertRequestContains(t, `added \"sift flour\"`, "Work on this card")

		term.Kill()
		term = env.OpenTUI("--continue")
		term.WaitForText("│ Board  0/3")
		term.Resize(70, 24)
		term.WaitForText("Board  0/3  ▸ peel medlars")
	})
}

func TestSlashCommandsCompleteAndAppearInHelp(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program)
		term := env.OpenTUI()
		term.TypeKeys("/mod")
		term.WaitForText("Change the permission mode")
		term.TypeKeys("\tpl")
		term.WaitForText("› /mode pl", " plan ")
		term.SubmitLine("\t")
		term.WaitForText("· plan mode")
		term.SubmitLine("/hel")
		term.WaitForText("Open the command palette")
		term.TypeKeys("\x1b[6~")
		term.WaitForText("/mode [MODE]")
		term.PressEscape()
		term.WaitForText("plan mode")
		term.SubmitLine("/exit code is wrong")
		term.WaitForText("takes no arguments", "› /exit code is wrong")
		term.TypeKeys("\x15\x04")
		term.WaitForExit()

		term = env.OpenTUI()
		term.TypeKeys("\x10")
		term.WaitForText("Commands", "/mode", "/permissions")
		if text := term.ScreenText(); strings.Index(text, "/help") > strings.Index(text, "/permissions") {
			t.Errorf("recent commands are not first:\n%s", text)
		}
	})
}

func TestThemeLoadsPreviewsAndPersists(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		const lightAccent, customAccent = "38;2;91;69;204", "38;2;1;2;3"
		env := newTestEnv(t, program)
		env.WriteConfig(`theme = "broken"`)
		env.WriteFile("../.config/weft/themes/broken.toml", "[roles]\naccent = 'rouge'")
		env.WriteFile("../.config/weft/themes/own.toml", "[palette]\nviolet = '#010203'")
		term := env.OpenTUI()
		term.WaitForText("broken.toml", "rouge")
		term.TypeKeys("\x1b]11;rgb:ffff/ffff/ffff\a")
		term.WaitUntil("the light theme", func() bool { return term.OutputContains(lightAccent) })
		term.TypeKeys("/theme\rown")
		term.WaitUntil("the preview", func() bool { return term.OutputContains(customAccent) })
		term.TypeKeys("\r\x04")
		term.WaitForExit()

		term = env.OpenTUI()
		if !term.OutputContains(customAccent) {
			t.Error("the theme was not remembered")
		}
		env.Vars = append(env.Vars, "NO_COLOR=1")
		term = env.OpenTUI()
		if term.OutputContains("38;") {
			t.Error("NO_COLOR was not honored")
		}
	})
}

func TestTourNeedsNoKeyAndChangesNoFiles(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t, "weft")
	env.Vars = env.Vars[len(env.Model.EnvVars()):]
	term := env.OpenTUI("--demo-ui", "hello")
	term.WaitForText("counting sheep")
	term.AnswerPermissionPrompt("y")
	term.WaitForTurnEnd("Your turn")
	term.WaitForText("Board  2/3", "Demo")
	if entries, _ := os.ReadDir(env.ProjectDir); len(entries) != 1 || strings.Contains(env.ReadJournal(), "counting sheep") {
		t.Errorf("the project contains %v, and the journal:\n%s", entries, env.ReadJournal())
	}
}

func TestPluginLanesRenderAndActionsRun(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/lanes")
	term.WaitForText("signal 10000", "guest here", "│ Guest")
	term.ClickText("by click")
	term.WaitForText(`"click" drawn in 68 columns`)
	term.TypeKeys("\x13")
	term.WaitForText("next action")
	term.TypeKeys("1")
	term.WaitForText(`"key" drawn`)
	term.SubmitLine("/rail")
	term.WaitForText(`"click" drawn in 96 columns`)
}

func TestInvalidViewsAndAdaptersWarnOnce(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/circle")
	term.WaitForText("● Circle", "not shown")
	term.SubmitLine("/chart hang")
	term.WaitForText("fallback for hang", "no response within")
	term.SubmitLine("/chart panic")
	term.WaitForText("fallback for panic", "test.guest is disabled")
	if n := strings.Count(term.ScreenText(), "cannot be shown"); n != 1 {
		t.Errorf("%d warnings about the invalid view, expected 1:\n%s", n, term.ScreenText())
	}
}

func TestPluginScreenReceivesEvents(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/pad")
	term.WaitForText("size:98x26")
	term.TypeKeys("A\x1b[1;5A\x1b[200~hi\x1b[201~\x1b[<0;5;4Mt")
	term.WaitForText("A ctrl+up paste:hi left:3,1 tick")
	term.TypeKeys("r")
	term.WaitForText("tick tick")
	term.Resize(90, 20)
	term.WaitForText("size:88x16")
	term.TypeKeys("q!")
	term.WaitForText("› from the pad!")
	if !term.OutputContains(ansi.SetSystemClipboard("copied")) {
		t.Error("nothing was copied")
	}
}

func TestUnresponsiveAndRawScreensCanBeClosed(t *testing.T) {
	t.Parallel()
	term := newTestEnv(t, jsonVariant).OpenTUI()
	term.SubmitLine("/pad")
	term.WaitForText("size:")
	term.TypeKeys("s")
	term.WaitForText("not responding")
	term.TypeKeys("\x03")
	term.WaitForText("ctrl+p commands")

	term.SubmitLine("/pad raw")
	term.WaitForText("ctrl+t leave")
	term.TypeKeys("\x03")
	term.PressEscape()
	term.WaitForText("ctrl+c esc")
	term.TypeKeys("\x14")
	term.WaitForText("ctrl+p commands")
}
