// Package transcript renders a session's items. It lays out only the visible ones,
// so the cost of a frame does not depend on the length of the session.
package transcript

import (
	"slices"
	"time"

	"weft/adapters"
	"weft/adapters/cache"
	"weft/adapters/styled"
	"weft/kernel/sdk"
)

// entryCacheCapacity is the number of items whose parts are cached.
const entryCacheCapacity = 128

// A View is one client's scrollable view of a transcript. Its entries are the
// header, the session's items, and the reply that is streaming.
type View struct {
	// Home and Hostname are used to build file URLs.
	Home, Hostname string

	state             *sdk.State
	renderer          *adapters.Renderer
	header            func(width int) []styled.Line
	width             int
	height            int
	expanded          bool         // all entries are expanded
	expandedEntries   map[int]bool // entries that the user expanded individually
	isDrawingExpanded bool         // the part being rendered is expanded
	now               time.Time

	entries        *cache.Cache[sdk.Item, []part]
	blocks         *cache.Cache[blockKey, []styled.Line]
	liveRenderings *cache.Cache[string, *liveRendering]
	streamingReply streamingReply

	// scrollAnchor is the top row, or nil if the view follows the end. It points into
	// the content, so it remains valid after new text or a resize.
	scrollAnchor *anchor
	visibleRows  []anchor // one per row of the last frame

	query        string
	searchEntry  int    // the entry that the search expanded
	currentMatch anchor // the row of the current match
	selection    *selection
}

// An anchor is a row of a part of an entry.
type anchor struct{ entry, part, row int }

// New returns a view that is scrolled to the end of state.
func New(state *sdk.State, renderer *adapters.Renderer, header func(width int) []styled.Line) *View {
	v := &View{state: state, header: header, expandedEntries: map[int]bool{}}
	v.entries = cache.New[sdk.Item, []part](entryCacheCapacity)
	v.SetRenderer(renderer)
	return v
}

// SetRenderer replaces the renderer, and discards all rendered lines.
func (v *View) SetRenderer(renderer *adapters.Renderer) {
	v.renderer = renderer
	v.resetRenderCaches()
}

func (v *View) resetRenderCaches() {
	const maxRunningCalls = 16
	v.blocks = cache.New[blockKey, []styled.Line](2 * entryCacheCapacity)
	v.liveRenderings = cache.New[string, *liveRendering](maxRunningCalls)
}

// ToggleExpanded expands or collapses all foldable blocks.
func (v *View) ToggleExpanded() {
	v.changeLayout(func() { v.expanded, v.expandedEntries = !v.expanded, map[int]bool{} })
}

// Reset clears the view state when the session changes.
func (v *View) Reset() {
	v.scrollAnchor, v.selection, v.searchEntry, v.expandedEntries = nil, nil, 0, map[int]bool{}
}

// ScrollToEnd scrolls to the end, and follows new text.
func (v *View) ScrollToEnd() { v.scrollAnchor = nil }

// IsFollowing reports whether the view follows the end.
func (v *View) IsFollowing() bool { return v.scrollAnchor == nil }

// Height returns the height passed to the last [View.Draw].
func (v *View) Height() int { return v.height }

// changeLayout applies change, and keeps the scroll anchor at the same relative
// position within its part.
func (v *View) changeLayout(change func()) {
	before := 0
	if v.scrollAnchor != nil {
		before = len(v.partRows(v.clampAnchor(*v.scrollAnchor)))
	}
	change()
	v.selection = nil
	v.resetRenderCaches()
	if before > 0 {
		v.scrollAnchor.row = v.scrollAnchor.row * len(v.partRows(v.clampAnchor(*v.scrollAnchor))) / before
	}
}

