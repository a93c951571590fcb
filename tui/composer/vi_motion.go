package composer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A region is the range of text to which a vi operator applies.
type region struct {
	from, to            position
	linewise, inclusive bool
}

// A parseStatus is the result of parsing a key sequence.
type parseStatus int

const (
	parseInvalid parseStatus = iota
	parseIncomplete
	parseComplete
)

func (e *Editor) previousCharacterInLine() position {
	if e.col == 0 {
		return e.cursorPosition()
	}
	return e.previousCharacter()
}

func (e *Editor) nextCharacterInLine() position {
	if e.col == len(e.currentLine()) {
		return e.cursorPosition()
	}
	return e.nextCharacter()
}

func (e *Editor) firstNonBlank() position {
	return position{e.row, len(e.currentLine()) - len(strings.TrimLeft(e.currentLine(), " \t"))}
}

// A runeClass groups the characters that word motions treat alike.
type runeClass int

const (
	classSpace runeClass = iota
	classWord
	classPunctuation
)

// classifyRune returns the class of r. With isBigWord, punctuation is part of a word.
func classifyRune(r rune, isBigWord bool) runeClass {
	switch {
	case unicode.IsSpace(r):
		return classSpace
	case isBigWord || isWordRune(r):
		return classWord
	}
	return classPunctuation
}

func (e *Editor) classAtCursor(isBigWord bool) runeClass {
	if e.col == len(e.currentLine()) {
		return classSpace
	}
	r, _ := utf8.DecodeRuneInString(e.currentLine()[e.col:])
	return classifyRune(r, isBigWord)
}

// tryMove moves the cursor to the target, and reports whether its position changed.
func (e *Editor) tryMove(to targetFunc) bool {
	from := e.cursorPosition()
	e.moveTo(to(e))
	return e.cursorPosition() != from
}

func (e *Editor) skipClass(class runeClass, isBigWord bool, direction targetFunc) {
	for more := true; more && e.classAtCursor(isBigWord) == class; {
		more = e.tryMove(direction)
	}
}

// moveToWordEdge moves in direction to the last character of the current word, or of
// the next word if the cursor is already there.
func (e *Editor) moveToWordEdge(isBigWord bool, direction targetFunc) {
	e.tryMove(direction)
	e.skipClass(classSpace, isBigWord, direction)
	edge := e.cursorPosition()
	for class := e.classAtCursor(isBigWord); e.tryMove(direction) && e.classAtCursor(isBigWord) == class; {
		edge = e.cursorPosition()
	}
	e.moveTo(edge)
}

// applyMotion applies the motion in keys count times, and returns the region that the cursor crossed.
func (e *Editor) applyMotion(keys string, count int) (r region, status parseStatus) {
	r.from = e.cursorPosition()
	isBigWord := strings.ToLower(keys) != keys
	moveToRow := func(row int) {
		row = max(0, min(row, len(e.lines)-1))
		e.moveTo(position{row: row})
		e.moveTo(e.firstNonBlank())
		r.linewise = true
	}
	for range count {
		switch keys {
		case "", "g", "f", "F", "t", "T":
			return r, parseIncomplete
		case "h":
			e.tryMove((*Editor).previousCharacterInLine)
		case "l", " ":
			e.tryMove((*Editor).nextCharacterInLine)
		case "j", "k":
			r.linewise = true
			for row := e.row; e.row == row && e.moveCursorRows(strings.Index("k j", keys)-1); {
				continue // a long line has several rows
			}
		case "w", "W":
			e.skipClass(max(e.classAtCursor(isBigWord), classWord), isBigWord, (*Editor).nextCharacter)
			e.skipClass(classSpace, isBigWord, (*Editor).nextCharacter)
		case "b", "B":
			e.moveToWordEdge(isBigWord, (*Editor).previousCharacter)
		case "e", "E":
			e.moveToWordEdge(isBigWord, (*Editor).nextCharacter)
			r.inclusive = true
		case "0":
			e.tryMove((*Editor).lineStart)
		case "^":
			e.tryMove((*Editor).firstNonBlank)
		case "$":
			e.tryMove((*Editor).lineEnd)
		case "gg":
			moveToRow(count - 1)
		case "G":
			moveToRow(len(e.lines))
			if count > 1 {
				moveToRow(count - 1)
			}
		default:
			if !e.moveToCharacter(keys[0], keys[1:]) {
				e.moveTo(r.from)
				return r, parseInvalid
			}
			r.inclusive = keys[0] >= 'a'
		}
	}
	r.to = e.cursorPosition()
	return r, parseComplete
}

