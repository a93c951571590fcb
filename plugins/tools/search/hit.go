package search

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"weft/plugins/internal/textutil"
)

const (
	maxContextLines = 50
	maxLineBytes    = 400
	maxHitBytes     = 16_000
)

// A hit is one match with its context lines. Hits do not overlap.
type hit []hitLine

type hitLine struct {
	number  int
	text    string
	isMatch bool
}

// findHits returns the first maxHits matches in text.
func (q query) findHits(ctx context.Context, f *finder, text []byte, maxHits int) []hit {
	var regions []region
	for r := range f.findRegions(ctx, text) {
		// Find one extra match, because it bounds the trailing context of the last hit.
		regions = append(regions, r)
		if len(regions) > maxHits {
			break
		}
	}
	var hits []hit
	lineNumber, consumedOffset := 1, 0 // the number and offset of the first line after the previous hit
	for i, r := range regions[:min(len(regions), maxHits)] {
		next := len(text)
		if i+1 < len(regions) {
			next = regions[i+1].start
		}
		withContext := q.addContextLines(text, r, consumedOffset, next)
		lineNumber += bytes.Count(text[consumedOffset:withContext.start], []byte("\n"))
		if q.OnlyMatching {
			hits = append(hits, q.findMatchedParts(text[r.start:r.end], lineNumber, maxHits-len(hits))...)
		} else {
			hits = append(hits, q.buildHit(text, withContext, r, lineNumber))
		}
		lineNumber += bytes.Count(text[withContext.start:withContext.end], []byte("\n")) + 1
		consumedOffset = withContext.end + 1
	}
	return hits
}

// addContextLines adds the context lines that start between low and high.
func (q query) addContextLines(text []byte, r region, low, high int) region {
	for i := 0; i < q.linesBefore && r.start > low; i++ {
		r.start = lineStart(text, r.start-1)
	}
	for i := 0; i < q.linesAfter && r.end+1 < high; i++ {
		r.end = lineEnd(text, r.end+1)
	}
	return r
}

func (q query) buildHit(text []byte, withContext, match region, lineNumber int) hit {
	var h hit
	offset := withContext.start
	for line := range bytes.SplitSeq(text[withContext.start:withContext.end], []byte("\n")) {
		r := hitLine{number: lineNumber + len(h), isMatch: offset >= match.start && offset <= match.end}
		focus := 0
		if r.isMatch && len(line) > maxLineBytes {
			if found := q.matcher.re.FindIndex(line); found != nil {
				focus = found[0]
			}
		}
		r.text = excerptLine(line, focus)
		h = append(h, r)
		if len(h) > maxHitBytes {
			break // formatLines truncates the rest
		}
		offset += len(line) + 1
	}
	return h
}

// findMatchedParts returns up to maxHits matched substrings of lines, for the -o option.
func (q query) findMatchedParts(lines []byte, lineNumber, maxHits int) []hit {
	var hits []hit
	countedOffset := 0
	for _, bounds := range q.matcher.re.FindAllIndex(lines, -1) {
		if bounds[0] == bounds[1] || len(hits) == maxHits {
			continue
		}
		lineNumber += bytes.Count(lines[countedOffset:bounds[0]], []byte("\n"))
		countedOffset = bounds[0]
		all := region{bounds[0], bounds[1]}
		hits = append(hits, q.buildHit(lines, all, all, lineNumber))
	}
	return hits
}

// excerptLine truncates line to maxLineBytes around the offset focus.
func excerptLine(line []byte, focus int) string {
	start := max(0, min(focus-maxLineBytes/4, len(line)-maxLineBytes))
	start, end := textutil.RuneStart(line, start), textutil.RuneStart(line, min(start+maxLineBytes, len(line)))
	text := textutil.ReplaceInvalidBytes(string(line[start:end]))
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

// formatLines formats h like grep: ":" marks a matching line and "-" a context line.
func (h hit) formatLines(name string, showLineNumbers bool) string {
	var out strings.Builder
	for _, r := range h {
		if out.Len() > maxHitBytes {
			return fmt.Sprintf("%s[Cut. Read the rest from line %d.]", &out, r.number)
		}
		separator := "-"
		if r.isMatch {
			separator = ":"
		}
		if showLineNumbers {
			separator = fmt.Sprint(separator, r.number, separator)
		}
		out.WriteString(name + separator + r.text + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}
