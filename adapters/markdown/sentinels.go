package markdown

import "strings"

// Sentinels are Unicode noncharacters that pass through the parser and Glamour
// unchanged. [replaceSentinels] keeps them out of the input.
const (
	// A mask replaces a literal character that would otherwise be interpreted.
	backslashMask = "\uFDD0"
	ampersandMask = "\uFDD1"
	pipeMask      = "\uFDD2"

	// Layout markers mark the structure of Glamour's output for [Renderer.layOut].
	indentEndMarker  = "\uFDD3" // ends an indent token, such as a quote's bar
	bulletEndMarker  = "\uFDD4" // ends a list item's bullet or number
	itemIndentMarker = "\uFDD5" // starts each line of a list item's content
	blankLineMarker  = "\uFDD6" // a blank line that is present in the source
	embedMarker      = "\uFDD7" // the position of an [embeddedBlock]

	sentinelBytes = len(backslashMask)
)

func isSentinel(r rune) bool { return r >= '\uFDD0' && r <= '\uFDD7' }

func isLayoutMarker(r rune) bool { return r >= '\uFDD3' && r <= '\uFDD7' }

// replaceSentinels replaces the runes of text that match with U+FFFD.
func replaceSentinels(text string, matches func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if matches(r) {
			return '\uFFFD'
		}
		return r
	}, text)
}

// maskEscapes stops Glamour from unescaping text that is already literal. It does
// so a varying number of times, and even in code spans.
func maskEscapes(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\`, backslashMask), "&", ampersandMask)
}

// unmaskText restores all masked characters.
func unmaskText(text string) string {
	text = strings.ReplaceAll(text, backslashMask, `\`)
	text = strings.ReplaceAll(text, ampersandMask, "&")
	return strings.ReplaceAll(text, pipeMask, "|")
}
