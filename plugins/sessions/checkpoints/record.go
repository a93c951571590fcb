package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"weft/kernel/sdk"
)

const (
	ambiguityJob   = "changed while a background job ran, perhaps by you"
	ambiguityCrash = "changed after weft stopped, perhaps by you"
	ambiguityMoved = "may have been moved from a path that has no copy"
)

// recordJobs records the changes of background jobs. It is called between tool calls.
func (t *tracker) recordJobs(ctx context.Context) error {
	if len(t.runningCalls) == 0 {
		return nil
	}
	return errors.Join(t.recordRunning(ctx), t.commitLogs())
}

// recordRunning records the changes since the last scan as those of the running
// calls, and removes the jobs that ended before this scan.
func (t *tracker) recordRunning(ctx context.Context) (err error) {
	if len(t.runningCalls) == 0 {
		return nil
	}
	// A change is attributed to the call with the narrowest scope.
	compareScopes := func(a, b *trackedCall) int { return cmp.Compare(a.getScopeRank(), b.getScopeRank()) }
	calls := slices.SortedStableFunc(slices.Values(t.runningCalls), compareScopes)
	t.runningCalls = slices.DeleteFunc(t.runningCalls, (*trackedCall).hasEnded)
	lastEntry, isProjectScanned := t.ledger.lastNumber, false
	for _, c := range calls {
		err = errors.Join(err, t.recordCall(ctx, c, c.ScansProject && !isProjectScanned))
		isProjectScanned = isProjectScanned || c.ScansProject
	}
	t.recordedVersions = nil
	if t.ledger.lastNumber == lastEntry {
		return err
	}
	if state, stateErr := t.session.State(); stateErr == nil {
		// The kernel already reports the only possible cause, a journal write failure, to the user.
		if publishErr := t.publishChanges(state); publishErr != nil {
			t.logger.Warn("update the Changes panel", "error", publishErr)
		}
	}
	return err
}

func (c *trackedCall) getScopeRank() int {
	switch {
	case c.IsJob:
		return 2
	case c.ScansProject:
		return 1
	}
	return 0
}

// hasEnded reports whether c is a job whose session has no background work left.
func (c *trackedCall) hasEnded() bool {
	if !c.IsJob || c.caller == nil {
		return false
	}
	state, err := c.caller.State()
	return err != nil || !slices.ContainsFunc(state.Invocations, func(inv sdk.Invocation) bool {
		return inv.Background && !inv.Ended
	})
}

// discardJobChanges updates the snapshots after a restore, whose writes are not a job's.
func (t *tracker) discardJobChanges(ctx context.Context) (err error) {
	if len(t.runningCalls) == 0 {
		return nil
	}
	if t.project.hasSnapshot() {
		_, err = t.project.scanWorkTree(ctx)
	}
	for root := range t.namedSnapshot.roots {
		_, refreshErr := t.namedSnapshot.refreshTree(ctx, root, t.excludeOversized)
		err = cmp.Or(err, refreshErr)
	}
	return errors.Join(err, t.commitLogs())
}

// A detectedChange is a transition with the snapshot that holds its contents.
type detectedChange struct {
	transition
	source *snapshot
}

func (t *tracker) recordCall(ctx context.Context, c *trackedCall, scansProject bool) (err error) {
	var detected []detectedChange
	collect := func(source *snapshot, transitions []transition, scanErr error) {
		err = cmp.Or(err, scanErr)
		for _, item := range transitions {
			if item.before.Stat != item.node.Stat || item.before.Hash != item.node.Hash || item.node.Missing {
				detected = append(detected, detectedChange{item, source})
			}
		}
	}
	if scansProject {
		transitions, scanErr := t.project.scanWorkTree(ctx)
		collect(t.project.snapshot, transitions, scanErr)
	}
	for _, root := range c.Roots {
		transitions, scanErr := t.namedSnapshot.refreshTree(ctx, root, t.excludeOversized)
		collect(t.namedSnapshot, transitions, scanErr)
	}
	if len(detected) == 0 {
		return err
	}
	err = errors.Join(err, t.exportGitBlobs(ctx, detected))
	changes, exportErr := t.exportChanges(c, detected)
	if len(changes) > 0 {
		err = errors.Join(err, t.addEntry(&entry{Seq: c.Seq, Turn: c.Turn, Changes: changes}))
	}
	return errors.Join(err, exportErr)
}

