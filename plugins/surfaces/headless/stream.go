package headless

import (
	"crypto/rand"
	"encoding/json"

	"weft/kernel/sdk"
	"weft/plugins/internal/sessionevents"
)

// A streamWriter writes the stream-json lines that precede a result. It ignores write errors, because out retains
// the first one.
type streamWriter struct {
	out                     *cancelableWriter
	tracker                 *sessionevents.Tracker
	enabled, includePartial bool
	newInitMessage          func() initMessage
	initWritten             bool

	// The state of the message that is being streamed.
	messageID     string
	blockIndex    int
	openBlockKind sdk.BlockKind
}

type streamEvent struct {
	Type    string        `json:"type"`
	Message *message      `json:"message,omitempty"`
	Index   *int          `json:"index,omitempty"`
	Block   *contentBlock `json:"content_block,omitempty"`
	Delta   *delta        `json:"delta,omitempty"`
	Usage   *usage        `json:"usage,omitempty"`
}

type delta struct {
	Type        string  `json:"type,omitempty"`
	Text        string  `json:"text,omitempty"`
	Thinking    string  `json:"thinking,omitempty"`
	PartialJSON string  `json:"partial_json,omitempty"`
	StopReason  *string `json:"stop_reason,omitempty"`
}

type compactBoundary struct {
	envelope
	Metadata compactMetadata `json:"compact_metadata"`
}

type compactMetadata struct {
	Trigger      string `json:"trigger"`
	TokensBefore int    `json:"pre_tokens"`
}

// writeInitOnce writes the init message if the session is open and the message has not been written.
func (s *streamWriter) writeInitOnce() {
	if s.enabled && !s.initWritten && s.tracker.Header.ID != "" {
		s.initWritten = true
		_ = writeJSON(s.out, s.newInitMessage())
	}
}

func (s *streamWriter) writeLine(lineType string, line outputLine) {
	s.writeInitOnce()
	line.envelope = newEnvelope(&s.tracker.State, lineType, "")
	_ = writeJSON(s.out, line)
}

func (s *streamWriter) writeEvent(e sessionevents.Event) {
	switch {
	case !s.enabled:
	case e.Chunk != nil && s.includePartial:
		s.writeChunk(*e.Chunk)
	case e.Reply != nil:
		s.writeReply(e.Reply)
	case e.Call != nil:
		s.writeLine("user", outputLine{Message: newToolResultMessage(e.Call)})
	case e.Compaction != nil:
		s.writeInitOnce()
		_ = writeJSON(s.out, compactBoundary{
			envelope: newEnvelope(&s.tracker.State, "system", "compact_boundary"),
			Metadata: compactMetadata{Trigger: "auto", TokensBefore: e.Compaction.TokensBefore},
		})
	case e.Retry != nil, e.End != nil:
		s.closeMessage()
	}
}

// writeReply writes one line for each block of r, all with the same message ID.
func (s *streamWriter) writeReply(r *sdk.Reply) {
	s.openMessage()
	fields := &assistantFields{
		ID: s.messageID, Type: "message", Model: trimProvider(r.Model), StopReason: toStopReason(r), Usage: usage(r.Usage),
	}
	for _, b := range r.Blocks {
		if b.Kind == sdk.BlockCall { // a call's ID is unknown until the reply is complete
			s.openBlock(sdk.ContentBlock{Kind: b.Kind, CallID: b.CallID, Tool: b.Tool, Input: json.RawMessage("{}")})
			s.writeDelta(delta{Type: "input_json_delta", PartialJSON: string(b.Input)})
		}
		msg := &message{Role: "assistant", Content: []contentBlock{toContentBlock(b)}, assistantFields: fields}
		s.writeLine("assistant", outputLine{Message: msg})
	}
	s.closeBlock()
	s.writeStreamEvent(streamEvent{Type: "message_delta", Delta: &delta{StopReason: fields.StopReason}, Usage: &fields.Usage})
	s.closeMessage()
}

func (s *streamWriter) writeChunk(chunk sessionevents.TextChunk) {
	s.openMessage()
	if chunk.StartsBlock || chunk.Kind != s.openBlockKind {
		s.openBlock(sdk.ContentBlock{Kind: chunk.Kind})
	}
	if chunk.Kind == sdk.BlockThinking {
		s.writeDelta(delta{Type: "thinking_delta", Thinking: chunk.Text})
	} else {
		s.writeDelta(delta{Type: "text_delta", Text: chunk.Text})
	}
}

func (s *streamWriter) writeStreamEvent(e streamEvent) {
	if s.includePartial {
		s.writeLine("stream_event", outputLine{Event: &e})
	}
}

func (s *streamWriter) openMessage() {
	if s.messageID == "" {
		s.messageID = "msg_" + rand.Text()
		fields := &assistantFields{ID: s.messageID, Type: "message", Model: trimProvider(s.tracker.Config.Model)}
		msg := &message{Role: "assistant", Content: []contentBlock{}, assistantFields: fields}
		s.writeStreamEvent(streamEvent{Type: "message_start", Message: msg})
	}
}

func (s *streamWriter) openBlock(b sdk.ContentBlock) {
	s.closeBlock()
	s.openBlockKind = b.Kind
	s.writeStreamEvent(streamEvent{Type: "content_block_start", Index: &s.blockIndex, Block: new(toContentBlock(b))})
}

func (s *streamWriter) writeDelta(d delta) {
	s.writeStreamEvent(streamEvent{Type: "content_block_delta", Index: &s.blockIndex, Delta: &d})
}

func (s *streamWriter) closeBlock() {
	if s.openBlockKind != "" {
		s.writeStreamEvent(streamEvent{Type: "content_block_stop", Index: &s.blockIndex})
		s.openBlockKind, s.blockIndex = "", s.blockIndex+1
	}
}

func (s *streamWriter) closeMessage() {
	s.closeBlock()
	if s.messageID != "" {
		s.writeStreamEvent(streamEvent{Type: "message_stop"})
		s.messageID, s.blockIndex = "", 0
	}
}
