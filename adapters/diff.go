package adapters

import (
	"fmt"
	"strconv"
	"strings"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/kernel/sdk/view"
	"weft/themes"
)

// minSideBySideWidth leaves each side about 70 columns of code.
const minSideBySideWidth = 150

// maxHighlightHunks keeps both sides of three visible diffs in the highlighter's cache.
const maxHighlightHunks = highlight.CacheCapacity / 6

// A diffLine is one line of a hunk, with its line numbers in the old and new file.
type diffLine struct {
	sign                 byte
	oldNumber, newNumber int
	text                 styled.Line
}

type diffLayout struct {
	*Renderer
	opts       Options
	digitCount int
}

func (r *Renderer) renderDiff(d *view.Diff, opts Options) (lines []styled.Line) {
	lineCount, maxLineNumber, hasAdded, hasRemoved := 0, 0, false, false
	for _, h := range d.Hunks {
		lineCount, maxLineNumber = lineCount+len(h.Lines), max(maxLineNumber, h.OldStart+len(h.Lines), h.NewStart+len(h.Lines))
		for _, line := range h.Lines {
			hasAdded, hasRemoved = hasAdded || strings.HasPrefix(line, "+"), hasRemoved || strings.HasPrefix(line, "-")
		}
	}
	layout := diffLayout{r, opts, len(strconv.Itoa(maxLineNumber - 1))}
	hiddenCount := opts.countHidden(lineCount)
	remainingLines, highlightBudget := lineCount-hiddenCount, highlight.MaxBytes
	for i, h := range d.Hunks {
		if remainingLines == 0 {
			break
		}
		if i > 0 {
			lines = append(lines, styled.Text(r.Theme.DiffHunk, fmt.Sprintf("%*s", layout.digitCount, "⋮")).Truncate(opts.Width))
		}
		h.Lines = h.Lines[:min(remainingLines, len(h.Lines))]
		remainingLines -= len(h.Lines)
		language := d.Path
		if highlightBudget <= 0 || i >= maxHighlightHunks {
			language = ""
		}
		for _, line := range h.Lines {
			highlightBudget -= len(line)
		}
		hunk := layout.highlightHunk(h, language)
		if opts.Width >= minSideBySideWidth && hasAdded && hasRemoved {
			lines = append(lines, layout.renderSideBySide(hunk)...)
		} else {
			lines = append(lines, layout.renderUnified(hunk)...)
		}
	}
	if hiddenCount > 0 {
		lines = append(lines, r.renderFoldIndicator(hiddenCount, opts))
	}
	return lines
}

// highlightHunk highlights the old and the new side of h as separate source texts.
func (l diffLayout) highlightHunk(h view.Hunk, language string) []diffLine {
	lines := make([]diffLine, len(h.Lines))
	var before, after []string
	for i, raw := range h.Lines {
		line := diffLine{sign: ' ', oldNumber: h.OldStart + len(before), newNumber: h.NewStart + len(after)}
		if raw != "" && strings.IndexByte("+- ", raw[0]) >= 0 {
			line.sign, raw = raw[0], raw[1:]
		}
		text := styled.Text(themes.Style{}, l.opts.displayText(raw)).String()
		if line.sign != '+' {
			before = append(before, text)
		}
		if line.sign != '-' {
			after = append(after, text)
		}
		lines[i] = line
	}
	oldSide, newSide := l.Highlighter.Highlight(l.Theme, language, before), l.Highlighter.Highlight(l.Theme, language, after)
	for i, line := range lines {
		if lines[i].sign == '-' {
			lines[i].text = oldSide[line.oldNumber-h.OldStart]
		} else {
			lines[i].text = newSide[line.newNumber-h.NewStart]
		}
		// Without a background color, the foreground color has to mark the line.
		if base, _ := l.stylesForSign(line.sign); line.sign != ' ' && base.Bg == 0 {
			lines[i].text = lines[i].text.WithStyle(base)
		}
	}
	for _, pair := range pairLines(lines) {
		if old, changed := pair[0], pair[1]; old != nil && changed != nil && old != changed {
			old.text, changed.text = markChangedWords(old.text, changed.text, l.Theme.RemovedWord, l.Theme.AddedWord)
		}
	}
	return lines
}

// pairLines pairs each removed line with the added line that replaces it, and each
// context line with itself. A missing side is nil.
func pairLines(lines []diffLine) (pairs [][2]*diffLine) {
	unmatched := 0 // index of the first pair without an added line
	for i := range lines {
		switch line := &lines[i]; {
		case line.sign == '-':
			pairs = append(pairs, [2]*diffLine{line, nil})
		case line.sign == '+' && unmatched < len(pairs):
			pairs[unmatched][1] = line
			unmatched++
		case line.sign == '+':
			pairs = append(pairs, [2]*diffLine{nil, line})
			unmatched = len(pairs)
		default:
			pairs = append(pairs, [2]*diffLine{line, line})
			unmatched = len(pairs)
		}
	}
	return pairs
}

func (l diffLayout) stylesForSign(sign byte) (line, gutterStyle themes.Style) {
	switch sign {
	case '+':
		return l.Theme.AddedLine, l.Theme.DiffAdded
	case '-':
		return l.Theme.RemovedLine, l.Theme.DiffRemoved
	}
	return themes.Style{}, l.Theme.Muted
}

func (l diffLayout) renderUnified(hunk []diffLine) (lines []styled.Line) {
	for _, line := range hunk {
		number := line.newNumber
		if line.sign == '-' {
			number = line.oldNumber
		}
		lines = append(lines, l.renderLine(line, number, l.opts.Width)...)
	}
	return lines
}

func (l diffLayout) renderSideBySide(hunk []diffLine) (lines []styled.Line) {
	width := (l.opts.Width - 1) / 2
	for _, pair := range pairLines(hunk) {
		var left, right []styled.Line
		if pair[0] != nil {
			left = l.renderLine(*pair[0], pair[0].oldNumber, width)
		}
		if pair[1] != nil {
			right = l.renderLine(*pair[1], pair[1].newNumber, width)
		}
		lines = append(lines, styled.JoinColumns([][]styled.Line{left, right}, []int{width, width}, styled.Space(1))...)
	}
	return lines
}

func (l diffLayout) renderLine(line diffLine, number, width int) []styled.Line {
	base, gutterStyle := l.stylesForSign(line.sign)
	gutter := styled.Text(gutterStyle, fmt.Sprintf("%*d %c ", l.digitCount, number, line.sign))
	if width < 3*gutter.Width() {
		gutter = styled.Text(gutterStyle, string(line.sign)).Truncate(width - 1)
	}
	rows := styled.Indent(l.opts.wrapCode(line.text, width-gutter.Width()), gutter, styled.Space(gutter.Width()))
	if base.Bg != 0 {
		for i, row := range rows {
			rows[i] = row.Pad(width).WithBaseStyle(base)
		}
	}
	return rows
}
