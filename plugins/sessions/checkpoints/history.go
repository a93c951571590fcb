package checkpoints

import (
	"cmp"
	"slices"

	"weft/kernel/sdk"
)

// A turnRange is the range of sequence numbers of one turn.
type turnRange struct {
	firstSeq, lastSeq int64
	prompt            *sdk.Prompt // nil if the conversation has none for it
	isLatest          bool        // set for the last turn that has a prompt
}

func (r turnRange) containsSeq(seq int64) bool { return r.firstSeq <= seq && seq <= r.lastSeq }

func listConversationTurns(state sdk.State) (turns []turnRange) {
	isInTurn := false
	for _, item := range state.Items {
		switch {
		case item.Prompt != nil && !isInTurn:
			turns, isInTurn = append(turns, turnRange{firstSeq: item.Seq, lastSeq: state.Generation, prompt: item.Prompt}), true
		case item.End != nil && isInTurn:
			turns[len(turns)-1].lastSeq, isInTurn = item.Seq, false
		}
	}
	if len(turns) > 0 {
		turns[len(turns)-1].isLatest = true
	}
	return turns
}

// listTurns returns the conversation's turns and those that exist only in the ledger.
func (l *ledger) listTurns(state sdk.State) []turnRange {
	turns, ledgerOnlyTurns := listConversationTurns(state), map[int64]turnRange{}
	for _, e := range l.entries {
		if e.Restore == nil && !slices.ContainsFunc(turns, func(r turnRange) bool { return r.containsSeq(e.Seq) }) {
			r := ledgerOnlyTurns[e.Turn]
			ledgerOnlyTurns[e.Turn] = turnRange{firstSeq: min(cmp.Or(r.firstSeq, e.Seq), e.Seq), lastSeq: max(r.lastSeq, e.Seq)}
		}
	}
	for _, r := range ledgerOnlyTurns {
		turns = append(turns, r)
	}
	slices.SortFunc(turns, func(a, b turnRange) int { return cmp.Compare(a.firstSeq, b.firstSeq) })
	return turns
}

// findUndonePaths returns, for each entry that an active restore reverted, the paths that it skipped.
func (l *ledger) findUndonePaths() map[int][]string {
	skippedPaths := map[int][]string{}
	for _, restore := range l.listActiveRestores() {
		for _, number := range restore.Restore.Undoes {
			skippedPaths[number] = restore.Restore.SkippedPaths
		}
	}
	return skippedPaths
}

// filterRemaining returns entries without the changes that have been reverted.
func (l *ledger) filterRemaining(entries []*entry) (remaining []*entry) {
	undone := l.findUndonePaths()
	for _, e := range entries {
		filtered := *e
		skippedPaths, ok := undone[e.Number]
		if ok {
			filtered.Changes = slices.DeleteFunc(slices.Clone(e.Changes), func(c change) bool {
				return !slices.Contains(skippedPaths, c.Path)
			})
		}
		if !ok || len(filtered.Changes) > 0 {
			remaining = append(remaining, &filtered)
		}
	}
	return remaining
}

// listEntriesFromPrompt returns the entries since the prompt at seq, preceded by the unreverted entries of the
// rewound turns that this prompt replaced.
func (l *ledger) listEntriesFromPrompt(state sdk.State, seq int64) []*entry {
	var previousPromptSeq int64
	for _, item := range state.Items {
		if item.Prompt != nil && item.Seq < seq {
			previousPromptSeq = item.Seq
		}
	}
	earlierLedger, fromSeq := &ledger{entries: l.filterEntries(func(e *entry) bool { return e.Seq < seq })}, seq
	for _, restore := range earlierLedger.listActiveRestores() {
		if rewindSeq := restore.Restore.RewindSeq; rewindSeq != nil && *rewindSeq >= previousPromptSeq {
			fromSeq = min(fromSeq, *rewindSeq+1)
		}
	}
	rewoundEntries := earlierLedger.filterEntries(func(e *entry) bool { return e.Restore == nil && e.Seq >= fromSeq })
	return append(earlierLedger.filterRemaining(rewoundEntries), l.listEntriesSince(seq)...)
}

// mayBeIncomplete reports whether files may have changed since seq without being listed in an entry.
func (l *ledger) mayBeIncomplete(state sdk.State, seq int64) bool {
	// A turn's Gap is recorded once, at its first command.
	for _, turn := range listConversationTurns(state) {
		if turn.containsSeq(seq) {
			seq = turn.firstSeq
		}
	}
	return l.corruptCount > 0 || len(listGaps(l.listEntriesSince(seq))) > 0
}
