package composer

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const maxEdits = 1000

// An edit is one change to the text. Edits with the same stepID are undone together.
type edit struct {
	start          position
	removed, added string
	cursorBefore   position
	stepID         int
}

type undoHistory struct {
	undoStack, redoStack []edit
	stepID               int
	canCoalesce          bool // the next edit may join the last one's step
	isGrouping           bool // every edit joins the current step
}

// Version changes whenever the text does.
func (e *Editor) Version() int { return e.version }

// replaceRange replaces the text between from and to, records the edit for undo, and
// returns the removed text.
func (e *Editor) replaceRange(from, to position, text string) string {
	from, to = e.expandToChipBounds(from, to)
	cursor, h := e.cursorPosition(), &e.history
	removed := e.spliceText(from, to, text)
	if removed == "" && text == "" {
		return ""
	}
	// A typed word, or a sequence of single deletions, is one undo step.
	isSingleRune := utf8.RuneCountInString(text+removed) == 1
	coalesces := h.canCoalesce && isSingleRune && text != " " && text != "\n" &&
		(text == "") == (h.undoStack[len(h.undoStack)-1].added == "")
	if !coalesces && !h.isGrouping {
		h.stepID++
	}
	h.undoStack, h.redoStack, h.canCoalesce = append(h.undoStack, edit{from, removed, text, cursor, h.stepID}), nil, isSingleRune
	if len(h.undoStack) > 2*maxEdits {
		h.undoStack = slices.Delete(h.undoStack, 0, maxEdits)
	}
	return removed
}

func (e *Editor) textBetween(from, to position) string {
	if len(e.lines) == 0 {
		return ""
	}
	joined := strings.Join(e.lines[from.row:to.row+1], "\n")
	return strings.Clone(joined[from.col : len(joined)-len(e.lines[to.row])+to.col])
}

func (e *Editor) spliceText(from, to position, text string) (removed string) {
	if len(e.lines) == 0 {
		e.lines = []string{""}
	}
	removed = e.textBetween(from, to)
	added := strings.Split(e.lines[from.row][:from.col]+text, "\n")
	last := len(added) - 1
	e.row, e.col, e.goalColumn, e.selectionAnchor = from.row+last, len(added[last]), 0, nil
	added[last] += e.lines[to.row][to.col:]
	e.lines = slices.Replace(e.lines, from.row, to.row+1, added...)
	e.version++
	return removed
}

func (p position) advancedBy(text string) position {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		return position{p.row + strings.Count(text, "\n"), len(text) - i - 1}
	}
	return position{p.row, p.col + len(text)}
}

func (e *Editor) undoStep() {
	transferStep(&e.history.undoStack, &e.history.redoStack, func(change edit) {
		e.spliceText(change.start, change.start.advancedBy(change.added), change.removed)
		e.moveTo(change.cursorBefore)
	})
}

func (e *Editor) redoStep() {
	transferStep(&e.history.redoStack, &e.history.undoStack, func(change edit) {
		e.spliceText(change.start, change.start.advancedBy(change.removed), change.added)
		e.moveTo(e.cursorPosition())
	})
}

// transferStep moves the edits of one undo step between two stacks, and calls apply for each.
func transferStep(from, to *[]edit, apply func(edit)) {
	for moved := false; len(*from) > 0; moved = true {
		change := (*from)[len(*from)-1]
		if moved && change.stepID != (*to)[len(*to)-1].stepID {
			return
		}
		*from, *to = (*from)[:len(*from)-1], append(*to, change)
		apply(change)
	}
}
