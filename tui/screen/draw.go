package screen

import (
	"image"
	"slices"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	maxOverlayWidth  = 88
	maxOverlayHeight = 14
)

// IsVisible reports whether the screen has a scene, or a timeout warning, to draw.
func (m *Model) IsVisible() bool { return m.hasScene || m.IsUnresponsive() }

// IsOverlay reports whether the current scene is an overlay.
func (m *Model) IsOverlay() bool { return m.scene.Overlay }

// CoversWindow reports whether the screen hides the session entirely.
func (m *Model) CoversWindow() bool { return m.IsVisible() && !m.scene.Overlay }

func (m *Model) contentWidth(env Env) int {
	switch {
	case m.scene.Overlay:
		return max(1, min(env.Width, maxOverlayWidth)-styled.BoxInset)
	case m.scene.Raw:
		return env.Width
	}
	return max(1, env.Width-2)
}

// contentSize returns the size that is available to the scene's view.
func (m *Model) contentSize(env Env) sdk.Size {
	const decorationRows = 3 // two borders and a gap, or a title and two gaps
	height := env.Height - len(m.renderFooter(env))
	switch {
	case m.scene.Overlay:
		height = min(height-decorationRows, maxOverlayHeight)
	case !m.scene.Raw:
		height -= decorationRows
	}
	return sdk.Size{Width: m.contentWidth(env), Height: max(1, height)}
}

func (m *Model) renderFooter(env Env) []styled.Line {
	hints := slices.Clone(m.scene.Hints)
	switch {
	case m.scene.Raw:
		hints = append(hints, view.Action{Key: "ctrl+t", Label: "leave"})
	case m.control.view.Input != nil:
		hints = append(hints, view.Action{Key: "esc", Label: "cancel"})
	case !slices.ContainsFunc(hints, func(hint view.Action) bool { return hint.Key == "esc" }):
		hints = append(hints, view.Action{Key: "esc", Label: "close"})
	}
	lines := env.Renderer.RenderActions(hints, m.contentWidth(env))
	return lines[:min(len(lines), max(1, env.Height/4))]
}

func (m *Model) renderContent(renderer *adapters.Renderer, size sdk.Size) []styled.Line {
	var lines []styled.Line
	if m.scene.Rows != nil {
		lines = adapters.RenderRows(renderer.Theme, m.scene.Rows.Rows, size.Width)
	} else {
		lines = renderer.Render(m.scene.View, adapters.Options{
			Width: size.Width, Height: size.Height, Slot: "screen " + m.id, Control: m.control.toRenderState(renderer.Theme),
		})
	}
	m.scrollOffset = max(0, min(m.scrollOffset, len(lines)-size.Height))
	return slices.Clip(lines[m.scrollOffset:min(len(lines), m.scrollOffset+size.Height)])
}

// Draw returns the lines of the whole window. An overlay is drawn on top of background.
// note is shown beside the title, unless the screen is unresponsive.
func (m *Model) Draw(env Env, background []styled.Line, note styled.Line) (lines []styled.Line, cursor *image.Point) {
	theme, size, footer := env.Renderer.Theme, m.contentSize(env), m.renderFooter(env)
	title, body := styled.Text(theme.Accent.With(themes.Bold), m.scene.Title), m.renderContent(env.Renderer, size)
	if m.IsUnresponsive() {
		note = styled.Text(theme.Warning, "not responding · "+m.exitKeystroke()+" to leave")
	}
	gap, padding := []styled.Line{nil}, make([]styled.Line, size.Height-len(body))
	switch {
	case m.scene.Overlay:
		boxWidth := size.Width + styled.BoxInset
		box := styled.Box(theme.Border, title, note, slices.Concat(body, gap, footer), boxWidth)
		topLeft := image.Pt((env.Width-boxWidth)/2, max(0, min(env.Height/6, env.Height-len(box))))
		m.origin = view.Point{X: topLeft.X + styled.BoxInset/2, Y: topLeft.Y + 1}
		lines = drawOverlay(background, box, topLeft, theme.Border)
	case m.scene.Raw:
		m.origin = view.Point{}
		footer[0] = styled.AlignEnds(footer[0], styled.Join(note, styled.Space(2), title).Truncate(env.Width/2), env.Width)
		lines = slices.Concat(body, padding, footer)
	default:
		m.origin = view.Point{X: 1, Y: 2}
		lines = slices.Concat([]styled.Line{styled.AlignEnds(title, note, size.Width)}, gap, body, padding, gap, footer)
		lines = styled.Indent(lines, styled.Space(1), styled.Space(1))
	}
	return lines, findCursor(lines)
}

// drawOverlay draws box at topLeft. The background gets dimStyle and loses its click actions.
func drawOverlay(background, box []styled.Line, topLeft image.Point, dimStyle themes.Style) []styled.Line {
	lines := append(slices.Clone(background), make([]styled.Line, max(0, topLeft.Y+len(box)-len(background)))...)
	for y, line := range lines {
		line = styled.Line{{Text: line.String(), Style: dimStyle}}
		if row := y - topLeft.Y; row >= 0 && row < len(box) {
			endX := topLeft.X + box[row].Width()
			covered := line.Clip(endX)
			_, right := line.Cut(len(covered.String()))
			if covered.Width() < endX {
				right = nil // the line ends here, or a wide character spans the edge of the box
			}
			line = styled.Join(line.Clip(topLeft.X).Pad(max(topLeft.X, 0)), box[row], right)
		}
		lines[y] = line
	}
	return lines
}

func findCursor(lines []styled.Line) *image.Point {
	for y, line := range lines {
		if i := slices.IndexFunc(line, func(span styled.Span) bool { return span.Cursor }); i >= 0 {
			return &image.Point{X: line[:i].Width(), Y: y}
		}
	}
	return nil
}
