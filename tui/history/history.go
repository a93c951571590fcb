// Package history stores the prompts that the user has sent, and recalls them for editing.
package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/gofrs/flock"

	"weft/kernel/sdk"
	"weft/tui/composer"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
)

const (
	maxEntries = 2000
	// maxFileBytes is the size above which the older half of the file is deleted.
	maxFileBytes = 8 << 20
	// maxEntryBytes is the size above which an entry is stored only in memory.
	maxEntryBytes = 1 << 20
)

// A Model is the prompt history of one project.
type Model struct {
	Path       string      // of the history file, in JSON Lines
	WriteQueue *task.Queue // serializes the writes to Path

	inMemory    []composer.Draft // the entries that this process added, oldest first
	recallList  []composer.Draft // the draft that was being written, then the entries
	recallIndex int              // into recallList
}

// Record adds draft to the history. A draft that starts with a space is not written to the file.
func (m *Model) Record(draft composer.Draft) tea.Cmd {
	if strings.TrimSpace(draft.DisplayText) == "" {
		return nil
	}
	m.AddInMemory(draft)
	if strings.HasPrefix(draft.DisplayText, " ") {
		return nil
	}
	path := m.Path
	return m.WriteQueue.Add(func() tea.Msg {
		if err := appendEntry(path, draft); err != nil {
			return storage.SaveFailedMsg{Subject: "the history", Err: err}
		}
		return nil
	})
}

// AddInMemory adds draft as the newest entry, without writing it to the file.
func (m *Model) AddInMemory(draft composer.Draft) { m.inMemory = append(m.inMemory, draft) }

// FindDraft returns the draft for text, with the chips that it had if this process sent it.
func (m *Model) FindDraft(text string) composer.Draft {
	for _, draft := range m.inMemory {
		if len(draft.Chips) > 0 && draft.Text() == text {
			return draft
		}
	}
	return composer.Draft{DisplayText: text}
}

// ListEntries returns the distinct entries of this process, of the session's items and
// of the file, in that order, each newest first.
func (m *Model) ListEntries(items []sdk.Item) (entries []composer.Draft) {
	isListed := map[string]bool{}
	addEntry := func(draft composer.Draft) {
		if text := draft.Text(); !isListed[text] && len(entries) < maxEntries {
			isListed[text], entries = true, append(entries, draft)
		}
	}
	for _, draft := range slices.Backward(m.inMemory) {
		addEntry(draft)
	}
	for _, item := range slices.Backward(items) {
		if prompt := item.Prompt; prompt != nil && prompt.Command != "" {
			addEntry(composer.Draft{DisplayText: prompt.Command})
		} else if prompt != nil {
			addEntry(composer.Draft{DisplayText: prompt.Text})
		}
	}
	data, _ := os.ReadFile(m.Path) // the file does not exist before the first prompt
	for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
		var draft composer.Draft
		if len(entries) < maxEntries && json.Unmarshal(line, &draft) == nil {
			addEntry(draft)
		}
	}
	return entries
}

// Recall returns the next older (step 1) or newer (step -1) entry, or false at either end.
// It retains current, the composer's content, for a step in the opposite direction.
func (m *Model) Recall(step int, current composer.Draft, items []sdk.Item) (draft composer.Draft, ok bool) {
	if m.recallIndex == 0 && step > 0 {
		m.recallList = append([]composer.Draft{{}}, m.ListEntries(items)...)
	}
	index := m.recallIndex + step
	if index < 0 || index >= len(m.recallList) {
		return draft, false
	}
	m.recallList[m.recallIndex], m.recallIndex = current, index
	return m.recallList[index], true
}

// IsRecalling reports whether the last [Model.Recall] returned an entry, not the original draft.
func (m *Model) IsRecalling() bool { return m.recallIndex > 0 }

// ResetRecall makes the next [Model.Recall] start at the newest entry.
func (m *Model) ResetRecall() { m.recallList, m.recallIndex = nil, 0 }

func appendEntry(path string, draft composer.Draft) error {
	line, err := json.Marshal(draft)
	if err != nil || len(line) > maxEntryBytes {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		if err := deleteOlderHalf(path); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The newline is written first, so that a partial write cannot corrupt the next entry.
	_, err = file.Write(append([]byte("\n"), line...))
	return errors.Join(err, file.Close())
}

func deleteOlderHalf(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, newerHalf, _ := bytes.Cut(data[len(data)/2:], []byte("\n"))
	return storage.WriteFile(path, newerHalf)
}
