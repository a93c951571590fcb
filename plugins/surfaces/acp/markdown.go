package acp

import (
	"slices"
	"strings"

	"weft/kernel/sdk/view"
)

// renderMarkdown converts v to Markdown. Plain text is escaped, so that editors show it literally.
func renderMarkdown(v view.View) string {
	switch {
	case v.Markdown != nil:
		return v.Markdown.Source
	case v.Text != nil:
		return escapeMarkdown(v.Text.Text)
	case v.Stack != nil:
		var parts []string
		for _, child := range v.Stack.Children {
			parts = append(parts, renderMarkdown(child))
		}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	}
	return formatCodeBlock(v.PlainText())
}

func escapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range view.StripControls(text) {
		if strings.ContainsRune("\\`*[<", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// formatCodeBlock wraps text in a fence that is longer than any sequence of backticks in text.
func formatCodeBlock(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	text = view.StripControls(text)
	maxBacktickCount, backtickCount := 2, 0
	for _, r := range text {
		backtickCount++
		if r != '`' {
			backtickCount = 0
		}
		maxBacktickCount = max(maxBacktickCount, backtickCount)
	}
	fence := strings.Repeat("`", maxBacktickCount+1)
	return fence + "\n" + text + "\n" + fence
}
