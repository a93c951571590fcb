package checkpoints

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/paths"
)

// A restorePlan is a restore that awaits the user's confirmation.
type restorePlan struct {
	title       string // the title of the transcript record
	question    string
	explanation string // describes the effect on the conversation
	record      restoreRecord
	wasOffered  bool   // an earlier preview listed the same files
	scope       string // if set, the only path to restore, with its descendants
	// steps start from the current state on disk. A step with an Ambiguity needs explicit confirmation.
	steps        []change
	unrestorable []view.Item
	gaps         []string
	diffView     view.View
}

// planRevert plans the restore that reverts the entries.
func (t *tracker) planRevert(plan *restorePlan, entries []*entry) {
	for _, e := range entries {
		if e.Restore == nil {
			plan.record.Undoes = append(plan.record.Undoes, e.Number)
		}
	}
	plan.gaps = listGaps(entries)
	diffs, replacedLinks := t.newDiffBuilder(), map[string]bool{}
	for _, c := range sortByPath(mergeChanges(entries)) {
		if !c.isInScope(plan.scope) {
			plan.record.SkippedPaths = append(plan.record.SkippedPaths, c.Path)
			continue
		}
		current, isReachable := sampleBeforeRestore(c.Path, replacedLinks)
		if isReachable && current.isEqual(c.Before) {
			continue
		}
		previousContent, err := t.ledger.readContent(c.Before)
		if err == nil && (!isReachable || current.Kind == kindOther) {
			err = errPathOccupied
		}
		if err != nil {
			plan.unrestorable = append(plan.unrestorable, newUnrestorableItem(t.workspace.DisplayPath(c.Path), err.Error()))
			continue
		}
		step := newRestoreStep(c, current.version)
		replacedLinks[c.Path] = current.Kind == kindSymlink && c.Before.Kind == kindDirectory
		plan.steps = append(plan.steps, step)
		diffs.addChange(step, current.data, previousContent)
	}
	t.dropNonEmptyDirectories(plan)
	plan.diffView = diffs.renderView()
}

var errPathOccupied = errors.New("another file occupies the path")

// isInScope reports whether restoring scope involves c. An empty scope is every path.
func (c change) isInScope(scope string) bool {
	isParent := paths.IsWithin(c.Path, scope) && (c.Before.Kind == kindAbsent || c.After.Kind != kindDirectory)
	return scope == "" || paths.IsWithin(scope, c.Path) || isParent
}

// newRestoreStep returns the change from current back to the version before c.
func newRestoreStep(c change, current version) change {
	step := change{Path: c.Path, Before: current, After: c.Before, CreatedDir: c.CreatedDir, Ambiguity: c.Ambiguity}
	switch {
	case current.Kind == kindRegular && current.Hash == "":
		step.Ambiguity = "no copy can be stored, so /redo could not restore this version"
	case !current.isEqual(c.After):
		step.Ambiguity = "changed since, by you or another program"
	case current.Kind == kindAbsent:
		step.CreatedDir = findMissingAncestor(c.Path)
	}
	return step
}

// sampleBeforeRestore is readSample for a restore that replaces replacedLinks with directories. A path
// below any other symbolic link is not reachable.
func sampleBeforeRestore(path string, replacedLinks map[string]bool) (current fileSample, isReachable bool) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if replacedLinks[dir] {
			return fileSample{}, true
		}
	}
	return readSample(path, maxFileBytes), !hasSymlinkAncestor(path)
}

// dropNonEmptyDirectories removes from plan the steps that would remove a directory
// whose contents are not all deleted by other steps.
func (t *tracker) dropNonEmptyDirectories(plan *restorePlan) {
	deleted, dropped := map[string]bool{}, map[string]bool{}
	for _, step := range slices.Backward(plan.steps) {
		if step.Before.Kind == kindDirectory && step.After.Kind != kindDirectory {
			entries, _ := os.ReadDir(step.Path) // If it is unreadable, rmdir decides.
			isRetained := func(e fs.DirEntry) bool { return !deleted[filepath.Join(step.Path, e.Name())] }
			dropped[step.Path] = slices.ContainsFunc(entries, isRetained)
		}
		deleted[step.Path] = step.After.Kind == kindAbsent && !dropped[step.Path]
		switch {
		case !dropped[step.Path]:
		case step.After.Kind != kindAbsent:
			plan.unrestorable = append(plan.unrestorable,
				newUnrestorableItem(t.workspace.DisplayPath(step.Path), errPathOccupied.Error()))
		case plan.scope != "": // A later undo reverts the directory's other contents.
			plan.record.SkippedPaths = append(plan.record.SkippedPaths, step.Path)
		}
	}
	plan.steps = slices.DeleteFunc(plan.steps, func(step change) bool { return dropped[step.Path] })
}

func newUnrestorableItem(name, reason string) view.Item {
	return view.Item{Mark: "✗", Text: name, Detail: "cannot be restored: " + reason, Role: view.RoleError}
}

// hasSymlinkAncestor reports whether a symbolic link has replaced one of the parent directories of path.
func hasSymlinkAncestor(path string) bool {
	dir, err := securejoin.SecureJoin("/", filepath.Dir(path))
	return err == nil && dir != filepath.Dir(path)
}

func listGaps(entries []*entry) (gaps []string) {
	for _, e := range entries {
		if e.Gap != "" && !slices.Contains(gaps, e.Gap) {
			gaps = append(gaps, e.Gap)
		}
	}
	return gaps
}
