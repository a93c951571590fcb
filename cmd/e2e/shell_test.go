package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRunningCommandReceivesResizeAndInput(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program, toolCallReply("Bash", `{"command":"source ask.sh"}`))
		env.WriteFile("ask.sh", `trap 'echo "now $(stty size)"' WINCH
printf '\033[38;2;9;8;7mcoloured\033[0m %s\n' "$(stty size)"
until read -rsp 'PIN? ' -t 0.3 pin && [ -n "$pin" ]; do printf '\r'; test -e asked && break; done
read -rsp 'Really? ' pin; echo "length ${#pin}"`)
		term := env.OpenTUI("--allowed-tools=Bash")
		term.SubmitLine("go")
		term.WaitForText("│ coloured 24 96")
		if !term.OutputContains("38;2;9;8;7") {
			t.Error("the command's own color was not shown")
		}
		term.Resize(84, 30)
		term.WaitForText("now 24 80")
		env.WriteFile("asked", "")
		term.WaitForText("waiting for input")
		term.TypeKeys("\x14hunter2\r") // These keys are sent before the screen opens.
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, "length 7")
		if strings.Contains(env.ReadJournal(), "hunter") {
			t.Error("the hidden answer was stored")
		}
	})
}

func TestUserCommandRunsAsJobAndReplays(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(t, program)
		term := env.OpenTUI()
		term.SubmitLine(`!printf 'phase-%s' one; read; printf '\033[A\r\033[Kphase-%s\n' two`)
		term.WaitForText("│ phase-one")
		term.TypeKeys("\x02")
		term.WaitForText("now job 1", "◐ job 1")
		term.TypeKeys("\x04")
		term.WaitForText("stop what is still running?")
		term.TypeKeys("n/jobs\r")
		term.WaitForText("type into it")
		term.SubmitLine("")
		term.WaitForText("ctrl+t leave")
		term.SubmitLine("")
		term.WaitForText("Job 1 ended (exit 0)")
		term.SubmitLine("what happened?")
		term.WaitForTurnEnd("ALL DONE")
		env.Model.AssertRequestContains(t, "I ran this command myself", "phase-one", "has ended: exit 0")

		term.Kill()
		term = env.OpenTUI("--continue")
		term.TypeKeys("/replay\r\r")
		term.WaitForText("Replay", "phase-two")

		recordings, _ := filepath.Glob(filepath.Join(env.HomeDir, ".local/share/weft/sessions/*/recordings/*.cast"))
		term = env.StartOnPTY(env.Program, "replay", recordings[0])
		term.WaitForText("phase-two")
		term.PressEscape()
		if status := term.WaitForExit(); status != 0 {
			t.Errorf("weft replay exited with %d", status)
		}
		piped := exec.Command(env.Program, "replay", recordings[0])
		piped.Env = env.Vars
		if text, err := piped.Output(); err != nil || strings.TrimSpace(string(text)) != "phase-two" {
			t.Errorf("piped, it prints %q: %v", text, err)
		}
	})
}
