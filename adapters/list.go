package adapters

import (
	"fmt"
	"slices"

	"weft/adapters/styled"
	"weft/kernel/sdk/view"
)

// A listEntry is a list item, or a tree node with its branch characters.
type listEntry struct {
	*view.Item
	firstPrefix, restPrefix string // for the entry's first row, and for its other rows
}

func listEntries(l *view.List) []listEntry {
	entries := make([]listEntry, len(l.Items))
	for i := range l.Items {
		entries[i].Item = &l.Items[i]
	}
	return entries
}

func appendTreeEntries(entries []listEntry, nodes []view.Node, restPrefix string, isRoot bool) []listEntry {
	for i := range nodes {
		e := listEntry{&nodes[i].Item, restPrefix + "├ ", restPrefix + "│ "}
		switch {
		case isRoot:
			e.firstPrefix, e.restPrefix = "", ""
		case i == len(nodes)-1:
			e.firstPrefix, e.restPrefix = restPrefix+"└ ", restPrefix+"  "
		}
		entries = appendTreeEntries(append(entries, e), nodes[i].Children, e.restPrefix, false)
	}
	return entries
}

// renderList renders only the entries that opts leaves visible.
func (r *Renderer) renderList(entries []listEntry, opts Options) (lines []styled.Line) {
	if opts.Height > 0 && len(entries) > 0 {
		return r.renderScrolledList(entries, opts)
	}
	hiddenCount := opts.countHidden(len(entries))
	for _, e := range entries[:len(entries)-hiddenCount] {
		lines = append(lines, r.renderEntry(e, opts)...)
	}
	if hiddenCount > 0 {
		lines = append(lines, r.renderHiddenItemCount("…", hiddenCount, opts))
	}
	return lines
}

// renderScrolledList adds entries above and below the selected one until
// opts.Height is filled.
func (r *Renderer) renderScrolledList(entries []listEntry, opts Options) []styled.Line {
	first := max(0, slices.IndexFunc(entries, func(e listEntry) bool { return e.Selected }))
	lines, end := r.renderEntry(entries[first], opts), first+1
	fits := func(added []styled.Line, first, end int) bool {
		return len(lines)+len(added)+min(first, 1)+min(len(entries)-end, 1) <= opts.Height
	}
	for extended := true; extended; {
		extended = false
		if end < len(entries) {
			if below := r.renderEntry(entries[end], opts); fits(below, first, end+1) {
				lines, end, extended = append(lines, below...), end+1, true
			}
		}
		if first > 0 {
			if above := r.renderEntry(entries[first-1], opts); fits(above, first-1, end) {
				lines, first, extended = append(above, lines...), first-1, true
			}
		}
	}
	if end < len(entries) && len(lines) < opts.Height {
		lines = append(lines, r.renderHiddenItemCount("↓", len(entries)-end, opts))
	}
	if first > 0 && len(lines) < opts.Height {
		lines = slices.Insert(lines, 0, r.renderHiddenItemCount("↑", first, opts))
	}
	return lines[:min(len(lines), opts.Height)]
}

func (r *Renderer) renderHiddenItemCount(symbol string, count int, opts Options) styled.Line {
	return styled.Text(r.Theme.Muted, fmt.Sprintf("%s %d more", symbol, count)).Truncate(opts.Width)
}

func (r *Renderer) renderEntry(e listEntry, opts Options) []styled.Line {
	t, style := r.Theme, r.Theme.RoleStyle(e.Role)
	first, rest := styled.Text(t.Border, e.firstPrefix), styled.Text(t.Border, e.restPrefix)
	if e.Mark != "" {
		mark := styled.Text(style, e.Mark+" ")
		first, rest = styled.Join(first, mark), styled.Join(rest, styled.Space(mark.Width()))
	}
	text := styled.Text(style, opts.displayText(e.Text))
	if e.Detail != "" {
		text = styled.Join(text, styled.Text(t.Muted, "  "+opts.displayText(e.Detail)))
	}
	lines := styled.RenderIndented(first, rest, opts.Width, func(width int) []styled.Line {
		const maxFoldedRows = 3
		if !e.Selected && (opts.FoldLimit > 0 || opts.Height > 0) {
			text = text.Truncate(maxFoldedRows * width * 3 / 4)
		}
		return styled.Wrap([]styled.Line{text}, width)
	})
	for i := range lines {
		if e.Selected {
			lines[i] = lines[i].Pad(opts.Width).WithBaseStyle(t.Selection)
		}
		if e.Action != nil {
			lines[i] = lines[i].Map(func(s *styled.Span) { s.Action = e.Action })
		}
	}
	return lines
}
