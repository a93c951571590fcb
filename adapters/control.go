package adapters

import (
	"fmt"
	"slices"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	defaultPickerHeight = 10 // used if Options.Height is 0
	// minSidePreviewWidth is the least width at which a preview is next to the options.
	minSidePreviewWidth = 70
)

// A Control is the client-side state of an input or a picker.
type Control struct {
	View view.View // the focused input or picker
	// Field renders the typed text, with the cursor.
	Field func(width int) styled.Line
	Menu
}

// A Menu holds the options that match a filter, best match first, and the index
// of the selected one.
type Menu struct {
	Matches  []Match
	Selected int
}

// A Match is an option and the byte offsets in its text that the filter matched.
type Match struct {
	*view.Option
	Offsets []int
	// Action runs when the user clicks the option.
	Action *view.Action
}

func (r *Renderer) renderControl(v view.View, opts Options) []styled.Line {
	c := opts.Control
	if c == nil || c.View != v {
		c = newUnfocusedControl(v, r.Theme)
	}
	label, placeholder := "› ", "Type to filter"
	switch {
	case v.Picker != nil && v.Picker.Placeholder != "":
		placeholder = v.Picker.Placeholder
	case v.Input != nil:
		placeholder = v.Input.Placeholder
		if v.Input.Label != "" {
			label = v.Input.Label + " › "
		}
	}
	prompt := styled.Text(r.Theme.Accent.With(themes.Bold), label).Truncate(opts.Width / 2)
	field := c.Field(opts.Width - prompt.Width())
	if field.Width() == 0 {
		field = styled.Join(field, styled.Text(r.Theme.Muted, placeholder))
	}
	line := styled.Join(prompt, field).Truncate(opts.Width)
	if v.Picker == nil {
		return []styled.Line{line}
	}
	var count styled.Line
	if len(c.Matches) > 0 {
		count = styled.Text(r.Theme.Muted, fmt.Sprintf("%d/%d", c.Selected+1, len(c.Matches)))
	}
	return append([]styled.Line{styled.AlignEnds(line, count, opts.Width)}, r.renderPicker(v.Picker, c.Menu, opts)...)
}

// newUnfocusedControl returns the initial state of an input or a picker.
func newUnfocusedControl(v view.View, theme *themes.Theme) *Control {
	c := &Control{Field: func(int) styled.Line { return nil }}
	if v.Input != nil {
		c.Field = func(int) styled.Line { return styled.Text(theme.Text, v.Input.Value) }
		return c
	}
	for i := range v.Picker.Options {
		c.Matches = append(c.Matches, Match{Option: &v.Picker.Options[i]})
		if v.Picker.Options[i].ID == v.Picker.Selected {
			c.Selected = i
		}
	}
	return c
}

// renderPicker has the same height for any number of matches, so that filtering
// does not shift the layout.
func (r *Renderer) renderPicker(p *view.Picker, m Menu, opts Options) []styled.Line {
	height := defaultPickerHeight
	if opts.Height > 0 {
		height = max(1, opts.Height-1)
	}
	fitHeight := func(lines []styled.Line, height int) []styled.Line {
		return append(slices.Clip(lines), make([]styled.Line, max(0, height-len(lines)))...)[:height]
	}
	if !slices.ContainsFunc(p.Options, func(o view.Option) bool { return !o.Preview.IsZero() }) {
		height = min(height, max(len(p.Options), 1))
		return fitHeight(r.RenderMenu(m, opts.Width, height), height)
	}
	renderPreview := func(width, height int) []styled.Line {
		if len(m.Matches) == 0 || height <= 0 {
			return fitHeight(nil, max(height, 0))
		}
		option := m.Matches[m.Selected]
		return fitHeight(r.Render(option.Preview, Options{Width: width, FoldLimit: max(1, height-1), Slot: opts.Slot + "/" + option.ID}), height)
	}
	if opts.Width >= minSidePreviewWidth {
		separator := styled.Text(r.Theme.Border, " │ ")
		menuWidth := (opts.Width - separator.Width()) / 2
		previewWidth := opts.Width - separator.Width() - menuWidth
		return styled.JoinColumns([][]styled.Line{r.RenderMenu(m, menuWidth, height), renderPreview(previewWidth, height)}, []int{menuWidth, previewWidth}, separator)
	}
	menuHeight := min(max(len(p.Options), 1), (height+1)/2)
	lines := append(fitHeight(r.RenderMenu(m, opts.Width, menuHeight), menuHeight), styled.Repeat(r.Theme.Border, "─", opts.Width))
	return append(lines, renderPreview(opts.Width, height-len(lines))...)[:height]
}

// RenderMenu renders at most height matches around the selected one, one per line.
func (r *Renderer) RenderMenu(m Menu, width, height int) (lines []styled.Line) {
	t := r.Theme
	if len(m.Matches) == 0 {
		return []styled.Line{styled.Text(t.Muted, "Nothing matches.").Truncate(width)}
	}
	first := max(0, min(m.Selected-height/2, len(m.Matches)-height))
	visible := m.Matches[first:min(first+height, len(m.Matches))]
	detailColumn := 0
	for _, match := range visible {
		detailColumn = max(detailColumn, min(styled.Width(match.Text), width/2))
	}
	for i, match := range visible {
		text := styled.Text(t.Text, match.Text)
		if text.String() == match.Text {
			for _, offset := range match.Offsets {
				text = restyleRange(text, offset, offset+len(string([]rune(match.Text[offset:])[:1])), t.Accent.With(themes.Bold))
			}
		}
		if match.Detail != "" {
			text = styled.Join(text.Pad(detailColumn), styled.Text(t.Muted, "  "+match.Detail))
		}
		line := styled.Join(styled.Space(1), styled.AlignEnds(text, styled.Text(t.Muted, match.Note), width-2)).Truncate(width)
		if first+i == m.Selected {
			line = line.Pad(width).WithBaseStyle(t.Selection)
		}
		lines = append(lines, line.Map(func(s *styled.Span) { s.Action = match.Action }))
	}
	return lines
}
