package adapters

import (
	"slices"
	"strconv"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const minChildWidth = 16

// forChild returns the options for the child at index, which has its own slot.
func (o Options) forChild(index int) Options {
	o.Slot += "/" + strconv.Itoa(index)
	return o
}

// isScrollable reports whether v can be rendered at any height.
func isScrollable(v view.View) bool {
	return !v.Find(func(v view.View) bool { return v.List != nil || v.Tree != nil || v.Picker != nil }).IsZero()
}

// hasSelection reports whether v contains a selected item, which must remain visible.
func hasSelection(v view.View) bool {
	return !v.Find(func(v view.View) bool {
		return v.Picker != nil || v.List != nil && slices.ContainsFunc(v.List.Items, func(i view.Item) bool { return i.Selected })
	}).IsZero()
}

// renderStack renders the fixed-height children first, and divides the remaining
// height among the scrollable ones.
func (r *Renderer) renderStack(s *view.Stack, opts Options) (lines []styled.Line) {
	rendered := make([][]styled.Line, len(s.Children))
	var scrollable []int
	remainingHeight := opts.Height
	for i, child := range s.Children {
		if s.Gap && i > 0 {
			remainingHeight--
		}
		if opts.Height > 0 && isScrollable(child) {
			scrollable = append(scrollable, i)
			continue
		}
		childOpts := opts.forChild(i)
		childOpts.Height = 0
		rendered[i] = r.Render(child, childOpts)
		remainingHeight -= len(rendered[i])
	}
	// Render the child with the selection last, so that it gets all unused height.
	if selected := slices.IndexFunc(scrollable, func(i int) bool { return hasSelection(s.Children[i]) }); selected >= 0 {
		scrollable = slices.Concat(scrollable[:selected], scrollable[selected+1:], scrollable[selected:selected+1])
	}
	for n, i := range scrollable {
		childOpts := opts.forChild(i)
		childOpts.Height = max(1, remainingHeight/(len(scrollable)-n))
		rendered[i] = r.Render(s.Children[i], childOpts)
		remainingHeight -= len(rendered[i])
	}
	for _, child := range rendered {
		if s.Gap && len(lines) > 0 && len(child) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, child...)
	}
	return lines
}

func (r *Renderer) renderColumns(c *view.Columns, opts Options) []styled.Line {
	childCount := max(len(c.Children), 1)
	childWidth := (opts.Width - columnGap*(childCount-1)) / childCount
	if childWidth < minChildWidth {
		return r.renderStack(&view.Stack{Children: c.Children, Gap: true}, opts)
	}
	rendered := make([][]styled.Line, len(c.Children))
	for i, child := range c.Children {
		childOpts := opts.forChild(i)
		childOpts.Width = childWidth
		rendered[i] = r.Render(child, childOpts)
	}
	return styled.JoinColumns(rendered, slices.Repeat([]int{childWidth}, childCount), styled.Space(columnGap))
}

func (r *Renderer) renderPanel(p *view.Panel, opts Options) []styled.Line {
	if opts.Height > 0 {
		opts.Height = max(1, opts.Height-1)
	}
	return append([]styled.Line{r.renderPanelTitle(p).Truncate(opts.Width)}, r.Render(p.Body, opts)...)
}

func (r *Renderer) renderPanelTitle(p *view.Panel) styled.Line {
	title := styled.Text(r.Theme.Text.With(themes.Bold), p.Title)
	if p.Note != "" {
		title = styled.Join(title, styled.Text(r.Theme.Muted, "  "+p.Note))
	}
	return title
}

// RenderSummary renders v as a single line.
func (r *Renderer) RenderSummary(v view.View, opts Options) (line styled.Line) {
	if p := v.Panel; p != nil {
		line, v = styled.Join(r.renderPanelTitle(p), styled.Space(columnGap)), p.Body
		if p.Summary != "" {
			return styled.Join(line, styled.Text(r.Theme.Text, p.Summary)).Truncate(opts.Width)
		}
	}
	width := opts.Width
	opts.Width, opts.FoldLimit = width-line.Width(), 1
	if lines := r.Render(v, opts); len(lines) > 0 {
		line = styled.Join(line, lines[0])
	}
	return line.Truncate(width)
}
