package sessionlist

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/sessionlist/repositorytest"
)

func TestFormatLineNormalizesAndTruncates(t *testing.T) {
	for text, expected := range map[string]string{
		" a\n\tb ": "a b", "\x1b[31mred\x07": "red", "日本語日本語": "日本語日本語", "日本語日本語日": "日本語日本…", "four five": "four…",
	} {
		if actual := FormatLine(text, 6); actual != expected {
			t.Errorf("Line(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestFormatAgeChoosesUnit(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.Local)
	for age, expected := range map[time.Duration]string{
		-time.Hour: "just now", 90 * time.Second: "1m ago", 5 * time.Hour: "5h ago", 50 * time.Hour: "2d ago", 31 * 24 * time.Hour: "2027-01-29",
	} {
		if actual := FormatAge(now.Add(-age), now); actual != expected {
			t.Errorf("Age(%v) = %q, expected %q", age, actual, expected)
		}
	}
}

func TestSearchRanksTitlesFirstAndRequiresEveryWord(t *testing.T) {
	var repository repositorytest.Repository
	repository.Add("content", "", "Other", strings.Repeat("İ", 50)+" the QUINCE tree", "make jam")
	repository.Add("half", "", "Other", "quince")
	repository.Add("both", "", "Jam", "a quince")
	repository.Add("title", "", "Quince jam")
	stored, _ := repository.List(sdk.SessionQuery{})
	stored = append(stored, sdk.SessionListing{ID: "deleted meanwhile"})
	var actual []string
	for hit := range Search(t.Context(), &repository, stored, "quince Jam") {
		actual = append(actual, hit.ID+":"+hit.Excerpt)
	}
	if expected := []string{"title:", "content:…" + strings.Repeat("İ", 19) + " the QUINCE tree", "both:a quince"}; !slices.Equal(actual, expected) {
		t.Errorf("found %q, expected %q", actual, expected)
	}
}

func TestSearchStopsWhenCanceled(t *testing.T) {
	var repository repositorytest.Repository
	repository.Add("a", "", "", "quince")
	repository.Add("b", "", "", "quince")
	stored, _ := repository.List(sdk.SessionQuery{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range Search(ctx, &repository, stored, "quince") {
		cancel()
	}
	if reads := repository.ReadCount.Load(); reads != 1 {
		t.Errorf("read %d sessions, expected 1", reads)
	}
}
