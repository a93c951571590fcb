// Package sidebar shows a session's panels beside the transcript, and provides keyboard
// access to the visible actions.
package sidebar

import (
	"weft/adapters"
	"weft/adapters/cache"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/internal/widget"
)

const (
	// minWindowWidth is the narrowest window in which the sidebar is shown beside the transcript.
	minWindowWidth     = 100
	minWidth           = 28
	maxWidth           = 48
	maxSummaryRows     = 3
	panelCacheCapacity = 32
)

// Env is the state outside the sidebar that determines its layout.
type Env struct {
	Panels      []sdk.KeyedView
	WindowWidth int
	HasFocus    bool
	Renderer    *adapters.Renderer
}

// A Model is the state of the sidebar. Its zero value is visible.
type Model struct {
	isHidden     bool
	scrollOffset int
	panelCache   *cache.Cache[panelCacheKey, []styled.Line]
}

type panelCacheKey struct {
	view     view.View
	renderer *adapters.Renderer
	options  adapters.Options
}

// ToggleHidden hides or shows the sidebar.
func (m *Model) ToggleHidden() { m.isHidden = !m.isHidden }

// Scroll scrolls down by rows. [Model.Draw] clamps the offset.
func (m *Model) Scroll(rows int) { m.scrollOffset += rows }

// Width returns the sidebar's column count, which may be 0. With the focus, it fills a narrow window.
func (m *Model) Width(env Env) int {
	switch {
	case len(env.Panels) == 0 || m.isHidden && !env.HasFocus:
		return 0
	case env.WindowWidth >= minWindowWidth:
		return min(max(env.WindowWidth/4, minWidth), maxWidth)
	case env.HasFocus:
		return env.WindowWidth
	}
	return 0
}

// Draw returns height lines, divided among the panels. If the sidebar has the focus or
// is scrolled, the panels are not truncated.
func (m *Model) Draw(env Env, height int) []styled.Line {
	const inset = 3
	width, borderStyle := m.Width(env), env.Renderer.Theme.Border
	lines := []styled.Line{nil}
	for i, panel := range env.Panels {
		options := adapters.Options{Width: width - inset, Slot: widget.SlotName("panel", panel)}
		if !env.HasFocus && m.scrollOffset <= 0 {
			options.Height = max(2, (height-len(lines))/(len(env.Panels)-i)-1)
			options.FoldLimit = max(1, options.Height-2)
		}
		lines = append(append(lines, m.renderPanel(env.Renderer, panel.View, options)...), nil)
	}
	if env.HasFocus {
		borderStyle = env.Renderer.Theme.Accent
	}
	m.scrollOffset = max(0, min(m.scrollOffset, len(lines)-height))
	lines = append(lines[m.scrollOffset:], make([]styled.Line, max(0, height-len(lines)))...)[:height]
	border := styled.Text(borderStyle, "│ ")
	return styled.Indent(lines, border, border)
}

// renderPanel bypasses panelCache for a view with a plugin adapter, because the chooser caches those.
func (m *Model) renderPanel(renderer *adapters.Renderer, v view.View, options adapters.Options) []styled.Line {
	if renderer.Chooser.HasAdapterFor(v) {
		return renderer.Render(v, options)
	}
	if m.panelCache == nil {
		m.panelCache = cache.New[panelCacheKey, []styled.Line](panelCacheCapacity)
	}
	return m.panelCache.Get(panelCacheKey{v, renderer, options}, func() []styled.Line { return renderer.Render(v, options) })
}

// DrawSummaries returns one line per panel if the window is too narrow for the sidebar.
func (m *Model) DrawSummaries(env Env, width int) (lines []styled.Line) {
	if m.isHidden || m.Width(env) > 0 {
		return nil
	}
	for _, panel := range env.Panels[:min(len(env.Panels), maxSummaryRows)] {
		options := adapters.Options{Width: width, Slot: widget.SlotName("panel", panel)}
		lines = append(lines, env.Renderer.RenderSummary(panel.View, options))
	}
	if len(env.Panels) > len(lines) {
		last := &lines[len(lines)-1]
		*last = styled.AlignEnds(*last, styled.Text(env.Renderer.Theme.Muted, "ctrl+s for more"), width)
	}
	return lines
}
