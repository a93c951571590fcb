package sessionimport

import (
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/textdiff"
)

// maxDiffs bounds the diffs that one call shows.
const maxDiffs = 20

// fileChanges describes the edits in a tool call's input. The original files are unavailable, so line
// numbers are relative to each replaced fragment.
type fileChanges struct {
	textdiff.Diff // only the counts
	paths         []string
	views         []view.View
}

func (c *fileChanges) addDiff(path, oldText, newText string) {
	diff := textdiff.CompareTexts(oldText, newText)
	c.Added, c.Removed = c.Added+diff.Added, c.Removed+diff.Removed
	if len(diff.Edits) == 0 || len(c.views) == maxDiffs {
		return
	}
	if diffView, err := diff.View(path, oldText, maxDiffBytes); err == nil {
		c.views = append(c.views, diffView)
	}
}

func (c *fileChanges) renderView() view.View {
	if len(c.views) == 1 {
		return c.views[0]
	}
	return view.NewStack(c.views...)
}

// parseEditInput parses input as the content of a new file, one replacement, or a list of
// replacements.
func parseEditInput(path string, input gjson.Result) (c fileChanges) {
	for _, edit := range append(input.Get("edits").Array(), input) {
		c.addDiff(
			path,
			ensureTrailingNewline(getFirstString(edit, "old_string", "oldString", "oldText")),
			ensureTrailingNewline(getFirstString(edit, "new_string", "newString", "newText", "content")),
		)
	}
	return c
}

func ensureTrailingNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// parsePatch reads the format of apply_patch.
func parsePatch(patch string, displayPath func(path string) string) (c fileChanges) {
	var oldText, newText strings.Builder
	flush := func() {
		if len(c.paths) > 0 {
			c.addDiff(c.paths[len(c.paths)-1], oldText.String(), newText.String())
		}
		oldText.Reset()
		newText.Reset()
	}
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '*', '@':
			flush()
			if _, path, ok := strings.Cut(line, " File: "); ok && line[0] == '*' {
				c.paths = append(c.paths, displayPath(strings.TrimSpace(path)))
			}
		case '-':
			oldText.WriteString(line[1:])
		case '+':
			newText.WriteString(line[1:])
		default:
			oldText.WriteString(strings.TrimPrefix(line, " "))
			newText.WriteString(strings.TrimPrefix(line, " "))
		}
	}
	flush()
	return c
}
