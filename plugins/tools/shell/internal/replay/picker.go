package replay

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	actionBack = "back"
	// maxOptions keeps the picker within the limits of a view.
	maxOptions = 20_000
)

// A recordingPicker is the list of recordings, and the player that it has opened.
type recordingPicker struct {
	ctx     context.Context
	call    sdk.ScreenContext
	dir     string
	ws      sdk.Workspace
	tasks   taskGroup
	options atomic.Pointer[[]view.Option]

	size     sdk.Size
	selected string
	openErr  error
	player   *player
	stop     context.CancelFunc // stops the player
}

// Choose opens a picker of the recordings in dir, which need not exist.
func Choose(ctx context.Context, call sdk.ScreenContext, dir string, ws sdk.Workspace) (sdk.ScreenHandler, error) {
	names, err := listRecordings(dir)
	if err != nil {
		return nil, err
	}
	p := &recordingPicker{ctx: ctx, call: call, dir: dir, ws: ws, tasks: taskGroup{refresh: call.Refresh}}
	first := p.readOptions(names[:min(len(names), firstPageSize)])
	p.options.Store(&first)
	if len(names) > 0 {
		p.selected = names[0]
	}
	if len(names) > firstPageSize {
		p.tasks.startTask(func() {
			p.options.Store(new(slices.Concat(first, p.readOptions(names[firstPageSize:min(len(names), maxOptions)]))))
		})
	}
	return p.handleEvent, nil
}

func (p *recordingPicker) readOptions(names []string) (options []view.Option) {
	for _, name := range names {
		if p.ctx.Err() != nil {
			break
		}
		e := describeRecording(p.dir, name)
		options = append(options, view.Option{ID: name, Text: e.command, Detail: e.status, Note: e.duration + "  " + e.size})
	}
	return options
}

func (p *recordingPicker) handleEvent(event sdk.ScreenEvent) (sdk.Scene, error) {
	switch {
	case event.Size != nil:
		p.size = *event.Size
	case event.Action == actionBack && p.player != nil:
		p.stop()
		p.player = nil
	case event.Submit != nil && p.player == nil:
		p.openPlayer(event.Submit.Value)
		event = sdk.ScreenEvent{Size: &p.size}
	}
	if p.player == nil {
		return p.buildScene(), p.tasks.err()
	}
	scene, err := p.player.handleEvent(event)
	if p.player.prompt == "" {
		scene.Hints = append(scene.Hints, view.Action{Key: "esc", Label: "back", ID: actionBack})
	}
	return scene, err
}

func (p *recordingPicker) openPlayer(name string) {
	ctx, stop := context.WithCancel(p.ctx)
	p.selected, p.stop = name, stop
	p.player, p.openErr = newPlayer(ctx, p.call, filepath.Join(p.dir, filepath.Base(name)), p.ws)
	if p.openErr != nil {
		stop()
	}
}

func (p *recordingPicker) buildScene() sdk.Scene {
	options := *p.options.Load()
	if len(options) == 0 {
		return sdk.Scene{Title: "Replay", View: view.NewText(view.RoleMuted, noRecordingsText)}
	}
	list := view.View{Picker: &view.Picker{ID: "recordings", Options: options, Selected: p.selected, Placeholder: "Find a command"}}
	if p.openErr != nil {
		list = view.NewStack(view.NewText(view.RoleError, p.openErr.Error()), list)
	}
	return sdk.Scene{Title: "Replay", View: list, Hints: []view.Action{{Key: "enter", Label: "play"}}}
}
