package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/sessionevents"
)

// An openCall is a tool call that has been announced and has no result yet.
type openCall struct {
	id           acpsdk.ToolCallId
	lastProgress *sdk.Progress // the last value sent
}

// callDetails accumulates the content and the file locations of a tool call.
type callDetails struct {
	content   []acpsdk.ToolCallContent
	locations []acpsdk.ToolCallLocation
}

// locationsPatch leaves the editor's locations unchanged if d has none.
func (d *callDetails) locationsPatch() (patch acpsdk.Patch[[]acpsdk.ToolCallLocation]) {
	if len(d.locations) > 0 {
		return acpsdk.PatchSet(d.locations)
	}
	return patch
}

// addLocation omits the line number if line is 0.
func (d *callDetails) addLocation(path string, line int) {
	d.locations = append(d.locations, acpsdk.ToolCallLocation{Path: path, Line: nilIfZero(int64(line))})
}

// addView appends v to the content, and the files that v changes to the locations.
func (d *callDetails) addView(v view.View, workspace sdk.Workspace, state fileState) {
	switch {
	case v.Diff != nil:
		path := workspace.Abs(v.Diff.Path)
		for _, change := range expandDiff(v.Diff, path, state) {
			diff := &acpsdk.ToolCallContentDiff{Path: path, OldText: nilIfZero(change.oldText), NewText: change.newText}
			d.content = append(d.content, acpsdk.ToolCallContent{Diff: diff})
			d.addLocation(path, change.line)
		}
	case !v.Find(func(v view.View) bool { return v.Diff != nil }).IsZero():
		if v.Stack != nil && v.Stack.Children[len(v.Stack.Children)-1].Text != nil {
			state = fileUnknown // text after a diff reports that the diff is truncated
		}
		for _, child := range v.Children() {
			d.addView(child, workspace, state)
		}
	default:
		if text := renderMarkdown(v); text != "" {
			d.content = append(d.content, acpsdk.ToolContent(acpsdk.TextBlock(text)))
		}
	}
}

// toACPToolKind returns the protocol's name for kind.
func toACPToolKind(kind sdk.ToolKind) acpsdk.ToolKind {
	if kind == sdk.ToolKindPlan {
		return acpsdk.ToolKindThink
	}
	return cmp.Or(acpsdk.ToolKind(kind), acpsdk.ToolKindOther)
}

// announceCalls sends each tool call of reply, whose sequence number is seq, as pending.
func (s *session) announceCalls(seq int64, reply *sdk.Reply) {
	for _, block := range reply.Blocks {
		if block.Kind != sdk.BlockCall {
			continue
		}
		// Some providers reuse a call ID in a later reply, so seq makes it unique.
		id := acpsdk.ToolCallId(fmt.Sprint(seq, "-", block.CallID))
		call := &acpsdk.SessionUpdateToolCall{ToolCallId: id, Title: block.Tool, Status: acpsdk.ToolCallStatusPending}
		if json.Valid(block.Input) {
			call.RawInput = block.Input
		}
		s.openCalls[block.CallID], s.inAgentMessage = &openCall{id: id}, false
		s.sendUpdate(acpsdk.SessionUpdate{ToolCall: call})
	}
}

// sendCallStatus reports that item has started or ended.
func (s *session) sendCallStatus(item *sdk.CallItem, state fileState) {
	call := s.openCalls[item.ID]
	if call == nil {
		return
	}
	update := &acpsdk.SessionToolCallUpdate{
		ToolCallId: call.id,
		Title:      acpsdk.PatchSet(view.EscapeControls(sessionevents.CallTitle(item))),
		Status:     acpsdk.PatchSet(acpsdk.ToolCallStatusInProgress),
	}
	var details callDetails
	if item.Running() {
		update.Kind = acpsdk.PatchSet(toACPToolKind(item.Kind))
		for _, path := range slices.Concat(item.Subjects.Writes, item.Subjects.Reads) {
			details.addLocation(path, item.Subjects.Line)
		}
	}
	if result := item.Result; result != nil {
		update.Status = acpsdk.PatchSet(acpsdk.ToolCallStatusCompleted)
		if result.IsError {
			update.Status = acpsdk.PatchSet(acpsdk.ToolCallStatusFailed)
		}
		details.addView(cmp.Or(result.Display, view.View{Code: &view.Code{Source: result.Text}}), s.workspace, state)
		delete(s.openCalls, item.ID)
	}
	// Empty content is sent too, to clear that of a permission request or a progress update.
	update.Content, update.Locations = acpsdk.PatchSet(details.content), details.locationsPatch()
	s.sendUpdate(acpsdk.SessionUpdate{ToolCallUpdate: update})
}

func (s *session) sendCallProgress() {
	if len(s.openCalls) == 0 {
		return
	}
	for _, item := range s.tracker.Items[s.tracker.FirstOpenItemIndex():] {
		if item.Call == nil || item.Call.Progress == nil {
			continue
		}
		call, progress := s.openCalls[item.Call.ID], item.Call.Progress
		if call == nil || call.lastProgress == progress {
			continue
		}
		call.lastProgress = progress
		var details callDetails
		details.addView(cmp.Or(progress.View, view.NewText(view.RoleText, progress.Summary)), s.workspace, fileUnknown)
		if details.content != nil {
			s.sendUpdate(acpsdk.SessionUpdate{ToolCallUpdate: &acpsdk.SessionToolCallUpdate{
				ToolCallId: call.id, Content: acpsdk.PatchSet(details.content), Locations: details.locationsPatch(),
			}})
		}
	}
}
