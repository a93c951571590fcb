package session

import (
	"slices"
	"strings"

	"weft/kernel/sdk"
)

const interruptMessage = "The user interrupted the previous turn before it finished. " +
	"Do not resume that work unless the user asks for it."

// A turnInput locates the frames that started a turn.
type turnInput struct {
	startSeq int64 // of the TurnStart frame
	lastSeq  int64 // of the last frame that was appended with it
}

// endTurn records end. An interrupt either cancels the turn's prompts or adds interruptMessage.
func (s *Session) endTurn(end sdk.TurnEnd, input turnInput) {
	if end.Outcome == sdk.TurnInterrupted {
		// If the store fails, the prompts stay in the history and need interruptMessage.
		if s.isCancelable(input) && s.cancelTurn(input) == nil {
			return
		}
		s.appendOrBroadcast(sdk.Frame{ContextMessage: &sdk.ContextMessage{Source: "weft", Text: interruptMessage}})
	}
	s.appendOrBroadcast(sdk.Frame{TurnEnd: &end})
}

// isCancelable reports whether the turn has no reply, and a client to return its prompts to.
func (s *Session) isCancelable(input turnInput) bool {
	if s.closing || s.header.Kind != sdk.KindUser || len(s.subscribers) == 0 {
		return false
	}
	for _, item := range slices.Backward(s.state.Items) {
		if item.Seq != 0 && item.Seq < input.startSeq {
			break
		}
		// A reply that was interrupted while it held only thinking is never sent to the model.
		if r := item.Reply; r != nil && (r.Stop != sdk.StopInterrupted || strings.TrimSpace(r.Text()) != "") {
			return false
		}
	}
	return true
}

// cancelTurn rewinds to the TurnStart frame, and appends again what did not depend on the prompts.
func (s *Session) cancelTurn(input turnInput) error {
	frames, err := s.readJournal()
	if err != nil {
		return err
	}
	var canceled sdk.CanceledInput
	var retained []sdk.Frame
	followsPrompt := false
	for _, f := range frames {
		if f.Seq <= input.startSeq {
			continue
		}
		// The context messages that submit hooks added, such as attachments, directly follow their prompt.
		followsPrompt = f.Prompt != nil || followsPrompt && f.ContextMessage != nil && f.Seq <= input.lastSeq
		switch {
		case f.Prompt != nil:
			canceled.Inputs = append(canceled.Inputs, f.Prompt.Input)
		case !followsPrompt && isIndependent(f, input):
			retained = append(retained, clearCost(f))
		}
	}
	// Submit hooks run before the TurnStart frame, so the rewind alone would retain what they saved.
	retained = append(retained, buildRevertFrames(frames, s.listHookSaves(input))...)
	retained = append(retained, sdk.Frame{TurnEnd: &sdk.TurnEnd{Outcome: sdk.TurnInterrupted, Canceled: true}})
	if err := s.moveHead(frames, input.startSeq, retained); err != nil {
		return err
	}
	canceled.EndSeq = s.state.Generation
	s.state.Canceled = &canceled
	return nil
}

// listHookSaves returns the HookSaveSeqs of the turn's prompts, which only the in-memory state has.
func (s *Session) listHookSaves(input turnInput) (seqs []int64) {
	for _, item := range s.state.Items {
		if item.Prompt != nil && item.Seq > input.startSeq {
			seqs = append(seqs, item.Prompt.HookSaveSeqs...)
		}
	}
	return seqs
}

// isIndependent reports whether f, a frame of a canceled turn, stays valid without the turn's prompts.
func isIndependent(f sdk.Frame, input turnInput) bool {
	if f.Compaction != nil {
		return max(f.Compaction.SummarizedSeq, f.Compaction.ClearedSeq) <= input.startSeq
	}
	return f.Preamble != nil || f.ContextMessage != nil || f.Record != nil || f.Notification != nil || f.Panel != nil ||
		f.SelectedModel != nil || f.DropImages != nil || f.Save != nil && !f.Local()
}

// clearCost returns a copy of f without a cost, because [sdk.Fold] also counts the rewound original.
func clearCost(f sdk.Frame) sdk.Frame {
	switch {
	case f.Record != nil:
		f.Record = new(*f.Record)
		f.Record.Cost = 0
	case f.Compaction != nil:
		f.Compaction = new(*f.Compaction)
		f.Compaction.Cost = 0
	}
	return f
}
