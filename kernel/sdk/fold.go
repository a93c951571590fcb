package sdk

import "slices"

// Apply folds one frame into the state. It is the only way that state changes,
// in the host and in every client. A frame of an unknown kind changes nothing.
func (s *State) Apply(f Frame) {
	s.Generation = max(s.Generation, f.Seq)
	s.applyConversation(f)
	s.applyQueueAndQuestions(f)
	s.applyPlugins(f)
}

func (s *State) applyConversation(f Frame) {
	switch {
	case f.TurnStart != nil:
		s.closeOpenCalls()
		s.Turn = &Turn{Started: f.At}
	case f.TurnEnd != nil:
		s.closeOpenCalls()
		s.Turn = nil
		s.Items = append(s.Items, Item{Seq: f.Seq, End: f.TurnEnd})
	case f.Preamble != nil:
		s.Preamble, s.PreambleSeq, s.HistoryResetSeq = f.Preamble, f.Seq, f.Seq
	case f.Prompt != nil, f.ContextMessage != nil, f.Notification != nil:
		s.Items = append(s.Items, Item{
			Seq: f.Seq, Prompt: f.Prompt, ContextMessage: f.ContextMessage, Notification: f.Notification,
		})
	case f.Record != nil:
		s.Items, s.Cost = append(s.Items, Item{Seq: f.Seq, Record: f.Record}), s.Cost+f.Record.Cost
	case f.Compaction != nil:
		s.applyCompaction(f.Seq, f.Compaction)
	case f.DropImages != nil:
		s.FirstImageSeq, s.HistoryResetSeq = f.Seq, f.Seq
	case f.Delta != nil:
		s.extendReply(f.Delta)
	case f.Retry != nil:
		s.Partial, s.Retry = nil, f.Retry
	case f.Reply != nil:
		s.addReply(f.Seq, f.Reply)
	case f.CallStart != nil:
		s.updateCall(f.CallStart.CallID, func(c *CallItem) {
			c.Title, c.ReadOnly, c.Started = f.CallStart.Title, f.CallStart.ReadOnly, f.At
			c.Kind, c.Subjects = f.CallStart.Kind, f.CallStart.Subjects
		})
	case f.Progress != nil:
		s.updateCall(f.Progress.CallID, func(c *CallItem) { c.Progress = f.Progress })
	case f.CallEnd != nil:
		s.Cost += f.CallEnd.Cost
		s.updateCall(f.CallEnd.CallID, func(c *CallItem) {
			if c.Started.IsZero() {
				c.Title = f.CallEnd.Title
			} else {
				c.Duration = f.At.Sub(c.Started)
			}
			c.Result, c.Progress = &f.CallEnd.ToolResult, nil
		})
	}
}

func (s *State) applyQueueAndQuestions(f Frame) {
	switch {
	case f.Queue != nil:
		s.Queue = append(s.Queue, *f.Queue)
	case f.Unqueue != nil:
		s.removeQueueEntry(f.Unqueue.ID)
	case f.Prompt != nil:
		s.removeQueueEntry(f.Prompt.Queued)
	case f.Question != nil:
		s.Questions = append(s.Questions, *f.Question)
	case f.Answer != nil:
		s.Questions = slices.DeleteFunc(s.Questions, func(q Question) bool { return q.ID == f.Answer.Question })
	}
}

func (s *State) applyPlugins(f Frame) {
	switch {
	case f.Panel != nil:
		s.Panels = upsertView(s.Panels, *f.Panel)
	case f.LiveView != nil:
		s.LiveViews = upsertView(s.LiveViews, *f.LiveView)
	case f.Status != nil:
		s.Statuses = upsertView(s.Statuses, *f.Status)
	case f.Invocation != nil:
		s.applyInvocation(*f.Invocation)
	case f.Pending != nil && *f.Pending == Record{}:
		s.Pending = nil
	case f.Pending != nil:
		s.Pending = f.Pending
	case f.SelectedModel != nil:
		s.SelectedModel = *f.SelectedModel
	case f.Title != nil:
		s.Title = f.Title.Text
	case f.Move != nil:
		if !slices.Contains(s.FormerRoots, f.Move.From) {
			s.FormerRoots = append(slices.Clip(s.FormerRoots), f.Move.From)
		}
	case f.Config != nil:
		s.Config = *f.Config
	case f.Save != nil:
		if s.Saved == nil {
			s.Saved = map[string]SavedValue{}
		}
		s.Saved[SavedKey(f.Save.Plugin, f.Save.Key)] = f.Save.SavedValue
	}
}

