package adapters

import (
	"errors"
	"fmt"
	"slices"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// Limits on the response of a process plugin's adapter.
const (
	maxProcessRows  = 256
	maxProcessSpans = 2048
	maxProcessBytes = 256 << 10
)

// CheckRendering validates the response of an adapter or a screen. If
// enforceLimits is set, the size limits for process plugins apply.
func CheckRendering(r sdk.Rendering, enforceLimits bool) error {
	if r.Version != 1 && r.Version != 2 {
		return fmt.Errorf("unsupported response version %d; expected 1 or 2", r.Version)
	}
	spanCount, byteCount := 0, 0
	for _, row := range r.Rows {
		for _, span := range row {
			if r.Version == 1 && (span.Role != "" || span.Bg != "") {
				return errors.New("response version 1 has a span with a role or a background, which need version 2")
			}
			spanCount, byteCount = spanCount+1, byteCount+len(span.Text)
		}
	}
	if enforceLimits && (len(r.Rows) > maxProcessRows || spanCount > maxProcessSpans || byteCount > maxProcessBytes) {
		return fmt.Errorf("response exceeds the limit of %d rows, %d spans or %d KiB", maxProcessRows, maxProcessSpans, maxProcessBytes>>10)
	}
	return view.View{Terminal: &view.Terminal{Rows: r.Rows}}.Validate()
}

// RenderRows renders rows of spans, truncated to width.
func RenderRows(theme *themes.Theme, rows []view.Row, width int) []styled.Line {
	lines := make([]styled.Line, len(rows))
	for i, row := range rows {
		lines[i] = renderRow(theme, row).Truncate(width)
	}
	return lines
}

func renderRow(theme *themes.Theme, row view.Row) styled.Line {
	line := make(styled.Line, 0, len(row))
	for _, span := range row {
		line = append(line, styled.Text(resolveSpanStyle(theme, span), span.Text)...)
	}
	return line
}

// resolveSpanStyle prefers the theme's style for span.Role. span.Fg applies only
// if the role is empty or theme is nil.
func resolveSpanStyle(theme *themes.Theme, span view.Span) (style themes.Style) {
	parseColor := func(text string) (c themes.Color) {
		if text != "" {
			c, _ = themes.ParseColor(text) // an invalid color becomes the default
		}
		return c
	}
	if span.Role != "" && theme != nil {
		style = theme.RoleStyle(span.Role)
	} else {
		style.Fg = parseColor(span.Fg)
	}
	if span.Bg != "" {
		style.Bg = parseColor(span.Bg)
	}
	for i, enabled := range []bool{span.Bold, span.Faint, span.Italic, span.Underline, span.Reverse, span.Strike} {
		if enabled {
			style.Attrs |= themes.Bold << i
		}
	}
	return style
}

// renderTerminal keeps the last rows when it folds t.
func (r *Renderer) renderTerminal(t *view.Terminal, opts Options) (lines []styled.Line) {
	hiddenCount := opts.countHidden(len(t.Rows))
	for y, row := range t.Rows[hiddenCount:] {
		line := renderRow(r.Theme, row)
		if t.Cursor != nil && t.Cursor.Y == y+hiddenCount && t.Cursor.X < opts.Width {
			line = line.WithCursor(t.Cursor.X)
		}
		if t.Reflow {
			lines = append(lines, opts.wrapCode(line, opts.Width)...)
		} else {
			lines = append(lines, line.Clip(opts.Width))
		}
	}
	if hiddenCount > 0 {
		return slices.Insert(lines, 0, r.renderFoldIndicator(hiddenCount, opts))
	}
	return lines
}
