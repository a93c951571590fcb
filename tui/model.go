package tui

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/tui/commands"
	"weft/tui/completion"
	"weft/tui/composer"
	"weft/tui/dialog"
	"weft/tui/inputqueue"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
	"weft/tui/notifier"
	"weft/tui/preferences"
	"weft/tui/screen"
	"weft/tui/search"
	"weft/tui/sessionlist"
	"weft/tui/sidebar"
	"weft/tui/statusline"
	"weft/tui/terminal"
	"weft/tui/theming"
	"weft/tui/transcript"
)

const (
	// frameInterval is the minimum interval between two paints of streaming text.
	frameInterval = time.Second / 16
	// idleTimeout is how long no message must arrive before unused memory is returned to the OS.
	idleTimeout = 2 * time.Second
)

// terminalDevice is the part of [terminal.Terminal] that the model uses.
type terminalDevice interface {
	Size() (width, height int)
	Profile() colorprofile.Profile
	Paint(frame terminal.Frame) error
	Redraw()
	EnableGraphemeWidth()
	SetTitle(title string)
	Notify(text string)
	RingBell()
	WriteClipboard(text string) func(context.Context) (copied bool)
	ReadClipboard(ctx context.Context) (png []byte, text string)
	Suspend(ctx context.Context) error
	RunProgram(ctx context.Context, args ...string) (programErr, terminalErr error)
}

// components contains the parts of the interface. Each takes messages and returns
// actions; none refers to the model.
type components struct {
	transcript  *transcript.View
	sidebar     sidebar.Model
	focus       sidebar.Focus
	dialog      dialog.Model
	commandMenu completion.CommandMenu
	mentionMenu completion.MentionMenu
	search      search.Model
	statusLine  statusline.Model
	screen      *screen.Model // nil unless a screen is open

	draft          draftModel
	mouse          mouseHandler
	interruptKeys  interruptKeys
	clipboard      clipboard
	externalEditor externalEditor
	connection     connection
	dispatcher     dispatcher
	pickers        pickers

	inputs      inputqueue.Queue
	catalog     commands.Catalog
	preferences *preferences.Store
	sessions    sessionlist.Model
	notifier    notifier.Model
	theme       *theming.Model
}

// model is the root model. It routes messages to the components, applies their
// actions, and lays out the window. Only the UI goroutine may access it.
type model struct {
	ctx      context.Context
	client   sdk.Client
	term     terminalDevice
	logger   *slog.Logger
	settings settings
	launch   sdk.Launch
	state    sdk.State // of the attached session
	components

	width, height int
	lastFrame     []styled.Line // for resolving clicks
	chooser       *adapters.Chooser
	proposer      adapters.Proposer

	writeQueue task.Queue // writes to the data directory

	isTickScheduled bool
	idleTimer       *time.Timer
	exitErr         error
}

func clientCapabilities() sdk.Capabilities {
	return sdk.Capabilities{CanPrompt: true, CanOpenScreens: true, MinUpdateInterval: frameInterval}
}

// newModel attaches to launch.Target. It runs before the first frame, so it must be fast.
func newModel(ctx context.Context, client sdk.Client, term terminalDevice, launch sdk.Launch, s settings) (*model, error) {
	m := &model{
		ctx: ctx, client: client, term: term, logger: s.logger, settings: s, launch: launch,
	}
	m.notifier.Mode, m.draft.displacedDrafts = s.notifyMode, map[string]composer.Draft{}
	m.draft.history.WriteQueue, m.draft.store.WriteQueue = &m.writeQueue, &m.writeQueue
	m.preferences = preferences.Load(s.dataDir, &m.writeQueue, s.logger)
	m.connection = connection{ctx: ctx, client: client, state: &m.state}
	m.clipboard = clipboard{ctx: ctx, client: client, term: term, inputs: &m.inputs}
	m.externalEditor = externalEditor{term: term, env: launch.Env, interruptGuard: interruptGuard{subscribe: launch.Interrupts}}
	m.pickers = pickers{state: &m.state, catalog: &m.catalog, preferences: m.preferences, sessions: &m.sessions}
	m.dispatcher = dispatcher{
		connection: &m.connection, state: &m.state, catalog: &m.catalog, inputs: &m.inputs, preferences: m.preferences,
		launchPrompt: launch.Prompt,
	}
	if s.viEnabled {
		m.draft.vi = &composer.Vi{}
	}
	state, err := client.Attach(ctx, launch.Target, clientCapabilities())
	if errors.Is(err, sdk.ErrInUse) {
		// Offer a fork from a new session, and keep the prompt in the composer.
		m.openLocalScreen(newForkPrompt(launch.Target, err))
		m.draft.editor.SetText(launch.Prompt)
		m.dispatcher.launchPrompt = ""
		state, err = client.Attach(ctx, sdk.Target{}, clientCapabilities())
	}
	if err != nil {
		return nil, err
	}
	m.setState(state)
	menu, err := client.Menu(ctx)
	if err != nil {
		return nil, err
	}
	catalog, warnings := commands.NewCatalog(s.keyBindings)
	catalog.SetMenu(menu)
	m.catalog, m.chooser = catalog, adapters.NewChooser(menu.Adapters)
	theme, themeWarnings := loadTheme(s, m.preferences.ResolveTheme(s.themeName), term.Profile(), m.chooser)
	m.theme = theme
	for _, warning := range append(warnings, themeWarnings...) {
		m.addNotification(sdk.NewErrorNotification(sdk.LevelWarning, warning))
	}
	if launch.Screen == nil && m.draft.editor.Empty() {
		m.draft.recoverDraft()
	}
	m.width, m.height = term.Size()
	m.transcript = transcript.New(&m.state, m.theme.Renderer(), newHeaderRenderer(&m.state, m.theme, launch.Env, catalog))
	m.mouse.transcript = m.transcript
	m.transcript.Home = launch.Env.Get("HOME")
	m.transcript.Hostname, _ = os.Hostname() // a file URL with an empty host is local
	return m, nil
}

