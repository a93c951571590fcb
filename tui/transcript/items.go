package transcript

import (
	"cmp"
	"fmt"
	"strings"

	"weft/adapters"
	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	promptFoldLimit   = 20
	thinkingFoldLimit = 3
)

// foldLimit returns limit, or 0 if the part being rendered is expanded.
func (v *View) foldLimit(limit int) int {
	if v.isDrawingExpanded {
		return 0
	}
	return limit
}

func (v *View) renderItem(item sdk.Item) []styled.Line {
	switch {
	case item.Prompt != nil:
		return v.renderPrompt(item.Prompt)
	case item.Compaction != nil:
		return v.renderCompaction(item)
	case item.Notification != nil:
		return v.renderNotificationItem(*item.Notification)
	case item.Reply != nil && item.Reply.Stop == sdk.StopLength:
		return v.renderNotificationItem(sdk.Notification{Level: sdk.LevelWarning, Text: "Truncated at the model's output limit."})
	case item.End != nil && item.End.Error != nil:
		return v.renderNotificationItem(sdk.NewErrorNotification(sdk.LevelError, item.End.Error))
	case item.End != nil && item.End.Canceled:
		const text = "Interrupted before any reply, so the prompt was removed from the conversation."
		return v.renderNotificationItem(sdk.Notification{Text: text})
	case item.End != nil && item.End.Outcome == sdk.TurnInterrupted:
		return v.renderNotificationItem(sdk.Notification{Text: "Interrupted. Say what to do instead."})
	}
	return nil
}

func (v *View) renderNotificationItem(n sdk.Notification) []styled.Line {
	return addMargin(RenderNotification(v.renderer.Theme, n, v.width-2*margin))
}

func (v *View) renderCompaction(item sdk.Item) []styled.Line {
	c, description := item.Compaction, "Old tool output was cleared"
	switch {
	case c.Summary != "":
		description = "Earlier messages were summarized"
	case len(c.Omitted) > 0:
		description = fmt.Sprintf("%d of the latest results were omitted", len(c.Omitted))
	}
	text := fmt.Sprintf("%s for the model: from about %d tokens to %d.", description, c.TokensBefore, c.TokensAfter)
	lines := v.renderNotificationItem(sdk.Notification{Text: text})
	if v.isDrawingExpanded && c.Summary != "" {
		lines = append(lines, v.renderBody(view.View{Markdown: &view.Markdown{Source: c.Summary}}, 0, "")...)
	}
	return lines
}

func (v *View) renderRecord(r *sdk.Record, pending bool) []styled.Line {
	t, fold, slot := v.renderer.Theme, 0, fmt.Sprintf("record %p", r)
	marker := styled.Text(t.Accent, "● ")
	switch {
	case pending:
		marker, slot = styled.Text(t.Accent, "◐ "), "pending record"
	case r.IsError:
		marker = styled.Text(t.Error, "✗ ")
	}
	if isProgramOutput(r.Display) {
		fold = resultFoldLimit
	}
	return append([]styled.Line{v.renderTitleLine(marker, r.Title, "", r.Summary)}, v.renderBody(r.Display, fold, slot)...)
}

func (v *View) renderPrompt(p *sdk.Prompt) []styled.Line {
	t := v.renderer.Theme
	marker := styled.Join(styled.Space(margin), styled.Text(t.Accent.With(themes.Bold), "› "))
	text, foldIndicator := promptText(p), ""
	if limit, rows := v.foldLimit(promptFoldLimit), strings.Count(text, "\n")+1; limit > 0 && rows > limit+1 {
		text = strings.Join(strings.SplitN(text, "\n", limit+1)[:limit], "\n")
		foldIndicator = fmt.Sprintf("… %d more lines", rows-limit)
	}
	if limit := v.foldLimit(2 * promptFoldLimit * v.width); limit > 0 && len(text) > limit {
		text, foldIndicator = strings.ToValidUTF8(text[:limit], ""), fmt.Sprintf("… %d kB more", (len(promptText(p))-limit)/1000+1)
	}
	lines := styled.Lines(t.Prompt, text)
	if foldIndicator != "" {
		lines = append(lines, styled.Text(t.Muted, foldIndicator))
	}
	for _, attached := range p.Attached {
		lines = append(lines, styled.Text(t.Muted, "└ "+attached))
	}
	return styled.WrapHanging(marker, lines, v.width-margin)
}

func promptText(p *sdk.Prompt) string { return strings.TrimRight(cmp.Or(p.Command, p.Text), "\n") }

// renderThinking has the same height during and after streaming, so that the
// layout does not shift when the block ends.
func (v *View) renderThinking(text string, isLive bool) []styled.Line {
	t, width := v.renderer.Theme, v.width-2*margin-2
	limit := v.foldLimit(thinkingFoldLimit)
	if maxBytes := 8 * limit * max(width, 1); limit > 0 && len(text) > maxBytes {
		if isLive {
			text = text[len(text)-maxBytes:]
			text = text[strings.IndexByte(text, '\n')+1:]
		} else {
			text = text[:maxBytes]
		}
	}
	if limit > 0 {
		text = strings.ReplaceAll(text, "\n\n", "\n")
	}
	lines := styled.Wrap(styled.Lines(t.Muted.With(themes.Italic), strings.ToValidUTF8(text, "")), width)
	switch {
	case limit == 0 || len(lines) <= limit:
	case isLive:
		lines = lines[len(lines)-limit:]
	default:
		lines = lines[:limit]
		lines[limit-1] = styled.Join(lines[limit-1], styled.Text(t.Muted, " …")).Truncate(width)
	}
	return addMargin(styled.Indent(lines, styled.Text(t.Muted, "∴ "), styled.Space(2)))
}

// renderBody renders content indented under a title.
func (v *View) renderBody(content view.View, fold int, slot string) []styled.Line {
	const inset = 4
	gutter := styled.Space(inset - 1)
	if isProgramOutput(content) {
		gutter = styled.Text(v.renderer.Theme.Border, "  │ ")
	}
	options := adapters.Options{Width: v.width - inset, FoldLimit: v.foldLimit(fold), Slot: slot}
	return styled.Indent(v.renderer.Render(content, options), gutter, gutter)
}

// RenderNotification renders n and its hint.
func RenderNotification(t *themes.Theme, n sdk.Notification, width int) []styled.Line {
	style, marker := t.Muted, "· "
	switch n.Level {
	case sdk.LevelWarning:
		style, marker = t.Warning, "! "
	case sdk.LevelError:
		style, marker = t.Error, "✗ "
	}
	lines := styled.Lines(style, n.Text)
	if n.Hint != "" {
		lines = append(lines, styled.Lines(t.Muted, "→ "+n.Hint)...)
	}
	return styled.WrapHanging(styled.Text(style, marker), lines, width)
}
