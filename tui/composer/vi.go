package composer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

const maxCount = 10_000

// Vi implements vi's modes on top of an [Editor]. Its zero value is in insert mode.
type Vi struct {
	isNormal, isVisual bool
	pendingKeys        string // an incomplete command
	isKillLinewise     bool   // the kill buffer contains whole lines
	// The keys of the change in progress and of the previous one, for the "." command.
	currentChange, lastChange []tea.KeyPressMsg
	startVersion              int // the editor's version when the command began
}

// Mode returns the mode's name for the status line, or "" in insert mode.
func (v *Vi) Mode() string {
	switch {
	case v.isVisual:
		return "VISUAL"
	case v.isNormal:
		return strings.TrimSpace("NORMAL " + v.pendingKeys)
	}
	return ""
}

// Reset returns to insert mode, for a new draft.
func (v *Vi) Reset() { *v = Vi{lastChange: v.lastChange, isKillLinewise: v.isKillLinewise} }

// Press applies key to e, and reports whether it handled it. In insert mode it handles only Esc.
func (v *Vi) Press(e *Editor, key tea.KeyPressMsg) bool {
	keystroke, text := key.Keystroke(), typedText(key)
	v.isVisual = v.isVisual && e.selectionAnchor != nil // another key may have ended the selection
	if v.isNormal && !v.isVisual && v.pendingKeys == "" {
		v.currentChange, v.startVersion = nil, e.version
		e.history.isGrouping = false
	}
	if v.isNormal || len(v.currentChange) > 0 {
		v.currentChange = append(v.currentChange, key)
	}
	switch {
	case keystroke == "esc" && !v.isNormal:
		v.isNormal = true
		e.moveTo(e.previousCharacterInLine())
	case keystroke == "esc" && (v.isVisual || v.pendingKeys != ""):
		v.isVisual, v.pendingKeys, e.selectionAnchor = false, "", nil
	case !v.isNormal:
		return false
	case keystroke == "ctrl+r":
		e.redoStep()
	case keystroke == "backspace":
		e.moveTo(e.previousCharacterInLine())
	case text == "":
		return false
	case text == "." && v.pendingKeys == "":
		v.repeatLastChange(e)
		return true
	default:
		if !e.history.isGrouping {
			e.history.isGrouping, e.history.stepID = true, e.history.stepID+1
		}
		v.pendingKeys += text
		if v.runCommand(e, v.pendingKeys) {
			v.pendingKeys = ""
		}
	}
	if v.isNormal && v.pendingKeys == "" && !v.isVisual {
		if e.version != v.startVersion && len(v.currentChange) > 0 && text != "u" && keystroke != "ctrl+r" {
			v.lastChange = v.currentChange
		}
		if e.col == len(e.currentLine()) {
			e.moveTo(e.previousCharacterInLine())
		}
	}
	return true
}

func (v *Vi) repeatLastChange(e *Editor) {
	for _, key := range slices.Clone(v.lastChange) {
		if !v.Press(e, key) {
			e.Press(key)
		}
	}
}

func parseCount(keys string) (count int, rest string) {
	rest = strings.TrimLeft(keys, "0123456789")
	if strings.HasPrefix(keys, "0") || rest == keys {
		return 1, keys
	}
	count, _ = strconv.Atoi(keys[:len(keys)-len(rest)]) // on overflow, Atoi returns the maximum int
	return min(count, maxCount), rest
}

