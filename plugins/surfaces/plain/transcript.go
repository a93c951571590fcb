package plain

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"weft/kernel/sdk"
	"weft/plugins/internal/sessionevents"
)

// maxExcerptLines and maxExcerptBytes limit the tool output that is printed without /output.
const (
	maxExcerptLines = 10
	maxExcerptBytes = 2000
)

// printSessionHeader prints the session's directory, model and status, and the last exchange of a resumed session.
func (a *app) printSessionHeader() {
	state := &a.tracker.State
	parts := []string{"weft in " + state.Config.Dir, state.Config.Model, state.Title}
	for _, status := range state.Statuses {
		parts = append(parts, status.View.PlainText())
	}
	a.out.printLine(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ") + ".")
	for _, item := range slices.Backward(state.Items) {
		if p := item.Prompt; p != nil {
			a.out.printLine("The last message was:")
			a.printExcerpt(cmp.Or(p.Command, p.Text), "")
			a.out.printLine("The last answer was:")
			a.out.printBlock(cmp.Or(state.FinalReplyText(), "(none)"))
			break
		}
	}
	for _, panel := range state.Panels {
		a.printEvent(sessionevents.Event{Panel: &panel})
	}
	for _, n := range a.tracker.InitialNotifications() {
		a.out.printNotification(n)
	}
	if state.Config.ModelError != nil {
		a.printError(state.Config.ModelError)
	}
}

func (a *app) printUpdate(update sdk.Update) {
	generation := a.tracker.Generation
	for _, e := range a.tracker.Advance(update) {
		a.printEvent(e)
		if e.Item.Notification != nil && e.Seq == 0 {
			a.ephemeralCount, a.expectedGeneration = a.ephemeralCount+1, 0
		}
	}
	var drafts []string
	for _, input := range a.tracker.CanceledSince(generation) {
		drafts = append(drafts, strings.TrimRight(input.Draft(), " "))
	}
	a.suggestDraft(strings.Join(drafts, "\n"))
	// A live view is printed again only if its letters change, so that counters and timers do not repeat it.
	previousKeys := a.liveViewKeys
	a.liveViewKeys = nil
	for _, liveView := range a.tracker.LiveViews {
		text := liveView.View.PlainText()
		key := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
		a.liveViewKeys = append(a.liveViewKeys, key)
		if !slices.Contains(previousKeys, key) {
			a.out.printLine(text)
		}
	}
}

func (a *app) printEvent(e sessionevents.Event) {
	if e.Reply != nil || e.Retry != nil || e.End != nil || e.Chunk != nil && e.Chunk.StartsBlock {
		a.out.flushReply()
	}
	if n, ok := e.Notification(); ok {
		a.out.printNotification(n)
	}
	switch {
	case e.Chunk != nil && e.Chunk.Kind == sdk.BlockText:
		a.out.printReplyText(e.Chunk.Text)
	case e.Chunk != nil && e.Chunk.StartsBlock:
		a.out.printLine("Thinking.")
	case e.Prompt != nil && len(e.Prompt.Attached) > 0:
		a.out.printLine("Attached: " + strings.Join(e.Prompt.Attached, ", "))
	case e.Started != nil:
		a.out.printLine("Running: " + sessionevents.CallTitle(e.Started))
	case e.Call != nil:
		a.printCallResult(e.Call)
	case e.Record != nil:
		a.printHeading(formatStatus(e.Record.IsError), e.Record.Title, e.Record.Summary)
		a.out.printBlock(e.Record.Display.PlainText())
	case e.Panel != nil:
		a.out.printLine("Panel:")
		a.out.printBlock(e.Panel.View.PlainText())
	case e.Rewound:
		a.out.printLine("The conversation was rewound.")
	case e.End != nil:
		a.printTurnEnd(e.End)
	}
}

func formatStatus(failed bool) string {
	if failed {
		return "Failed"
	}
	return "Done"
}

func (a *app) printHeading(label, title, summary string) {
	a.out.printLine(label + ": " + strings.TrimSuffix(title+", "+summary, ", "))
}

func (a *app) printCallResult(c *sdk.CallItem) {
	label, output := formatStatus(c.Result.IsError), c.Result.Display.PlainText()
	if c.Started.IsZero() {
		label = "Not run"
	}
	if c.Result.IsError {
		output = cmp.Or(output, c.Result.Text)
	}
	a.printHeading(label, sessionevents.CallTitle(c), c.Result.Summary)
	a.printExcerpt(output, " /output shows all of it.")
}

func (a *app) printExcerpt(text, hint string) {
	text = strings.TrimRight(text, "\n")
	lines := strings.SplitN(text[:min(len(text), maxExcerptBytes)], "\n", maxExcerptLines+1)
	excerpt := strings.Join(lines[:min(len(lines), maxExcerptLines)], "\n")
	a.out.printBlock(excerpt)
	if len(excerpt) < len(text) {
		a.out.printLine("The text is truncated." + hint)
	}
}

func (a *app) printTurnEnd(end *sdk.TurnEnd) {
	switch {
	case end.Error != nil:
		a.printError(end.Error)
	case end.Canceled:
		a.out.printLine("Interrupted before any reply, so the prompt was removed from the conversation.")
	case end.Outcome == sdk.TurnInterrupted:
		a.out.printLine("Interrupted. Say what to do instead.")
	default:
		return
	}
	if slices.ContainsFunc(a.tracker.Queue, func(q sdk.QueueEntry) bool { return q.Text() != "" }) {
		a.out.printLine("Your queued input was not sent. An empty line sends it.")
	}
}
