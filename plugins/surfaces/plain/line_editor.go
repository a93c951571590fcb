package plain

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	// pasteTimeout is the idle time that ends a paste.
	pasteTimeout = 60 * time.Millisecond
	// minKeyInterval is the shortest time in which a user types Enter after another key.
	minKeyInterval = 10 * time.Millisecond

	keyEndOfFile, keyEraseLine, keyEraseWord = 'D' & 0x1f, 'U' & 0x1f, 'W' & 0x1f
)

// A lineEditor echoes and edits the current line, and detects pastes.
type lineEditor struct {
	currentLine []byte // the line that has not been entered
	burst       []byte // input that may be part of a paste
	burstEnd    <-chan time.Time
	lastRead    time.Time
	// followsPause is set if there was no input for pasteTimeout before burst.
	followsPause bool
}

// readInput sends the result of each read from the terminal to input, and closes input at the end of file.
func (a *app) readInput(input chan<- string) {
	defer close(input)
	buffer := make([]byte, 8<<10)
	for {
		n, err := a.terminal.Read(buffer)
		if err != nil {
			return
		}
		select {
		case input <- string(buffer[:n]):
		case <-a.ctx.Done():
			return
		}
	}
}

// receiveInput handles a typed key at once, and buffers any other input until burstEnd.
func (a *app) receiveInput(text string) {
	a.quitArmed = false
	if a.inputDelayEnd != nil {
		a.inputDelayEnd = time.After(sdk.DialogInputDelay)
	}
	isKey := utf8.ValidString(text) && utf8.RuneCountInString(text) == 1 && text != "\x1b"
	isFastEnter := strings.ContainsAny(text, "\r\n") && time.Since(a.lastRead) < minKeyInterval
	if a.burstEnd == nil {
		a.followsPause = time.Since(a.lastRead) > pasteTimeout
	}
	a.lastRead = time.Now()
	if isKey && !isFastEnter && a.burstEnd == nil {
		a.editLine(text)
		return
	}
	a.burst, a.burstEnd = append(a.burst, text...), time.After(pasteTimeout)
}

func (a *app) flushBurst() {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(view.DecodePaste(string(a.burst)))
	a.burst, a.burstEnd = nil, nil
	// Enter after a pause ends the current line, also if the next keys arrive in the same read.
	endsLine := a.followsPause && len(a.currentLine) > 0 && strings.LastIndexByte(text, '\n') == 0
	// Control keys after the only line, such as the Ctrl+D that ends a script's input, are not a second line.
	isSingleLine := !strings.Contains(strings.TrimRightFunc(text, unicode.IsControl), "\n")
	if (endsLine || isSingleLine) && !strings.Contains(text, ansi.BracketedPasteStart) {
		a.editLine(removeSequences(text))
		return
	}
	text = view.StripControls(text)
	a.echoInput(text)
	a.currentLine = append(a.currentLine, text...)
	if a.dialog != nil && (a.dialog.IsSecret() || a.dialog.acceptsInput && a.dialog.Selected != nil) {
		a.currentLine = bytes.TrimRight(a.currentLine, "\n")
		return
	}
	if !strings.HasSuffix(text, "\n") {
		a.echoInput("\n")
	}
	a.draft, a.currentLine = a.draft+string(a.currentLine), nil
	a.out.clearPrompt()
	if !a.inMultiline {
		lineCount := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
		a.out.printLine(fmt.Sprintf("Pasted lines: %d. Enter sends the draft, and Ctrl+C discards it.", lineCount))
	}
	a.resetInputDelay()
}

// removeSequences removes escape sequences, such as arrow keys, and keeps the editing keys.
func removeSequences(text string) string {
	if strings.ContainsRune(text, ansi.ESC) {
		return ansi.Strip(text)
	}
	return text
}

func (a *app) editLine(keys string) {
	echoed := len(a.currentLine)
	for _, key := range keys {
		if key == '\t' || !unicode.IsControl(key) {
			a.currentLine = utf8.AppendRune(a.currentLine, key)
			continue
		}
		a.echoInput(string(a.currentLine[echoed:]))
		a.handleControlKey(key)
		echoed = len(a.currentLine)
	}
	a.echoInput(string(a.currentLine[echoed:]))
}

func (a *app) handleControlKey(key rune) {
	switch key {
	case '\r', '\n':
		line := string(a.currentLine)
		a.currentLine = nil
		a.echoInput("\n")
		a.handleLine(line)
	case '\b', ansi.DEL:
		_, size := utf8.DecodeLastRune(a.currentLine)
		a.truncateLine(len(a.currentLine) - size)
	case keyEraseWord:
		a.truncateLine(bytes.LastIndexAny(bytes.TrimRight(a.currentLine, " \t"), " \t") + 1)
	case keyEraseLine:
		a.truncateLine(0)
	case keyEndOfFile:
		a.done = a.done || len(a.currentLine) == 0
	}
}

// truncateLine shortens the line to length bytes, and erases the rest as a terminal's line discipline does.
func (a *app) truncateLine(length int) {
	if !a.isSecret() && a.out.err == nil {
		erasedWidth := ansi.StringWidth(string(a.currentLine[length:]))
		_, a.out.err = fmt.Fprint(a.out.writer, strings.Repeat("\b \b", erasedWidth))
	}
	a.currentLine = a.currentLine[:length]
}

func (a *app) isSecret() bool { return a.dialog != nil && a.dialog.IsSecret() }

func (a *app) echoInput(text string) {
	if text != "" && !a.isSecret() {
		a.out.writeText(text)
	}
}