// runCommand runs the command in keys. It returns false if the command needs more keys.
func (v *Vi) runCommand(e *Editor, keys string) (isComplete bool) {
	count, keys := parseCount(keys)
	if v.isVisual && len(keys) == 1 && strings.ContainsAny(keys, "dxcsy") {
		from, to := e.expandToChipBounds(*e.selectionAnchor, e.cursorPosition())
		e.moveTo(to)
		v.applyOperator(e, strings.NewReplacer("x", "d", "s", "c").Replace(keys), region{from: from, to: e.nextCharacter()})
		return true
	}
	if i := slices.Index(strings.Fields("x X D C s S Y"), keys); i >= 0 {
		keys = strings.Fields("dl dh d$ c$ cl cc yy")[i]
	}
	switch {
	case keys == "":
		return false
	case strings.ContainsAny(keys[:1], "dcy"):
		motionCount, motion := parseCount(keys[1:])
		r, status := e.parseRegion(keys[:1], motion, min(count*motionCount, maxCount))
		if status == parseComplete {
			v.applyOperator(e, keys[:1], r)
		}
		return status != parseIncomplete
	case keys[0] == 'r':
		if _, size := utf8.DecodeRuneInString(keys[1:]); size > 0 && e.col < len(e.currentLine()) {
			e.replaceRange(e.cursorPosition(), e.nextCharacter(), keys[1:])
			e.moveTo(e.previousCharacterInLine())
		}
		return len(keys) > 1
	case !v.isVisual && v.runSingleKeyCommand(e, keys, count):
		return true
	}
	_, status := e.applyMotion(keys, count)
	return status != parseIncomplete
}

// runSingleKeyCommand runs key, and reports whether it is a command that takes no motion.
func (v *Vi) runSingleKeyCommand(e *Editor, key string, count int) (isKnown bool) {
	insertAt := func(p position) { e.moveTo(p); v.isNormal = false }
	switch key {
	case "i":
		insertAt(e.cursorPosition())
	case "a":
		insertAt(e.nextCharacterInLine())
	case "I":
		insertAt(e.firstNonBlank())
	case "A":
		insertAt(e.lineEnd())
	case "o":
		insertAt(e.lineEnd())
		e.Insert("\n")
	case "O":
		e.replaceRange(e.lineStart(), e.lineStart(), "\n")
		insertAt(position{row: e.row - 1})
	case "v":
		v.isVisual, e.selectionAnchor = true, new(e.cursorPosition())
	case "u":
		for range count {
			e.undoStep()
		}
	case "J":
		if e.row+1 < len(e.lines) {
			from := e.lineEnd()
			e.moveTo(position{row: e.row + 1})
			e.replaceRange(from, e.firstNonBlank(), " ")
			e.moveTo(from)
		}
	case "p", "P":
		v.putKillBuffer(e, key == "p")
	default:
		return false
	}
	return true
}

func (v *Vi) putKillBuffer(e *Editor, after bool) {
	switch row := e.row; {
	case v.isKillLinewise && after:
		e.replaceRange(e.lineEnd(), e.lineEnd(), "\n"+e.killBuffer)
		e.moveTo(position{row: row + 1})
	case v.isKillLinewise:
		e.replaceRange(e.lineStart(), e.lineStart(), e.killBuffer+"\n")
		e.moveTo(position{row: row})
	default:
		if after {
			e.moveTo(e.nextCharacterInLine())
		}
		e.Insert(e.killBuffer)
		e.moveTo(e.previousCharacterInLine())
	}
}

func (v *Vi) applyOperator(e *Editor, operator string, r region) {
	from, to := e.expandToChipBounds(r.from, r.to)
	if r.linewise && len(e.lines) > 0 {
		from, to = position{row: from.row}, position{to.row, len(e.lines[to.row])}
	}
	e.killBuffer = Draft{e.textBetween(from, to), e.chips}.Text()
	v.isKillLinewise, v.isVisual, e.selectionAnchor = r.linewise, false, nil
	e.moveTo(from)
	switch {
	case operator == "y":
		return
	case operator == "c":
		v.isNormal = false
	case r.linewise && to.row+1 < len(e.lines):
		to = position{row: to.row + 1}
	case r.linewise && from.row > 0:
		from = position{from.row - 1, len(e.lines[from.row-1])}
	}
	e.replaceRange(from, to, "")
	if r.linewise && v.isNormal {
		e.moveTo(e.firstNonBlank())
	}
}