func (s *State) extendReply(d *Delta) {
	s.Retry = nil
	i := slices.IndexFunc(s.Partial, func(p PartialBlock) bool { return p.Index == d.Index })
	if i < 0 {
		i = len(s.Partial)
		s.Partial = append(s.Partial, PartialBlock{Index: d.Index, Kind: d.Kind, Tool: d.Tool})
	}
	s.Partial[i].Text = append(s.Partial[i].Text, d.Text...)
}

func (s *State) addReply(seq int64, r *Reply) {
	s.closeOpenCalls()
	s.Items = append(s.Items, Item{Seq: seq, Reply: r})
	for _, b := range r.Blocks {
		if b.Kind == BlockCall {
			s.Items = append(s.Items, Item{Seq: seq, Call: &CallItem{ID: b.CallID, Tool: b.Tool, Input: b.Input}})
		}
	}
	s.Cost += r.Cost
	if total := r.Usage.Total(); total > 0 {
		s.ContextTokens = total
	}
}

func (s *State) applyCompaction(seq int64, c *Compaction) {
	s.Items = append(s.Items, Item{Seq: seq, Compaction: c})
	s.HistoryResetSeq, s.ContextTokens, s.Cost = seq, c.TokensAfter, s.Cost+c.Cost
	cleared := max(s.Compacted.ClearedSeq, c.ClearedSeq)
	if c.SummarizedSeq > 0 {
		s.Compacted, s.CompactedSeq = *c, seq
	}
	s.Compacted.ClearedSeq = cleared
}

// FirstOpenItemIndex returns the index from which items may still change: the calls of
// the last reply.
func (s *State) FirstOpenItemIndex() int {
	i := len(s.Items)
	for i > 0 && s.Items[i-1].Reply == nil && s.Items[i-1].End == nil {
		i--
	}
	return i
}

func (s *State) updateCall(id string, change func(*CallItem)) {
	for i := s.FirstOpenItemIndex(); i < len(s.Items); i++ {
		if c := s.Items[i].Call; c != nil && c.ID == id && c.Result == nil {
			changed := *c
			change(&changed)
			s.Items[i].Call = &changed
			return
		}
	}
}

// closeOpenCalls discards the partial reply and gives each unfinished call an error result, so that every
// prefix of a journal yields a history that providers accept.
func (s *State) closeOpenCalls() {
	s.Partial, s.Retry = nil, nil
	for i := s.FirstOpenItemIndex(); i < len(s.Items); i++ {
		if c := s.Items[i].Call; c != nil && c.Result == nil {
			ended := *c
			ended.Result, ended.Progress = c.newInterruptedResult(), nil
			s.Items[i].Call = &ended
		}
	}
}

func (c *CallItem) newInterruptedResult() *ToolResult {
	if c.Started.IsZero() {
		return &ToolResult{IsError: true, Text: "Not run: the turn ended first."}
	}
	return &ToolResult{IsError: true, Text: "Interrupted before it finished. It may have had effects."}
}

func (s *State) applyInvocation(inv Invocation) {
	i := slices.IndexFunc(s.Invocations, func(other Invocation) bool { return other.ID == inv.ID })
	switch {
	case i < 0 && inv.Ended:
	case i < 0:
		s.Invocations = append(s.Invocations, inv)
	case inv.Ended:
		s.Invocations = slices.Delete(s.Invocations, i, i+1)
	default:
		s.Invocations[i] = inv
	}
}

func (s *State) removeQueueEntry(id string) {
	s.Queue = slices.DeleteFunc(s.Queue, func(q QueueEntry) bool { return q.ID == id })
}

func upsertView(views []KeyedView, p KeyedView) []KeyedView {
	i := slices.IndexFunc(views, func(other KeyedView) bool { return other.Plugin == p.Plugin && other.Key == p.Key })
	switch {
	case i < 0 && p.View.IsZero():
		return views
	case i < 0:
		return append(views, p)
	case p.View.IsZero():
		return slices.Delete(views, i, i+1)
	}
	views[i] = p
	return views
}
