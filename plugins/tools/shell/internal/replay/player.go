package replay

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const (
	maxSeekStep = 5 * time.Second
	panColumns  = 8
	wheelRows   = 3
)

// A prompt is the label of the player's text input.
type prompt string

const (
	promptSearch prompt = "Search"
	promptSave   prompt = "Save as"
)

// A player is the UI state of one open recording.
type player struct {
	ctx       context.Context
	ws        sdk.Workspace
	tasks     taskGroup
	recording *recording
	playback  *playback
	size      sdk.Size
	viewport  viewport
	bar       progressBar

	prompt        prompt // empty unless the input is open
	promptCount   int    // the number of prompts opened; a new input ID clears the text
	query         string
	pattern       *regexp.Regexp // highlights query; nil if query is empty
	search        *search        // nil unless a search is running
	statusMessage view.Span
}

type search struct {
	cancel context.CancelFunc
	result chan searchResult
}

type searchResult struct {
	offset         int64
	found, wrapped bool
}

// Play opens the player on a recording, and plays it from the start.
func Play(ctx context.Context, call sdk.ScreenContext, path string, ws sdk.Workspace) (sdk.ScreenHandler, error) {
	p, err := newPlayer(ctx, call, path, ws)
	if err != nil {
		return nil, err
	}
	return p.handleEvent, nil
}

func newPlayer(ctx context.Context, call sdk.ScreenContext, path string, ws sdk.Workspace) (*player, error) {
	r, err := openRecording(ctx, path)
	if err != nil {
		return nil, err
	}
	p := &player{ctx: ctx, ws: ws, tasks: taskGroup{refresh: call.Refresh}, recording: r, playback: newPlayback(r)}
	p.tasks.startTask(func() { r.buildIndex(ctx) })
	p.tasks.startTask(func() { p.playback.runLoop(ctx, call.Refresh) })
	return p, nil
}

func (p *player) handleEvent(event sdk.ScreenEvent) (sdk.Scene, error) {
	if event.Size == nil && event.Frames == nil && !event.Tick {
		p.statusMessage = view.Span{}
	}
	var effects []sdk.Effect
	switch {
	case event.Size != nil:
		p.size = *event.Size
	case event.Key != nil:
		effects = p.handleKey(event.Key.Name)
	case event.Action != "":
		effects = p.handleKey(event.Action)
	case event.Mouse != nil:
		p.handleMouse(*event.Mouse)
	case event.Submit != nil:
		p.submitPrompt(event.Submit.Value)
	case event.Cancel != nil:
		p.prompt = ""
	}
	p.collectSearch()
	scene := p.buildScene()
	scene.Effects = effects
	return scene, p.tasks.err()
}

func (p *player) handleKey(key string) []sdk.Effect {
	duration := p.recording.currentSummary().duration
	step := max(frameInterval, min(maxSeekStep, duration/10))
	switch key {
	case "space":
		p.playback.sendCommand((*playback).togglePause)
	case "+", "=":
		p.playback.sendCommand((*playback).increaseSpeed)
	case "-":
		p.playback.sendCommand((*playback).decreaseSpeed)
	case "i":
		p.playback.sendCommand((*playback).toggleSkipIdle)
	case "left":
		p.sendSeekCommand(func(pb *playback) { pb.seekBy(-step) })
	case "right":
		p.sendSeekCommand(func(pb *playback) { pb.seekBy(step) })
	case "home", "g":
		p.seekTo(atTime(0))
	case "end", "G":
		p.seekTo(endPosition())
	case "0", "1", "2", "3", "4", "5", "6", "7", "8", "9":
		tenths, _ := strconv.Atoi(key)
		p.seekTo(atTime(duration / 10 * time.Duration(tenths)))
	case ".":
		p.sendSeekCommand((*playback).stepForward)
	case ",":
		p.sendSeekCommand((*playback).stepBack)
	case "/":
		p.openPrompt(promptSearch)
	case "n":
		p.startSearch(p.playback.frame.Load().position.offset)
	case "s":
		p.openPrompt(promptSave)
	case "c":
		return p.copyScreen()
	default:
		p.viewport.handleKey(key, p.size)
	}
	return nil
}

func (p *player) handleMouse(mouse sdk.Mouse) {
	fraction, onBar := p.bar.fractionAt(mouse.Point)
	switch {
	case mouse.Button != "left":
		p.viewport.handleKey(mouse.Button, p.size)
	case onBar && fraction == 1:
		p.seekTo(endPosition())
	case onBar:
		p.seekTo(atTime(time.Duration(fraction * float64(p.recording.currentSummary().duration))))
	}
}

func (p *player) seekTo(target playbackPosition) {
	p.sendSeekCommand(func(pb *playback) { pb.seekTo(target) })
}

// sendSeekCommand cancels any running search, whose result would override the seek, and queues
// command.
func (p *player) sendSeekCommand(command playbackCommand) {
	p.stopSearch()
	p.playback.sendCommand(command)
}

func (p *player) copyScreen() []sdk.Effect {
	text := view.View{Terminal: &p.playback.frame.Load().screen}.PlainText()
	if text == "" {
		p.statusMessage = view.Span{Text: "The screen is empty.", Role: view.RoleMuted}
		return nil
	}
	return []sdk.Effect{{Copy: text}}
}

func (p *player) openPrompt(label prompt) { p.prompt, p.promptCount = label, p.promptCount+1 }

// submitPrompt leaves the input open after an error, so that the text is not lost.
func (p *player) submitPrompt(text string) {
	text = strings.TrimSpace(text)
	switch {
	case p.prompt == promptSearch:
		p.query, p.pattern = text, nil
		if text != "" {
			p.pattern, _ = regexp.Compile("(?i)" + regexp.QuoteMeta(text)) // on error, matches are only not highlighted
		}
		p.startSearch(0)
	case p.prompt == promptSave && text != "":
		path, err := p.recording.saveCopy(p.ws.Abs(text))
		if err != nil {
			p.statusMessage = view.Span{Text: err.Error(), Role: view.RoleError}
			return
		}
		p.statusMessage = view.Span{Text: "Saved " + p.ws.DisplayPath(path), Role: view.RoleSuccess}
	}
	p.prompt = ""
}

func (p *player) startSearch(from int64) {
	p.stopSearch()
	if p.query == "" {
		return
	}
	ctx, cancel := context.WithCancel(p.ctx)
	s, query := &search{cancel, make(chan searchResult, 1)}, p.query
	p.search = s
	p.tasks.startTask(func() {
		offset, found := p.recording.findText(ctx, query, from)
		wrapped := !found && from > 0
		if wrapped {
			offset, found = p.recording.findText(ctx, query, 0)
		}
		s.result <- searchResult{offset, found, wrapped}
	})
}

func (p *player) stopSearch() {
	if p.search != nil {
		p.search.cancel()
		p.search = nil
	}
}

func (p *player) collectSearch() {
	if p.search == nil || len(p.search.result) == 0 {
		return
	}
	result := <-p.search.result
	p.stopSearch()
	if !result.found {
		p.statusMessage = view.Span{Text: fmt.Sprintf("%q never appears.", p.query), Role: view.RoleWarning}
		return
	}
	if result.wrapped {
		p.statusMessage = view.Span{Text: "No later match; this is the first.", Role: view.RoleMuted}
	}
	p.viewport = viewport{matchOffset: result.offset}
	p.playback.sendCommand(func(pb *playback) { pb.stopAt(result.offset) })
}
