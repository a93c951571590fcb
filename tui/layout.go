package tui

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/commands"
	"weft/tui/internal/widget"
	"weft/tui/sidebar"
	"weft/tui/statusline"
	"weft/tui/terminal"
	"weft/tui/theming"
	"weft/tui/transcript"
)

const (
	// minRegularHeight is the window height below which the separators, the live area
	// and the status line are omitted.
	minRegularHeight  = 8
	maxQueueRows      = 3
	maxCompletionRows = 8
)

func (m *model) drawFrame() terminal.Frame {
	frame := terminal.Frame{Width: m.width, Height: m.height, Canvas: m.theme.Renderer().Theme.Canvas}
	if (m.screen == nil || !m.screen.CoversWindow()) && m.launch.Screen == nil {
		frame.Lines, frame.Cursor = m.drawSession()
	}
	if m.screen != nil && m.screen.IsVisible() {
		frame.Lines, frame.Cursor = m.screen.Draw(m.screenEnv(), frame.Lines, m.drawScreenNote())
	}
	return frame
}

// drawScreenNote summarizes the session state that an open screen hides.
func (m *model) drawScreenNote() styled.Line {
	theme, message := m.theme.Renderer().Theme, m.statusLine.Message(time.Now())
	switch {
	case len(m.state.Questions) > 0:
		return styled.Text(theme.Warning, "a question is waiting")
	case message != "":
		return styled.Text(theme.Info, message)
	case m.state.Turn != nil:
		return styled.Text(theme.Muted, "working")
	}
	return nil
}

// drawSession lays out the window from the bottom up. The transcript gets the remaining rows.
func (m *model) drawSession() ([]styled.Line, *image.Point) {
	renderer := m.theme.Renderer()
	bottom, cursor := m.drawComposer()
	var middle []styled.Line
	if m.height >= minRegularHeight {
		middle = m.drawLiveArea()
		middle = middle[:min(len(middle), m.height/4)]
	}
	dialogSize := sdk.Size{Width: m.width, Height: m.height - len(bottom) - len(middle)}
	dialogLines, dialogCursor := m.dialog.Draw(m.dialogEnv(), renderer, dialogSize)
	if dialogCursor != nil {
		cursor = dialogCursor.Sub(image.Pt(0, len(dialogLines)))
	}
	middle = append(middle, dialogLines...)
	top, sidebarLines := m.drawTopArea(max(0, m.height-len(bottom)-len(middle)), len(dialogLines) == 0)
	lines := slices.Concat(top, middle)
	borderX, borderStyle := m.transcriptWidth(), renderer.Theme.Border
	// The menu is drawn over existing rows, so that the layout does not shift when it opens.
	if menu := m.drawCompletionMenu(len(lines) - 1); len(menu) > 0 {
		copy(lines[len(lines)-len(menu)-1:], append([]styled.Line{nil}, menu...))
	} else if len(sidebarLines) > 0 && len(middle) == 0 && m.height >= minRegularHeight && borderX > 0 {
		// Join the sidebar's border to the separator above the composer.
		bottom[0] = styled.Join(styled.Repeat(borderStyle, "─", borderX), styled.Text(borderStyle, "┴"),
			styled.Repeat(borderStyle, "─", m.width-borderX-1))
	}
	cursor.Y += len(lines)
	lines = append(lines, bottom...)
	if m.focus.IsActive() {
		m.focus.Highlight(lines, sidebarLines, renderer.Theme.Selection)
		return lines, nil
	}
	return lines, &cursor
}

func (m *model) sidebarEnv() sidebar.Env {
	return sidebar.Env{
		Panels: m.state.Panels, WindowWidth: m.width, HasFocus: m.focus.IsActive(), Renderer: m.theme.Renderer(),
	}
}

func (m *model) transcriptWidth() int { return m.width - m.sidebar.Width(m.sidebarEnv()) }

func (m *model) statusEnv() statusline.Env {
	env := statusline.Env{
		State: &m.state, Renderer: m.theme.Renderer(), Now: time.Now(),
		PaletteKey: m.catalog.KeyHint(commands.Palette), SessionsKey: m.catalog.KeyHint(commands.Sessions),
		IsScrolledUp: !m.transcript.IsFollowing(), IsCommandRunning: m.dispatcher.isCommandRunning(),
		LastTurnDuration: m.notifier.LastTurnDuration(),
	}
	env.OtherSessions, env.IsOtherSessionWaiting = m.sessions.Summarize(m.state.Header.ID)
	if m.draft.vi != nil {
		env.ViMode = m.draft.vi.Mode()
	}
	switch {
	case m.interruptKeys.isConfirmingQuit():
		env.Mode = statusline.ModeConfirmQuit
	case m.search.IsOpen():
		env.Mode = statusline.ModeSearch
	case m.focus.IsActive():
		env.Mode = statusline.ModeFocus
	}
	return env
}

