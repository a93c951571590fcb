package terminal

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const clipboardTimeout = 3 * time.Second

// clipboardCommands contains the command lines that access one desktop environment's clipboard.
type clipboardCommands struct{ writeText, readText, readImage []string }

// listClipboards returns the usable clipboards. It returns none over SSH without a
// display, where the user's clipboard is on another machine.
func (t *Terminal) listClipboards() (clipboards []clipboardCommands) {
	fields := strings.Fields
	if runtime.GOOS == "darwin" && t.env.Get("SSH_CONNECTION") == "" {
		const script = `ObjC.import("AppKit"); const d = $.NSPasteboard.generalPasteboard.dataForType("public.png"); ` +
			`if (!d.isNil()) $.NSFileHandle.fileHandleWithStandardOutput.writeData(d)`
		clipboards = append(clipboards, clipboardCommands{
			writeText: fields("pbcopy"),
			readText:  fields("pbpaste"),
			readImage: []string{"osascript", "-l", "JavaScript", "-e", script},
		})
	}
	if t.env.Get("WAYLAND_DISPLAY") != "" {
		clipboards = append(clipboards, clipboardCommands{
			writeText: fields("wl-copy"),
			readText:  fields("wl-paste --no-newline --type text"),
			readImage: fields("wl-paste --type image/png"),
		})
	}
	if t.env.Get("DISPLAY") != "" {
		clipboards = append(clipboards, clipboardCommands{
			writeText: fields("xclip -selection clipboard"),
			readText:  fields("xclip -selection clipboard -out"),
			readImage: fields("xclip -selection clipboard -target image/png -out"),
		}, clipboardCommands{
			writeText: fields("xsel --clipboard --input"),
			readText:  fields("xsel --clipboard --output"),
		})
	}
	return clipboards
}

func (t *Terminal) newCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.WaitDelay = t.env, time.Second
	return cmd
}

// WriteClipboard sends text to the terminal's clipboard with the next paint. The returned
// function, which may run on any goroutine, passes text to a clipboard program and
// reports whether one succeeded.
func (t *Terminal) WriteClipboard(text string) func(ctx context.Context) (copied bool) {
	t.pending.WriteString(ansi.SetSystemClipboard(text))
	return func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, clipboardTimeout)
		defer cancel()
		pipeText := func(args []string) bool {
			cmd := t.newCommand(ctx, args)
			cmd.Stdin = strings.NewReader(text)
			return cmd.Run() == nil
		}
		// tmux forwards its buffer to the terminal even if it ignores the OSC 52 sequence of a program.
		if t.env.Get("TMUX") != "" {
			pipeText(strings.Fields("tmux load-buffer -w -"))
		}
		for _, c := range t.listClipboards() {
			if pipeText(c.writeText) {
				return true
			}
		}
		return false
	}
}

// ReadClipboard returns the PNG image on the clipboard, or else its text. Any goroutine may call it.
func (t *Terminal) ReadClipboard(ctx context.Context) (png []byte, text string) {
	ctx, cancel := context.WithTimeout(ctx, clipboardTimeout)
	defer cancel()
	for _, c := range t.listClipboards() {
		if c.readImage != nil {
			if out, err := t.newCommand(ctx, c.readImage).Output(); err == nil && bytes.HasPrefix(out, []byte("\x89PNG")) {
				return out, ""
			}
		}
		if out, err := t.newCommand(ctx, c.readText).Output(); err == nil {
			return nil, string(out)
		}
	}
	return nil, ""
}
