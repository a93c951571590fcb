package transcript

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"weft/adapters/styled"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

const (
	outputFoldLimit = 6
	errorFoldLimit  = 3
	resultFoldLimit = 20
)

func (v *View) renderCallBody(item sdk.Item) []styled.Line {
	c, content := item.Call, itemView(item)
	slot := fmt.Sprint("call ", v.state.Header.ID, item.Seq, c.ID)
	switch {
	case isProgramOutput(content):
		return v.renderBody(content, outputFoldLimit, slot)
	case !content.IsZero() || c.Result == nil:
		return v.renderBody(content, resultFoldLimit, slot)
	case c.Result.IsError:
		return v.renderBody(view.NewText(view.RoleMuted, c.Result.Text), errorFoldLimit, slot)
	case v.isDrawingExpanded:
		return v.renderBody(view.NewText(view.RoleMuted, strings.TrimRight(c.Result.Text, "\n")), 0, slot)
	}
	return nil
}

// isProgramOutput reports whether content is the output of a program.
func isProgramOutput(content view.View) bool {
	if content.Custom != nil {
		content = content.Custom.Fallback
	}
	return content.Terminal != nil || content.Code != nil && content.Code.Tail
}

// prependCallTitle adds the title of the call at index to body. The result is not
// cached: a running call's title has the elapsed time, and the blank line before
// it depends on the previous item.
func (v *View) prependCallTitle(index int, body []styled.Line) []styled.Line {
	var lines []styled.Line
	if !v.followsOneLineCall(index) {
		lines = append(lines, nil)
	}
	call := v.state.Items[index].Call
	render := func() []styled.Line { return v.addLinks([]styled.Line{v.renderCallTitle(call)}, true) }
	if call.Result == nil {
		return slices.Concat(lines, render(), body)
	}
	return slices.Concat(lines, v.blocks.Get(blockKey{title: call}, render), body)
}

// followsOneLineCall reports whether the last visible item before index is a call
// without a body. No blank line separates such calls.
func (v *View) followsOneLineCall(index int) bool {
	for i, item := range slices.Backward(v.state.Items[:index]) {
		switch {
		case item.Call != nil:
			return len(v.renderCached(part{item: item, isLive: item.Call.Result == nil, isExpanded: v.isExpanded(i + 1)})) == 0
		case !isInvisible(item):
			return false
		}
	}
	return false
}

func (v *View) renderCallTitle(c *sdk.CallItem) styled.Line {
	t := v.renderer.Theme
	marker, note, elapsed := styled.Text(t.Muted, "○ "), "", c.Duration
	title, questionIndex := c.Title, slices.IndexFunc(v.state.Questions, func(q sdk.Question) bool { return q.CallID == c.ID })
	switch {
	case c.Running():
		marker, elapsed = styled.Text(t.Accent, "◐ "), v.now.Sub(c.Started)
		if c.Progress != nil {
			note = c.Progress.Summary
		}
	case questionIndex >= 0:
		marker, note = styled.Text(t.Warning, "○ "), "waits for your answer"
		// Until the call starts, only its permission prompt has its title.
		if rest, ok := strings.CutPrefix(v.state.Questions[questionIndex].Title, c.Tool+" "); ok {
			title = rest
		}
	case c.Result != nil && c.Result.IsError:
		marker, note = styled.Text(t.Error, "✗ "), c.Result.Summary
	case c.Result != nil:
		marker, note = styled.Text(t.Success, "● "), c.Result.Summary
	}
	if elapsed >= time.Second {
		note = strings.TrimSuffix(FormatDuration(elapsed)+" · "+note, " · ")
	}
	return v.renderTitleLine(marker, c.Tool, title, note)
}

func (v *View) renderTitleLine(marker styled.Line, tool, title, note string) styled.Line {
	t := v.renderer.Theme
	if first, _, isMultiline := strings.Cut(title, "\n"); isMultiline {
		title = first + " …"
	}
	line := styled.Join(styled.Space(margin), marker, styled.Text(t.Text.With(themes.Bold), tool),
		styled.Text(t.Text, strings.TrimRight(" "+title, " ")))
	if note == "" {
		return line.Truncate(v.width - margin)
	}
	suffix := styled.Text(t.Muted, "  "+note).Truncate(v.width / 2)
	return styled.Join(line.Truncate(v.width-margin-suffix.Width()), suffix)
}

// renderStreamingCall renders a call whose input is still streaming.
func (v *View) renderStreamingCall(p *sdk.PartialBlock) []styled.Line {
	note := ""
	if len(p.Text) >= 1000 {
		note = fmt.Sprintf("%.1f kB", float64(len(p.Text))/1000)
	}
	title := v.renderTitleLine(styled.Text(v.renderer.Theme.Muted, "○ "), p.Tool, "…", note)
	if len(v.streamingReply.parts) == 1 && v.followsOneLineCall(len(v.state.Items)) {
		return []styled.Line{title}
	}
	return []styled.Line{nil, title}
}

// FormatDuration formats d in whole seconds, such as "1m 5s".
func FormatDuration(d time.Duration) string {
	return strings.NewReplacer("h", "h ", "m", "m ").Replace(max(d, 0).Truncate(time.Second).String())
}
