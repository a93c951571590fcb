package checkpoints

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/textutil"
)

func (p *Plugin) runUndo(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	t, undo := p.getTracker(call.Session), restorePlan{title: "Undo"}
	if call.Args != "" {
		// The last component is not resolved: a symbolic link is restored as a link.
		undo.scope = cmp.Or(append(resolveLinks(p.workspace.Abs(call.Args)), p.workspace.Abs(call.Args))...)
	}
	var noChangeMessage string
	err := t.withLedger(func(l *ledger, state sdk.State) error {
		turn, entries, reason := l.findUndoEntries(state)
		if undo.scope != "" {
			turn, entries = l.findLatestChange(state, undo.scope)
			reason = "This session has no change to " + call.Args + " that is left to undo. /diff lists its changes."
		}
		if len(entries) == 0 {
			noChangeMessage = reason
			return nil
		}
		undo.question = turn.formatQuestion()
		undo.wasOffered = undo.scope == "" && l.wasOffered(entries)
		if undo.wasOffered {
			undo.explanation = "These files were skipped before. If you skip them again, the next /undo reverts an " +
				"earlier turn."
		}
		undo.record.Scoped = undo.scope != ""
		t.planRevert(&undo, entries)
		return nil
	})
	if err != nil || noChangeMessage != "" {
		return sdk.CommandOutcome{Message: noChangeMessage}, err
	}
	return t.confirmRestore(ctx, undo)
}

func (r turnRange) formatQuestion() string {
	if r.prompt == nil {
		return "Undo the file changes of a turn that was rewound or retried?"
	}
	headline := textutil.OneLine(cmp.Or(r.prompt.Command, r.prompt.Text), 30)
	if r.isLatest {
		return fmt.Sprintf("Undo the last turn's file changes, for “%s”?", headline)
	}
	return fmt.Sprintf("Undo an earlier turn's file changes, for “%s”?", headline)
}

// findUndoEntries returns the entries of the last turn or, once that is undone, those of the latest turn that
// is not. If there are none, it returns the reason.
func (l *ledger) findUndoEntries(state sdk.State) (turn turnRange, entries []*entry, noChangeMessage string) {
	for _, turn := range slices.Backward(l.listTurns(state)) {
		entries := l.getTurnEntries(turn)
		if len(mergeChanges(entries)) == 0 {
			if turn.isLatest {
				return turn, nil, describeUnchanged(entries)
			}
			continue
		}
		if remaining := l.filterRemaining(entries); len(remaining) > 0 {
			return turn, remaining, ""
		}
	}
	return turnRange{}, nil, "There is nothing to undo."
}

func (l *ledger) getTurnEntries(turn turnRange) []*entry {
	return l.filterEntries(func(e *entry) bool { return e.Restore == nil && turn.containsSeq(e.Seq) })
}

// findLatestChange returns the remaining entries of the latest turn that has a remaining change within scope.
func (l *ledger) findLatestChange(state sdk.State, scope string) (turnRange, []*entry) {
	for _, turn := range slices.Backward(l.listTurns(state)) {
		entries := l.filterRemaining(l.getTurnEntries(turn))
		if slices.ContainsFunc(mergeChanges(entries), func(c change) bool { return paths.IsWithin(scope, c.Path) }) {
			return turn, entries
		}
	}
	return turnRange{}, nil
}

// wasOffered reports whether a preview has shown the first of entries, other than one of /undo PATH.
func (l *ledger) wasOffered(entries []*entry) bool {
	return slices.ContainsFunc(l.listActiveRestores(), func(restore *entry) bool {
		return !restore.Restore.Scoped && slices.Contains(restore.Restore.Undoes, entries[0].Number)
	})
}

func describeUnchanged(entries []*entry) string {
	if gaps := listGaps(entries); len(gaps) > 0 {
		return "The last turn has no recorded change. /rewind reverts earlier turns.\n" + strings.Join(gaps, "\n")
	}
	return "The last turn changed no file. /rewind reverts earlier turns."
}

func (p *Plugin) runRedo(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	t, redo := p.getTracker(call.Session), restorePlan{title: "Redo", question: "Reapply the reverted changes?"}
	err := t.withLedger(func(l *ledger, state sdk.State) error {
		if e := l.findRedoEntry(state); e != nil {
			redo.record.Redoes = e.Number
			if e.Restore.RewindSeq != nil {
				redo.record.RewindSeq, redo.explanation = &e.Seq, "The conversation returns to where it was before /rewind."
			}
			t.planRevert(&redo, []*entry{e})
		}
		return nil
	})
	if err != nil || redo.record.Redoes == 0 {
		return sdk.CommandOutcome{Message: "There is nothing to redo."}, err
	}
	return t.confirmRestore(ctx, redo)
}

// findRedoEntry returns the last restore, unless reversing it would discard newer changes.
func (l *ledger) findRedoEntry(state sdk.State) *entry {
	restores := l.listActiveRestores()
	if len(restores) == 0 {
		return nil
	}
	e := restores[len(restores)-1]
	hasNewPrompt := slices.ContainsFunc(state.Items, func(item sdk.Item) bool {
		return item.Prompt != nil && item.Seq > e.Seq
	})
	// A fork lacks the frames that a rewind removed from its source.
	if e.Restore.RewindSeq != nil && (hasNewPrompt || e.Restore.Session != state.Header.ID) {
		return nil
	}
	if slices.ContainsFunc(l.entries, func(later *entry) bool {
		return later.Number > e.Number && later.Restore == nil && len(later.Changes) > 0
	}) {
		return nil
	}
	return e
}
