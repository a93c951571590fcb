package preferences

import (
	"log/slog"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"weft/tui/internal/task"
	"weft/tui/internal/tuitest"
)

func loadTestStore(dataDir string) *Store {
	return Load(dataDir, &task.Queue{}, slog.New(slog.DiscardHandler))
}

func TestChangedSettingOverridesSavedTheme(t *testing.T) {
	dataDir := t.TempDir()
	if msg := loadTestStore(dataDir).SaveTheme("light", "auto")(); msg != nil {
		t.Fatal(msg)
	}
	for setting, expected := range map[string]string{"auto": "light", "mono": "mono"} {
		if actual := loadTestStore(dataDir).ResolveTheme(setting); actual != expected {
			t.Errorf("ResolveTheme(%q) = %q, expected %q", setting, actual, expected)
		}
	}
}

func TestRecentCommandsAreDistinctAndBounded(t *testing.T) {
	dataDir := t.TempDir()
	tuitest.CheckProperty(t, func(t *rapid.T) {
		store, name := loadTestStore(dataDir), strconv.Itoa(rapid.IntRange(0, 3*maxRecentCommands).Draw(t, "name"))
		store.AddRecentCommand(name)
		store.writeQueue.Wait()
		recent := loadTestStore(dataDir).RecentCommands()
		if len(recent) > maxRecentCommands || slices.Index(recent, name) != len(recent)-1 {
			t.Fatalf("RecentCommands() = %q after adding %q", recent, name)
		}
	})
}
