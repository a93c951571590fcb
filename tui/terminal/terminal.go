// Package terminal controls the terminal device: raw mode, terminal modes, input and
// painting. It paints on demand, so a key is shown immediately and no frame timer runs.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/tui/paste"
)

// ErrNotATerminal reports that standard input or output is a pipe or a file.
var ErrNotATerminal = &sdk.Error{
	Code: "no_terminal", Message: "the full-screen interface needs a terminal for input and output",
	Hint: `use weft -p "PROMPT" in scripts and pipes`,
}

// queryTimeout is how long the terminal has to respond to the queries of [Terminal.Start].
const queryTimeout = 500 * time.Millisecond

// An InputClosedEvent reports the end of terminal input. Err is set if the reader panicked.
type InputClosedEvent struct{ Err error }

// A Terminal must be used by one goroutine. It delivers its events from other goroutines.
type Terminal struct {
	in, out      *os.File
	env          sdk.Env
	mouseEnabled bool
	profile      colorprofile.Profile

	savedState      *term.State
	isRawMode       atomic.Bool // savedState is not nil; read by the signal handler
	send            func(uv.Event)
	stopReading     func()
	queriesAnswered chan struct{}
	queryDeadline   time.Time
	title           string
	painter
}

// New checks that stdio is a usable terminal. It does not change the terminal's state.
func New(stdio sdk.Stdio, env sdk.Env, mouseEnabled bool) (*Terminal, error) {
	in, _ := stdio.In.(*os.File)
	out, _ := stdio.Out.(*os.File)
	if in == nil || out == nil || !term.IsTerminal(in.Fd()) || !term.IsTerminal(out.Fd()) {
		return nil, ErrNotATerminal
	}
	if env.Get("TERM") == "dumb" {
		return nil, sdk.WithHint(errors.New("the full-screen interface does not support TERM=dumb"), "use weft --plain for line-based output")
	}
	// Use only env: full color detection would start tmux and wait for it.
	return &Terminal{in: in, out: out, env: env, mouseEnabled: mouseEnabled, profile: colorprofile.Env(env)}, nil
}

// Profile returns the terminal's color profile.
func (t *Terminal) Profile() colorprofile.Profile { return t.profile }

// Size returns the window's columns and rows.
func (t *Terminal) Size() (width, height int) {
	width, height, err := term.GetSize(t.out.Fd())
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return width, height
}

// Start enters raw mode and the alternate screen, and passes each event to send until [Terminal.Restore].
func (t *Terminal) Start(send func(uv.Event)) (err error) {
	t.savedState, err = term.MakeRaw(t.in.Fd())
	if err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	t.isRawMode.Store(true)
	if t.send == nil {
		t.handleStopSignals(send)
	}
	t.send, t.painter = send, newPainter(t.out, t.env, t.profile)
	modes := ansi.SetModeAltScreenSaveCursor + ansi.SetModeBracketedPaste + ansi.SetModifyOtherKeys2 +
		ansi.PushKittyKeyboard(ansi.KittyDisambiguateEscapeCodes|ansi.KittyReportAlternateKeys) + ansi.RequestBackgroundColor +
		ansi.SetModeFocusEvent + pushTitle
	if t.mouseEnabled {
		modes += ansi.SetModeMouseNormal + ansi.SetModeMouseButtonEvent + ansi.SetModeMouseExtSgr
	}
	// Apple Terminal prints a mode query instead of responding to it.
	if t.env.Get("TERM_PROGRAM") != "Apple_Terminal" {
		modes += ansi.RequestModeUnicodeCore
	}
	// All terminals respond to this query, and in order, so its response is the last.
	modes += ansi.RequestPrimaryDeviceAttributes
	t.queriesAnswered, t.queryDeadline = make(chan struct{}, 1), time.Now().Add(queryTimeout)
	hasCanonicalInput := waitReadable(int(t.in.Fd()), 0)
	if _, err := io.WriteString(t.out, modes); err != nil {
		return errors.Join(err, t.Restore())
	}
	if err := t.startReading(hasCanonicalInput); err != nil {
		return errors.Join(err, t.Restore())
	}
	return nil
}

