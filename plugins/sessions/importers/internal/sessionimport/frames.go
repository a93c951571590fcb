package sessionimport

import (
	"slices"

	"weft/kernel/sdk"
)

const importContextMessage = "The conversation so far took place in another program. " +
	"Its tools may differ from yours: use only those that you have now, and read a file again before you change it."

// Conversation returns the frames. Replies have no usage: the other program's
// counts include its own instructions and omit what it pruned, so weft estimates.
func (b *Builder) Conversation() sdk.Conversation {
	w := frameWriter{dir: b.Dir, frames: make([]sdk.Frame, 0, 3*len(b.steps))}
	if title := chooseTitle(b.Title, b.FirstPrompt()); title != "" {
		w.appendFrame(sdk.Frame{Title: &sdk.Title{Text: title}})
	}
	for _, s := range b.steps {
		w.writeStep(s)
	}
	w.endTurn()
	w.appendFrame(sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: Family, Text: importContextMessage}})
	return sdk.Conversation{ID: b.ID, Created: b.created, Frames: w.frames, Skipped: b.Skipped, Omitted: ListOmissions(w.frames)}
}

// A frameWriter assigns sequence numbers to frames, and inserts turn boundaries.
type frameWriter struct {
	dir           string
	frames        []sdk.Frame
	inTurn        bool
	hasFinalReply bool // the turn's last reply has no tool calls
	tokens        int  // in the model's context
}

func (w *frameWriter) appendFrame(f sdk.Frame) int64 {
	f.Seq = int64(len(w.frames) + 1)
	w.frames = append(w.frames, f)
	return f.Seq
}

func (w *frameWriter) endTurn() {
	if w.inTurn {
		end := &sdk.TurnEnd{Outcome: sdk.TurnInterrupted}
		if w.hasFinalReply {
			end.Outcome = sdk.TurnDone
		}
		w.appendFrame(sdk.Frame{TurnEnd: end})
	}
	w.inTurn, w.hasFinalReply = false, false
}

func (w *frameWriter) writeStep(s *step) {
	if w.hasFinalReply && (s.Prompt != nil || s.Record != nil || s.Compaction != nil) {
		w.endTurn()
	}
	switch {
	case s.TurnEnd != nil && !w.inTurn:
		return
	case s.TurnEnd != nil:
		w.inTurn, w.hasFinalReply = false, false
	case s.Compaction != nil:
		w.fillCompaction(s)
	case (s.Prompt != nil || s.Reply != nil) && !w.inTurn:
		w.appendFrame(sdk.Frame{At: s.At, TurnStart: &sdk.TurnStart{}})
		w.inTurn = true
	}
	s.Seq, s.tokens = w.appendFrame(s.Frame), s.estimateTokens()
	w.tokens += s.tokens
	if s.Reply != nil {
		w.hasFinalReply = len(s.calls) == 0
	}
	for _, c := range s.calls {
		w.appendFrame(sdk.Frame{At: c.startedAt, CallStart: c.buildCallStart(w.dir)})
		if c.result != nil {
			w.appendFrame(sdk.Frame{At: c.endedAt, CallEnd: &sdk.CallEnd{CallID: c.CallID, ToolResult: *c.result}})
		}
	}
}

func (w *frameWriter) fillCompaction(s *step) {
	c := s.Compaction
	if len(w.frames) == 0 {
		w.appendFrame(sdk.Frame{Title: &sdk.Title{}}) // a compaction must cover at least one frame
	}
	c.SummarizedSeq, c.TokensBefore, c.TokensAfter = int64(len(w.frames)), w.tokens, sdk.EstimateTokens(len(c.Summary))
	seen := map[*step]bool{}
	for _, retained := range s.retained {
		if retained.Seq != 0 && !seen[retained] { // an undone step has no sequence number
			c.KeptSeqs, c.TokensAfter, seen[retained] = append(c.KeptSeqs, retained.Seq), c.TokensAfter+retained.tokens, true
		}
	}
	slices.Sort(c.KeptSeqs)
	w.tokens = c.TokensAfter
}

// estimateTokens returns the approximate token count of the step in a request.
func (s *step) estimateTokens() int {
	var blocks []sdk.ContentBlock
	switch {
	case s.Prompt != nil:
		blocks = []sdk.ContentBlock{{Text: s.Prompt.Text, Images: s.Prompt.Images}}
	case s.ContextMessage != nil:
		blocks = []sdk.ContentBlock{{Text: s.ContextMessage.Text}}
	case s.Record != nil:
		blocks = []sdk.ContentBlock{{Text: s.Record.Text}}
	case s.Reply != nil:
		blocks = s.Reply.Blocks
	}
	tokens := sdk.Message{Blocks: blocks}.EstimateTokens()
	for _, c := range s.calls {
		if c.result != nil {
			tokens += sdk.Message{Blocks: []sdk.ContentBlock{{Text: c.result.Text, Images: c.result.Images}}}.EstimateTokens()
		}
	}
	return tokens
}
