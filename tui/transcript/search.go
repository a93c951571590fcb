package transcript

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/themes"
)

// MaxMatches limits a search to its newest matches.
const MaxMatches = 10_000

// A SearchIndex caches the text of a session's items. It is safe for concurrent use.
type SearchIndex struct {
	mu    sync.Mutex
	items []sdk.Item
	texts []string // the lowercase text of each item
}

// A Match identifies an item by index, and an occurrence of the query in it.
type Match struct{ Item, Occurrence int }

// toLowerSameLength lowercases the runes whose encoded length stays the same, so
// that byte offsets remain valid.
func toLowerSameLength(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if lowered := unicode.ToLower(r); utf8.RuneLen(lowered) == utf8.RuneLen(r) {
			return lowered
		}
		return r
	}, text)
}

// Find returns the matches of query in items, newest first. It indexes each item
// once; an empty query only builds the index.
func (c *SearchIndex) Find(ctx context.Context, items []sdk.Item, query string) (matches []Match) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items = append(c.items, make([]sdk.Item, max(0, len(items)-len(c.items)))...)
	c.texts = append(c.texts, make([]string, len(c.items)-len(c.texts))...)
	query = toLowerSameLength(query)
	for i := len(items) - 1; i >= 0 && len(matches) < MaxMatches && ctx.Err() == nil; i-- {
		if c.items[i] != items[i] {
			c.items[i], c.texts[i] = items[i], toLowerSameLength(itemText(items[i]))
		}
		if query == "" {
			continue
		}
		for n := strings.Count(c.texts[i], query); n > 0 && len(matches) < MaxMatches; n-- {
			matches = append(matches, Match{i, n - 1})
		}
	}
	return matches
}

// itemText returns the text that item displays when expanded.
func itemText(item sdk.Item) string {
	switch {
	case item.Prompt != nil:
		return promptText(item.Prompt)
	case item.Reply != nil:
		var texts []string
		for _, b := range item.Reply.Blocks {
			if b.Kind == sdk.BlockText {
				b.Text = stripInlineMarkup(b.Text)
			}
			texts = append(texts, b.Text)
		}
		return strings.Join(texts, "\n")
	case item.Call != nil:
		return item.Call.Tool + " " + item.Call.Title + "\n" + callOutputText(item)
	case item.Record != nil:
		return item.Record.Title + "\n" + item.Record.Display.PlainText()
	case item.Notification != nil:
		return item.Notification.Text
	case item.Compaction != nil:
		return item.Compaction.Summary
	case item.End != nil && item.End.Error != nil:
		return item.End.Error.Message
	}
	return ""
}

// stripInlineMarkup removes the delimiters of bold text and code spans, which are
// not displayed and so do not appear in queries.
func stripInlineMarkup(markdown string) string {
	var text strings.Builder
	inFence := false
	for line := range strings.Lines(markdown) {
		if start := strings.TrimLeft(line, " \t>"); strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~") {
			inFence = !inFence
		}
		if inFence {
			text.WriteString(line)
			continue
		}
		inCodeSpan := false
		for field := range strings.SplitSeq(line, "`") {
			if !inCodeSpan {
				field = strings.ReplaceAll(field, "**", "")
			}
			text.WriteString(field)
			inCodeSpan = !inCodeSpan
		}
	}
	return text.String()
}

func callOutputText(item sdk.Item) string {
	if content := itemView(item); !content.IsZero() || item.Call.Result == nil {
		return content.PlainText()
	}
	return item.Call.Result.Text
}

func (v *View) matchOffsets(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		text := toLowerSameLength(text)
		for offset := 0; v.query != ""; offset += len(v.query) {
			i := strings.Index(text[offset:], v.query)
			offset += i
			if i < 0 || !yield(offset) {
				return
			}
		}
	}
}

// SetQuery highlights the visible matches of query. An empty query ends the
// search, and leaves the item of the current match expanded.
func (v *View) SetQuery(query string) {
	v.query, v.currentMatch = toLowerSameLength(query), anchor{}
	if query == "" && v.searchEntry > 0 {
		v.expandedEntries[v.searchEntry], v.searchEntry = true, 0
	}
}

// ClearMatch removes the highlights, and collapses the item that the search expanded.
func (v *View) ClearMatch() { v.query, v.searchEntry = "", 0 }

// ScrollToMatch expands the item of match, and scrolls the match into view.
func (v *View) ScrollToMatch(match Match) {
	v.searchEntry = match.Item + 1
	v.currentMatch = anchor{entry: v.searchEntry}
	remaining := match.Occurrence
search:
	for i, p := range v.entryParts(v.searchEntry) {
		// Skip the layout of a block that precedes the match.
		n := strings.Count(toLowerSameLength(stripInlineMarkup(p.markdown.Source)), v.query)
		if p.markdown.Source != "" && n <= remaining {
			remaining -= n
			if n > 0 {
				v.currentMatch.part = i
			}
			continue
		}
		for line := range styled.LogicalLines(v.partRows(anchor{v.searchEntry, i, 0})) {
			for offset := range v.matchOffsets(line.Text) {
				v.currentMatch = anchor{v.searchEntry, i, line.RowAt(offset)}
				if remaining == 0 {
					break search
				}
				remaining--
			}
		}
	}
	if at := slices.Index(v.visibleRows, v.currentMatch); at < 0 || v.scrollAnchor == nil && v.searchEntry != len(v.state.Items) {
		v.scrollAnchor = new(v.moveBack(v.currentMatch, v.height/3))
	}
}

func (v *View) highlightMatches(lines []styled.Line) {
	for p := range styled.LogicalLines(slices.Clone(lines)) {
		for offset := range v.matchOffsets(p.Text) {
			style := v.renderer.Theme.Text.With(themes.Reverse)
			if v.visibleRows[p.RowAt(offset)] == v.currentMatch {
				style = v.renderer.Theme.Warning.With(themes.Reverse | themes.Bold)
			}
			p.MapRange(lines, offset, offset+len(v.query), func(s *styled.Span) { s.Style = style })
		}
	}
}
