package history

import (
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"weft/tui/composer"
	"weft/tui/internal/task"
	"weft/tui/internal/tuitest"
)

func TestFileOmitsEntriesThatStartWithSpace(t *testing.T) {
	writer := Model{Path: filepath.Join(t.TempDir(), "history.jsonl"), WriteQueue: &task.Queue{}}
	for _, text := range []string{"one", " private", "two", "one"} {
		writer.Record(composer.Draft{DisplayText: text})
	}
	writer.WriteQueue.Wait()
	reader := Model{Path: writer.Path}
	expected := []composer.Draft{{DisplayText: "one"}, {DisplayText: "two"}}
	if actual := reader.ListEntries(nil); !reflect.DeepEqual(actual, expected) {
		t.Errorf("ListEntries() = %v, expected %v", actual, expected)
	}
}

func TestRecallVisitsEntriesAndRetainsDraft(t *testing.T) {
	tuitest.CheckProperty(t, func(t *rapid.T) {
		var m Model
		entryCount := rapid.IntRange(0, 5).Draw(t, "entryCount")
		for age := entryCount; age > 0; age-- {
			m.AddInMemory(composer.Draft{DisplayText: strconv.Itoa(age)})
		}
		current, expectedAge := composer.Draft{DisplayText: "0"}, 0
		for range 20 {
			step := rapid.SampledFrom([]int{-1, 1}).Draw(t, "step")
			if draft, ok := m.Recall(step, current, nil); ok {
				current = draft
			}
			expectedAge = max(0, min(expectedAge+step, entryCount))
			if current.DisplayText != strconv.Itoa(expectedAge) || m.IsRecalling() != (expectedAge > 0) {
				t.Fatalf("draft = %q, IsRecalling() = %v at age %d", current.DisplayText, m.IsRecalling(), expectedAge)
			}
		}
	})
}
