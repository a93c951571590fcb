package shell

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	takeoverScreenID = "weft.shell.takeover"
	jobsScreenID     = "weft.shell.jobs"

	// The takeover screen of an ended command closes only after this much time without a key press, so
	// that a password is never typed into the composer. The delay is longer after a failure, such as a
	// rejected login, because the user is likely to type again.
	closeDelay             = 400 * time.Millisecond
	closeDelayAfterFailure = 3 * time.Second
)

// takeoverScreenState connects the user to a command's terminal in a full-window screen.
type takeoverScreenState struct {
	inv             *invocation
	watcher         *watcher
	send            func(...sdk.ViewportInput) error
	lastInputAt     time.Time
	lastKeyWasEnter bool // the last key was Enter
	initialized     bool
	size            *sdk.Size
	sendErr         error
}

func (p *Plugin) openTakeoverScreen(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	state := p.getSessionState(call.Session)
	inv := cmp.Or(state.findInvocation(func(inv *invocation) bool { return inv.id == call.Args }), state.findRecentlyEnded())
	if inv == nil || inv.id != call.Args {
		return nil, errEnded
	}
	w, stop := inv.addWatcher(call.Refresh)
	inv.takeoverCount.Add(1)
	context.AfterFunc(ctx, func() {
		stop()
		inv.takeoverCount.Add(-1)
		signalNonBlocking(inv.changed)
	})
	return (&takeoverScreenState{inv: inv, watcher: w, send: call.Input, lastInputAt: time.Now()}).handleEvent, nil
}

func (t *takeoverScreenState) handleEvent(e sdk.ScreenEvent) (sdk.Scene, error) {
	input := sdk.ViewportInput{Invocation: t.inv.id, Resize: e.Size, Key: e.Key, Mouse: e.Mouse, Paste: e.Paste}
	t.size = cmp.Or(e.Size, t.size)
	if e.Tick && errors.Is(t.sendErr, sdk.ErrNotController) {
		input.Resize = t.size
	}
	// Skip the first event: it has the size of a normal screen, and the raw screen's size follows
	// immediately.
	if t.initialized && input != (sdk.ViewportInput{Invocation: t.inv.id}) {
		t.sendErr = t.send(input)
	}
	t.initialized = true
	if e.Key != nil || e.Paste != "" {
		t.lastInputAt, t.lastKeyWasEnter = time.Now(), e.Key != nil && e.Key.Name == "enter"
	}
	screen, outcome := t.inv.snapshotScreen(t.watcher)
	scene := sdk.Scene{Title: abbreviateCommand(t.inv.command), View: view.View{Terminal: &screen}, Raw: true}
	remainingDelay := closeDelay - time.Since(t.lastInputAt)
	if outcome != nil && *outcome != (commandOutcome{}) {
		remainingDelay += closeDelayAfterFailure - closeDelay
	} else if t.lastKeyWasEnter {
		remainingDelay = 0
	}
	switch {
	case outcome != nil && remainingDelay <= 0:
		scene.Effects = []sdk.Effect{{Close: true}}
	case outcome != nil:
		scene.Title, scene.Tick = "ended: "+outcome.formatStatus(), remainingDelay
	case t.sendErr != nil:
		// Stay open and retry, because keys would otherwise go to the composer.
		scene.Title, scene.Tick = t.sendErr.Error(), closeDelay
	}
	return scene, nil
}

func (p *Plugin) openJobsScreen(_ context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
	state, selected := p.getSessionState(call.Session), ""
	return func(e sdk.ScreenEvent) (sdk.Scene, error) {
		if e.Select != nil {
			selected = e.Select.Value
		}
		scene := buildJobsScene(state.listJobs(), selected)
		j, _ := state.findJob(selected)
		switch {
		case j == nil || j.hasEnded():
		case e.Action == "stop":
			j.cancel()
		case e.Submit != nil && j.inv.tty:
			scene.Effects = newOpenScreenOutcome(takeoverScreenID, j.inv.id).Effects
		}
		return scene, nil
	}, nil
}

func buildJobsScene(jobs []*job, selected string) sdk.Scene {
	scene, picker := sdk.Scene{Title: "Jobs"}, &view.Picker{ID: "jobs"}
	for _, j := range slices.Backward(jobs) {
		option := view.Option{
			ID:      j.id,
			Text:    j.id + "  " + abbreviateCommand(j.inv.command),
			Note:    j.formatState(),
			Preview: view.NewText(view.RoleMuted, "No output yet."),
		}
		if j.id == selected {
			if block := j.inv.renderBlock(liveBlockLines); !block.IsZero() {
				option.Preview = block
			}
			if !j.hasEnded() {
				scene.Hints = []view.Action{{Key: "enter", Label: "type into it"}, {Key: "ctrl+x", Label: "stop it", ID: "stop"}}
			}
		}
		if !j.hasEnded() {
			scene.Tick = 250 * time.Millisecond
		}
		picker.Options = append(picker.Options, option)
	}
	scene.View = view.View{Picker: picker}
	return scene
}
