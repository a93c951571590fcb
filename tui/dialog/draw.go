package dialog

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode/utf8"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
	"weft/tui/internal/widget"
)

const (
	// minRegularHeight is the height below which the dialog uses its compact layout.
	minRegularHeight = 8
	// decorationRows counts the two borders and the gap above the footer.
	decorationRows = 3
)

// A bodyCacheKey contains the inputs on which the rendered body depends.
type bodyCacheKey struct {
	renderer       *adapters.Renderer
	width          int
	reasonRowCount int // rows of the reason that are part of the body
}

// Draw returns at most size.Height lines, or none if no question is open. cursor is
// relative to the first line, and is nil unless a text field has the focus.
func (m *Model) Draw(env Env, renderer *adapters.Renderer, size sdk.Size) (lines []styled.Line, cursor *image.Point) {
	question, isOpen := m.syncQuestion(env)
	if !isOpen {
		return nil, nil
	}
	theme, width, height := renderer.Theme, size.Width-styled.BoxInset, size.Height
	title, isCompact := renderTitle(theme, question, width), height < minRegularHeight
	var footer, reasonInBody []styled.Line
	if question.Reason != "" {
		footer = styled.Wrap(styled.Lines(theme.Muted, view.EscapeControls(question.Reason)), width)
	}
	if isCompact || len(footer) > height/3 { // the footer does not scroll
		footer, reasonInBody = nil, footer
	}
	if key := (bodyCacheKey{renderer, width, len(reasonInBody)}); key != m.bodyKey {
		m.body, m.bodyKey = append(renderBody(renderer, question, title, width), reasonInBody...), key
	}
	footer = append(footer, m.renderList(theme, question, width)...)
	fieldRow, field := len(footer), question.Field
	if m.prompting != nil {
		field = &sdk.Field{Label: m.prompting.Prompt}
	}
	if field != nil {
		line, x := m.renderField(theme, field, width)
		footer, cursor = append(footer, line), &image.Point{X: x + styled.BoxInset/2}
	}
	footer = append(footer, styled.Wrap([]styled.Line{m.renderHints(env, theme, question)}, width)...)

	m.visibleRowCount = min(len(m.body), max(1, min(height, max(height*3/4, 12))-decorationRows-len(footer)))
	lines, note := m.renderViewport(theme, isCompact)
	if queuedCount := len(env.Questions) - 1; queuedCount > 0 && note == nil {
		note = styled.Text(theme.Muted, fmt.Sprintf("%d more waiting", queuedCount))
	}
	fieldRow += len(lines) + 1
	lines = styled.Box(theme.Warning, title, note, append(lines, footer...), size.Width)
	overflowRows := max(0, len(lines)-max(height, 0))
	if field == nil || !field.Secret && !m.hasFocus(env) {
		return lines[overflowRows:], nil
	}
	cursor.Y = max(0, fieldRow-overflowRows)
	return lines[overflowRows:], cursor
}

func renderTitle(theme *themes.Theme, question sdk.Question, width int) styled.Line {
	title := styled.Text(theme.Text.With(themes.Bold), view.EscapeControls(question.Title))
	if question.From == "" {
		return title
	}
	sender := styled.Text(theme.Accent, view.EscapeControls(question.From)).Truncate(width / 3)
	return styled.Join(sender, styled.Text(theme.Muted, " asks: "), title)
}

// renderBody repeats a title that the border truncates, unless the body contains the same code.
func renderBody(renderer *adapters.Renderer, question sdk.Question, title styled.Line, width int) []styled.Line {
	body := renderer.Render(question.Body, adapters.Options{Width: width, EscapeControls: true})
	code := question.Body.Code
	if title.Width() > width*2/3-2 && (code == nil || !strings.HasSuffix(question.Title, strings.TrimSpace(code.Source))) {
		return append(styled.HardWrap([]styled.Line{title}, width), body...)
	}
	return slices.Clip(body)
}

