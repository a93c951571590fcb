package drafts

import (
	"path/filepath"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"weft/tui/composer"
	"weft/tui/internal/task"
	"weft/tui/internal/tuitest"
)

func TestRecoverReturnsLastSavedDraftAndStash(t *testing.T) {
	rootDir, runCount := t.TempDir(), 0
	tuitest.CheckProperty(t, func(t *rapid.T) {
		runCount++
		var editor composer.Editor
		writer := Store{Dir: filepath.Join(rootDir, strconv.Itoa(runCount)), WriteQueue: &task.Queue{}}
		texts := rapid.SampledFrom([]string{"", "one", "two\nlines"})
		for range 2 {
			writer.Stash = composer.Draft{DisplayText: texts.Draw(t, "stash")}
			editor.SetText(texts.Draw(t, "draft"))
			writer.Save(&editor)
		}
		writer.WriteQueue.Wait()
		reader := Store{Dir: writer.Dir}
		draft, ok := reader.Recover()
		expectsFile := editor.Text()+writer.Stash.Text() != ""
		if ok != expectsFile || draft.Text() != editor.Text() || reader.Stash.Text() != writer.Stash.Text() {
			t.Fatalf("Recover() = %v, %v with stash %v; expected %q and %v", draft, ok, reader.Stash, editor.Text(), writer.Stash)
		}
	})
}

func TestUnchangedEditorSchedulesNoSave(t *testing.T) {
	var editor composer.Editor
	var store Store
	if store.Sync(&editor) != nil {
		t.Error("Sync() returned a command for an unchanged editor")
	}
}
