package sessionlist

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

// The length of an excerpt and of its part before the match, in runes.
const (
	excerptLength       = 100
	excerptPrefixLength = 24
)

// A Hit is a session that a search found.
type Hit struct {
	sdk.SessionListing
	Excerpt string // empty if the title alone matched
}

// Search yields the listings that contain every word of text, ignoring case: title matches first, then
// content matches as they are read. It skips unreadable sessions, and stops when ctx is canceled.
func Search(ctx context.Context, repository sdk.SessionRepository, listings []sdk.SessionListing, text string) iter.Seq[Hit] {
	words := strings.Fields(strings.ToLower(text))
	return func(yield func(Hit) bool) {
		var rest []sdk.SessionListing
		for _, l := range listings {
			if len(findMissingWords(words, l.Title)) > 0 {
				rest = append(rest, l)
			} else if !yield(Hit{SessionListing: l}) {
				return
			}
		}
		for _, l := range rest {
			if ctx.Err() != nil {
				return
			}
			frames, _, _ := repository.Read(l.ID)
			if excerpt, ok := findExcerpt(sdk.Fold(frames).Items, findMissingWords(words, l.Title)); ok &&
				!yield(Hit{l, excerpt}) {
				return
			}
		}
	}
}

// findMissingWords returns the words that text does not contain.
func findMissingWords(words []string, text string) []string {
	text = strings.ToLower(text)
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(text, word) })
}

func findExcerpt(items []sdk.Item, words []string) (excerpt string, ok bool) {
	for _, item := range items {
		text := extractSearchText(item)
		missing := findMissingWords(words, text)
		if excerpt == "" && len(missing) < len(words) {
			excerpt = extractExcerpt(text, words)
		}
		words = missing
		if len(words) == 0 {
			return excerpt, true
		}
	}
	return "", false
}

// extractSearchText returns the searchable text of item. It omits context messages, which every
// session contains.
func extractSearchText(item sdk.Item) string {
	switch {
	case item.Prompt != nil:
		return strings.TrimSpace(item.Prompt.Command + "\n" + item.Prompt.Text)
	case item.Record != nil:
		return item.Record.Title + "\n" + item.Record.Text
	case item.Call != nil:
		var texts []string
		for _, value := range gjson.GetBytes(item.Call.Input, "@values").Array() {
			texts = append(texts, value.String())
		}
		if item.Call.Result != nil {
			texts = append(texts, item.Call.Result.Text)
		}
		return strings.Join(texts, "\n")
	}
	return extractReplyText(item.Reply)
}

// extractExcerpt returns the part of text around the first occurrence of any of words.
func extractExcerpt(text string, words []string) string {
	lower := strings.ToLower(text)
	matchOffset := len(lower)
	for _, word := range words {
		if i := strings.Index(lower, word); i >= 0 {
			matchOffset = min(matchOffset, i)
		}
	}
	// strings.ToLower preserves the rune count, but not the byte count.
	start := utf8.RuneCountInString(lower[:matchOffset]) - excerptPrefixLength
	if start <= 0 {
		return FormatLine(text, excerptLength)
	}
	return "…" + FormatLine(string([]rune(text)[start:]), excerptLength)
}
