package testenv

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

var keyPattern = regexp.MustCompile(`(?s)\x1b\[200~.*?\x1b\[201~|\x1b\[[0-9;:<]*.|\x1b\].*?(?:\a|\x1b\\)|\x1bO.|\x1b?.`)

// WriteInput sends input in a single write, as a paste or a script does.
func (term *Terminal) WriteInput(input string) {
	term.t.Helper()
	_, err := term.PTY.WriteString(input)
	requireNoError(term.t, err)
}

// TypeKeys types without delays. In the full-screen interface a key release event
// follows each key, so that the input is not detected as a paste.
func (term *Terminal) TypeKeys(keys string) {
	term.t.Helper()
	const keyRelease, maxTypedBytes = "\x1b[97;1:3u", 64
	term.mu.Lock()
	fullScreen := term.screen.IsAltScreen()
	term.mu.Unlock()
	switch {
	case !fullScreen || utf8.RuneCountInString(keys) == 1 && keys != "\r" || strings.HasSuffix(keys, "\x1b"):
	case len(keys) <= maxTypedBytes:
		keys = keyPattern.ReplaceAllString(keys, "${0}"+keyRelease)
	default:
		keys += keyRelease
	}
	term.WriteInput(keys)
}

// SubmitLine types text followed by Enter.
func (term *Terminal) SubmitLine(text string) { term.t.Helper(); term.TypeKeys(text + "\r") }

// PressEscape sends Esc in the kitty encoding, which needs no timeout to distinguish it from an escape
// sequence.
func (term *Terminal) PressEscape() { term.t.Helper(); term.TypeKeys("\x1b[27u") }

// AnswerPermissionPrompt presses key once the permission prompt accepts input.
func (term *Terminal) AnswerPermissionPrompt(key string) {
	term.t.Helper()
	term.WaitForText("y once")
	term.WaitForTextGone("wait…")
	term.TypeKeys(key)
}

// ConfirmDialog answers yes in the dialog with title and waits for it to close.
func (term *Terminal) ConfirmDialog(title string) {
	term.t.Helper()
	term.WaitForDialog(title)
	term.TypeKeys("y")
	term.WaitForTextGone(title)
}

// AnswerLinePrompt waits until the screen ends with prompt, submits line, and waits for the screen to
// change.
func (term *Terminal) AnswerLinePrompt(prompt, line string) {
	term.t.Helper()
	term.WaitUntil("the prompt "+prompt, func() bool { return strings.HasSuffix(strings.TrimSpace(term.ScreenText()), prompt) })
	before := term.ScreenText()
	term.SubmitLine(line)
	term.WaitUntil("a reaction", func() bool { return term.ScreenText() != before })
}

// ClickText waits for text and clicks its first cell.
func (term *Terminal) ClickText(text string) {
	term.t.Helper()
	term.WaitForText(text)
	for y, row := range strings.Split(term.ScreenText(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			term.TypeKeys(fmt.Sprintf("\x1b[<0;%d;%dM", ansi.StringWidth(before)+1, y+1))
			return
		}
	}
}

// DragMouse drags with the left button between two 1-based cell positions.
func (term *Terminal) DragMouse(fromX, fromY, toX, toY int) {
	term.TypeKeys(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<32;%d;%dM\x1b[<0;%[3]d;%[4]dm", fromX, fromY, toX, toY))
}