// setState replaces the session's state, and points the stores at its project's files.
func (m *model) setState(state sdk.State) {
	m.state = state
	m.draft.history.Path = storage.ProjectPath(m.settings.dataDir, "history", state.Header.Root) + ".jsonl"
	m.draft.store.Dir = storage.ProjectPath(m.settings.dataDir, "drafts", state.Header.Root)
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	if m.launch.Screen != nil {
		return tea.Batch(m.connection.receiveUpdate(), m.openPluginScreen(*m.launch.Screen))
	}
	// The repaint steps a screen that newModel opened, which is waiting for its first event.
	repaint := task.After(0, task.RepaintMsg{})
	return tea.Batch(m.connection.receiveUpdate(), m.connection.watchSessions(0), repaint, m.routeStep(startupMsg{m.catalog.PluginCommands()}))
}

// View implements [tea.Model]. It is empty because Update paints, without waiting for a frame clock.
func (*model) View() tea.View { return tea.View{} }

// Update implements [tea.Model]. It handles msg and all input that is then unblocked, and paints once.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmds := []tea.Cmd{m.routeMessage(msg)}
	for {
		cmd, ok := m.processNextInput()
		if !ok {
			break
		}
		cmds = append(cmds, cmd)
	}
	cmds = append(cmds, m.syncCompletion(), m.draft.store.Sync(&m.draft.editor))
	notification := m.notifier.Update(&m.state, time.Now())
	sendAlerts(m.term, &m.notifier, notification.Alerts)
	m.term.SetTitle(notification.Title)
	m.resetIdleTimer()
	m.paintFrame()
	if m.exitErr != nil {
		return m, tea.Quit
	}
	cmds = append(cmds, m.connection.startAdapterJobs(m.chooser), m.theme.StartHighlightJob(), m.startProposalRound(), m.scheduleTick())
	return m, tea.Batch(cmds...)
}

func (m *model) paintFrame() {
	m.theme.Renderer().Highlighter.BeginFrame()
	frame := m.drawFrame()
	m.lastFrame = frame.Lines
	if err := m.term.Paint(frame); err != nil && m.exitErr == nil {
		m.exitErr = fmt.Errorf("write to the terminal: %w", err)
	}
}

// resetIdleTimer postpones the release of unused memory, which the runtime would do only minutes later.
func (m *model) resetIdleTimer() {
	if m.idleTimer == nil {
		m.idleTimer = time.AfterFunc(idleTimeout, debug.FreeOSMemory)
	}
	m.idleTimer.Reset(idleTimeout)
}

// scheduleTick schedules a repaint if visible content depends on the time. No timer runs while idle.
func (m *model) scheduleTick() tea.Cmd {
	var delay time.Duration
	switch {
	case m.isTickScheduled:
		return nil
	case m.screen != nil && m.screen.IsRequestPending() && !m.screen.IsUnresponsive():
		delay = screen.ResponseTimeout / 4
	case m.screen != nil && m.screen.CoversWindow():
		return nil
	case len(m.state.Questions) > 0:
		if !m.dialog.ShowsDelay() {
			return nil
		}
		delay = m.dialog.RemainingDelay(m.dialogEnv())
	case len(m.state.Partial) > 0:
		delay = 4 * statusline.SpinnerInterval // streaming text already causes frequent paints
	case m.state.Turn != nil || m.dispatcher.isCommandRunning():
		delay = statusline.SpinnerInterval
	default:
		return nil
	}
	m.isTickScheduled = true
	return task.After(delay, tickMsg{})
}

// startProposalRound requests viewport input that resizes running invocations to the
// transcript, if that is visible.
func (m *model) startProposalRound() tea.Cmd {
	// The height ignores temporary content, such as a dialog or a multiline draft.
	const fixedRows = 6
	size := sdk.Size{Width: m.transcriptWidth(), Height: max(1, m.height-fixedRows)}
	if m.screen != nil && !m.screen.IsOverlay() || size.Width == 0 {
		return nil
	}
	round := m.proposer.StartRound(&m.state, size, time.Now())
	if round == nil {
		return nil
	}
	return task.Run(func() tea.Msg {
		round.Run(m.ctx, m.client)
		return proposalRoundDoneMsg{round}
	})
}

func loadTheme(
	s settings, name string, profile colorprofile.Profile, chooser *adapters.Chooser,
) (theme *theming.Model, warnings []error) {
	style, styleErr := s.loadMarkdownStyle()
	theme, themeErr := theming.New(theming.Config{
		Name: name, Loader: s.themeLoader,
		Profile: profile, MarkdownStyle: style, Chooser: chooser,
	})
	if themeErr != nil {
		warnings = append(warnings, themeErr)
	}
	if styleErr != nil {
		const hint = "the theme's style is used; fix or unset markdown.style or GLAMOUR_STYLE"
		warnings = append(warnings, sdk.WithHint(fmt.Errorf("load Markdown style: %w", styleErr), hint))
	}
	return theme, warnings
}
