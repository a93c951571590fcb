package testenv

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// WaitUntil evaluates condition after each screen update, and fails the test after WaitTimeout.
func (term *Terminal) WaitUntil(description string, condition func() bool) {
	term.t.Helper()
	for deadline := time.After(WaitTimeout); !condition(); {
		select {
		case <-term.screenChanged:
		case <-deadline:
			term.t.Fatalf("timed out after %v waiting for %s; screen:\n%s", WaitTimeout, description, term.ScreenText())
		}
	}
}

// WaitForText waits for each of texts, in order, to appear on the screen.
func (term *Terminal) WaitForText(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		term.WaitUntil(text, func() bool { return strings.Contains(term.ScreenText(), text) })
	}
}

// WaitForTextGone waits until text is not on the screen.
func (term *Terminal) WaitForTextGone(text string) {
	term.t.Helper()
	term.WaitUntil(text+" to disappear", func() bool { return !strings.Contains(term.ScreenText(), text) })
}

// WaitForTurnEnd waits until text is on the screen and no turn is running.
func (term *Terminal) WaitForTurnEnd(text string) {
	term.t.Helper()
	term.WaitForText(text)
	term.WaitForTextGone("esc to interrupt")
}

// dialogReadyPattern matches a dialog's complete line of choices, without the trailing "wait…".
var dialogReadyPattern = regexp.MustCompile(`n no[^\n]*esc interrupt +│`)

// WaitForDialog waits until the dialog with title accepts input.
func (term *Terminal) WaitForDialog(title string) {
	term.t.Helper()
	term.WaitForText(title)
	term.WaitUntil("the dialog to accept keys", func() bool { return dialogReadyPattern.MatchString(term.ScreenText()) })
	term.WaitForTextGone("wait…")
}

// FindText waits for text and returns the 1-based mouse coordinates of its first cell. The row must
// contain only single-width characters.
func (term *Terminal) FindText(text string) (x, y int) {
	term.t.Helper()
	term.WaitForText(text)
	for y, row := range strings.Split(term.ScreenText(), "\n") {
		if before, _, ok := strings.Cut(row, text); ok {
			return len([]rune(before)) + 1, y + 1
		}
	}
	return 0, 0
}

// WaitForClipboard waits for an OSC 52 sequence that copies text.
func (term *Terminal) WaitForClipboard(text string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("%q on the clipboard", text), func() bool {
		return term.OutputContains("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a")
	})
}
