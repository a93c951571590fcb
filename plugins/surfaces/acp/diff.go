package acp

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"weft/kernel/sdk/textfile"
	"weft/kernel/sdk/view"
)

// maxFullFileBytes is the size of the largest file whose full old and new text is sent for a change.
const maxFullFileBytes = 1 << 20

// A textChange replaces oldText, which is empty for a new file, with newText.
type textChange struct {
	oldText, newText string
	line             int // of the first changed hunk in the new file, starting start 1
}

// A fileState specifies which side of a diff the file on disk is expected to contain.
type fileState int

const (
	fileUnknown fileState = iota // the file may contain neither side
	fileBeforeEdit
	fileAfterEdit
)

// expandDiff returns one change with the full old and new text if the file at path still matches diff, and
// otherwise one change for each hunk.
func expandDiff(diff *view.Diff, path string, state fileState) (changes []textChange) {
	if len(diff.Hunks) > 0 && state != fileUnknown {
		text, err := textfile.Read(path, maxFullFileBytes)
		isMissing := errors.Is(err, fs.ErrNotExist)
		patched, matches := applyHunks(text, diff.Hunks, state)
		if matches && (err == nil || isMissing) {
			if state == fileAfterEdit {
				text, patched = patched, text
			}
			return []textChange{{oldText: text, newText: patched, line: max(1, diff.Hunks[0].NewStart)}}
		}
	}
	for _, hunk := range diff.Hunks {
		before, after := splitHunk(hunk, "\n")
		changes = append(changes, textChange{
			oldText: strings.Join(before, ""), newText: strings.Join(after, ""), line: max(1, hunk.NewStart),
		})
	}
	return changes
}

func splitHunk(hunk view.Hunk, lineEnding string) (before, after []string) {
	for _, line := range hunk.Lines {
		if line == "" {
			continue
		}
		if line[0] != '+' {
			before = append(before, line[1:]+lineEnding)
		}
		if line[0] != '-' {
			after = append(after, line[1:]+lineEnding)
		}
	}
	return before, after
}

// applyHunks applies hunks to text if state is fileBeforeEdit, and reverts them if it is fileAfterEdit. It reports
// whether text matches the hunks.
func applyHunks(text string, hunks []view.Hunk, state fileState) (_ string, matches bool) {
	lineEnding := "\n"
	if strings.Contains(text, "\r\n") {
		lineEnding = "\r\n"
	}
	sameLine := func(a, b string) bool { return strings.TrimRight(a, "\r\n") == strings.TrimRight(b, "\r\n") }
	lines := slices.Collect(strings.Lines(text))
	var patchedLines []string
	nextLine, lineOffset := 0, 0
	for _, hunk := range hunks {
		current, replacement := splitHunk(hunk, lineEnding)
		if state == fileAfterEdit {
			current, replacement = replacement, current
		}
		start := max(0, hunk.OldStart-1) + lineOffset
		end := start + len(current)
		if start < nextLine || end > len(lines) || !slices.EqualFunc(lines[start:end], current, sameLine) {
			return "", false
		}
		if state == fileAfterEdit {
			lineOffset += len(current) - len(replacement)
		}
		patchedLines = append(append(patchedLines, lines[nextLine:start]...), replacement...)
		nextLine = end
	}
	patched := strings.Join(append(patchedLines, lines[nextLine:]...), "")
	if text != "" && !strings.HasSuffix(text, "\n") { // hunks do not record a missing final newline
		patched = strings.TrimSuffix(patched, lineEnding)
	}
	return patched, true
}
