package files

import (
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk"
)

// A patchMatcher locates a patch's chunks in a document, in increasing line order.
type patchMatcher struct {
	document
	lines       []string // without their endings
	lineOffsets []int    // the offset of each line in normalized, followed by its length
	cursor      int
}

func newPatchMatcher(text string) *patchMatcher {
	s := &patchMatcher{document: newDocument(text, ""), lineOffsets: []int{0}}
	for line := range strings.Lines(s.normalized) {
		s.lineOffsets = append(s.lineOffsets, s.lineOffsets[len(s.lines)]+len(line))
		s.lines = append(s.lines, strings.TrimSuffix(line, "\n"))
	}
	return s
}

// computeChunkEdits converts chunks to edits of t.text. It preserves the absence of a final newline.
func computeChunkEdits(call sdk.Call, t targetFile, chunks []chunk) ([]udiff.Edit, error) {
	s := newPatchMatcher(t.text)
	lacksFinalNewline := s.normalized != "" && !strings.HasSuffix(s.normalized, "\n")
	var edits []udiff.Edit
	var appended []string
	for _, c := range chunks {
		lineIndex, unmatched := s.locateChunk(&c)
		old := c.linesExcept('+')
		switch {
		case unmatched != nil && call.MayRead(t.path):
			return nil, newHintedError(
				explainMismatch(s.normalized, strings.Join(unmatched, "\n"))+"\nChunks must be in the file's order.",
				mismatchFormat,
				t.name,
				unmatched[0],
			)
		case unmatched != nil:
			return nil, newHintedError("Read it again.", mismatchFormat, t.name, unmatched[0])
		// In a stale file, only a unique exact match proves that the model has read the text that it replaces.
		case t.isStale() && !s.matchesOnlyAt(lineIndex, old):
			return nil, newStaleFileError(t)
		case len(old) == 0 && len(c.anchors) > 0 && !c.atEnd:
			return nil, newHintedError(
				"Add the lines around the new ones as context.",
				"a chunk of %s has an anchor but no context lines, so nothing was changed",
				t.name,
			)
		case len(old) == 0:
			appended = append(appended, c.linesExcept('-')...)
			continue
		}
		after := s.buildReplacement(lineIndex, c)
		s.cursor = lineIndex + len(old)
		if s.cursor == len(s.lines) && lacksFinalNewline {
			after, lacksFinalNewline = strings.TrimSuffix(after, "\n"), after != ""
		}
		edits = append(
			edits,
			s.replaceAt(
				[]int{s.lineOffsets[lineIndex]},
				s.normalized[s.lineOffsets[lineIndex]:s.lineOffsets[s.cursor]],
				after,
			)...)
	}
	if len(appended) == 0 {
		return edits, nil
	}
	tail := strings.Join(appended, "\n") + "\n"
	if lacksFinalNewline {
		tail = "\n" + strings.TrimSuffix(tail, "\n")
	}
	return append(edits, s.replaceAt([]int{len(s.normalized)}, "", tail)...), nil
}

const mismatchFormat = "%s lacks the lines that start with %.80q, so nothing was changed"

// locateChunk returns the index of the line at which c applies, or the lines that were not found.
func (s *patchMatcher) locateChunk(c *chunk) (lineIndex int, unmatched []string) {
	from := s.cursor
	for _, anchor := range c.anchors {
		lineIndex = s.findLines([]string{anchor}, from, false)
		if lineIndex < 0 {
			return 0, []string{anchor}
		}
		from = lineIndex + 1
	}
	old := c.linesExcept('+')
	if len(old) == 0 {
		s.cursor = from
		return from, nil
	}
	lineIndex = s.findLines(old, from, c.atEnd)
	if lineIndex >= 0 {
		return lineIndex, nil
	}
	// Models repeat the anchor as context, and leave a blank line after a chunk.
	if from > s.cursor && s.findLines(old, from-1, c.atEnd) == from-1 {
		return from - 1, nil
	}
	if last := len(c.lines) - 1; len(old) > 1 && (c.lines[last] == " " || c.lines[last] == "-") {
		c.lines = c.lines[:last]
		return s.locateChunk(c)
	}
	return 0, old
}

// findLines returns the index of the first match of targetLines at or after from, or -1. It tries an exact
// comparison first, then increasingly tolerant ones.
func (s *patchMatcher) findLines(targetLines []string, from int, atEnd bool) int {
	last := len(s.lines) - len(targetLines)
	if atEnd {
		from = max(from, last)
	}
	for _, normalize := range []func(string) string{
		func(line string) string { return line },
		func(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) },
		strings.TrimSpace,
		func(line string) string { return strings.Map(foldPunctuation, strings.TrimSpace(line)) },
	} {
		for lineIndex := from; lineIndex <= last; lineIndex++ {
			if slices.EqualFunc(
				s.lines[lineIndex:lineIndex+len(targetLines)],
				targetLines,
				func(a, b string) bool { return a == b || normalize(a) == normalize(b) },
			) {
				return lineIndex
			}
		}
	}
	return -1
}

func foldPunctuation(r rune) rune {
	switch {
	case r >= '‐' && r <= '―', r == '−':
		return '-'
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

func (s *patchMatcher) matchesOnlyAt(lineIndex int, targetLines []string) bool {
	for i := 0; i+len(targetLines) <= len(s.lines); i++ {
		if slices.Equal(s.lines[i:i+len(targetLines)], targetLines) != (i == lineIndex) {
			return false
		}
	}
	return len(targetLines) > 0
}

// buildReplacement returns the new text of c. It copies context lines from the file, since they may have matched
// inexactly.
func (s *patchMatcher) buildReplacement(lineIndex int, c chunk) string {
	var after strings.Builder
	for _, line := range c.lines {
		switch line[0] {
		case '+':
			after.WriteString(line[1:] + "\n")
			continue
		case ' ':
			after.WriteString(s.lines[lineIndex] + "\n")
		}
		lineIndex++
	}
	return after.String()
}
