package plain

import (
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
)

// A questionDialog is the question that is currently displayed.
type questionDialog struct {
	*lineprompt.Dialog
	sessionID      string
	acceptsInput   bool
	answered       bool
	closing        bool // the question was withdrawn
	inputDiscarded bool // a line was entered before a secret field accepted input
}

// showQuestion updates the dialog to the session's first open question.
func (a *app) showQuestion() {
	questions := a.tracker.Questions
	if a.dialog != nil && !a.dialog.closing &&
		(len(questions) == 0 || questions[0].ID != a.dialog.ID || a.tracker.Header.ID != a.dialog.sessionID) {
		if !a.dialog.answered {
			a.out.printLine("The question is no longer open.")
		}
		a.closeDialog()
	}
	if a.dialog == nil && len(questions) > 0 {
		a.dialog = &questionDialog{Dialog: lineprompt.NewDialog(questions[0]), sessionID: a.tracker.Header.ID}
		a.dialog.Print(a.out.printLine, a.out.printBlock)
		a.resetInputDelay()
	}
}

// closeDialog removes the dialog. For an unanswered secret field, it first discards input until the input delay
// ends, so that a partly typed secret cannot become part of a message.
func (a *app) closeDialog() {
	if a.dialog.IsSecret() && !a.dialog.answered && !a.dialog.closing {
		a.dialog.closing = true
		a.resetInputDelay()
		return
	}
	a.dialog, a.inputDelayEnd = nil, nil
}

// resetInputDelay makes the dialog reject answers until there has been no input for [sdk.DialogInputDelay].
func (a *app) resetInputDelay() {
	if a.dialog != nil && !a.dialog.answered {
		a.dialog.acceptsInput = false
		a.inputDelayEnd = time.After(sdk.DialogInputDelay)
	}
}

func (a *app) handleInputDelayEnd() {
	typedAhead := view.StripControls(string(a.currentLine))
	a.currentLine, a.inputDelayEnd = nil, nil
	if a.dialog.closing {
		a.closeDialog()
		return
	}
	if a.dialog.IsSecret() {
		a.dialog.acceptsInput = true
		if a.dialog.inputDiscarded || typedAhead != "" {
			a.out.printLine("Input typed before this prompt was discarded, in case it was the secret.")
		}
		return
	}
	a.draft += typedAhead
	if !a.hasDraft() {
		a.dialog.acceptsInput = true
		return
	}
	a.out.printLine("First finish the message that you began, or discard it with Ctrl+C:")
	a.out.printBlock(a.draft)
}

func (a *app) handleDialogLine(line string) {
	if !a.dialog.IsSecret() && a.runLocalCommand(line) {
		return
	}
	answer, isValid := a.dialog.HandleLine(line)
	switch {
	case answer != nil:
		a.submitAnswer(*answer)
	case isValid:
	case len(strings.Fields(line)) > 1 && !a.dialog.MultiSelect:
		a.out.printLine("The line is not an answer, so it is sent as a message.")
		a.enqueueText(line)
	default:
		a.out.printLine("That is not one of the choices.")
	}
}

func (a *app) submitAnswer(answer sdk.Answer) {
	a.dialog.answered, a.dialog.acceptsInput = true, false
	if err := a.client.Answer(a.ctx, a.dialog.sessionID, answer); err != nil {
		a.printError(err)
		a.dialog.answered, a.dialog.acceptsInput = false, true
	}
}

// cancelDialogStep undoes the pending selection, or dismisses a question that allows it. It reports whether it did
// either.
func (a *app) cancelDialogStep() bool {
	switch {
	case a.dialog.Selected != nil:
		a.dialog.Selected = nil
	case a.dialog.Dismiss != "" && !a.dialog.answered && a.tracker.Turn == nil:
		a.submitAnswer(sdk.Answer{Question: a.dialog.ID, Choice: a.dialog.Dismiss})
	default:
		return false
	}
	return true
}
