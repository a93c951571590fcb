package adapters

import (
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// RenderActions renders key hints, and breaks rows only between actions.
func (r *Renderer) RenderActions(actions []view.Action, width int) (lines []styled.Line) {
	t := r.Theme
	separator := styled.Text(t.Muted, " · ")
	for i, action := range actions {
		line := styled.Text(t.Accent, action.Label)
		if action.Key != "" {
			line = styled.Join(styled.Text(t.Accent.With(themes.Bold), action.Key), styled.Text(t.Muted, " "+action.Label))
		}
		if action.ID != "" || action.Command != "" {
			line = line.Map(func(s *styled.Span) { s.Action = &actions[i] })
		}
		last := len(lines) - 1
		if last >= 0 && lines[last].Width()+separator.Width()+line.Width() <= width {
			lines[last] = styled.Join(lines[last], separator, line)
		} else {
			lines = append(lines, line.Truncate(width))
		}
	}
	return lines
}
