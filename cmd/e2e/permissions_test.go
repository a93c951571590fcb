package e2e

import "testing"

func TestPlanApprovalEnablesEdits(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		env := newTestEnv(
			t,
			program,
			toolCallReply("Bash", `{"command":"echo early >a"}`),
			toolCallReply("ExitPlanMode", `{"plan":"Write **one** file."}`),
			toolCallReply("Bash", `{"command":"echo late >>a"}`),
		)
		term := env.OpenTUI("--permission-mode", "plan", "go")
		term.WaitForText("Carry out this plan?", "Write one file.")
		term.WaitForText("y approve")
		term.WaitForTextGone("wait…")
		term.TypeKeys("a")
		term.WaitForTurnEnd("ALL DONE")
		term.WaitForText("accept edits")
		if actual := env.ReadFile("a"); actual != "late\n" {
			t.Errorf("the file contains %q", actual)
		}
	})
}

func TestProjectRulePersistsUntilRemoved(t *testing.T) {
	runWithEachTransport(t, func(t *testing.T, program string) {
		touch := toolCallReply("Bash", `{"command":"touch a"}`)
		env := newTestEnv(t, program, touch, textReply("first over"), touch, textReply("second over"), touch)
		term := env.OpenTUI("go")
		term.AnswerPermissionPrompt("p")
		term.WaitForText("Allow Bash(touch a) in every session of this project?")
		term.SubmitLine("")
		term.WaitForTurnEnd("first over")
		term.Kill()

		term = env.OpenTUI("again")
		term.WaitForTurnEnd("second over")
		term.SubmitLine("/permissions")
		term.WaitForText("allow Bash(touch a)", "this project")
		term.SubmitLine("")
		term.WaitForText("Forget Bash(touch a) for this project?")
		term.TypeKeys("y")
		term.WaitForText("Forgot Bash(touch a).")
		term.PressEscape()
		term.WaitForTextGone("Forgot")
		term.SubmitLine("once more")
		term.WaitForText("the call runs touch a")
	})
}
