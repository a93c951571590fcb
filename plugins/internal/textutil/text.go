// Package textutil counts, truncates and normalizes text.
package textutil

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// ReplaceInvalidBytes replaces NUL and invalid UTF-8, which providers reject, with U+FFFD.
func ReplaceInvalidBytes(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// ClipBytes returns the longest prefix of text that has at most n bytes and ends at a rune boundary.
func ClipBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return text[:RuneStart(text, n)]
}

// RuneStart returns the offset of the first byte of the rune that contains offset i.
func RuneStart[T string | []byte](text T, i int) int {
	for low := max(0, i-utf8.UTFMax+1); i > low && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// TrimLineEnding removes one trailing LF or CRLF from line.
func TrimLineEnding(line string) string {
	if line, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// CountLines returns the number of lines in text, including an unterminated last line.
func CountLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

// FormatCount formats n and noun, and appends "s" unless n is 1.
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// CollapseWhitespace trims text, and replaces each run of whitespace with one space.
func CollapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// OneLine applies [CollapseWhitespace] and [Truncate].
func OneLine(text string, maxRunes int) string {
	return Truncate(CollapseWhitespace(text), maxRunes)
}

// Truncate returns text unchanged if it has at most maxRunes runes, and
// otherwise its first maxRunes-1 runes followed by an ellipsis.
func Truncate(text string, maxRunes int) string {
	runeCount, end := 0, 0
	for offset := range text {
		if runeCount == maxRunes {
			return text[:end] + "…"
		}
		runeCount, end = runeCount+1, offset
	}
	return text
}
