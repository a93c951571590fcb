package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
	"weft/plugins/internal/atomicfile"
	"weft/plugins/internal/paths"
)

const (
	// pendingKey stores the entry number of a restore until that restore is complete.
	pendingKey   = "pending"
	recoveredKey = "recovered"
)

// performRestore applies steps, except to files that have changed since planning. It stores the entry
// first, so that the restore can be finished after a crash.
func (t *tracker) performRestore(record restoreRecord, steps []change) ([]change, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state, err := t.session.State()
	if err := errors.Join(err, t.openLedger()); err != nil {
		return nil, err
	}
	if state.Turn != nil {
		return nil, sdk.WithHint(errors.New("a turn is running"), "try again when it has ended")
	}
	if err := checkRootExists(t.workspace.Root); err != nil {
		return nil, err
	}
	notifyWarning(t.session, t.recordJobs(context.Background()))
	defer func() { notifyWarning(t.session, t.discardJobChanges(context.Background())) }()
	record.Session = t.session.ID()
	e := &entry{Seq: state.Generation, Restore: &record}
	replacedLinks := map[string]bool{}
	for _, step := range sortByPath(steps) {
		current, isReachable := sampleBeforeRestore(step.Path, replacedLinks)
		if isReachable && current.isEqual(step.Before) {
			replacedLinks[step.Path] = current.Kind == kindSymlink && step.After.Kind == kindDirectory
			if err := t.ledger.storeSample(current); err != nil {
				return nil, fmt.Errorf("back up %s: %w", t.workspace.DisplayPath(step.Path), err)
			}
			e.Changes = append(e.Changes, step)
		} else {
			record.SkippedPaths = append(record.SkippedPaths, step.Path)
		}
	}
	if err := sdk.SaveLocal(t.session, pendingKey, formatVersion, t.ledger.lastNumber+1); err != nil {
		return nil, err
	}
	if err := t.addEntry(e); err != nil {
		return nil, err
	}
	return e.Changes, t.finishRestore(e)
}

// finishRestore completes the stored restore e, or rolls it back on failure.
func (t *tracker) finishRestore(e *entry) error {
	err := t.applyChanges(e.Changes)
	if err == nil && e.Restore.RewindSeq != nil {
		err = t.session.Rewind(*e.Restore.RewindSeq)
	}
	if err != nil {
		var rollback []change
		for _, c := range e.Changes {
			c.Before, c.After = c.After, c.Before
			rollback = append(rollback, c)
		}
		if rollbackErr := t.applyChanges(rollback); rollbackErr != nil {
			return sdk.WithHint(errors.Join(err, rollbackErr), "weft tries again when you resume the session")
		}
		err = errors.Join(fmt.Errorf("nothing was changed: %w", err), t.ledger.removeEntry(e))
	}
	state, stateErr := t.session.State()
	if stateErr != nil {
		return errors.Join(err, stateErr)
	}
	return errors.Join(err, sdk.SaveLocal(t.session, pendingKey, formatVersion, 0), t.publishChanges(state))
}

