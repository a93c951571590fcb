package adapters

import (
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
)

func (r *Renderer) renderProgress(p *view.Progress, width int) styled.Line {
	const minBarWidth, maxBarWidth = 4, 30
	t := r.Theme
	count := styled.Text(t.Muted, p.Count())
	var label styled.Line
	if p.Label != "" {
		label = styled.Text(t.Text, p.Label+" ")
	}
	if p.Total <= 0 {
		return styled.Join(label.Truncate(width-count.Width()), count).Truncate(width)
	}
	// Reserve the width of the largest count, so that the bar does not shift.
	availableWidth := width - 1 - max(count.Width(), styled.Width((&view.Progress{Done: p.Total, Total: p.Total}).Count()))
	label = label.Truncate(availableWidth - minBarWidth)
	barWidth := min(availableWidth-label.Width(), maxBarWidth)
	filledWidth := int(float64(barWidth) * min(max(float64(p.Done)/float64(p.Total), 0), 1))
	return styled.Join(label, styled.Repeat(t.Accent, "━", filledWidth), styled.Repeat(t.Border, "─", barWidth-filledWidth), styled.Space(1), count).Truncate(width)
}
