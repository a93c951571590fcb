package transcript

import (
	"bytes"
	"slices"
	"strings"

	"weft/adapters/markdown"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// A part is the unit of layout: a whole item, or one block of a reply.
type part struct {
	item          sdk.Item
	markdown      markdown.Block
	thinking      string
	streamingCall *sdk.PartialBlock // a call whose input is still streaming
	isLive        bool              // the content may still change
	isExpanded    bool
}

// A blockKey identifies a part by its content, so that a completed reply reuses the
// lines that were rendered while it streamed.
type blockKey struct {
	item       sdk.Item
	markdown   markdown.Block
	thinking   string
	isExpanded bool
	title      *sdk.CallItem
}

type liveRendering struct {
	key   blockKey
	lines []styled.Line
}

// A streamingReply splits the reply in progress into parts, incrementally.
type streamingReply struct {
	lastPartials []sdk.PartialBlock
	splitters    []markdown.Splitter
	parts        []part
}

func (v *View) entryParts(entry int) []part {
	switch i := entry - 1; {
	case i < 0:
		return []part{{}}
	case i < len(v.state.Items):
		item := v.state.Items[i]
		if item.Reply == nil {
			return []part{{item: item, isLive: item.Call != nil && item.Call.Result == nil}}
		}
		return v.entries.Get(item, func() []part { return splitReply(item) })
	case i == len(v.state.Items) && v.state.Pending != nil && len(v.state.Partial) == 0:
		return []part{{item: sdk.Item{Record: v.state.Pending}, isLive: true}}
	case i == len(v.state.Items):
		return v.streamingReply.updateParts(v.state.Partial)
	}
	return nil
}

func splitReply(item sdk.Item) (parts []part) {
	for _, b := range item.Reply.Blocks {
		switch b.Kind {
		case sdk.BlockText:
			parts = appendMarkdown(parts, markdown.SplitBlocks(b.Text))
		case sdk.BlockThinking:
			parts = append(parts, part{thinking: strings.TrimSpace(b.Text)})
		}
	}
	return append(parts, part{item: item})
}

func appendMarkdown(parts []part, blocks []markdown.Block) []part {
	parts = slices.Grow(parts, len(blocks))
	for i, block := range blocks {
		block.BlankLineBefore = block.BlankLineBefore || i == 0
		parts = append(parts, part{markdown: block})
	}
	return parts
}

func (a *streamingReply) updateParts(partials []sdk.PartialBlock) []part {
	isUnchanged := func(old, p sdk.PartialBlock) bool {
		return len(old.Text) == len(p.Text) && (len(p.Text) == 0 || &old.Text[0] == &p.Text[0])
	}
	if slices.EqualFunc(a.lastPartials, partials, isUnchanged) {
		return a.parts
	}
	a.splitters = append(a.splitters, make([]markdown.Splitter, max(0, len(partials)-len(a.splitters)))...)
	a.parts = a.parts[:0]
	for i, p := range partials {
		if i >= len(a.lastPartials) || !bytes.HasPrefix(p.Text, a.lastPartials[i].Text) {
			a.splitters[i] = markdown.Splitter{} // another reply, or a retry
		}
		isLast := i == len(partials)-1
		switch p.Kind {
		case sdk.BlockText:
			a.parts = appendMarkdown(a.parts, a.splitters[i].Split(p.Text, isLast))
			if n := len(a.parts); isLast && n > 0 {
				a.parts[n-1].isLive = true
			}
		case sdk.BlockThinking:
			a.parts = append(a.parts, part{thinking: string(bytes.TrimSpace(p.Text)), isLive: isLast})
		case sdk.BlockCall:
			a.parts = append(a.parts, part{streamingCall: &p})
		}
	}
	a.lastPartials = slices.Clone(partials)
	return a.parts
}

// partRows returns the rows of the part that a points into.
func (v *View) partRows(a anchor) []styled.Line {
	parts := v.entryParts(a.entry)
	switch {
	case a.entry == 0:
		return v.header(v.width)
	case a.part >= len(parts):
		return nil
	}
	p := parts[a.part]
	if p.streamingCall != nil {
		return v.renderStreamingCall(p.streamingCall)
	}
	p.isExpanded = v.isExpanded(a.entry) && p.markdown.Source == ""
	if p.item.Call != nil {
		if rows, isGrouped := v.renderCallGroup(a.entry - 1); isGrouped {
			return rows
		}
		return v.prependCallTitle(a.entry-1, v.renderCached(p))
	}
	return v.renderCached(p)
}

// renderCached renders p through the caches. It bypasses them if a plugin adapter
// renders the view, because the chooser has its own cache.
func (v *View) renderCached(p part) []styled.Line {
	if v.renderer.Chooser.HasAdapterFor(itemView(p.item)) {
		return v.renderPart(p)
	}
	key := blockKey{item: p.item, markdown: p.markdown, thinking: p.thinking, isExpanded: p.isExpanded}
	if !p.isLive {
		return v.blocks.Get(key, func() []styled.Line { return v.renderPart(p) })
	}
	// A live part has a single cache entry, so that its old versions are not retained.
	callID := ""
	if p.item.Call != nil {
		callID = p.item.Call.ID
	}
	latest := v.liveRenderings.Get(callID, func() *liveRendering { return new(liveRendering) })
	if latest.key != key {
		*latest = liveRendering{key, v.renderPart(p)}
	}
	return latest.lines
}

func itemView(item sdk.Item) view.View {
	switch {
	case item.Record != nil:
		return item.Record.Display
	case item.Call == nil:
		return view.View{}
	case item.Call.Result != nil:
		return item.Call.Result.Display
	}
	if item.Call.Progress != nil {
		return item.Call.Progress.View
	}
	return view.View{}
}

func (v *View) renderPart(p part) []styled.Line {
	v.isDrawingExpanded = p.isExpanded
	if p.isLive {
		return v.renderPartContent(p)
	}
	return v.addLinks(v.renderPartContent(p), false)
}

func (v *View) renderPartContent(p part) []styled.Line {
	switch {
	case p.thinking != "":
		return prependBlankLine(v.renderThinking(p.thinking, p.isLive))
	case p.item.Call != nil:
		return v.renderCallBody(p.item)
	case p.item.Record != nil:
		return prependBlankLine(v.renderRecord(p.item.Record, p.isLive))
	case p.item != sdk.Item{}:
		return prependBlankLine(v.renderItem(p.item))
	}
	lines := addMargin(v.renderer.Markdown.RenderBlock(p.markdown, v.width-2*margin))
	if p.markdown.BlankLineBefore {
		return prependBlankLine(lines)
	}
	return lines
}

// margin is the number of blank columns on each side of the text.
const margin = 1

func addMargin(lines []styled.Line) []styled.Line {
	return styled.Indent(lines, styled.Space(margin), styled.Space(margin))
}

func prependBlankLine(lines []styled.Line) []styled.Line {
	if len(lines) == 0 {
		return nil
	}
	return append([]styled.Line{nil}, lines...)
}
