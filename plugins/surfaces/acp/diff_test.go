package acp

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/plugins/internal/textdiff"
)

func TestApplyHunksRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "+c\n", "\n"}), 0, 40)
		head, tail := lines.Draw(t, "head"), lines.Draw(t, "tail")
		middle := strings.Repeat("same\n", rapid.IntRange(0, 12).Draw(t, "unchanged line count"))
		before := strings.Join(head, "") + middle + strings.Join(tail, "")
		after := strings.Join(lines.Draw(t, "new head"), "") + middle + strings.Join(lines.Draw(t, "new tail"), "")
		v, err := textdiff.CompareTexts(before, after).View("f", before, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		if actual, matches := applyHunks(before, v.Diff.Hunks, fileBeforeEdit); !matches || actual != after {
			t.Errorf("applied: %q, %v", actual, matches)
		}
		if actual, matches := applyHunks(after, v.Diff.Hunks, fileAfterEdit); !matches || actual != before {
			t.Errorf("reverted: %q, %v", actual, matches)
		}
	})
}
