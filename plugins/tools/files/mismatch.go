package files

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"weft/plugins/internal/textdiff"
	"weft/plugins/internal/textutil"
)

const (
	maxQuotedLines   = 40
	maxQuotedBytes   = 300
	maxQuotedMatches = 10
)

// explainMismatch returns a hint with the lines of text that are most similar to oldText, and how they differ.
func explainMismatch(text, oldText string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	oldLines := strings.Split(strings.TrimSuffix(oldText, "\n"), "\n")
	normalizedLines, normalizedOldLines := mapLines(lines, normalizeLookalikes), mapLines(oldLines, normalizeLookalikes)
	start, ok := alignByLines(normalizedLines, normalizedOldLines)
	if !ok {
		start, ok = alignByFragments(normalizedLines, normalizedOldLines)
		if !ok {
			return "Read the file again and copy the text exactly."
		}
	}
	start = max(start, 0)
	nearest := lines[start:min(start+len(oldLines), len(lines))]
	var out strings.Builder
	out.WriteString(describeDifference(strings.Join(nearest, "\n"), strings.Join(oldLines, "\n")) + "The nearest text is:\n")
	for i, line := range nearest[:min(len(nearest), maxQuotedLines)] {
		out.WriteString(quoteLine(start+i+1, line))
	}
	if len(nearest) > maxQuotedLines {
		fmt.Fprintf(&out, "[Read the rest with offset=%d.]", start+maxQuotedLines+1)
	}
	return out.String()
}

// alignByLines returns the index in fileLines at which the most bytes of oldLines are on equal lines, and
// whether that is over a quarter of them.
func alignByLines(fileLines, oldLines []string) (int, bool) {
	const maxRepeats = 8 // unlimited repeats of a line such as "}" would make this quadratic
	indexesByLine := map[string][]int{}
	for i, line := range oldLines {
		if line != "" && len(indexesByLine[line]) < maxRepeats {
			indexesByLine[line] = append(indexesByLine[line], i)
		}
	}
	scores := make([]int, len(fileLines)+len(oldLines))
	for i, line := range fileLines {
		for _, oldIndex := range indexesByLine[line] {
			scores[i-oldIndex+len(oldLines)] += len(line)
		}
	}
	best := slices.Max(scores)
	return slices.Index(scores, best) - len(oldLines), best*4 > len(strings.Join(oldLines, ""))
}

// alignByFragments aligns the longest of oldLines with the file line that contains most of its 3-byte fragments.
// It returns the start index, and whether over a third of the fragments matched.
func alignByFragments(fileLines, oldLines []string) (int, bool) {
	const fragmentBytes, maxFragments = 3, 64
	anchor := slices.MaxFunc(oldLines, func(a, b string) int { return len(a) - len(b) })
	var fragments []string
	for i := 0; i+fragmentBytes <= len(anchor); i += len(anchor)/maxFragments + 1 {
		fragments = append(fragments, anchor[i:i+fragmentBytes])
	}
	bestIndex, bestCount := 0, 0
	for i, line := range fileLines {
		matchCount := 0
		for _, fragment := range fragments {
			if strings.Contains(line, fragment) {
				matchCount++
			}
		}
		if matchCount > bestCount || matchCount == bestCount && len(line) < len(fileLines[bestIndex]) {
			bestIndex, bestCount = i, matchCount
		}
	}
	return bestIndex - slices.Index(oldLines, anchor), bestCount*3 > len(fragments)
}

// describeDifference names a difference between nearest and oldText that is hard to see, such as whitespace, or
// returns "".
func describeDifference(nearest, oldText string) string {
	differsOnlyInWhitespace := strings.Contains(removeWhitespace(nearest), removeWhitespace(oldText))
	switch {
	case differsOnlyInWhitespace && strings.Contains(nearest, "\t") != strings.Contains(oldText, "\t"):
		if strings.Contains(nearest, "\t") {
			return "The file has tabs where old_string has spaces. "
		}
		return "The file has spaces where old_string has tabs. "
	case differsOnlyInWhitespace:
		return "Only white space differs: check tabs and the ends of lines. "
	case strings.Contains(normalizeLookalikes(nearest), normalizeLookalikes(oldText)):
		return "Look-alike characters differ: curly quotes, dashes or no-break spaces. "
	case strings.HasPrefix(strings.TrimLeft(oldText, "0123456789"), "\t") && oldText[0] != '\t':
		return "Leave Read's line numbers out of old_string. "
	}
	return ""
}

func removeWhitespace(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, text)
}

// normalizeLookalikes removes whitespace and converts typographic quotes and dashes to ASCII, since models often
// miscopy them.
func normalizeLookalikes(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return -1
		case r == '‘', r == '’':
			return '\''
		case r == '“', r == '”':
			return '"'
		case r >= '‐' && r <= '―', r == '−':
			return '-'
		}
		return r
	}, text)
}

func mapLines(lines []string, f func(string) string) []string {
	mapped := make([]string, len(lines))
	for i, line := range lines {
		mapped[i] = f(line)
	}
	return mapped
}

// quoteMatches lists the lines on which the first few matches start.
func quoteMatches(text string, offsets []int) string {
	if text == "" {
		return ""
	}
	var rows []string
	for _, offset := range offsets[:min(len(offsets), maxQuotedMatches)] {
		line, _, _ := strings.Cut(text[textdiff.LineStart(text, offset):], "\n")
		rows = append(rows, quoteLine(strings.Count(text[:offset], "\n")+1, line))
	}
	return "\n" + strings.Join(slices.Compact(rows), "")
}

func quoteLine(lineNumber int, line string) string {
	return formatNumberedLine(lineNumber, textutil.ClipBytes(line, maxQuotedBytes), len(line))
}
