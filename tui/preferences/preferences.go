// Package preferences stores the choices that the TUI remembers between runs.
package preferences

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
)

const maxRecentCommands = 20

type fileContent struct {
	RecentCommands []string `json:"recent,omitempty"` // oldest first
	Theme          string   `json:"theme,omitempty"`
	// ThemeSetting is the value that the "theme" setting had when Theme was selected.
	ThemeSetting string `json:"theme_setting,omitempty"`
}

// A Store reads and writes tui.json, which all TUI processes share.
type Store struct {
	path       string
	writeQueue *task.Queue
	logger     *slog.Logger
	content    fileContent
}

// Load reads the preferences in dataDir.
func Load(dataDir string, writeQueue *task.Queue, logger *slog.Logger) *Store {
	s := &Store{path: filepath.Join(dataDir, "tui.json"), writeQueue: writeQueue, logger: logger}
	s.content = s.readFile()
	return s
}

// readFile treats a missing or corrupt file as empty, because it contains no essential data.
func (s *Store) readFile() (content fileContent) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return content
	}
	if err := json.Unmarshal(data, &content); err != nil {
		s.logger.Warn("parse preferences", "path", s.path, "error", err)
	}
	return content
}

// updateFile applies change to the file's current content, because other processes write it too.
func (s *Store) updateFile(change func(*fileContent)) error {
	content := s.readFile()
	change(&content)
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return storage.WriteFile(s.path, data)
}

// RecentCommands returns the names of the recently used commands, oldest first.
func (s *Store) RecentCommands() []string { return s.content.RecentCommands }

// AddRecentCommand makes name the most recent command. A write error is only logged.
func (s *Store) AddRecentCommand(name string) tea.Cmd {
	if recent := s.content.RecentCommands; len(recent) > 0 && recent[len(recent)-1] == name {
		return nil
	}
	change := func(content *fileContent) {
		recent := append(slices.DeleteFunc(content.RecentCommands, func(other string) bool { return other == name }), name)
		content.RecentCommands = recent[max(0, len(recent)-maxRecentCommands):]
	}
	change(&s.content)
	return s.writeQueue.Add(func() tea.Msg {
		if err := s.updateFile(change); err != nil {
			s.logger.Warn("save recent commands", "error", err)
		}
		return nil
	})
}

// ResolveTheme returns the saved theme, or setting if that has changed since the theme was saved.
func (s *Store) ResolveTheme(setting string) string {
	if s.content.Theme != "" && s.content.ThemeSetting == setting {
		return s.content.Theme
	}
	return setting
}

// SaveTheme saves the theme name, together with the current value of the "theme" setting.
func (s *Store) SaveTheme(name, setting string) tea.Cmd {
	change := func(content *fileContent) { content.Theme, content.ThemeSetting = name, setting }
	change(&s.content)
	return s.writeQueue.Add(func() tea.Msg {
		if err := s.updateFile(change); err != nil {
			err = fmt.Errorf("save the selected theme: %w", err)
			return task.ErrorMsg{Err: sdk.WithHint(err, "set theme in the settings instead")}
		}
		return nil
	})
}
