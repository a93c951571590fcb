package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
)

// An externalEditor runs the user's editor on the terminal.
type externalEditor struct {
	term           terminalDevice
	env            sdk.Env
	interruptGuard interruptGuard
}

// editDraft edits draft, as the file path, in $VISUAL or $EDITOR. If that fails, the draft is unchanged.
func (e *externalEditor) editDraft(ctx context.Context, path, draft string) action {
	if err := storage.WriteFile(path, []byte(draft)); err != nil {
		return action{task.ToMessage(fmt.Errorf("write the draft for the editor: %w", err))}
	}
	program := cmp.Or(e.env.Get("VISUAL"), e.env.Get("EDITOR"), "vi")
	stopIgnoring := e.interruptGuard.ignoreInterrupts(ctx)
	err, terminalErr := e.term.RunProgram(ctx, "/bin/sh", "-c", "trap : INT; "+program+` "$1"`, "sh", path)
	stopIgnoring()
	if terminalErr != nil {
		return action{readSizeMsg{}, exitMsg{terminalErr}}
	}
	var text string
	if err == nil {
		text, err = textfile.Read(path, sdk.MaxInputBytes)
	}
	if err != nil {
		hint := "the draft is unchanged; $VISUAL or $EDITOR selects the editor, and the edited text is in " + path
		return action{readSizeMsg{}, task.ToMessage(sdk.WithHint(fmt.Errorf("edit the draft with %s: %w", program, err), hint))}
	}
	_ = os.Remove(path) // on failure, the next edit overwrites the file
	return action{readSizeMsg{}, setDraftMsg{strings.TrimRight(text, "\r\n")}}
}

// An interruptGuard prevents a Ctrl+C that is meant for the external editor from terminating weft.
type interruptGuard struct {
	subscribe   func() <-chan struct{} // takes over SIGINT; nil after the first call
	editorCount atomic.Int32
}

// ignoreInterrupts ignores SIGINT until one second after stop is called. The delay is
// necessary because the editor may exit before weft receives the signal that ended it.
func (g *interruptGuard) ignoreInterrupts(ctx context.Context) (stop func()) {
	g.editorCount.Add(1)
	if g.subscribe != nil {
		go g.forwardInterrupts(ctx, g.subscribe())
		g.subscribe = nil
	}
	return func() { time.AfterFunc(time.Second, func() { g.editorCount.Add(-1) }) }
}

// forwardInterrupts converts each SIGINT that is not ignored to SIGTERM, because the
// subscription cannot be canceled.
func (g *interruptGuard) forwardInterrupts(ctx context.Context, interrupts <-chan struct{}) {
	for {
		select {
		case <-interrupts:
			if g.editorCount.Load() == 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
			}
		case <-ctx.Done():
			return
		}
	}
}
