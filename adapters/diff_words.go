package adapters

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/themes"
)

// markChangedWords applies removed and added to the words that differ between
// before and after. It marks nothing if less than a third of the text is common.
func markChangedWords(before, after styled.Line, removed, added themes.Style) (styled.Line, styled.Line) {
	textA, textB := before.String(), after.String()
	if max(len(textA), len(textB)) > highlight.MaxLineBytes {
		return before, after
	}
	ids := map[string]rune{}
	wordsA, startsA := splitWords(textA, ids)
	wordsB, startsB := splitWords(textB, ids)
	markedA, markedB, commonBytes := before, after, len(strings.TrimSpace(textA))
	for _, d := range lcs.DiffRunes(wordsA, wordsB) {
		markedA = restyleRange(markedA, startsA[d.Start], startsA[d.End], removed)
		markedB = restyleRange(markedB, startsB[d.ReplStart], startsB[d.ReplEnd], added)
		commonBytes -= startsA[d.End] - startsA[d.Start]
	}
	if 3*commonBytes < min(len(strings.TrimSpace(textA)), len(strings.TrimSpace(textB))) {
		return before, after
	}
	return markedA, markedB
}

// splitWords splits text into words and single other characters, and interns them
// in ids. starts has their byte offsets, followed by len(text).
func splitWords(text string, ids map[string]rune) (words []rune, starts []int) {
	inWord := false
	for i, r := range text {
		isWordRune := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		if i == 0 || !unicode.IsMark(r) && (!isWordRune || !inWord) {
			starts, inWord = append(starts, i), isWordRune
		}
	}
	starts = append(starts, len(text))
	for i, end := range starts[1:] {
		word := text[starts[i]:end]
		if _, ok := ids[word]; !ok {
			ids[word] = rune(len(ids))
		}
		words = append(words, ids[word])
	}
	return words, starts
}

func restyleRange(line styled.Line, start, end int, style themes.Style) styled.Line {
	return line.MapRange(start, end, func(s *styled.Span) { s.Style = style })
}
