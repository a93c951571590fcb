// Package search is the transcript's search bar, which replaces the composer while it is open.
package search

import (
	"context"
	"fmt"
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/themes"
	"weft/tui/composer"
	"weft/tui/internal/task"
	"weft/tui/internal/widget"
	"weft/tui/transcript"
)

// Env is the state outside the search bar that it reads.
type Env struct {
	Items        []sdk.Item
	NextMatchKey string // the keystroke that opens the search also moves to the next match
}

// An Action is what the root model must do for the search bar.
type Action struct {
	Handled bool // the input must not be passed to another component
	Cmd     tea.Cmd
	Closed  bool              // remove the transcript's highlights
	NoMatch bool              // the query has no match
	Match   *transcript.Match // scroll to this match, and highlight Query
	Query   string
}

// A ResultMsg delivers the matches of a background search.
type ResultMsg struct {
	ctx     context.Context // canceled if the result is obsolete
	query   string
	matches []transcript.Match
}

// A Model is the state of the search bar. Its zero value is closed.
type Model struct {
	field        composer.Editor
	index        *transcript.SearchIndex // nil while closed
	query        string                  // the query that produced matches
	matches      []transcript.Match
	matchIndex   int
	cancelSearch context.CancelFunc
}

// IsOpen reports whether the search bar is shown.
func (m *Model) IsOpen() bool { return m.index != nil }

// Open shows the search bar, and searches for query.
func (m *Model) Open(ctx context.Context, env Env, query string) Action {
	m.Close()
	*m = Model{index: &transcript.SearchIndex{}, cancelSearch: func() {}}
	m.field.SetText(query)
	return m.startSearch(ctx, env)
}

// Close hides the search bar, and cancels the search in progress.
func (m *Model) Close() Action {
	if !m.IsOpen() {
		return Action{}
	}
	m.cancelSearch()
	*m = Model{}
	return Action{Handled: true, Closed: true}
}

// Update handles a [tea.KeyPressMsg], a [tea.PasteMsg] or a [ResultMsg].
func (m *Model) Update(ctx context.Context, env Env, msg tea.Msg) Action {
	if !m.IsOpen() {
		return Action{}
	}
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.handleKey(ctx, env, msg)
	case tea.PasteMsg:
		m.field.Insert(widget.FirstLine(msg.Content))
		return m.startSearch(ctx, env)
	case ResultMsg:
		if msg.ctx.Err() == nil {
			m.query, m.matches, m.matchIndex = msg.query, msg.matches, 0
			return m.moveSelection(0)
		}
	}
	return Action{}
}

func (m *Model) handleKey(ctx context.Context, env Env, key tea.KeyPressMsg) Action {
	switch key.Keystroke() {
	case "esc", "ctrl+c":
		return m.Close()
	case "enter", "up", env.NextMatchKey:
		return m.moveSelection(1)
	case "shift+enter", "down", "ctrl+j":
		return m.moveSelection(-1)
	}
	previousVersion := m.field.Version()
	handled := m.field.Press(key)
	if m.field.Version() != previousVersion {
		return m.startSearch(ctx, env)
	}
	return Action{Handled: handled}
}

// startSearch searches in the background, so that a long session does not delay keys.
func (m *Model) startSearch(ctx context.Context, env Env) Action {
	m.cancelSearch()
	ctx, m.cancelSearch = context.WithCancel(ctx)
	index, items, query := m.index, slices.Clone(env.Items), m.field.Text()
	return Action{Handled: true, Cmd: task.Run(func() tea.Msg {
		return ResultMsg{ctx: ctx, query: query, matches: index.Find(ctx, items, query)}
	})}
}

// moveSelection selects the next older (step 1) or newer (step -1) match, and wraps around.
func (m *Model) moveSelection(step int) Action {
	if len(m.matches) == 0 {
		return Action{Handled: true, NoMatch: true}
	}
	m.matchIndex = (m.matchIndex + step + len(m.matches)) % len(m.matches)
	return Action{Handled: true, Match: new(m.matches[m.matchIndex]), Query: m.query}
}

// Draw returns the search bar's line and the cursor's position in it.
func (m *Model) Draw(theme *themes.Theme, width int) (styled.Line, image.Point) {
	var count styled.Line
	switch {
	case len(m.matches) == transcript.MaxMatches:
		count = styled.Text(theme.Muted, fmt.Sprintf("%d of many ", m.matchIndex+1))
	case len(m.matches) > 0:
		count = styled.Text(theme.Muted, fmt.Sprintf("%d of %d ", m.matchIndex+1, len(m.matches)))
	case m.query != "":
		count = styled.Text(theme.Warning, "no match ")
	}
	label := styled.Text(theme.Accent.With(themes.Bold), " Find ").Truncate(max(0, width-3))
	rows, cursor := m.field.Draw(theme.Text, max(1, width-label.Width()-count.Width()-2), 1)
	return styled.AlignEnds(styled.Join(label, rows[0]), count, width), image.Pt(label.Width()+cursor.X, 0)
}
