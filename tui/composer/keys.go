package composer

import (
	"slices"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// A Key is one editing action and the keystrokes for it.
type Key struct {
	Name    string
	Strokes []string
	Summary string
	run     func(*Editor)
}

// A targetFunc returns the position at which a motion from the cursor ends.
type targetFunc func(*Editor) position

// newRowTarget returns the target one row up (step -1) or down (step 1). It also moves the cursor there.
func newRowTarget(step int) targetFunc {
	return func(e *Editor) position {
		e.moveCursorRows(step)
		return e.cursorPosition()
	}
}

func newMoveAction(to targetFunc) func(*Editor) {
	return func(e *Editor) {
		e.moveTo(to(e))
		e.selectionAnchor = nil
	}
}

func newSelectAction(to targetFunc) func(*Editor) {
	return func(e *Editor) {
		if e.selectionAnchor == nil {
			e.selectionAnchor = new(e.cursorPosition())
		}
		e.moveTo(to(e))
	}
}

// selectionOrRangeTo returns the selection, or else the range from the cursor to the target.
func (e *Editor) selectionOrRangeTo(to targetFunc) (position, position) {
	if from, to, ok := e.selectionRange(); ok {
		return from, to
	}
	return e.cursorPosition(), to(e)
}

func newDeleteAction(to targetFunc) func(*Editor) {
	return func(e *Editor) {
		from, to := e.selectionOrRangeTo(to)
		e.replaceRange(from, to, "")
	}
}

// A killState is the editor's version and cursor directly after a kill.
type killState struct {
	version int
	cursor  position
}

// newKillAction concatenates consecutive kills, so that one yank restores all of them.
func newKillAction(to targetFunc) func(*Editor) {
	return func(e *Editor) {
		from, to := e.selectionOrRangeTo(to)
		if from == to {
			return
		}
		previousKill, isConsecutive := e.killBuffer, e.lastKill == killState{e.version, e.cursorPosition()}
		e.killRange(from, to)
		switch {
		case !isConsecutive:
		case to.isBefore(from):
			e.killBuffer += previousKill
		default:
			e.killBuffer = previousKill + e.killBuffer
		}
		e.lastKill = killState{e.version, e.cursorPosition()}
	}
}

// Keys returns the editing actions with their default keystrokes.
func Keys() []Key {
	key := func(name, strokes, summary string, run func(*Editor)) Key {
		return Key{name, strings.Fields(strokes), summary, run}
	}
	return []Key{
		key("left", "left", "Back a character", newMoveAction((*Editor).previousCharacter)),
		key("right", "right", "Forward a character", newMoveAction((*Editor).nextCharacter)),
		key("word_left", "alt+left ctrl+left alt+b", "Back a word", newMoveAction((*Editor).previousWordStart)),
		key("word_right", "alt+right ctrl+right alt+f", "Forward a word", newMoveAction((*Editor).nextWordEnd)),
		key("line_start", "home ctrl+a", "Start of the line", newMoveAction((*Editor).lineStart)),
		key("line_end", "end ctrl+e", "End of the line", newMoveAction((*Editor).lineEnd)),
		key("draft_start", "alt+< alt+shift+,", "Start of the draft", newMoveAction(func(*Editor) position { return position{} })),
		key("draft_end", "alt+> alt+shift+.", "End of the draft", newMoveAction((*Editor).textEnd)),
		key("select_left", "shift+left", "Select back", newSelectAction((*Editor).previousCharacter)),
		key("select_right", "shift+right", "Select forward", newSelectAction((*Editor).nextCharacter)),
		key("select_up", "shift+up", "Select up", newSelectAction(newRowTarget(-1))),
		key("select_down", "shift+down", "Select down", newSelectAction(newRowTarget(1))),
		key("select_word_left", "ctrl+shift+left alt+shift+left", "Select back a word", newSelectAction((*Editor).previousWordStart)),
		key("select_word_right", "ctrl+shift+right alt+shift+right", "Select forward a word", newSelectAction((*Editor).nextWordEnd)),
		key("select_line_start", "shift+home", "Select to the start of the line", newSelectAction((*Editor).lineStart)),
		key("select_line_end", "shift+end", "Select to the end of the line", newSelectAction((*Editor).lineEnd)),
		key("select_all", "alt+a", "Select all", func(e *Editor) { e.moveTo(e.textEnd()); e.selectionAnchor = &position{} }),
		key("delete_back", "backspace shift+backspace ctrl+h", "Delete back", newDeleteAction((*Editor).previousCharacter)),
		key("delete_forward", "delete ctrl+d", "Delete forward", newDeleteAction((*Editor).nextCharacter)),
		key("cut_to_space", "ctrl+w", "Cut the selection, or back to a space", newKillAction((*Editor).previousFieldStart)),
		key("cut_word_left", "alt+backspace ctrl+backspace", "Cut back a word", newKillAction((*Editor).previousWordStart)),
		key("cut_word_right", "alt+d ctrl+delete alt+delete", "Cut forward a word", newKillAction((*Editor).nextWordEnd)),
		key("cut_line_start", "ctrl+u", "Cut to the start of the line", newKillAction((*Editor).lineStartOrPrevious)),
		key("cut_line_end", "ctrl+k", "Cut to the end of the line", newKillAction((*Editor).lineEndOrNext)),
		key("yank", "ctrl+y", "Paste the last cut text", func(e *Editor) { e.Paste(e.killBuffer) }),
		key("undo", "ctrl+_ ctrl+- ctrl+/ ctrl+shift+- alt+z", "Undo", (*Editor).undoStep),
		key("redo", "alt+/ ctrl+shift+z alt+shift+z", "Redo", (*Editor).redoStep),
	}
}

var defaultKeys = sync.OnceValue(Keys)

// typedText returns the text that key types, or "" if it has a command modifier.
func typedText(key tea.KeyPressMsg) string {
	if key.Mod&(tea.ModCtrl|tea.ModAlt|tea.ModSuper) != 0 {
		return ""
	}
	return key.Text
}

// Press applies key with the default bindings, and reports whether it is text or an editing key.
func (e *Editor) Press(key tea.KeyPressMsg) bool { return e.PressWith(defaultKeys(), key) }

// PressWith is like [Editor.Press], with the bindings in keys.
func (e *Editor) PressWith(keys []Key, key tea.KeyPressMsg) bool {
	if text := typedText(key); text != "" {
		e.Insert(text)
		return true
	}
	keystroke := key.Keystroke()
	i := slices.IndexFunc(keys, func(k Key) bool { return slices.Contains(k.Strokes, keystroke) })
	if i >= 0 {
		keys[i].run(e)
	}
	return i >= 0
}
