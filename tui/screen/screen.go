// Package screen runs one open screen: a plugin's, which the host serves, or a [Local] one.
package screen

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/internal/task"
)

const (
	// maxPending limits the inputs, and the frames, that are buffered for an unresponsive screen.
	maxPending      = 4096
	minTickInterval = 10 * time.Millisecond
	// ResponseTimeout is how long a request may take before the screen is shown as unresponsive.
	ResponseTimeout = time.Second
)

// Client is the part of [sdk.Client] that serves plugins' screens.
type Client interface {
	OpenScreen(ctx context.Context, sessionID string, ref sdk.ScreenRef) (string, error)
	SendEvent(ctx context.Context, screenID string, event sdk.ScreenEvent) (sdk.Scene, error)
	CloseScreen(ctx context.Context, screenID string) error
}

// Env describes the window that contains the screen.
type Env struct {
	Width, Height int
	Renderer      *adapters.Renderer
	LastFrame     []styled.Line // the painted lines, for resolving clicks
}

// An Action is what the root model must do after [Model.Step] or [Model.Update], in field order.
type Action struct {
	Cmd         tea.Cmd
	Err         error   // the screen failed, and must be closed
	Close       bool    // call [Model.Close]
	Result      tea.Msg // from a [Local] screen, to handle before the next input
	CommandLine string  // to run
	Suspend     bool
	Effects     []sdk.Effect
}

// A Msg is the result of background work. Pass it to Target's [Model.Update], even if Target is closed.
type Msg struct {
	Target *Model
	id     string     // set if the host opened the screen
	scene  *sdk.Scene // set if the host answered an event
	isTick bool
	err    error
}

// A Model is an open screen. It sends one event at a time. Input is buffered until the
// scene for the previous input arrives, because that scene determines what the input means.
type Model struct {
	client     Client
	local      *Local // nil for a plugin's screen
	id         string // assigned by the host; empty until the screen is open there
	clientCtx  context.Context
	requestCtx context.Context // canceled by Close
	cancel     context.CancelFunc
	isClosed   bool

	scene        sdk.Scene
	hasScene     bool
	control      control
	scrollOffset int
	origin       view.Point // of the scene's view in the window

	requestStart    time.Time // zero unless a request is in progress
	isAwaitingScene bool
	pendingInputs   []tea.Msg

	sentSize        sdk.Size
	sentSelection   string
	pendingEvent    *sdk.ScreenEvent
	pendingFrames   []sdk.Frame
	isTickPending   bool
	isTickScheduled bool
}

// Open returns a plugin's screen, and the command that opens it on the host.
func Open(ctx context.Context, client Client, sessionID string, ref sdk.ScreenRef) (*Model, tea.Cmd) {
	requestCtx, cancel := context.WithCancel(ctx)
	m := &Model{
		client: client, clientCtx: ctx, requestCtx: requestCtx, cancel: cancel,
		requestStart: time.Now(), isAwaitingScene: true,
	}
	return m, task.Run(func() tea.Msg {
		id, err := client.OpenScreen(requestCtx, sessionID, ref)
		return Msg{Target: m, id: id, err: err}
	})
}

// Close cancels the request in progress. It returns the unprocessed input, which belongs to
// the next receiver, and an Action with only Cmd and Result set.
func (m *Model) Close() (unprocessed []tea.Msg, action Action) {
	m.isClosed = true
	if m.local != nil {
		return m.pendingInputs, Action{Result: m.local.OnClose}
	}
	m.cancel()
	return m.pendingInputs, Action{Cmd: m.closeOnHost()}
}

func (m *Model) closeOnHost() tea.Cmd {
	ctx, client, id := m.clientCtx, m.client, m.id
	if id == "" {
		return nil
	}
	return task.Run(func() tea.Msg { return task.ToMessage(client.CloseScreen(ctx, id)) })
}

// Update handles the result of the screen's background work.
func (m *Model) Update(msg Msg) Action {
	if msg.isTick {
		m.isTickScheduled, m.isTickPending = false, true
		return Action{}
	}
	m.requestStart = time.Time{}
	if msg.id != "" {
		m.id = msg.id
	}
	switch {
	case m.isClosed && msg.id != "":
		return Action{Cmd: m.closeOnHost()}
	case m.isClosed:
	case msg.err != nil:
		m.pendingInputs = nil
		return Action{Err: msg.err}
	case msg.scene != nil:
		return m.setScene(*msg.scene)
	}
	return Action{}
}