// sortByPath returns a copy of changes in which a directory precedes its contents.
func sortByPath(changes []change) []change {
	return slices.SortedFunc(slices.Values(changes), func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
}

// applyChanges is idempotent. It removes from the leaves up and creates from the root down, so
// that a file can replace a directory and the reverse. Modes are restored last, because
// a directory's mode may deny writing.
func (t *tracker) applyChanges(changes []change) error {
	parentsFirst := sortByPath(changes)
	childrenFirst := slices.Clone(parentsFirst)
	slices.Reverse(childrenFirst)
	for _, phase := range []struct {
		changes []change
		run     func(change) error
	}{
		{parentsFirst, makeDirectoryWritable}, {childrenFirst, removeObsolete},
		{parentsFirst, t.replaceNewHardLink}, {parentsFirst, t.restoreContent}, {childrenFirst, restoreMode},
	} {
		for _, c := range phase.changes {
			if hasSymlinkAncestor(c.Path) {
				continue
			}
			if err := phase.run(c); err != nil {
				return fmt.Errorf("restore %s: %w", t.workspace.DisplayPath(c.Path), err)
			}
		}
	}
	removeEmptyDirs(changes)
	return nil
}

func makeDirectoryWritable(c change) error {
	current := readSample(c.Path, 0)
	if c.Before.Kind == kindDirectory && current.Kind == kindDirectory && current.Mode&0o700 != 0o700 {
		return os.Chmod(c.Path, current.Mode|0o700)
	}
	return nil
}

// removeObsolete removes c.Path if c deletes it, or changes it to or from a directory, which a rename
// cannot do.
func removeObsolete(c change) error {
	isObsolete := c.After.Kind == kindAbsent || (c.Before.Kind == kindDirectory) != (c.After.Kind == kindDirectory)
	if !isObsolete || c.Before.Kind == kindAbsent || !readSample(c.Path, maxFileBytes).hasEqualContent(c.Before) {
		return nil
	}
	err := os.Remove(c.Path)
	if errors.Is(err, syscall.ENOTEMPTY) { // The directory contains a file that is not restored.
		return nil
	}
	return err
}

// replaceNewHardLink restores c.Path if it has become a hard link to another file. It must run before
// any in-place write, which would also change the link's content.
func (t *tracker) replaceNewHardLink(c change) error {
	if !readSample(c.Path, 0).isLinkedToOtherFile(c.After) {
		return nil
	}
	return t.restoreContent(c)
}

// restoreContent skips a path that another program has changed.
func (t *tracker) restoreContent(c change) error {
	if c.After.Kind == kindAbsent {
		return nil
	}
	unlock, err := atomicfile.Lock(context.Background(), c.Path)
	if err != nil {
		return err
	}
	defer unlock()
	current := readSample(c.Path, maxFileBytes)
	wasRemoved := current.Kind == kindAbsent && (c.Before.Kind == kindDirectory || c.After.Kind == kindDirectory)
	isRestored := current.hasEqualContent(c.After) &&
		(current.Hash == "" || current.Mode == c.After.Mode || !current.isLinkedToOtherFile(c.After))
	if isRestored || !wasRemoved && !current.hasEqualContent(c.Before) {
		return nil
	}
	return t.writeChange(c, current)
}

func restoreMode(c change) error {
	hasMode := c.After.Kind == kindRegular || c.After.Kind == kindDirectory
	if !hasMode || readSample(c.Path, 0).Mode == c.After.Mode ||
		!readSample(c.Path, maxFileBytes).hasEqualContent(c.After) {
		return nil
	}
	return os.Chmod(c.Path, c.After.Mode)
}

// removeEmptyDirs removes the directories that were created for the deleted files.
func removeEmptyDirs(changes []change) {
	var dirs []string
	for _, c := range changes {
		if c.After.Kind != kindAbsent || c.CreatedDir == "" || hasSymlinkAncestor(c.Path) {
			continue
		}
		for dir := filepath.Dir(c.Path); paths.IsWithin(c.CreatedDir, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		_ = syscall.Rmdir(dir) // fails for a directory that is not empty
	}
}

func (t *tracker) writeChange(c change, current fileSample) error {
	if c.After.Kind == kindDirectory {
		if err := atomicfile.MkdirAll(t.workspace, filepath.Dir(c.Path), 0o777); err != nil {
			return err
		}
		return os.Mkdir(c.Path, 0o700)
	}
	data, err := t.ledger.readContent(c.After)
	if err != nil {
		return err
	}
	dir := filepath.Dir(c.Path)
	if err := atomicfile.MkdirAll(t.workspace, dir, 0o777); err != nil {
		return err
	}
	switch {
	case c.After.Kind == kindSymlink:
		return renameio.Symlink(string(data), c.Path)
	case current.Kind == kindRegular && current.Hash != "" && !current.isLinkedToOtherFile(c.After):
		info, err := os.Lstat(c.Path)
		if err != nil {
			return err
		}
		return atomicfile.Write(atomicfile.File{Path: c.Path, Info: info, Data: current.data}, data, t.session.ArtifactDir)
	}
	return renameio.WriteFile(c.Path, data, 0o600, renameio.WithTempDir(dir),
		renameio.WithStaticPermissions(c.After.Mode.Perm()))
}

// recoverRestore finishes a restore that a crash interrupted.
func (t *tracker) recoverRestore() error {
	number, err := sdk.Load[int](t.session, pendingKey, formatVersion)
	if number == 0 {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.openLedger(); err != nil {
		return err
	}
	i := slices.IndexFunc(t.ledger.entries, func(e *entry) bool { return e.Number == number && e.Restore != nil })
	if i < 0 { // the restore had not changed any file
		return sdk.SaveLocal(t.session, pendingKey, formatVersion, 0)
	}
	e := t.ledger.entries[i]
	if err := t.finishRestore(e); err != nil {
		return err
	}
	t.session.Notify(sdk.Notification{
		Level: sdk.LevelInfo, Text: "weft finished a file restore that had been interrupted.",
		Hint: "/diff shows the remaining changes",
	})
	if len(e.Changes) == 0 {
		return nil
	}
	restored, _ := splitImplied(e.Changes)
	return sdk.Save(t.session, recoveredKey, formatVersion, t.describeForModel(restored))
}

// loadRecoveryMessage returns the message for the model about a restore whose record was lost in a crash.
func loadRecoveryMessage(_ context.Context, s sdk.Session) (string, error) {
	return sdk.Load[string](s, recoveredKey, formatVersion)
}
