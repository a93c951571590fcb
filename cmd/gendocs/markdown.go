package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A markdownPage builds one Markdown document.
type markdownPage struct{ strings.Builder }

func newMarkdownPage(title, intro string) *markdownPage {
	p := &markdownPage{}
	fmt.Fprintf(p, "<!-- Generated from the code by `task docs`. Do not edit. -->\n\n# %s\n\n%s\n", title, intro)
	return p
}

func (p *markdownPage) writeParagraph(text string) { fmt.Fprintf(p, "\n%s\n", text) }

func (p *markdownPage) writeTableHeader(columns ...string) {
	p.WriteString("\n")
	p.writeRow(columns...)
	p.writeRow(slices.Repeat([]string{"---"}, len(columns))...)
}

func (p *markdownPage) writeRow(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	p.WriteString("|\n")
}

// formatCode formats each nonempty word as a code span, separated by commas.
func formatCode(words ...string) string {
	var spans []string
	for _, word := range words {
		if word != "" {
			spans = append(spans, "`"+word+"`")
		}
	}
	return strings.Join(spans, ", ")
}

var markupPattern = regexp.MustCompile("`[^`]*`|[*<]")

// escapeMarkdown escapes "*" and "<" in text, except inside code spans.
func escapeMarkdown(text string) string {
	return markupPattern.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) == 1 {
			return `\` + match
		}
		return match
	})
}
