package shell

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"weft/kernel/sdk"
	"weft/plugins/internal/emulator"
	"weft/plugins/internal/shellproc"
)

const (
	terminalSchema = "weft.shell.terminal"
	// gutterColumns is the width of a transcript block's gutter.
	gutterColumns = 4
)

var errEnded = errors.New("the command has ended")

func clampSize(size sdk.Size) sdk.Size {
	return sdk.Size{Width: max(2, min(size.Width, emulator.MaxColumns)), Height: max(1, min(size.Height, emulator.MaxRows))}
}

// fitToTranscript returns the terminal size that fits a transcript of the given size.
func fitToTranscript(transcript sdk.Size) sdk.Size {
	return clampSize(sdk.Size{Width: transcript.Width - gutterColumns, Height: transcript.Height})
}

func computeInitialSize(transcript sdk.Size) sdk.Size {
	if transcript == (sdk.Size{}) {
		return sdk.Size{Width: 200, Height: 50}
	}
	return fitToTranscript(transcript)
}

func (p *Plugin) newAdapter() sdk.Adapter {
	return sdk.Adapter{
		Spec:     sdk.AdapterSpec{ID: terminalSchema, Schemas: []string{terminalSchema}},
		Viewport: &sdk.Viewport{Propose: proposeResize, Accept: p.applyViewportInput},
	}
}

// proposeResize requests the size that fits transcript until the payload of inv reports that size.
func proposeResize(inv sdk.Invocation, transcript sdk.Size) []sdk.ViewportInput {
	var recorded sdk.Size
	err := json.Unmarshal(inv.Payload, &recorded)
	targetSize := fitToTranscript(transcript)
	if err == nil && !inv.Ended && recorded != targetSize {
		return []sdk.ViewportInput{{Invocation: inv.ID, Resize: &targetSize}}
	}
	return nil
}

// publishState sends the state of inv to clients. The caller must hold inv.mu, so that sizes are
// published in the order in which they were set.
func (inv *invocation) publishState() {
	state := sdk.Invocation{ID: inv.id, Title: inv.command, Background: inv.background, Ended: inv.outcome != nil}
	if inv.tty {
		columns, rows := inv.terminal.Size()
		state.Schema, state.Payload = terminalSchema, fmt.Appendf(nil, `{"width":%d,"height":%d}`, columns, rows)
	}
	if inv.recording != nil {
		state.Artifact = filepath.Base(inv.recording.Path())
	}
	inv.session.UpdateInvocation(state)
}

func (p *Plugin) applyViewportInput(s sdk.Session, input sdk.ViewportInput) (err error) {
	inv := p.getSessionState(s).findInvocation(func(inv *invocation) bool { return inv.id == input.Invocation })
	if inv == nil {
		return errEnded
	}
	inv.withLock(func() {
		switch {
		case inv.outcome != nil:
			err = errEnded
		case input.Resize != nil:
			err = inv.resizeTerminal(clampSize(*input.Resize))
		case input.Key != nil:
			err = inv.process.WriteInput(inv.terminal.Key(*input.Key))
		case input.Mouse != nil:
			err = inv.process.WriteInput(inv.terminal.Mouse(*input.Mouse))
		default:
			err = inv.process.WriteInput(inv.terminal.Paste(input.Paste))
		}
	})
	return err
}

// resizeTerminal resizes the PTY and the emulator. The caller must hold inv.mu, which orders the
// resize event relative to output in the recording.
func (inv *invocation) resizeTerminal(size sdk.Size) error {
	if columns, rows := inv.terminal.Size(); size == (sdk.Size{Width: columns, Height: rows}) {
		return nil
	}
	if err := inv.process.Resize(shellproc.Size{Columns: uint16(size.Width), Rows: uint16(size.Height)}); err != nil {
		return err
	}
	inv.terminal.Resize(size.Width, size.Height)
	if inv.recording != nil {
		inv.recording.Resize(size.Width, size.Height)
	}
	inv.publishState()
	signalNonBlocking(inv.changed)
	return nil
}
