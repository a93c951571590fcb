package search

import (
	"fmt"
	"strings"
)

const (
	defaultLimit    = 250
	maxLimit        = 5000
	maxListingBytes = 32_000
)

// paging is the part of the input that selects a page of results.
type paging struct {
	Limit  *int `json:"head_limit"`
	Offset int  `json:"offset"`
}

func (p paging) effectiveLimit() int {
	switch {
	case p.Limit == nil:
		return defaultLimit
	case *p.Limit == 0:
		return maxLimit
	}
	return min(*p.Limit, maxLimit)
}

// requiredCount returns the number of results needed to fill the page and to detect whether more follow.
func (p paging) requiredCount() int { return p.Offset + p.effectiveLimit() + 1 }

// A resultPage collects the results within the paging range, up to maxListingBytes.
type resultPage struct {
	paging
	skippedCount, shownCount int
	hasMore                  bool
	out                      strings.Builder
}

// addEntry processes the next result, and reports whether it is on the page.
func (l *resultPage) addEntry(entry string) bool {
	switch {
	case l.skippedCount < l.Offset:
		l.skippedCount++
	case l.hasMore || l.shownCount == l.effectiveLimit() || l.shownCount > 0 && l.out.Len()+len(entry) > maxListingBytes:
		l.hasMore = true
	default:
		l.shownCount++
		l.out.WriteString(entry + "\n")
		return true
	}
	return false
}

// formatText returns the page's text, or emptyText if the search had no results.
func (l *resultPage) formatText(emptyText string) string {
	switch {
	case l.hasMore:
		return fmt.Sprintf(
			"%s\n[There are more. Narrow the search, or continue with offset=%d.]",
			&l.out,
			l.Offset+l.shownCount,
		)
	case l.shownCount > 0:
		return strings.TrimSuffix(l.out.String(), "\n")
	case l.skippedCount > 0:
		return fmt.Sprintf("The results end at offset=%d.", l.skippedCount)
	}
	return emptyText
}

// formatSummary formats count, with a "+" if more results follow.
func (l *resultPage) formatSummary(count int, singular, plural string) string {
	switch {
	case l.hasMore:
		return fmt.Sprintf("%d+ %s", count, plural)
	case count == 0:
		return "no " + plural
	case count == 1:
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", count, plural)
}
