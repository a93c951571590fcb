package tui

import (
	"time"

	"weft/tui/commands"
	"weft/tui/internal/task"
)

const (
	// quitConfirmTimeout is the longest interval between the two Ctrl+C presses that quit.
	quitConfirmTimeout = 2 * time.Second
	// doublePressTimeout is the longest interval within a double Esc or a double click.
	doublePressTimeout = 400 * time.Millisecond
)

// interruptKeys interprets Esc and Ctrl+C, whose second press has another meaning than the first.
type interruptKeys struct {
	firstCancelTime time.Time // of a Ctrl+C whose repetition quits
	firstEscapeTime time.Time // of an Esc whose repetition is the key "esc esc"
}

// isConfirmingQuit reports whether another Ctrl+C would quit.
func (k *interruptKeys) isConfirmingQuit() bool {
	return time.Since(k.firstCancelTime) < quitConfirmTimeout
}

func (k *interruptKeys) resetCancel() { k.firstCancelTime = time.Time{} }

// handleEscape interrupts. A second Esc with nothing to interrupt runs the binding for "esc esc".
func (k *interruptKeys) handleEscape(catalog *commands.Catalog, isBusy bool) action {
	isRepeat := time.Since(k.firstEscapeTime) < doublePressTimeout
	k.firstEscapeTime = time.Time{}
	if isBusy {
		return action{interruptMsg{sendQueued: true}}
	}
	if line, isBound := catalog.FindCommandForKey("esc esc"); isRepeat && isBound {
		return action{runCommandMsg{line: line}}
	}
	k.firstEscapeTime = time.Now()
	return action{interruptMsg{sendQueued: true}}
}

// handleCancel does the first that applies: copy the selection, clear the draft, quit, interrupt.
func (k *interruptKeys) handleCancel(selectedText string, hasDraft bool) action {
	switch {
	case selectedText != "":
		return action{copyTextMsg{selectedText}}
	case hasDraft:
		return action{clearDraftMsg{}}
	case k.isConfirmingQuit():
		return action{runBuiltinMsg{id: commands.Quit}}
	}
	k.firstCancelTime = time.Now()
	return action{interruptMsg{}, task.After(quitConfirmTimeout, task.RepaintMsg{})}
}