// moveToCharacter implements the motions f, F, t and T, and reports whether it found character.
func (e *Editor) moveToCharacter(kind byte, character string) bool {
	switch after := e.nextCharacterInLine().col; kind {
	case 'f', 't':
		i := strings.Index(e.currentLine()[after:], character)
		if i < 0 {
			return false
		}
		e.moveTo(position{e.row, after + i})
		if kind == 't' {
			e.tryMove((*Editor).previousCharacterInLine)
		}
	case 'F', 'T':
		i := strings.LastIndex(e.currentLine()[:e.col], character)
		if i < 0 {
			return false
		}
		e.moveTo(position{e.row, i})
		if kind == 'T' {
			e.tryMove((*Editor).nextCharacterInLine)
		}
	default:
		return false
	}
	return true
}

// parseRegion parses keys, the motion or text object that follows operator.
func (e *Editor) parseRegion(operator, keys string, count int) (r region, status parseStatus) {
	switch {
	case keys == operator:
		lastRow := max(0, min(e.row+count, len(e.lines))-1)
		return region{from: e.cursorPosition(), to: position{row: lastRow}, linewise: true}, parseComplete
	case keys == "i" || keys == "a":
		return r, parseIncomplete
	case len(keys) > 1 && (keys[0] == 'i' || keys[0] == 'a'):
		return e.findTextObject(keys[0] == 'a', keys[1:])
	}
	r, status = e.applyMotion(keys, count)
	if status != parseComplete {
		return r, status
	}
	if r.inclusive {
		r.to = e.nextCharacterInLine()
	}
	if strings.EqualFold(keys, "w") {
		// As in vi, the region stops at the end of a line, and "c" excludes the space after the word.
		text := strings.TrimRight(e.textBetween(r.from, r.to), "\n")
		if trimmed := strings.TrimRightFunc(text, unicode.IsSpace); trimmed != "" && (operator == "c" || r.to.row > r.from.row) {
			text = trimmed
		}
		r.to = r.from.advancedBy(text)
	}
	return r, parseComplete
}

// findTextObject finds the word, or the pair of quotes or brackets, that encloses the cursor
// in its line. If around is set, it includes the delimiters or the trailing space.
func (e *Editor) findTextObject(around bool, kind string) (region, parseStatus) {
	line := e.currentLine()
	if isBigWord := kind == "W"; isBigWord || kind == "w" {
		class := e.classAtCursor(isBigWord)
		isSameClass := func(r rune) bool { return classifyRune(r, isBigWord) == class }
		rest := strings.TrimLeftFunc(line[e.col:], isSameClass)
		if around {
			rest = strings.TrimLeft(rest, " \t")
		}
		start, end := len(strings.TrimRightFunc(line[:e.col], isSameClass)), len(line)-len(rest)
		return region{from: position{e.row, start}, to: position{e.row, end}}, parseComplete
	}
	const pairs = "()[]{}<>\"\"''``"
	i := strings.Index(pairs, kind) &^ 1
	if i < 0 || len(kind) != 1 {
		return region{}, parseInvalid
	}
	openIndex := strings.LastIndexByte(line[:e.nextCharacterInLine().col], pairs[i])
	length := strings.IndexByte(line[openIndex+1:], pairs[i+1])
	if openIndex < 0 || length < 0 {
		return region{}, parseInvalid
	}
	if around {
		return region{from: position{e.row, openIndex}, to: position{e.row, openIndex + length + 2}}, parseComplete
	}
	return region{from: position{e.row, openIndex + 1}, to: position{e.row, openIndex + 1 + length}}, parseComplete
}
