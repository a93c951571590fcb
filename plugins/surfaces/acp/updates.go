package acp

import (
	"cmp"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/plugins/internal/sessionevents"
)

func (s *session) sendEvent(event sessionevents.Event) {
	if notification, ok := event.Notification(); ok {
		s.sendNotification(notification)
	}
	switch {
	case event.Chunk != nil:
		s.sendChunk(*event.Chunk)
	case event.Reply != nil:
		s.announceCalls(event.Seq, event.Reply)
	case event.Started != nil:
		s.sendCallStatus(event.Started, fileUnknown)
	case event.Call != nil:
		s.sendCallStatus(event.Call, fileAfterEdit)
	case event.Record != nil:
		s.sendParagraph(escapeMarkdown(strings.TrimSpace(event.Record.Title + " " + event.Record.Summary)))
		s.sendParagraph(renderMarkdown(event.Record.Display))
	case event.Rewound:
		s.sendParagraph("The conversation was rewound. Load the session again to see it as the model does.")
	}
}

// replayHistory sends the stored items as the updates that the editor would have received.
func (s *session) replayHistory() {
	for _, item := range s.tracker.Items {
		switch {
		case item.Seq == 0: // runEventLoop sends ephemeral notifications
		case item.Prompt != nil:
			s.inAgentMessage = false
			s.sendUpdate(acpsdk.UpdateUserMessageText(cmp.Or(item.Prompt.Command, item.Prompt.UserText(), item.Prompt.Text)))
		case item.Reply != nil:
			for _, block := range item.Reply.Blocks {
				s.sendChunk(sessionevents.TextChunk{Kind: block.Kind, Text: block.Text, StartsBlock: true})
			}
			s.announceCalls(item.Seq, item.Reply)
		case item.Call != nil:
			s.sendCallStatus(item.Call, fileUnknown)
		case item.End != nil && item.End.Error != nil:
			s.sendNotification(sdk.NewErrorNotification(sdk.LevelError, item.End.Error))
		default:
			s.sendEvent(sessionevents.Event{Item: item})
		}
	}
	s.syncPlan()
}

func (s *session) sendChunk(chunk sessionevents.TextChunk) {
	switch {
	case chunk.Text == "":
	case chunk.Kind == sdk.BlockThinking:
		s.inAgentMessage = false
		s.sendUpdate(acpsdk.UpdateAgentThoughtText(chunk.Text))
	case chunk.StartsBlock:
		s.sendParagraph(chunk.Text)
	default:
		s.sendAgentText(chunk.Text)
	}
}

func (s *session) sendAgentText(text string) {
	s.inAgentMessage = true
	s.sendUpdate(acpsdk.UpdateAgentMessageText(text))
}

// sendParagraph sends text, unless it is empty, as a new paragraph of the agent's message.
func (s *session) sendParagraph(text string) {
	if text == "" {
		return
	}
	if s.inAgentMessage {
		text = "\n\n" + text
	}
	s.sendAgentText(text)
}

// sendNotification sends notification as a block quote in the agent's message.
func (s *session) sendNotification(notification sdk.Notification) {
	text := notification.Text
	if notification.Hint != "" {
		text += " (" + notification.Hint + ")"
	}
	s.sendParagraph("> " + strings.ReplaceAll(escapeMarkdown(text), "\n", "\n> "))
}
