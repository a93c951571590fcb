package agents

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
	childsession "weft/plugins/tasks/internal/childsession"
)

const (
	maxLiveCalls     = 3
	maxReportedCalls = 10
	maxPreviewRunes  = 240
)

func lastCalls(calls []*sdk.CallItem, n int) []*sdk.CallItem { return calls[max(0, len(calls)-n):] }

func formatSummary(state *sdk.State) string {
	parts := []string{state.Header.Agent}
	if n := len(childsession.Calls(state)); n > 0 {
		parts = append(parts, textutil.FormatCount(n, "call"))
	}
	if state.Cost >= 0.005 {
		parts = append(parts, fmt.Sprintf("$%.2f", state.Cost))
	}
	switch {
	case len(state.Questions) > 0:
		parts = append(parts, "waits for your answer")
	case state.Retry != nil:
		parts = append(parts, fmt.Sprintf("retry %d of %d", state.Retry.Attempt, state.Retry.MaxAttempts))
	}
	return strings.Join(parts, " · ")
}

func newCallItem(c *sdk.CallItem) view.Item {
	item := view.Item{Mark: "○", Text: textutil.OneLine(c.Tool+" "+c.Title, maxTitleRunes), Role: view.RoleMuted}
	switch {
	case c.Running() && c.Progress != nil:
		item.Mark, item.Detail = "◐", c.Progress.Summary
	case c.Running():
		item.Mark = "◐"
	case c.Result != nil && c.Result.IsError:
		item.Mark = "✗"
	case c.Result != nil:
		item.Mark = "●"
	}
	return item
}

func newCallList(calls []*sdk.CallItem) (lists []view.View) {
	list := &view.List{}
	for _, c := range calls {
		list.Items = append(list.Items, newCallItem(c))
	}
	if len(calls) == 0 {
		return nil
	}
	return []view.View{{List: list}}
}

func newOpenAction(session, label string) view.View {
	return view.View{Actions: &view.Actions{Items: []view.Action{{Label: label, Command: "/agents " + session}}}}
}

func (c subAgent) newBlockView(parts ...view.View) view.View {
	return view.NewStack(append(parts, newOpenAction(c.Session.ID(), "open its transcript"))...)
}

func (c subAgent) renderProgress(state *sdk.State) (string, view.View) {
	return formatSummary(state), c.newBlockView(newCallList(lastCalls(childsession.Calls(state), maxLiveCalls))...)
}

func (c subAgent) buildResult(failure error, worktreeNote string) sdk.ToolResult {
	state := c.State()
	report := cmp.Or(childsession.FinalReplyText(state), "The sub-agent ended without a report.")
	views := []view.View{view.NewText(view.RoleMuted, textutil.OneLine(report, maxPreviewRunes))}
	if failure != nil {
		cause := c.describeFailure(failure)
		report, views[0] = cause+describePartialWork(state), view.NewText(view.RoleMuted, cause)
	}
	if worktreeNote != "" {
		report, views = report+"\n\n"+worktreeNote, append(views, view.NewText(view.RoleInfo, worktreeNote))
	}
	return sdk.ToolResult{
		Text: report, IsError: failure != nil, ChildSession: c.Session.ID(),
		Summary: formatSummary(state), Display: c.newBlockView(views...),
	}
}

func (c subAgent) describeFailure(failure error) string {
	if errors.Is(failure, sdk.ErrInterrupted) {
		return "The sub-agent was stopped before it finished."
	}
	return "The sub-agent failed: " + sdk.ErrorResult(failure).Text
}

// describePartialWork summarizes the calls and the last reply of a failed
// sub-agent, so that the parent can continue its work.
func describePartialWork(state *sdk.State) string {
	var text strings.Builder
	if calls := childsession.Calls(state); len(calls) > 0 {
		fmt.Fprintf(&text, "\n\nIts changes were not reverted. It made %s, ending with:", textutil.FormatCount(len(calls), "call"))
		for _, call := range lastCalls(calls, maxReportedCalls) {
			text.WriteString("\n- " + newCallItem(call).Text)
		}
	}
	if replyText := childsession.FinalReplyText(state); replyText != "" {
		text.WriteString("\n\nIts last reply:\n" + replyText)
	}
	return text.String()
}
