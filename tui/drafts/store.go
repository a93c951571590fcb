// Package drafts saves the unsent draft and the stash to disk, in one file per process,
// so that they survive a crash.
package drafts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/tui/composer"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
)

// saveInterval is the longest period of typing that a crash can lose.
const saveInterval = 200 * time.Millisecond

// Editor is a read-only view of the composer.
type Editor interface {
	Version() int
	Empty() bool
	Draft() composer.Draft
}

// A SaveDueMsg reports that saveInterval has elapsed. The receiver calls [Store.Update].
type SaveDueMsg struct{}

// A Store saves the drafts of one project.
type Store struct {
	Dir        string      // contains one file per process, named by its PID
	WriteQueue *task.Queue // serializes the writes
	// Stash is the draft that the user has stashed. It is saved with the next change of the editor.
	Stash composer.Draft

	savedVersion    int // the editor's version at the last save
	hasFile         bool
	isSaveScheduled bool
	lastSaveFailed  atomic.Bool // makes the save on exit retry
}

type fileContent struct {
	Draft composer.Draft `json:"draft"`
	Stash composer.Draft `json:"stashed,omitzero"`
}

// Path returns the path of this process's file.
func (s *Store) Path() string { return filepath.Join(s.Dir, strconv.Itoa(os.Getpid())) }

// Recover takes over the file of a process that has exited, sets Stash, and returns the draft.
// After loading the draft into the editor, the caller calls [Store.MarkSaved].
func (s *Store) Recover() (draft composer.Draft, ok bool) {
	entries, _ := os.ReadDir(s.Dir) // the directory does not exist before the first save
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid != os.Getpid() && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			continue
		}
		// If two processes start concurrently, the rename succeeds in only one.
		if err := os.Rename(filepath.Join(s.Dir, entry.Name()), s.Path()); err != nil {
			continue
		}
		var content fileContent
		if data, err := os.ReadFile(s.Path()); err == nil && json.Unmarshal(data, &content) == nil {
			s.Stash, s.hasFile = content.Stash, true
			return content.Draft, true
		}
	}
	return draft, false
}

// MarkSaved records that the file already has the content of editor.
func (s *Store) MarkSaved(editor Editor) { s.savedVersion = editor.Version() }

// Sync schedules a save if editor has changed. An empty editor is saved immediately, so
// that a crash cannot restore a draft that was sent.
func (s *Store) Sync(editor Editor) tea.Cmd {
	switch {
	case s.savedVersion == editor.Version():
	case editor.Empty():
		return s.Save(editor)
	case !s.isSaveScheduled:
		s.isSaveScheduled = true
		return task.After(saveInterval, SaveDueMsg{})
	}
	return nil
}

// Update performs the scheduled save.
func (s *Store) Update(editor Editor, _ SaveDueMsg) tea.Cmd {
	s.isSaveScheduled = false
	return s.Save(editor)
}

// Save queues a write of the editor's content and the stash. If both are empty, it deletes the file.
func (s *Store) Save(editor Editor) tea.Cmd {
	path, content := s.Path(), fileContent{editor.Draft(), s.Stash}
	isEmpty := content.Draft.DisplayText == "" && content.Stash.DisplayText == ""
	hadFile, isOutdated := s.hasFile, s.lastSaveFailed.Swap(false) || s.savedVersion != editor.Version()
	s.savedVersion, s.hasFile = editor.Version(), !isEmpty
	if !isOutdated || !hadFile && isEmpty {
		return nil
	}
	return s.WriteQueue.Add(func() tea.Msg {
		data, err := json.Marshal(content)
		if isEmpty {
			err = os.Remove(path)
		} else if err == nil {
			err = storage.WriteFile(path, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.lastSaveFailed.Store(true)
			return storage.SaveFailedMsg{Subject: "the draft", Err: err}
		}
		return nil
	})
}
