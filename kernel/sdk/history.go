package sdk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	clearedResult = "[This old output was cleared to make room. Run the tool again if you need it.]"
	omittedResult = "[This %s call ran, but its result (%d bytes) did not fit in the context window and was omitted. " +
		"If you need it, request it again in a smaller batch or a smaller range. Do not repeat a call that has side effects.]"
	rejectedImageText = "\n[An image here is left out: the model's service refused it.]"
)

// InModelContext reports whether an item is still in the model's context, and not summarized.
func (s *State) InModelContext(item Item) bool {
	return s.Compacted.SummarizedSeq == 0 || item.Seq > s.Compacted.SummarizedSeq ||
		slices.Contains(s.Compacted.KeptSeqs, item.Seq)
}

// EstimateTokens estimates the size of the next request: the provider's last count, plus an estimate for the later
// items.
func (s *State) EstimateTokens() int {
	tokens := 0
	for _, item := range slices.Backward(s.Items) {
		if item.Compaction != nil || item.Reply != nil && item.Reply.Usage.Total() > 0 {
			return tokens + s.ContextTokens
		}
		tokens += item.toMessage().EstimateTokens()
	}
	all, _ := s.Request().EstimateTokens()
	return all
}

// Request returns what the model sees of the session. Every call in it has
// exactly one result, directly after its reply.
func (s *State) Request() Request {
	req := Request{
		Session: s.Header.ID, HistoryResetSeq: s.HistoryResetSeq,
		Messages: make([]Message, 0, s.countUnsummarized()+len(s.Compacted.KeptSeqs)+1),
	}
	if s.Preamble != nil {
		req.Tools = s.Preamble.Tools
		for _, piece := range s.Preamble.System {
			req.System = append(req.System, piece.Text)
		}
	}
	if c := s.Compacted; c.Summary != "" {
		req.Messages = append(req.Messages, userMessage(s.CompactedSeq,
			"<system-reminder>\nThe conversation so far was compacted. This is its summary:\n\n"+c.Summary+"\n</system-reminder>"))
	}
	for _, item := range s.Items {
		if !s.InModelContext(item) {
			continue
		}
		if item.Compaction != nil {
			omitResults(req.Messages, item.Compaction.Omitted)
		}
		m := item.toMessage()
		if item.Call != nil && item.Seq <= s.Compacted.ClearedSeq &&
			(len(m.Blocks[0].Text) > len(clearedResult) || m.Blocks[0].Images != nil) {
			m.Blocks[0].Text, m.Blocks[0].Images = clearedResult, nil
		}
		if item.Seq < s.FirstImageSeq && len(m.Blocks) > 0 && len(m.Blocks[0].Images) > 0 {
			m.Blocks[0].Text, m.Blocks[0].Images = m.Blocks[0].Text+rejectedImageText, nil
		}
		last := len(req.Messages) - 1
		switch {
		case len(m.Blocks) == 0:
		case m.Role == RoleTool && req.Messages[last].Role == RoleTool:
			req.Messages[last].Blocks = append(req.Messages[last].Blocks, m.Blocks...)
		default:
			req.Messages = append(req.Messages, m)
		}
	}
	return req
}

// omitResults replaces the results of callIDs in the last tool message with a note.
func omitResults(messages []Message, callIDs []string) {
	for _, m := range slices.Backward(messages) {
		if m.Role != RoleTool {
			continue
		}
		for i, b := range m.Blocks {
			if slices.Contains(callIDs, b.CallID) {
				m.Blocks[i].Text, m.Blocks[i].Images = fmt.Sprintf(omittedResult, b.Tool, len(b.Text)), nil
			}
		}
		return
	}
}

// countUnsummarized counts the items that came after the summary's end.
func (s *State) countUnsummarized() int {
	if s.Compacted.SummarizedSeq > 0 {
		for i, item := range slices.Backward(s.Items) {
			if item.Seq != 0 && item.Seq <= s.Compacted.SummarizedSeq {
				return len(s.Items) - 1 - i
			}
		}
	}
	return len(s.Items)
}

func (item Item) toMessage() Message {
	switch {
	case item.Prompt != nil:
		m := userMessage(item.Seq, item.Prompt.Text)
		if len(m.Blocks) > 0 {
			m.Blocks[0].Images = item.Prompt.Images
		}
		return m
	case item.ContextMessage != nil:
		return userMessage(item.Seq, "<system-reminder>\n"+item.ContextMessage.Text+"\n</system-reminder>")
	case item.Record != nil:
		return userMessage(item.Seq, item.Record.Text)
	case item.Reply != nil:
		return Message{
			Seq: item.Seq, Role: RoleAssistant, Family: item.Reply.Family, Blocks: filterSendable(item.Reply.Blocks),
		}
	case item.Call != nil:
		result := item.Call.Result
		if result == nil {
			result = item.Call.newInterruptedResult()
		}
		block := ContentBlock{
			Kind: BlockResult, CallID: item.Call.ID, Tool: item.Call.Tool,
			Text: cmp.Or(result.Text, "(no output)"), IsError: result.IsError, Images: result.Images,
		}
		return Message{Seq: item.Seq, Role: RoleTool, Blocks: []ContentBlock{block}}
	}
	return Message{}
}

func userMessage(seq int64, text string) Message {
	return Message{Seq: seq, Role: RoleUser, Blocks: filterSendable([]ContentBlock{{Kind: BlockText, Text: text}})}
}

// filterSendable removes what providers reject: blank text blocks, and messages that contain only reasoning.
func filterSendable(blocks []ContentBlock) []ContentBlock {
	blank := func(b ContentBlock) bool { return b.Kind == BlockText && strings.TrimSpace(b.Text) == "" }
	if slices.ContainsFunc(blocks, blank) {
		blocks = slices.DeleteFunc(slices.Clone(blocks), blank)
	}
	if !slices.ContainsFunc(blocks, func(b ContentBlock) bool { return b.Kind != BlockThinking }) {
		return nil
	}
	return blocks
}

// LastSent returns the latest text from source that is in the model's context.
func (s *State) LastSent(source string) string {
	for _, item := range slices.Backward(s.Items) {
		if item.Seq != 0 && item.Seq < s.PreambleSeq && s.findPreambleText(source) != "" {
			break
		}
		if item.ContextMessage != nil && item.ContextMessage.Source == source && s.InModelContext(item) {
			return item.ContextMessage.Text
		}
	}
	return s.findPreambleText(source)
}

func (s *State) findPreambleText(source string) string {
	if s.Preamble != nil {
		for _, piece := range s.Preamble.System {
			if piece.Source == source {
				return piece.Text
			}
		}
	}
	return ""
}

// FinalReplyText returns the text of the model's last reply since the last prompt,
// joined to the replies that it continues.
func (s *State) FinalReplyText() string {
	var parts []string
	for _, item := range slices.Backward(s.Items) {
		r := item.Reply
		if item.Prompt != nil || r != nil && len(parts) > 0 && r.Stop != StopLength && r.Stop != StopPaused {
			break
		}
		if r != nil {
			parts = append(parts, r.Text())
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, "")
}

// Text returns the reply's text blocks.
func (r *Reply) Text() string {
	var parts []string
	for _, b := range r.Blocks {
		if b.Kind == BlockText {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}