// renderViewport returns the visible rows of the body. In the compact layout, the
// scroll position is returned as borderNote instead of as a row.
func (m *Model) renderViewport(theme *themes.Theme, isCompact bool) (lines []styled.Line, borderNote styled.Line) {
	isScrollable := m.Scroll(0)
	start, end := m.scrollOffset, m.scrollOffset+m.visibleRowCount
	lines = append(lines, m.body[start:end]...)
	position := styled.Text(theme.Accent, fmt.Sprintf("%d–%d of %d lines ↑↓", start+1, end, len(m.body)))
	switch {
	case isScrollable && isCompact:
		borderNote = position
	case isScrollable:
		lines = append(lines, position)
	case len(lines) > 0 && !isCompact:
		lines = append(lines, nil)
	}
	return lines, borderNote
}

func (m *Model) renderList(theme *themes.Theme, question sdk.Question, width int) (lines []styled.Line) {
	for i, choice := range listedChoices(question) {
		marker, style := "  ", theme.Text
		if i == m.listIndex {
			marker, style = "▸ ", theme.Text.With(themes.Bold)
		}
		marker += choice.Key + " "
		if question.MultiSelect && slices.Contains(m.checkedIDs, choice.ID) {
			marker += "■ "
		} else if question.MultiSelect {
			marker += "□ "
		}
		prefix := styled.Text(theme.Accent, marker)
		text := styled.Join(styled.Text(style, view.EscapeControls(choice.Label)),
			styled.Text(theme.Muted, "  "+view.EscapeControls(choice.Detail)))
		rows := styled.Wrap([]styled.Line{text}, width-prefix.Width())
		lines = append(lines, styled.Indent(rows, prefix, styled.Space(prefix.Width()))...)
	}
	return lines
}

func (m *Model) renderField(theme *themes.Theme, field *sdk.Field, width int) (line styled.Line, cursorX int) {
	label := styled.Text(theme.Accent, field.Label+": ").Truncate(width / 2)
	if field.Secret {
		maskLength := min(utf8.RuneCountInString(m.field.Text()), width-label.Width()-1)
		line = styled.Join(label, styled.Repeat(theme.Text, "•", maskLength))
		return line, line.Width()
	}
	rows, cursor := m.field.Draw(theme.Text, width-label.Width(), 1)
	return styled.Join(label, rows[0]), label.Width() + cursor.X
}

func (m *Model) renderHints(env Env, theme *themes.Theme, question sdk.Question) styled.Line {
	if m.confirming != nil {
		warning := styled.Text(theme.Warning, view.EscapeControls(m.confirming.Confirm)+"  ")
		return styled.Join(warning, widget.RenderKeyHints(theme, "enter", "yes", "esc", "back"))
	}
	if m.prompting != nil {
		return widget.RenderKeyHints(theme, "enter", "send", "esc", "back")
	}
	var pairs []string
	if !m.hasFocus(env) {
		pairs = append(pairs, "tab", "to answer with")
	}
	if question.MultiSelect {
		pairs = append(pairs, "space", "select", "enter", "done")
	} else if len(listedChoices(question)) > 0 {
		pairs = append(pairs, "enter", "choose")
	}
	for _, choice := range question.Choices {
		if !choice.Listed {
			pairs = append(pairs, choice.Key, choice.Label)
		}
	}
	if question.Link != "" {
		pairs = append(pairs, "ctrl+o", "copy the URL")
	}
	if question.Field != nil {
		pairs = append(pairs, "enter", "send")
	}
	if question.Dismiss == "" || env.IsTurnRunning {
		pairs = append(pairs, "esc", "interrupt")
	}
	line := widget.RenderKeyHints(theme, pairs...)
	m.showsDelay = m.RemainingDelay(env) > 0 && question.Field == nil
	if m.showsDelay {
		return styled.Join(line, styled.Text(theme.Muted, " · wait…")).WithStyle(theme.Muted)
	}
	return line
}