// startReading starts the event goroutines. hasCanonicalInput indicates that input typed
// before raw mode is pending.
func (t *Terminal) startReading(hasCanonicalInput bool) error {
	input, err := uv.NewCancelReader(t.in)
	if err != nil {
		return fmt.Errorf("read the terminal: %w", err)
	}
	fd := int(t.in.Fd())
	reader := paste.NewReader(input, func(timeout time.Duration) bool { return waitReadable(fd, timeout) }, hasCanonicalInput)
	ctx, cancel := context.WithCancel(context.Background())
	events, resized, readerDone := make(chan uv.Event, 64), make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(resized, syscall.SIGWINCH)
	t.stopReading = func() {
		cancel()
		signal.Stop(resized)
		input.Cancel()
		select {
		case <-readerDone:
			_ = input.Close() // closes only the cancellation pipe, not t.in
		case <-time.After(100 * time.Millisecond): // the reader is blocked on a full events channel
		}
	}
	go func() {
		var closedEvent InputClosedEvent
		defer func() {
			if cause := recover(); cause != nil {
				closedEvent.Err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
			}
			close(readerDone)
			if ctx.Err() == nil {
				events <- closedEvent
			}
			close(events)
		}()
		_ = uv.NewTerminalReader(reader, t.env.Get("TERM")).StreamEvents(ctx, events) // an error is handled like end-of-file
	}()
	go t.forwardEvents(reader, events, resized, t.queriesAnswered)
	return nil
}

// waitReadable reports whether fd has input within timeout.
func waitReadable(fd int, timeout time.Duration) bool {
	for {
		var set unix.FdSet
		set.Set(fd)
		// poll does not support terminals on macOS.
		count, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(timeout.Nanoseconds())))
		if !errors.Is(err, unix.EINTR) {
			return count > 0
		}
	}
}

func (t *Terminal) forwardEvents(reader *paste.Reader, events <-chan uv.Event, resized <-chan os.Signal, answered chan<- struct{}) {
	for send := t.send; ; {
		select {
		case event, ok := <-events:
			if !ok {
				return
			}
			if _, isLastResponse := event.(uv.PrimaryDeviceAttributesEvent); isLastResponse && len(answered) == 0 {
				answered <- struct{}{}
			}
			send(reader.ResolveEvent(event))
		case <-resized:
			width, height := t.Size()
			send(uv.WindowSizeEvent{Width: width, Height: height})
		}
	}
}

// EnableGraphemeWidth switches the terminal to measuring text by grapheme cluster, as weft does.
func (t *Terminal) EnableGraphemeWidth() {
	t.usesGraphemeWidth = true
	t.renderer.SetGraphemeWidth(true)
	t.pending.WriteString(ansi.SetModeUnicodeCore)
}

// Restore reverts the changes of [Terminal.Start]. It is idempotent.
func (t *Terminal) Restore() error {
	if t.savedState == nil {
		return nil
	}
	if t.stopReading != nil {
		// Wait for the query responses, which would otherwise become input to the shell.
		select {
		case <-t.queriesAnswered:
		case <-time.After(time.Until(t.queryDeadline)):
		}
		t.stopReading()
	}
	modes := ansi.ResetStyle + ansi.PopKittyKeyboard(1) + ansi.ResetModifyOtherKeys + ansi.ResetModeBracketedPaste +
		ansi.ResetModeFocusEvent + ansi.SetWindowTitle("") + popTitle +
		ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseNormal +
		ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor
	if t.usesGraphemeWidth {
		modes += ansi.ResetModeUnicodeCore
	}
	_, err := io.WriteString(t.out, modes)
	err = errors.Join(err, term.Restore(t.in.Fd(), t.savedState))
	t.isRawMode.Store(false)
	t.savedState, t.stopReading, t.usesGraphemeWidth, t.title = nil, nil, false, ""
	return err
}
