package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/composer"
	"weft/tui/drafts"
	"weft/tui/history"
	"weft/tui/internal/widget"
)

// A draftModel holds the text being composed, with its history, its stash and the drafts of other sessions.
type draftModel struct {
	editor          composer.Editor
	vi              *composer.Vi // nil unless vi mode is on
	history         history.Model
	store           drafts.Store
	displacedDrafts map[string]composer.Draft // by session ID; see replaceDraft
}

// submitDraft sends the draft, and moves the stash to the composer.
func (d *draftModel) submitDraft() action {
	draft := d.editor.Draft()
	d.editor.Load(d.store.Stash)
	d.store.Stash = composer.Draft{}
	d.history.ResetRecall()
	if d.vi != nil {
		d.vi.Reset()
	}
	return action{sendTextMsg{draft.Text()}, d.history.Record(draft)}
}

// recoverDraft loads the unsent draft of a process that has exited, if there is one.
func (d *draftModel) recoverDraft() {
	if draft, ok := d.store.Recover(); ok {
		d.editor.Load(draft)
		d.store.MarkSaved(&d.editor)
	}
}

// prependToDraft inserts text as a line before the draft, with the chips that it was sent with.
func (d *draftModel) prependToDraft(text string) {
	if text == "" {
		return
	}
	restored := d.history.FindDraft(text)
	if !d.editor.Empty() {
		current := d.editor.Draft()
		if len(restored.Chips) > 0 { // expand the current chips, whose labels may collide with the restored ones
			current = composer.Draft{DisplayText: current.Text(), Chips: restored.Chips}
		}
		restored = composer.Draft{DisplayText: restored.DisplayText + "\n" + current.DisplayText, Chips: current.Chips}
	}
	d.editor.Load(restored)
}

// clearDraft empties the composer, and makes the draft the newest history entry.
func (d *draftModel) clearDraft() {
	if !d.editor.Empty() {
		d.history.AddInMemory(d.editor.Draft())
	}
	d.history.ResetRecall()
	d.editor.SetText("")
}

// replaceDraft sets the draft that a command provides, for example after a fork. The
// displaced draft is restored when the user returns to the previous session.
func (d *draftModel) replaceDraft(text, previousID string) {
	if !d.editor.Empty() && previousID != "" {
		d.displacedDrafts[previousID] = d.editor.Draft()
	}
	d.clearDraft()
	d.editor.SetText(text)
}

// restoreDisplacedDraft loads the draft that replaceDraft saved for sessionID, if any.
func (d *draftModel) restoreDisplacedDraft(sessionID, previousID string) {
	displaced, ok := d.displacedDrafts[sessionID]
	if !ok {
		return
	}
	delete(d.displacedDrafts, sessionID)
	if !d.editor.Empty() {
		d.displacedDrafts[previousID] = d.editor.Draft()
	}
	d.clearDraft()
	d.editor.Load(displaced)
}

// swapStash exchanges the draft and the stash.
func (d *draftModel) swapStash() action {
	stashed := d.store.Stash
	d.store.Stash = d.editor.Draft()
	d.editor.Load(stashed)
	if d.store.Stash.DisplayText != "" {
		return action{statusMsg{"draft stashed; it is restored after your next message"}}
	}
	return nil
}

// moveCursorOrRecall moves the cursor one row up (step -1) or down (step 1). On the
// first or last row, it loads the adjacent history entry instead.
func (d *draftModel) moveCursorOrRecall(step int, items []sdk.Item) {
	if d.editor.MoveRows(step) {
		return
	}
	if draft, ok := d.history.Recall(-step, d.editor.Draft(), items); ok {
		d.editor.Load(draft)
	}
}
func (d *draftModel) insertImageChip(mention string) {
	if strings.TrimSpace(d.editor.Before(1)) != "" {
		d.editor.Insert(" ")
	}
	d.editor.InsertChip("image", mention)
	d.editor.Insert(" ")
}

func (d *draftModel) toggleVi() action {
	if d.vi != nil {
		d.vi = nil
		return action{statusMsg{"vi keys are off"}}
	}
	d.vi = &composer.Vi{}
	return action{statusMsg{"vi keys are on; set vi = true in the settings to make this permanent"}}
}

func (d *draftModel) openHistoryPicker(items []sdk.Item) action {
	const maxPreviewBytes = 4000
	entries := d.history.ListEntries(items)
	if len(entries) == 0 {
		return action{statusMsg{"nothing has been sent in this project yet"}}
	}
	options := make([]view.Option, len(entries))
	for i, entry := range entries {
		preview := entry.DisplayText[:min(len(entry.DisplayText), maxPreviewBytes)]
		options[i].Text = widget.FirstLine(strings.ReplaceAll(preview, "\n", " ↵ "))
	}
	onSubmit := func(i int) tea.Msg { return loadDraftMsg{entries[i]} }
	return action{newIndexPicker("Earlier prompts", "edit", options, onSubmit)}
}