// Draw returns at most height rows.
func (v *View) Draw(width, height int, now time.Time) []styled.Line {
	v.height, v.now = height, now
	if width != v.width {
		v.changeLayout(func() { v.width = width })
	}
	var lines []styled.Line
	hasMore := false
	if v.scrollAnchor != nil {
		lines, hasMore = v.collectRows(v.clampAnchor(*v.scrollAnchor), height)
	}
	if !hasMore {
		v.scrollAnchor = nil
		lines, _ = v.collectRows(v.moveBack(v.endAnchor(), height), height)
	}
	if v.query != "" {
		v.highlightMatches(lines)
	}
	if v.selection != nil {
		v.highlightSelection(lines)
	}
	return lines
}

func (v *View) topAnchor() anchor {
	if v.scrollAnchor != nil {
		return v.clampAnchor(*v.scrollAnchor)
	}
	return v.moveBack(v.endAnchor(), v.height)
}

// JumpToPrompt scrolls the previous (direction -1) or next (1) prompt to the top.
func (v *View) JumpToPrompt(direction int) {
	top := v.topAnchor()
	for entry := top.entry; entry > 0 && entry <= len(v.state.Items) || entry == top.entry; entry += direction {
		position := anchor{entry: entry}
		if entry > 0 && entry <= len(v.state.Items) && v.state.Items[entry-1].Prompt != nil && position.compare(top)*direction > 0 {
			v.scrollAnchor = &position
			return
		}
	}
	v.ScrollToEnd()
	if direction < 0 {
		v.ScrollToTop()
	}
}

// Scroll scrolls down by rows, or up if rows is negative.
func (v *View) Scroll(rows int) {
	top := v.topAnchor()
	if rows < 0 {
		top = v.moveBack(top, -rows)
	} else {
		top = v.moveForward(top, rows)
	}
	v.scrollAnchor = &top
}

// ScrollToTop scrolls to the start.
func (v *View) ScrollToTop() { v.scrollAnchor = &anchor{} }

func (v *View) endAnchor() anchor { return anchor{entry: len(v.state.Items) + 2} }

// clampAnchor returns the existing row that is nearest to a.
func (v *View) clampAnchor(a anchor) anchor {
	a.entry = min(a.entry, v.endAnchor().entry)
	a.part = max(0, min(a.part, len(v.entryParts(a.entry))-1))
	a.row = max(0, min(a.row, len(v.partRows(a))-1))
	return a
}

func (v *View) nextPart(a anchor) anchor {
	if a.part+1 < len(v.entryParts(a.entry)) {
		return anchor{a.entry, a.part + 1, 0}
	}
	return anchor{entry: a.entry + 1}
}

func (v *View) moveBack(a anchor, rows int) anchor {
	for a.row < rows {
		rows -= a.row
		switch {
		case a.part > 0:
			a.part--
		case a.entry > 0:
			a.entry--
			a.part = max(0, len(v.entryParts(a.entry))-1)
		default:
			return anchor{}
		}
		a.row = len(v.partRows(a))
	}
	a.row -= rows
	return a
}

func (v *View) moveForward(a anchor, rows int) anchor {
	for a.row += rows; a.entry < v.endAnchor().entry; {
		overshoot := a.row - len(v.partRows(a))
		if overshoot < 0 {
			break
		}
		a = v.nextPart(a)
		a.row = overshoot
	}
	return a
}

// collectRows returns up to height rows starting at a, and whether more follow.
func (v *View) collectRows(a anchor, height int) (lines []styled.Line, hasMore bool) {
	lines, v.visibleRows = make([]styled.Line, 0, height+1), v.visibleRows[:0]
	for ; a.entry < v.endAnchor().entry && len(lines) <= height; a = v.nextPart(a) {
		rows := v.partRows(a)
		rows = rows[min(a.row, len(rows)):]
		lines = append(lines, rows[:min(len(rows), height+1-len(lines))]...)
		for position := a; len(v.visibleRows) < min(len(lines), height); position.row++ {
			v.visibleRows = append(v.visibleRows, position)
		}
	}
	return slices.Clip(lines[:min(len(lines), height)]), len(lines) > height
}
