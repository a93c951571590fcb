// Package statusline draws the status line below the composer, and the activity line above it.
package statusline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/tui/internal/task"
	"weft/tui/internal/widget"
	"weft/tui/transcript"
)

const (
	messageDuration = 3 * time.Second
	// SpinnerInterval is the duration of one frame of the spinner.
	SpinnerInterval = time.Second / 10
	// contextWarningPercent is the context usage from which it is shown as a warning.
	contextWarningPercent = 80
)

// A Mode selects the key hints that replace the session's status.
type Mode int

// The modes of the status line.
const (
	ModeNormal      Mode = iota
	ModeConfirmQuit      // a second Ctrl+C quits
	ModeSearch
	ModeFocus
)

// Env is the state that the two lines display. They do not modify State.
type Env struct {
	State    *sdk.State
	Renderer *adapters.Renderer
	Now      time.Time

	Mode                    Mode
	ViMode                  string
	PaletteKey, SessionsKey string
	OtherSessions           string // a summary such as "2 running"
	IsOtherSessionWaiting   bool

	IsScrolledUp     bool
	IsCommandRunning bool
	LastTurnDuration time.Duration
}

// A Model contains the status line's temporary message. Its zero value has none.
type Model struct {
	message       string
	messageExpiry time.Time
}

// ShowMessage shows text for a few seconds from now. The command triggers the repaint that removes it.
func (m *Model) ShowMessage(text string, now time.Time) tea.Cmd {
	m.message, m.messageExpiry = text, now.Add(messageDuration)
	return task.After(messageDuration, task.RepaintMsg{})
}

// Message returns the temporary message, or "" if it has expired at now.
func (m *Model) Message(now time.Time) string {
	if now.Before(m.messageExpiry) {
		return m.message
	}
	return ""
}

// Draw returns the status line.
func (m *Model) Draw(env Env, width int) styled.Line {
	theme, left := env.Renderer.Theme, renderSessionStatus(env, width)
	switch message := m.Message(env.Now); {
	case env.Mode == ModeConfirmQuit:
		left = styled.Text(theme.Warning, "ctrl+c again to quit")
	case env.Mode == ModeSearch:
		left = widget.RenderKeyHints(theme, "enter", "earlier", "↓", "later", "esc", "close")
	case env.Mode == ModeFocus:
		left = widget.RenderKeyHints(theme, "tab", "next action", "enter", "run", "↑↓", "scroll the sidebar", "esc", "back")
	case message != "":
		left = styled.Text(theme.Info, message)
	}
	if env.ViMode != "" {
		left = styled.Join(styled.Text(theme.Accent, env.ViMode+"  "), left)
	}
	right := styled.Text(theme.Muted, env.PaletteKey+" commands")
	if env.IsOtherSessionWaiting {
		right = styled.Text(theme.Warning, env.OtherSessions+" · "+env.SessionsKey)
	} else if env.OtherSessions != "" {
		right = styled.Text(theme.Info, env.OtherSessions+" · "+env.SessionsKey)
	}
	return styled.Join(styled.Space(1), styled.AlignEnds(left, right, width-2))
}

// renderSessionStatus renders the model, the plugins' statuses, the context usage and the cost.
func renderSessionStatus(env Env, width int) styled.Line {
	theme, state, config := env.Renderer.Theme, env.State, env.State.Config
	_, modelName, _ := strings.Cut(config.Model, "/")
	line := styled.Text(theme.Muted, strings.TrimSpace(cmp.Or(modelName, "no model")+" "+config.Effort))
	addEntry := func(entry styled.Line) { line = styled.Join(line, styled.Text(theme.Muted, " · "), entry) }
	for _, status := range state.Statuses {
		options := adapters.Options{Width: width / 2, Slot: widget.SlotName("status", status)}
		addEntry(env.Renderer.RenderSummary(status.View, options))
	}
	if config.ContextWindow > 0 && state.ContextTokens > 0 {
		percent, style := (100*state.ContextTokens+config.ContextWindow-1)/config.ContextWindow, theme.Muted
		if percent >= contextWarningPercent {
			style = theme.Warning
		}
		addEntry(styled.Text(style, fmt.Sprintf("%d%% of context", percent)))
	}
	if state.Cost >= 0.005 {
		addEntry(styled.Text(theme.Muted, fmt.Sprintf("$%.2f", state.Cost)))
	}
	return line
}

// DrawActivity returns the line that shows the running turn or command, and the key that interrupts it.
func DrawActivity(env Env, width int) styled.Line {
	const interruptHint = " · esc to interrupt"
	theme, state := env.Renderer.Theme, env.State
	var left, right styled.Line
	if env.IsScrolledUp {
		right = styled.Text(theme.Accent, "↓ more below · pgdn")
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := string(frames[env.Now.UnixMilli()/SpinnerInterval.Milliseconds()%int64(len(frames))]) + " "
	switch retry := state.Retry; {
	case retry != nil:
		delay := transcript.FormatDuration(retry.Until.Sub(env.Now) + time.Second - 1)
		label := fmt.Sprintf("%sRetry %d of %d in %s", spinner, retry.Attempt, retry.MaxAttempts, delay)
		left = styled.Join(styled.Text(theme.Warning, label), styled.Text(theme.Muted, interruptHint+" · "+retry.Reason))
	case state.Turn != nil:
		label, elapsed := "Working", transcript.FormatDuration(env.Now.Sub(state.Turn.Started))
		if n := len(state.Partial); n > 0 && state.Partial[n-1].Kind == sdk.BlockThinking {
			label = "Thinking"
		}
		left = styled.Join(styled.Text(theme.Accent, spinner+label), styled.Text(theme.Muted, " · "+elapsed+interruptHint))
	case env.IsCommandRunning:
		left = styled.Join(styled.Text(theme.Accent, spinner+"Running"), styled.Text(theme.Muted, interruptHint))
	case env.LastTurnDuration >= time.Second:
		left = styled.Text(theme.Muted, "Worked for "+transcript.FormatDuration(env.LastTurnDuration))
	}
	return styled.Join(styled.Space(1), styled.AlignEnds(left, right, width-2))
}