// exportGitBlobs stores the previous content of the findings for which only git has it, and sets its Hash.
func (t *tracker) exportGitBlobs(ctx context.Context, detected []detectedChange) (err error) {
	byRepository := map[string][]*fileState{}
	for i := range detected {
		if before := &detected[i].before; before.Object != "" && before.Stat.Size <= maxFileBytes {
			byRepository[before.Repository] = append(byRepository[before.Repository], before)
		}
	}
	for root, states := range byRepository {
		err = errors.Join(err, t.project.storeBlobs(ctx, root, states, &t.ledger.blobStore))
	}
	return err
}

// exportChanges converts findings to changes, and stores their contents in the ledger.
func (t *tracker) exportChanges(c *trackedCall, detected []detectedChange) (changes []change, err error) {
	if t.recordedVersions == nil {
		t.recordedVersions = map[string]version{}
	}
	wasMoved := newMoveDetector(c, detected)
	for _, f := range detected {
		next := change{Path: f.path, Before: f.before.getVersion(), After: f.node.getVersion(), Ambiguity: c.Ambiguity}
		if latest, ok := t.recordedVersions[f.path]; ok {
			next.Before = latest
		}
		if next.Before.isEqual(next.After) || next.Before.Kind == kindAbsent && next.After.Kind == kindOther {
			continue
		}
		switch {
		case !c.crashTime.IsZero() && next.After.Kind != kindDirectory && f.node.Stat.ChangeTime > c.crashTime.UnixNano():
			next.Ambiguity = ambiguityCrash
		case next.After.Kind == kindRegular && wasMoved(f.node.fileState):
			next.Ambiguity = ambiguityMoved
		}
		t.recordedVersions[f.path] = next.After
		changes = append(changes, next)
		err = cmp.Or(err, f.source.exportContent(f.before, &t.ledger.blobStore))
		// The new content is needed only by /diff, because a restore stores the content that it overwrites.
		if t.ledger.size < maxStoreBytes {
			err = cmp.Or(err, f.source.exportContent(f.node.fileState, &t.ledger.blobStore))
		}
	}
	return changes, err
}

// newMoveDetector returns a function that reports whether a file may have been renamed
// from a path that an undo would not restore, so that it is the only copy.
func newMoveDetector(c *trackedCall, detected []detectedChange) func(fileState) bool {
	restorable, hasExcludedPathVanished := map[string]bool{}, false
	for _, f := range detected {
		restorable[f.before.Hash] = f.before.Hash != ""
		hasExcludedPathVanished = hasExcludedPathVanished || f.node.Missing
	}
	return func(state fileState) bool {
		// A rename preserves a file's modification time. Renaming its directory also preserves its change time.
		return !restorable[state.Hash] && isBefore(state.Stat.ModTime, c.StartTime) &&
			(hasExcludedPathVanished || isBefore(state.Stat.ChangeTime, c.StartTime))
	}
}

// addEntry stores e, and declares its files as artifacts that a fork after e.Seq inherits.
func (t *tracker) addEntry(e *entry) error {
	if err := t.ledger.addEntry(e); err != nil {
		return err
	}
	artifacts := map[string]bool{t.ledger.getEntryPath(e): true}
	for _, c := range e.Changes {
		for _, v := range []version{c.Before, c.After} {
			if v.Hash != "" {
				artifacts[t.ledger.getPath(v)] = true
			}
		}
	}
	for path := range artifacts {
		if err := t.session.RecordArtifact(path, e.Seq); err != nil {
			return err
		}
	}
	return nil
}
