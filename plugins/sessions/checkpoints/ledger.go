package checkpoints

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"

	"github.com/google/renameio/v2"
)

const (
	formatVersion   = 1
	entryNameFormat = "%08d.json"
)

// A change is the transition of one path between two versions.
type change struct {
	Path string `json:"path"`
	// RawPath is stored beside a Path that is not UTF-8, which a JSON string cannot represent.
	RawPath []byte  `json:"raw_path,omitempty"`
	Before  version `json:"before,omitzero"`
	After   version `json:"after,omitzero"`
	// CreatedDir is the topmost directory that is removed with the file, if it is then empty.
	CreatedDir string `json:"folder,omitempty"`
	// Ambiguity, if set, is why reverting the change may discard the user's work.
	Ambiguity string `json:"doubt,omitempty"`
}

// An entry records the file changes of one call or one restore.
type entry struct {
	Format   int            `json:"format"`
	Number   int            `json:"number"`
	Seq      int64          `json:"seq"`            // the session's generation at the time
	Turn     int64          `json:"turn,omitempty"` // equal for all entries of one turn
	Worktree string         `json:"tree,omitempty"` // the worktree of the changes, if any
	Changes  []change       `json:"changes,omitempty"`
	Gap      string         `json:"gap,omitempty"` // describes changes that may be unrecorded
	Restore  *restoreRecord `json:"move,omitempty"`
}

// A restoreRecord is an undo, a rewind or a redo.
type restoreRecord struct {
	Session      string   `json:"session"`
	Undoes       []int    `json:"undoes,omitempty"`
	SkippedPaths []string `json:"left,omitempty"`   // the reverted entries' paths that were skipped
	Scoped       bool     `json:"scoped,omitempty"` // set for /undo PATH
	Redoes       int      `json:"redoes,omitempty"`
	RewindSeq    *int64   `json:"to,omitempty"` // the target of a conversation rewind
}

// A ledger stores a session's entries as one artifact file each. A rewind therefore does not remove
// them, and a fork inherits those before its cutoff.
type ledger struct {
	blobStore
	worktree     string // the session's worktree, if any
	entries      []*entry
	lastNumber   int
	corruptCount int
}

func openLedger(dir string) (*ledger, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	l := &ledger{dir: dir}
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			l.size += info.Size()
		}
		if filepath.Ext(f.Name()) == ".json" {
			l.loadEntry(f)
		}
	}
	return l, err
}

func (l *ledger) loadEntry(f fs.DirEntry) {
	if _, err := fmt.Sscanf(f.Name(), entryNameFormat, &l.lastNumber); err != nil {
		return
	}
	var e entry
	data, err := os.ReadFile(filepath.Join(l.dir, f.Name()))
	if err != nil || json.Unmarshal(data, &e) != nil || e.Format != formatVersion {
		l.corruptCount++
		return
	}
	for i, c := range e.Changes {
		e.Changes[i].Path = cmp.Or(string(c.RawPath), c.Path)
	}
	l.entries = append(l.entries, &e)
}

// rebasePaths rewrites the entries' paths for workspace, which may be a moved project or a fork's
// worktree.
func (l *ledger) rebasePaths(workspace sdk.Workspace, state sdk.State) {
	if workspace.Main != nil {
		l.worktree = workspace.Root
	}
	for _, e := range l.entries {
		rebase := func(path *string) {
			*path = state.RelocatePath(*path)
			if l.worktree != "" {
				*path = paths.Rebase(*path, cmp.Or(state.RelocatePath(e.Worktree), workspace.Main.Root), l.worktree)
			}
		}
		for i := range e.Changes {
			rebase(&e.Changes[i].Path)
			rebase(&e.Changes[i].CreatedDir)
		}
		for i := 0; e.Restore != nil && i < len(e.Restore.SkippedPaths); i++ {
			rebase(&e.Restore.SkippedPaths[i])
		}
	}
}

func (l *ledger) getEntryPath(e *entry) string {
	return filepath.Join(l.dir, fmt.Sprintf(entryNameFormat, e.Number))
}

func (l *ledger) addEntry(e *entry) error {
	l.lastNumber++
	e.Format, e.Number, e.Worktree = formatVersion, l.lastNumber, l.worktree
	for i, c := range e.Changes {
		if !utf8.ValidString(c.Path) {
			e.Changes[i].RawPath = []byte(c.Path)
		}
	}
	if err := l.saveEntry(e); err != nil {
		return err
	}
	l.entries = append(l.entries, e)
	return nil
}

func (l *ledger) saveEntry(e *entry) error {
	data, err := json.Marshal(e)
	switch {
	case err != nil:
		return err
	case e.Restore != nil:
		return renameio.WriteFile(l.getEntryPath(e), data, 0o600, renameio.WithTempDir(l.dir))
	}
	return writeWithoutSync(l.getEntryPath(e), data)
}

func (l *ledger) removeEntry(e *entry) error {
	l.entries = slices.DeleteFunc(l.entries, func(other *entry) bool { return other == e })
	return os.Remove(l.getEntryPath(e))
}

func (l *ledger) filterEntries(predicate func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e *entry) bool { return !predicate(e) })
}

func (l *ledger) listEntriesSince(seq int64) []*entry {
	return l.filterEntries(func(e *entry) bool { return e.Seq >= seq })
}

// listActiveRestores returns the undos and rewinds that no redo has reversed.
func (l *ledger) listActiveRestores() (restores []*entry) {
	for _, e := range l.entries {
		switch {
		case e.Restore == nil:
		case e.Restore.Redoes == 0:
			restores = append(restores, e)
		default:
			restores = slices.DeleteFunc(restores, func(restore *entry) bool { return restore.Number == e.Restore.Redoes })
		}
	}
	return restores
}

// mergeChanges combines the changes of each path into one, ordered by last change, and omits those
// without a net effect.
func mergeChanges(entries []*entry) []change {
	var merged []change
	indexByPath := map[string]int{}
	for _, e := range entries {
		for _, c := range e.Changes {
			if i, ok := indexByPath[c.Path]; ok {
				c, merged[i] = merged[i].mergeWith(c), change{}
			}
			indexByPath[c.Path], merged = len(merged), append(merged, c)
		}
	}
	return slices.DeleteFunc(merged, func(c change) bool { return c.Before.isEqual(c.After) })
}

func (c change) mergeWith(next change) change {
	switch {
	case c.Ambiguity != "":
	case !c.After.isEqual(next.Before):
		c.Ambiguity = "also changed by someone else in between"
	default:
		c.Ambiguity = next.Ambiguity
	}
	c.After = next.After
	return c
}
