// Package composer is a text editor for prompts. The cost of a key depends on the
// cursor's line and the visible rows, not on the length of the text.
package composer

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"weft/kernel/sdk/view"
)

// An Editor contains text and a cursor. Its zero value is empty and ready to use.
type Editor struct {
	lines           []string  // nil until the first edit
	row, col        int       // the cursor; col is a byte offset
	selectionAnchor *position // the end of the selection opposite the cursor, or nil
	killBuffer      string
	lastKill        killState
	chips           []Chip
	history         undoHistory
	version         int

	width      int      // passed to the last Draw
	scrollTop  position // the start of the first visible row
	goalColumn int      // the screen column that vertical moves keep, plus one; 0 if unset
}

// A position is a line index and a byte offset in that line.
type position struct{ row, col int }

func (p position) isBefore(q position) bool { return p.row < q.row || p.row == q.row && p.col < q.col }

// Text returns the whole text, with each chip expanded.
func (e *Editor) Text() string { return e.Draft().Text() }

// Empty reports whether there is no text.
func (e *Editor) Empty() bool { return len(e.lines) <= 1 && e.currentLine() == "" }

// Line returns the cursor's line, and whether that is the only line.
func (e *Editor) Line() (string, bool) { return e.currentLine(), len(e.lines) <= 1 }

// SetText replaces the text, and puts the cursor at its end. It can be undone.
func (e *Editor) SetText(text string) {
	e.history.canCoalesce = false
	e.replaceRange(position{}, e.textEnd(), sanitizeText(text))
}

// Insert inserts text at the cursor, or replaces the selection with it.
func (e *Editor) Insert(text string) {
	from, to := e.selectionOrRangeTo((*Editor).cursorPosition)
	e.replaceRange(from, to, sanitizeText(text))
}

// sanitizeText removes control sequences, and converts CR, which terminals paste for a line ending, to LF.
func sanitizeText(text string) string {
	return view.StripControls(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// TakeSelection returns the selected text, and ends the selection.
func (e *Editor) TakeSelection() string {
	from, to, _ := e.selectionRange()
	e.selectionAnchor = nil
	return Draft{e.textBetween(from, to), e.chips}.Text()
}

func (e *Editor) selectionRange() (from, to position, ok bool) {
	if e.selectionAnchor == nil || *e.selectionAnchor == e.cursorPosition() {
		return from, to, false
	}
	from, to = e.expandToChipBounds(*e.selectionAnchor, e.cursorPosition())
	return from, to, true
}

// Before returns up to maxBytes of the cursor's line that precede the cursor.
func (e *Editor) Before(maxBytes int) string { return e.currentLine()[max(0, e.col-maxBytes):e.col] }

// ReplaceBefore replaces the byteCount bytes before the cursor with text.
func (e *Editor) ReplaceBefore(byteCount int, text string) {
	e.replaceRange(position{e.row, e.col - byteCount}, e.cursorPosition(), sanitizeText(text))
}

// BreakAtBackslash replaces a backslash that was just typed at the end of a line with
// a line break, and reports whether it did.
func (e *Editor) BreakAtBackslash() bool {
	wasTyped := e.history.canCoalesce && e.col == len(e.currentLine()) && e.Before(1) == `\` &&
		e.history.undoStack[len(e.history.undoStack)-1].added != ""
	if wasTyped {
		e.ReplaceBefore(1, "\n")
	}
	return wasTyped
}

func (e *Editor) currentLine() string {
	if len(e.lines) == 0 {
		return ""
	}
	return e.lines[e.row]
}

func (e *Editor) cursorPosition() position { return position{e.row, e.col} }

// moveTo moves the cursor to p. If p is inside a chip, the cursor skips that chip.
func (e *Editor) moveTo(p position) {
	start, end := e.expandToChipBounds(p, p)
	if p.isBefore(e.cursorPosition()) {
		end = start
	}
	e.row, e.col, e.goalColumn, e.history.canCoalesce = end.row, end.col, 0, false
}

func (e *Editor) textEnd() position {
	if len(e.lines) == 0 {
		return position{}
	}
	return position{len(e.lines) - 1, len(e.lines[len(e.lines)-1])}
}

func (e *Editor) previousCharacter() position {
	if e.col == 0 && e.row > 0 {
		return position{e.row - 1, len(e.lines[e.row-1])}
	}
	// Grapheme clusters can be segmented only forward, so start at a known boundary.
	before := e.currentLine()[:e.col]
	start := max(findChunkStart(before, max(0, e.col-chunkBytes)), strings.LastIndexByte(before, ' '))
	for clusters := displaywidth.StringGraphemes(before[start:]); clusters.Next(); {
		if end := start + len(clusters.Value()); end < e.col {
			start = end
		}
	}
	return position{e.row, start}
}

func (e *Editor) nextCharacter() position {
	if clusters := displaywidth.StringGraphemes(e.currentLine()[e.col:]); clusters.Next() {
		return position{e.row, e.col + len(clusters.Value())}
	}
	if e.row+1 < len(e.lines) {
		return position{e.row + 1, 0}
	}
	return e.cursorPosition()
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isNonSpace(r rune) bool { return !unicode.IsSpace(r) }

func negatePredicate(f func(rune) bool) func(rune) bool { return func(r rune) bool { return !f(r) } }

func (e *Editor) previousWordStartFunc(isWord func(rune) bool) position {
	if e.col == 0 {
		return e.previousCharacter()
	}
	return position{e.row, len(strings.TrimRightFunc(strings.TrimRightFunc(e.currentLine()[:e.col], negatePredicate(isWord)), isWord))}
}

func (e *Editor) previousWordStart() position { return e.previousWordStartFunc(isWordRune) }

func (e *Editor) previousFieldStart() position { return e.previousWordStartFunc(isNonSpace) }

func (e *Editor) nextWordEnd() position {
	if e.col == len(e.currentLine()) {
		return e.nextCharacter()
	}
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(e.currentLine()[e.col:], negatePredicate(isWordRune)), isWordRune)
	return position{e.row, len(e.currentLine()) - len(rest)}
}

func (e *Editor) lineStart() position { return position{e.row, 0} }

func (e *Editor) lineEnd() position { return position{e.row, len(e.currentLine())} }

// lineEndOrNext and lineStartOrPrevious cross the line break if the cursor is already next to it.
func (e *Editor) lineEndOrNext() position {
	if e.col == len(e.currentLine()) {
		return e.nextCharacter()
	}
	return e.lineEnd()
}

func (e *Editor) lineStartOrPrevious() position {
	if e.col == 0 {
		return e.previousCharacter()
	}
	return e.lineStart()
}
