// Package sessionlist formats and searches stored sessions for display.
package sessionlist

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// MaxTitleRunes bounds the length of a title.
const MaxTitleRunes = 100

// FormatTitle returns the title of l as one line, or "Untitled".
func FormatTitle(l sdk.SessionListing) string {
	return cmp.Or(FormatLine(l.Title, MaxTitleRunes), "Untitled")
}

// FormatLine returns text as one line without control characters, truncated to maxRunes including the
// ellipsis.
func FormatLine(text string, maxRunes int) string {
	var line []rune
	for word := range strings.FieldsSeq(view.StripControls(text)) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(word)...)
		if len(line) > maxRunes {
			return strings.TrimSpace(string(line[:maxRunes-1])) + "…"
		}
	}
	return string(line)
}

// FormatAge returns the time from timestamp to now in a short form, such as "5h ago".
func FormatAge(timestamp, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(timestamp); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	case age < 30*day:
		return fmt.Sprintf("%dd ago", age/day)
	}
	return timestamp.Local().Format(time.DateOnly)
}

// GetPromptText returns p as the user entered it, before command expansion.
func GetPromptText(p *sdk.Prompt) string { return cmp.Or(p.Command, p.Text) }

// NewSwitchEffects returns the effects that close the screen and open session id.
func NewSwitchEffects(id string) []sdk.Effect { return []sdk.Effect{{Close: true}, {OpenSession: id}} }
