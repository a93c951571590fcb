package adapters

import (
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
)

// renderKeyValue aligns the values in a column, or puts each below its key if the
// keys would take more than half of opts.Width.
func (r *Renderer) renderKeyValue(kv *view.KeyValue, opts Options) (lines []styled.Line) {
	hiddenCount := opts.countHidden(len(kv.Pairs))
	pairs := kv.Pairs[:len(kv.Pairs)-hiddenCount]
	keys, keyWidth := make([]styled.Line, len(pairs)), 0
	for i, p := range pairs {
		keys[i] = styled.Text(r.Theme.Muted, opts.displayText(p.Key))
		keyWidth = max(keyWidth, keys[i].Width()+columnGap)
	}
	for i, p := range pairs {
		value := styled.Lines(r.Theme.Text, opts.displayText(p.Value))
		if keyWidth <= opts.Width/2 {
			lines = append(lines, styled.WrapHanging(keys[i].Pad(keyWidth), value, opts.Width)...)
		} else {
			lines = append(lines, styled.Wrap(keys[i:i+1], opts.Width)...)
			lines = append(lines, styled.WrapHanging(styled.Space(min(columnGap, opts.Width/4)), value, opts.Width)...)
		}
	}
	if hiddenCount > 0 {
		lines = append(lines, r.renderHiddenItemCount("…", hiddenCount, opts))
	}
	return lines
}
