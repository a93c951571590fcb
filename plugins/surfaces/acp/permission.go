package acp

import (
	"cmp"
	"slices"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// forwardQuestions sends each new question to the editor as a permission request.
func (s *session) forwardQuestions() {
	var openIDs map[string]bool
	if len(s.tracker.Questions) > 0 {
		openIDs = map[string]bool{}
	}
	for _, question := range s.tracker.Questions {
		openIDs[question.ID] = true
		if !s.forwardedQuestions[question.ID] {
			s.requestPermission(question)
		}
	}
	s.forwardedQuestions = openIDs
}

func (s *session) requestPermission(question sdk.Question) {
	options := toPermissionOptions(question.Form)
	if indexOfKind(options, acpsdk.PermissionOptionKindAllowOnce) < 0 {
		s.declineQuestion(question, "the question needs a text answer, which an editor cannot send; use weft in a terminal")
		return
	}
	title := view.EscapeControls(question.Title)
	if question.From != "" {
		title = view.EscapeControls(question.From) + ": " + title
	}
	var details callDetails
	details.addView(view.NewText(view.RoleText, question.Reason), s.workspace, fileUnknown)
	details.addView(question.Body, s.workspace, fileBeforeEdit)
	toolCall := acpsdk.ToolCallUpdate{Title: acpsdk.PatchFromPtr(nilIfZero(title)), Locations: details.locationsPatch()}
	if details.content != nil {
		toolCall.Content = acpsdk.PatchSet(details.content)
	}
	call := s.openCalls[question.CallID]
	// A permission request must refer to a tool call, so a question without one gets a synthetic call.
	isSynthetic := call == nil || question.From != ""
	if isSynthetic {
		toolCall.ToolCallId = acpsdk.ToolCallId("question-" + question.ID)
		toolCall.Kind = acpsdk.PatchSet(acpsdk.ToolKindOther)
		toolCall.Status = acpsdk.PatchSet(acpsdk.ToolCallStatusPending)
		s.inAgentMessage = false
		s.sendUpdate(acpsdk.SessionUpdate{ToolCall: &acpsdk.SessionUpdateToolCall{
			ToolCallId: toolCall.ToolCallId, Title: title, Kind: acpsdk.ToolKindOther, Status: acpsdk.ToolCallStatusPending,
			Content: details.content, Locations: details.locations,
		}})
	} else {
		toolCall.ToolCallId, toolCall.Kind = call.id, acpsdk.PatchSet(toACPToolKind(question.CallKind))
	}
	request := acpsdk.RequestPermissionRequest{SessionId: acpsdk.SessionId(s.id), ToolCall: toolCall, Options: options}
	go func() {
		response, requestErr := methodRequestPermission.Call(s.lifetimeCtx, s.conn, request)
		err := s.runAfterFlush(func() {
			status := s.resolveQuestion(question, options, response.Outcome, requestErr)
			if isSynthetic {
				s.sendUpdate(acpsdk.UpdateToolCall(toolCall.ToolCallId, acpsdk.WithUpdateStatus(status)))
			}
		})
		s.logIfFailed("resolve question", err)
	}()
}

// resolveQuestion applies the editor's outcome, or requestErr, and returns the status for a synthetic call.
func (s *session) resolveQuestion(
	question sdk.Question, options []acpsdk.PermissionOption, outcome acpsdk.RequestPermissionOutcome, requestErr error,
) acpsdk.ToolCallStatus {
	isSelected := func(option acpsdk.PermissionOption) bool { return option.OptionId == outcome.Selected.OptionId }
	switch {
	case !s.forwardedQuestions[question.ID]: // the question's turn has ended, and another may be running
	case requestErr != nil:
		s.declineQuestion(question, "the permission request to the editor failed: "+requestErr.Error())
	case outcome.Cancelled != nil:
		s.interruptTurn()
	case outcome.Selected == nil || !slices.ContainsFunc(options, isSelected):
		s.declineQuestion(question, "the editor's answer is not one of the options")
	default:
		s.answerQuestion(question, string(outcome.Selected.OptionId))
		return acpsdk.ToolCallStatusCompleted
	}
	return acpsdk.ToolCallStatusFailed
}

func (s *session) answerQuestion(question sdk.Question, choiceID string) {
	answer := sdk.Answer{Question: question.ID, Choice: choiceID}
	isListed := slices.ContainsFunc(question.Choices, func(c sdk.Choice) bool { return c.ID == choiceID && c.Listed })
	if question.MultiSelect && isListed {
		answer.Choice, answer.Selected = "", []string{choiceID}
	}
	// Answer fails only if the question has just closed.
	s.logIfFailed("answer question", s.client.Answer(s.lifetimeCtx, s.id, answer))
}

// declineQuestion selects the question's deny choice, or interrupts the turn if it has none.
func (s *session) declineQuestion(question sdk.Question, reason string) {
	s.sendNotification(sdk.Notification{Text: "Declined “" + question.Title + "”: " + reason})
	options := toPermissionOptions(question.Form)
	if i := indexOfKind(options, acpsdk.PermissionOptionKindRejectOnce); i >= 0 {
		s.answerQuestion(question, string(options[i].OptionId))
		return
	}
	s.interruptTurn()
}

func indexOfKind(options []acpsdk.PermissionOption, kind acpsdk.PermissionOptionKind) int {
	return slices.IndexFunc(options, func(option acpsdk.PermissionOption) bool { return option.Kind == kind })
}

// toPermissionOptions converts the choices of form, except those that prompt for text.
func toPermissionOptions(form sdk.Form) (options []acpsdk.PermissionOption) {
	for _, choice := range form.Choices {
		if choice.Prompt != "" {
			continue
		}
		name, kind := choice.Label, acpsdk.PermissionOptionKindAllowOnce
		switch {
		case choice.Listed:
			name = strings.TrimSuffix(choice.Label+": "+choice.Detail, ": ")
		case choice.Kind == sdk.ChoiceAllowAlways:
			// An editor has no confirmation step, so the option's name states the rule.
			name = cmp.Or(strings.TrimSuffix(choice.Confirm, "?"), choice.Label)
			kind = acpsdk.PermissionOptionKindAllowAlways
		case choice.Kind == sdk.ChoiceDenyAlways:
			kind = acpsdk.PermissionOptionKindRejectAlways
		case choice.Kind == sdk.ChoiceDeny, choice.ID == form.Dismiss:
			kind = acpsdk.PermissionOptionKindRejectOnce
		case choice.Confirm != "":
			name += " (" + strings.TrimSuffix(choice.Confirm, "?") + ")"
		}
		options = append(options, acpsdk.PermissionOption{
			OptionId: acpsdk.PermissionOptionId(choice.ID), Name: view.EscapeControls(name), Kind: kind,
		})
	}
	return options
}
