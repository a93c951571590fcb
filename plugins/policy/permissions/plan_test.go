package permissions

import (
	"testing"

	"weft/kernel/sdk"
)

func TestExitPlanModePromptsUser(t *testing.T) {
	const input = `{"plan": "1. Fix it"}`
	for _, testCase := range []struct {
		key, expectedMessage string
		expectedMode         mode
	}{
		{"y", "approved", modeDefault}, {"a", "approved", modeAcceptEdits}, {"n", "keep planning", modePlan},
		{"w", "add a test", modePlan},
	} {
		f := loadFixture(t, withMode(modePlan))
		f.Session.Answer = func(form sdk.Form) (answer sdk.Answer) {
			assertContains(t, form.Body.PlainText(), "Fix it")
			for _, choice := range form.Choices {
				if choice.Key == testCase.key {
					answer.Choice = choice.ID
				}
				if choice.Key == testCase.key && choice.Prompt != "" {
					answer.Text = "add a test"
				}
			}
			return answer
		}
		assertContains(t, f.Call(exitPlanTool, input).Text, testCase.expectedMessage)
		f.assertMode(testCase.expectedMode)
	}

	f := loadFixture(t, withMode(modePlan))
	assertContains(t, f.Call(exitPlanTool, input).Text, "final answer")
	f.assertMode(modePlan)
	f = loadFixture(t, withMode(modeDontAsk))
	assertContains(t, f.Call(exitPlanTool, input).Text, "not on")
	f.assertMode(modeDontAsk)
}
