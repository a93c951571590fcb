package tui

import (
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"weft/adapters"
	"weft/kernel/sdk"
	"weft/tui/completion"
	"weft/tui/composer"
	"weft/tui/drafts"
	"weft/tui/inputqueue"
	"weft/tui/internal/storage"
	"weft/tui/internal/task"
	"weft/tui/notifier"
	"weft/tui/paste"
	"weft/tui/screen"
	"weft/tui/search"
	"weft/tui/terminal"
	"weft/tui/theming"
)

// Results of background work.
type (
	tickMsg              struct{}
	adapterJobDoneMsg    struct{ job *adapters.Job }
	proposalRoundDoneMsg struct{ round *adapters.Round }
	statusMsg            struct{ text string }
	// A restoreDraftMsg returns text, which the host rejected or released, to the composer.
	restoreDraftMsg struct {
		text string
		err  error // nil if the user withdrew text
	}
	sessionUpdateMsg struct {
		sessionID string
		update    sdk.Update
		err       error
	}
	sessionOverviewMsg struct {
		overview sdk.SessionOverview
		err      error
	}
	sessionAttachedMsg struct {
		target           sdk.Target
		state            sdk.State
		remainingEffects []sdk.Effect
		blockID          inputqueue.BlockID
		err              error
	}
	menuMsg struct {
		menu           sdk.Menu
		reloadAdapters bool
	}
	commandDoneMsg struct {
		line      sdk.CommandLine
		typedText string // restored to the composer on an error
		isCounted bool   // included in pendingCommandCount
		blockID   inputqueue.BlockID
		outcome   sdk.CommandOutcome
		err       error
	}
	startupCommandDoneMsg struct {
		line              sdk.CommandLine
		remainingCommands []sdk.CommandSpec
		outcome           sdk.CommandOutcome
		err               error
	}
	clipboardReadMsg struct {
		text         string
		imageMention string // set instead of text if the clipboard contained an image
		blockID      inputqueue.BlockID
		err          error
	}
)

// Results of local screens.
type (
	chooseCommandMsg struct{ name string }
	loadDraftMsg     struct{ draft composer.Draft }
	copyTextMsg      struct{ text string }
	quitConfirmedMsg struct{}
)

// routeMessage passes msg to its receiver, which is determined by its type.
func (m *model) routeMessage(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	// The terminal.
	case tea.KeyPressMsg, tea.PasteMsg, paste.Burst, tea.MouseWheelMsg, tea.MouseClickMsg:
		m.inputs.Push(msg)
	case tea.MouseMotionMsg, tea.MouseReleaseMsg:
		if m.screen == nil {
			m.inputs.Push(msg)
		}
	case tea.FocusMsg:
		m.notifier.IsBlurred = false
	case tea.BlurMsg:
		m.notifier.IsBlurred = true
	case tea.WindowSizeMsg:
		// Redraw even if the size is unchanged: a resize and its reversal also clear cells.
		m.width, m.height = m.term.Size()
		m.term.Redraw()
	case tea.BackgroundColorMsg:
		return m.updateTheme(theming.BackgroundMsg{IsDark: msg.IsDark()})
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			m.term.EnableGraphemeWidth()
		}
	case terminal.SuspendEvent:
		return m.suspendProcess()
	case terminal.InputClosedEvent:
		m.exitErr = msg.Err
		return tea.Quit

	// The components.
	case screen.Msg:
		return m.applyScreenAction(msg.Target.Update(msg))
	case theming.Msg:
		return m.updateTheme(msg)
	case search.ResultMsg:
		return m.applySearchAction(m.search.Update(m.ctx, m.searchEnv(), msg))
	case completion.ResultMsg:
		if msg.Err != nil {
			m.logger.Debug("request completions", "error", msg.Err)
		}
		cmd, _ := m.updateCompletion(msg)
		return cmd
	case drafts.SaveDueMsg:
		return m.draft.store.Update(&m.draft.editor, msg)
	case inputqueue.TimeoutMsg:
		if m.inputs.Update(msg).InputDiscarded {
			return m.showStatus("the command is still running; input typed meanwhile was discarded")
		}
	case storage.SaveFailedMsg:
		return m.showStatus(msg.Summary())
	case task.ErrorMsg:
		m.showError(msg.Err)
	case task.PanicMsg:
		return m.exitWithError(msg.Err)

	// The model's own background work.
	case tickMsg:
		m.isTickScheduled = false
	case adapterJobDoneMsg:
		for _, notification := range m.chooser.FinishJob(msg.job) {
			m.addNotification(notification)
		}
	case proposalRoundDoneMsg:
		m.proposer.FinishRound(msg.round)
	case statusMsg:
		return m.showStatus(msg.text)
	case restoreDraftMsg:
		m.draft.prependToDraft(msg.text)
		if !errors.Is(msg.err, sdk.ErrInterrupted) {
			m.showError(msg.err)
		}
	case sessionUpdateMsg:
		return m.handleSessionUpdate(msg)
	case sessionOverviewMsg:
		return m.handleSessionOverview(msg)
	case sessionAttachedMsg:
		return m.handleSessionAttached(msg)
	case menuMsg:
		return m.handleMenu(msg)
	case commandDoneMsg:
		return m.applyAction(m.dispatcher.handleCommandDone(msg))
	case startupCommandDoneMsg:
		m.showError(msg.err)
		return m.applyAction(append(m.dispatcher.applyOutcome(msg.line, msg.outcome), startupMsg{msg.remainingCommands}))
	case clipboardReadMsg:
		return m.applyAction(m.clipboard.handleClipboardRead(msg))

	// Local screens.
	case chooseCommandMsg:
		return m.applyAction(m.dispatcher.chooseCommand(msg.name))
	case loadDraftMsg:
		m.draft.clearDraft()
		m.draft.editor.Load(msg.draft)
	case copyTextMsg:
		return m.applyAction(m.clipboard.copyText(msg.text))
	case quitConfirmedMsg:
		return tea.Quit
	default:
		return m.routeStep(msg)
	}
	return nil
}

func (m *model) updateTheme(msg theming.Msg) tea.Cmd {
	action := m.theme.Update(msg)
	m.showError(action.Err)
	if action.RendererChanged {
		m.transcript.SetRenderer(m.theme.Renderer())
	}
	if action.SaveName != "" {
		return m.preferences.SaveTheme(action.SaveName, m.settings.themeName)
	}
	return nil
}

// addNotification adds notification to this client's transcript only.
func (m *model) addNotification(notification sdk.Notification) {
	m.state.Apply(sdk.Frame{Notification: &notification})
}

// showError adds err to the transcript, unless it is nil.
func (m *model) showError(err error) {
	if err != nil {
		m.addNotification(sdk.NewErrorNotification(sdk.LevelError, err))
	}
}

func (m *model) showStatus(text string) tea.Cmd { return m.statusLine.ShowMessage(text, time.Now()) }

// exitWithError quits. It ignores err if m.ctx is canceled, because the shutdown then caused it.
func (m *model) exitWithError(err error) tea.Cmd {
	if m.ctx.Err() == nil {
		m.exitErr = err
	}
	return tea.Quit
}

func sendAlerts(term terminalDevice, policy *notifier.Model, alerts []string) {
	if !policy.ShouldAlert() {
		return
	}
	for _, text := range alerts {
		if policy.Mode == notifier.ModeBell {
			term.RingBell()
		} else {
			term.Notify(text)
		}
	}
}
