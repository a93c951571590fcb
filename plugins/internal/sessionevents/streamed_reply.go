package sessionevents

import (
	"bytes"
	"strings"

	"weft/kernel/sdk"
)

// A TextChunk is the next part of a reply's text or thinking.
type TextChunk struct {
	Kind        sdk.BlockKind
	Text        string
	StartsBlock bool
}

// A streamedReply records the text that has been emitted for the reply that is being streamed.
type streamedReply struct {
	emittedLengths []int // in bytes, indexed by partial block
	text, thinking []byte
}

// bufferFor returns the emitted text of kind, or nil if kind is not streamed in chunks.
func (r *streamedReply) bufferFor(kind sdk.BlockKind) *[]byte {
	switch kind {
	case sdk.BlockText:
		return &r.text
	case sdk.BlockThinking:
		return &r.thinking
	}
	return nil
}

func (r *streamedReply) emitPartials(partials []sdk.PartialBlock, emit func(Event)) {
	for i, partial := range partials {
		if i == len(r.emittedLengths) {
			r.emittedLengths = append(r.emittedLengths, 0)
		}
		if emitted, offset := r.bufferFor(partial.Kind), r.emittedLengths[i]; emitted != nil && len(partial.Text) > offset {
			*emitted, r.emittedLengths[i] = append(*emitted, partial.Text[offset:]...), len(partial.Text)
			emit(Event{Chunk: &TextChunk{Kind: partial.Kind, Text: string(partial.Text[offset:]), StartsBlock: offset == 0}})
		}
	}
}

// emitRemainder emits the text of reply that the chunks so far did not include. If the chunks differ from reply,
// it repeats the text block, so that no text is omitted.
func (r *streamedReply) emitRemainder(reply *sdk.Reply, emit func(Event)) {
	for _, block := range reply.Blocks {
		emitted := r.bufferFor(block.Kind)
		if emitted == nil {
			continue
		}
		if rest, isEmitted := bytes.CutPrefix(*emitted, []byte(block.Text)); isEmitted {
			*emitted = rest
			continue
		}
		missing, isContinuation := strings.CutPrefix(block.Text, string(*emitted))
		if isContinuation || block.Kind == sdk.BlockText {
			emit(Event{Chunk: &TextChunk{Kind: block.Kind, Text: missing, StartsBlock: missing == block.Text}})
			*emitted = nil
		}
	}
}
