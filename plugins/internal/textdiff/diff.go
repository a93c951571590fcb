// Package textdiff shows a change to a text as a view of bounded size.
package textdiff

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

const (
	maxLineBytes = 2000
	// maxShownEdits bounds the rendering time, because udiff counts lines from the start of the text for each
	// edit.
	maxShownEdits = 1000
)

// A Diff is a change in whole lines.
type Diff struct {
	Edits          []udiff.Edit
	Added, Removed int
}

// New returns the diff from before to after by comparing only the lines around edits. Comparing entire files is
// slower, and udiff's result is no longer minimal after 100 differences.
func New(before, after string, edits []udiff.Edit) Diff {
	var d Diff
	shift := 0
	for len(edits) > 0 {
		start := LineStart(before, edits[0].Start)
		end, afterStart := start, start+shift
		for len(edits) > 0 && (edits[0].Start < end || end == start || end == len(before)) {
			e := edits[0]
			if e.End >= end {
				end = lineEnd(before, e.End)
			}
			shift += len(e.New) - (e.End - e.Start)
			edits = edits[1:]
		}
		for _, e := range udiff.Lines(before[start:end], after[afterStart:end+shift]) {
			e.Start, e.End = start+e.Start, start+e.End
			d.Edits = append(d.Edits, e)
			d.Added += textutil.CountLines(e.New)
			d.Removed += textutil.CountLines(before[e.Start:e.End])
		}
	}
	return d
}

// CompareTexts returns the diff of two entire texts. Use [New] if the edits are known.
func CompareTexts(before, after string) Diff {
	d := Diff{Edits: udiff.Lines(before, after)}
	for _, e := range d.Edits {
		d.Added += textutil.CountLines(e.New)
		d.Removed += textutil.CountLines(before[e.Start:e.End])
	}
	return d
}

// LineStart returns the start of the line that contains offset.
func LineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// Summary formats the added and removed line counts, as in "+2 −1".
func (d Diff) Summary() string {
	switch {
	case d.Added == 0 && d.Removed == 0:
		return "0 lines"
	case d.Removed == 0:
		return fmt.Sprintf("+%d", d.Added)
	case d.Added == 0:
		return fmt.Sprintf("−%d", d.Removed)
	}
	return fmt.Sprintf("+%d −%d", d.Added, d.Removed)
}

// View renders about maxBytes of the diff, followed by the number of changed lines that it omits.
func (d Diff) View(name, before string, maxBytes int) (view.View, error) {
	unified, err := udiff.ToUnifiedDiff(
		name,
		name,
		before,
		d.Edits[:min(len(d.Edits), maxShownEdits)],
		udiff.DefaultContextLines,
	)
	if err != nil {
		return view.View{}, err
	}
	shown, hiddenCount := &view.Diff{Path: name}, d.Added+d.Removed
	for _, h := range unified.Hunks {
		hunk := view.Hunk{OldStart: h.FromLine, NewStart: h.ToLine}
		for i := 0; i < len(h.Lines) && maxBytes > 0; i++ {
			row := formatDiffLine(h.Lines, i)
			if len(row) > maxBytes {
				row = textutil.ClipBytes(row, maxBytes) + "…"
			} else if row[0] != ' ' {
				hiddenCount--
			}
			maxBytes -= len(row)
			hunk.Lines = append(hunk.Lines, row)
		}
		if len(hunk.Lines) > 0 {
			shown.Hunks = append(shown.Hunks, hunk)
		}
	}
	if hiddenCount > 0 {
		return view.NewStack(
			view.View{Diff: shown},
			view.NewText(view.RoleWarning, textutil.FormatCount(hiddenCount, "more changed line")+" not shown"),
		), nil
	}
	return view.View{Diff: shown}, nil
}

func formatDiffLine(lines []udiff.Line, i int) string {
	marker, pairIndex := " ", i
	switch lines[i].Kind {
	case udiff.Delete:
		marker, pairIndex = "-", i+1
	case udiff.Insert:
		marker, pairIndex = "+", i-1
	}
	text := textutil.TrimLineEnding(lines[i].Content)
	switch {
	case len(text) <= maxLineBytes:
	case pairIndex == i:
		text = textutil.ClipBytes(text, maxLineBytes) + "…"
	case pairIndex >= 0 && pairIndex < len(lines) && lines[pairIndex].Kind != udiff.Equal && lines[pairIndex].Kind != lines[i].Kind:
		text = excerptChange(text, textutil.TrimLineEnding(lines[pairIndex].Content))
	}
	return marker + textutil.ReplaceInvalidBytes(text)
}

// excerptChange truncates the prefix and suffix that line has in common with other.
func excerptChange(line, other string) string {
	const margin = 80
	minLength, prefixLength, suffixLength := min(len(line), len(other)), 0, 0
	for prefixLength < minLength && line[prefixLength] == other[prefixLength] {
		prefixLength++
	}
	for prefixLength+suffixLength < minLength && line[len(line)-1-suffixLength] == other[len(other)-1-suffixLength] {
		suffixLength++
	}
	if suffixLength > margin {
		line = textutil.ClipBytes(line, len(line)-suffixLength+margin) + "…"
	}
	if prefixLength > margin {
		line = "…" + line[textutil.RuneStart(line, prefixLength-margin):]
	}
	return line
}
