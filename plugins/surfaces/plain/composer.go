package plain

import (
	"strings"
	"time"

	"weft/kernel/sdk/view"
)

const multilineDelimiter = `"""`

// A composer combines input lines into messages.
type composer struct {
	draft       string // the start of the next message
	inMultiline bool
	// suggestedDraft is submitted by an empty line, and replaced by any other message.
	suggestedDraft string
	// inputDelayEnd fires when there has been no input for [sdk.DialogInputDelay].
	inputDelayEnd <-chan time.Time
}

func (c *composer) hasDraft() bool { return c.draft != "" || c.inMultiline }

func (a *app) handleLine(line string) {
	if !a.isSecret() {
		a.out.clearPrompt()
	}
	switch {
	case a.dialog != nil && a.dialog.acceptsInput:
		a.handleDialogLine(line)
	case a.isSecret():
		a.dialog.inputDiscarded = true
	default:
		a.appendToDraft(view.StripControls(line))
	}
}

func (a *app) appendToDraft(line string) {
	text, continued := strings.CutSuffix(line, `\`)
	switch isDelimiter := strings.TrimSpace(line) == multilineDelimiter; {
	case isDelimiter && !a.inMultiline:
		a.inMultiline = true
	case isDelimiter:
		a.sendDraft()
	case a.inMultiline:
		a.draft += line + "\n"
	case continued:
		a.draft += text + "\n"
	default:
		a.draft += line
		a.sendDraft()
	}
}

func (a *app) sendDraft() {
	text := strings.Trim(a.draft, "\n")
	a.draft, a.inMultiline = "", false
	a.enqueueText(text)
	a.resetInputDelay()
}

// suggestDraft prints text as a draft, since this surface cannot prefill the input line. If text ends with a
// space, the next line completes it.
func (a *app) suggestDraft(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if strings.HasSuffix(text, " ") {
		a.draft = text
		a.out.printLine("Type the rest of this draft:")
	} else {
		a.suggestedDraft = text
		a.out.printLine("An empty line sends this draft, and another message replaces it:")
	}
	a.out.printBlock(text)
}