// QueueInput buffers msg for [Model.Step]. If the buffer is full, it drops all but the exit key.
func (m *Model) QueueInput(msg tea.Msg) {
	if len(m.pendingInputs) < maxPending || m.isExitKey(msg) {
		m.pendingInputs = append(m.pendingInputs, msg)
	}
}

// QueueUpdate buffers the durable frames of update, and its refresh requests, for [Model.Step].
func (m *Model) QueueUpdate(update sdk.Update) {
	m.isTickPending = m.isTickPending || update.Snapshot != nil
	for _, frame := range update.Frames {
		switch {
		case frame.Refresh != nil && frame.Refresh.Screen == m.id:
			m.isTickPending = true
		case frame.Seq != 0 && m.local == nil && len(m.pendingFrames) < maxPending:
			m.pendingFrames = append(m.pendingFrames, frame)
		}
	}
}

func (m *Model) isExitKey(msg tea.Msg) bool {
	key, isKey := msg.(tea.KeyPressMsg)
	return isKey && key.Keystroke() == m.exitKeystroke()
}

func (m *Model) exitKeystroke() string {
	if m.scene.Raw {
		return "ctrl+t"
	}
	return "ctrl+c"
}

// IsRequestPending reports whether the host has yet to answer a request.
func (m *Model) IsRequestPending() bool { return !m.requestStart.IsZero() }

// IsUnresponsive reports whether the pending request has exceeded [ResponseTimeout].
func (m *Model) IsUnresponsive() bool {
	return m.IsRequestPending() && time.Since(m.requestStart) >= ResponseTimeout
}

// Step processes one buffered input or sends one event. ok is false if neither is possible now.
func (m *Model) Step(env Env) (action Action, ok bool) {
	// The exit key is processed in order, unless the screen is unresponsive.
	exitIndex := slices.IndexFunc(m.pendingInputs, m.isExitKey)
	if exitIndex >= 0 && (m.IsUnresponsive() || exitIndex == 0 && !m.isAwaitingScene) {
		m.pendingInputs = m.pendingInputs[exitIndex+1:]
		return Action{Close: true}, true
	}
	if !m.isAwaitingScene && len(m.pendingInputs) > 0 {
		msg := m.pendingInputs[0]
		m.pendingInputs = m.pendingInputs[1:]
		m.pendingEvent, action = m.handleInput(env, msg)
		m.isAwaitingScene = m.pendingEvent != nil
		return action, true
	}
	if m.IsRequestPending() {
		return Action{}, false
	}
	event, ok := m.takeNextEvent(env)
	switch {
	case !ok:
		return Action{}, false
	case m.local != nil:
		m.setScene(m.local.Scene) // a local scene has no effects and no tick
		return m.local.handleEvent(event), true
	}
	return Action{Cmd: m.sendEvent(event)}, true
}

func (m *Model) sendEvent(event sdk.ScreenEvent) tea.Cmd {
	m.requestStart = time.Now()
	ctx, client, id := m.requestCtx, m.client, m.id
	return task.Run(func() tea.Msg {
		scene, err := client.SendEvent(ctx, id, event)
		if err == nil && scene.Rows != nil {
			err = adapters.CheckRendering(*scene.Rows, false)
		}
		return Msg{Target: m, scene: &scene, err: err}
	})
}

func (m *Model) takeNextEvent(env Env) (event sdk.ScreenEvent, ok bool) {
	size, selection := m.contentSize(env), m.control.selectedID()
	switch {
	case size != m.sentSize:
		m.sentSize, event.Size = size, &size
	case selection != m.sentSelection && selection != "":
		m.sentSelection, event.Select = selection, &sdk.FieldValue{ID: m.control.id, Value: selection}
	case m.pendingEvent != nil:
		event, m.pendingEvent = *m.pendingEvent, nil
	case len(m.pendingFrames) > 0:
		event.Frames, m.pendingFrames = m.pendingFrames, nil
	case m.isTickPending:
		event.Tick, m.isTickPending = true, false
	default:
		return event, false
	}
	return event, true
}

func (m *Model) setScene(scene sdk.Scene) Action {
	m.scene, m.hasScene, m.isAwaitingScene = scene, true, m.pendingEvent != nil
	m.control.syncWithView(scene.View)
	action := Action{Effects: scene.Effects}
	if scene.Tick > 0 && !m.isTickScheduled {
		m.isTickScheduled = true
		action.Cmd = task.After(max(scene.Tick, minTickInterval), Msg{Target: m, isTick: true})
	}
	return action
}