// drawTopArea draws the transcript, the activity line below it, and the sidebar beside both.
func (m *model) drawTopArea(height int, showActivity bool) (lines, sidebarLines []styled.Line) {
	width := m.transcriptWidth()
	if width < m.width {
		sidebarLines = m.sidebar.Draw(m.sidebarEnv(), height)
	}
	if width == 0 {
		return sidebarLines, sidebarLines
	}
	reservedRows := 0
	if height > 2 {
		reservedRows = 1
		if showActivity {
			reservedRows = 2
		}
	}
	lines = m.transcript.Draw(width, height-reservedRows, time.Now())
	lines = append(lines, make([]styled.Line, height-len(lines))...)
	if reservedRows > 1 {
		lines[height-1] = statusline.DrawActivity(m.statusEnv(), width)
	}
	if sidebarLines != nil {
		lines = styled.JoinColumns([][]styled.Line{lines, sidebarLines}, []int{width, m.width - width}, nil)
	}
	return lines, sidebarLines
}

// drawComposer draws the draft or the search bar between two separators, and the status line.
func (m *model) drawComposer() (lines []styled.Line, cursor image.Point) {
	theme := m.theme.Renderer().Theme
	marker := styled.Text(theme.Accent.With(themes.Bold), " › ").Truncate(max(0, m.width-3))
	rows, cursor := m.draft.editor.Draw(theme.Text, m.width-marker.Width(), m.height/3)
	cursor.X += marker.Width()
	lines = styled.Indent(rows, marker, styled.Space(marker.Width()))
	if m.search.IsOpen() {
		lines = make([]styled.Line, 1)
		lines[0], cursor = m.search.Draw(theme, m.width)
	}
	if m.height < minRegularHeight {
		return lines, cursor
	}
	separator, status := styled.Repeat(theme.Border, "─", m.width), m.statusLine.Draw(m.statusEnv(), m.width)
	return slices.Concat([]styled.Line{separator}, lines, []styled.Line{separator, status}), cursor.Add(image.Pt(0, 1))
}

func (m *model) drawCompletionMenu(maxHeight int) []styled.Line {
	for _, menu := range []adapters.Menu{m.mentionMenu.Menu(), m.commandMenu.Menu()} {
		if len(menu.Matches) > 0 && maxHeight > 0 && !m.search.IsOpen() {
			return m.theme.Renderer().RenderMenu(menu, m.width, min(maxHeight, maxCompletionRows))
		}
	}
	return nil
}

// drawLiveArea draws the rows above the composer: panel summaries, live views and queued input.
func (m *model) drawLiveArea() []styled.Line {
	renderer, width := m.theme.Renderer(), m.width-2
	lines := m.sidebar.DrawSummaries(m.sidebarEnv(), width)
	for _, liveView := range m.state.LiveViews {
		options := adapters.Options{Width: width, FoldLimit: 4, Slot: widget.SlotName("signal", liveView)}
		lines = append(lines, renderer.Render(liveView.View, options)...)
	}
	queued := listQueuedInputs(&m.state)
	for i, entry := range queued[max(0, len(queued)-maxQueueRows):] {
		hint := ""
		if i == 0 {
			hint = fmt.Sprintf("%d queued · ↑ to edit", len(queued))
			if m.state.Turn == nil {
				hint += " · enter to send"
			}
		}
		text := styled.Text(renderer.Theme.Muted, "› "+widget.FirstLine(entry.Text()))
		lines = append(lines, styled.AlignEnds(text, styled.Text(renderer.Theme.Muted, hint), width))
	}
	return styled.Indent(lines, styled.Space(1), styled.Space(1))
}

// newHeaderRenderer returns the function that renders the first entry of the transcript.
func newHeaderRenderer(
	state *sdk.State, themeModel *theming.Model, env sdk.Env, catalog commands.Catalog,
) func(int) []styled.Line {
	const greeting = "Say what to build, fix or explain. Ctrl+J starts a new line, @ attaches a file, and / lists the commands."
	homeDir, sessionsKey := env.Get("HOME"), catalog.KeyHint(commands.Sessions)
	return func(width int) []styled.Line {
		theme, dir, textWidth := themeModel.Renderer().Theme, state.Config.Dir, width-2
		if rest, ok := strings.CutPrefix(dir+"/", homeDir+"/"); ok && homeDir != "" {
			dir = strings.TrimSuffix("~/"+rest, "/")
		}
		title := styled.Join(styled.Text(theme.Accent.With(themes.Bold), "weft"),
			styled.Text(theme.Muted, "  "+dir+"  "+state.Title))
		lines := []styled.Line{nil, title.Truncate(textWidth)}
		// A subagent's live view already contains this information.
		if header := state.Header; header.Kind != sdk.KindUser && header.Parent != "" && len(state.LiveViews) == 0 {
			hint := "This is a child session. " + sessionsKey + " returns to its parent."
			lines = append(lines, styled.Text(theme.Muted, hint).Truncate(textWidth))
		}
		if modelErr := state.Config.ModelError; modelErr != nil {
			warning := transcript.RenderNotification(theme, sdk.NewErrorNotification(sdk.LevelWarning, modelErr), textWidth)
			lines = append(append(lines, nil), warning...)
		} else if state.Preamble == nil {
			lines = append(lines, styled.Wrap(styled.Lines(theme.Muted, greeting), textWidth)...)
		}
		return styled.Indent(lines, styled.Space(1), styled.Space(1))
	}
}
