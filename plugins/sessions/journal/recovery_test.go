package journal

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"weft/kernel/sdk"
)

func TestReplayRecoversFramesAroundCorruption(t *testing.T) {
	line := func(seq int) string { return fmt.Sprintf(`{"seq":%d,"prompt":{"text":"p%d"}}`, seq, seq) }
	zeros, start := strings.Repeat("\x00", 5000), headerLine+line(1)+"\n"
	for name, c := range map[string]struct {
		content, expected string
		next              int64
	}{
		"zeros up to a frame":     {start + line(2)[:15] + zeros + line(5) + "\n", "p1 p5", 6},
		"zeros into a frame":      {start + zeros + line(4)[9:] + "\n" + line(5) + "\n", "p1 p5", 6},
		"zeros for a line feed":   {start + line(2) + "\x00" + line(3) + "\n", "p1 p2 p3", 4},
		"zeros over the header":   {headerLine[:20] + zeros + line(3) + "\n", "p3", 4},
		"zeros at the end":        {start + zeros, "p1", 2},
		"a frame before the end":  {start + line(2) + zeros, "p1 p2", 3},
		"a damaged last line":     {start + line(2) + "\n" + `{"seq":3,"prompt":?}` + "\n", "p1 p2", 4},
		"a last line half zeroed": {start + line(2)[:15] + zeros + "\n", "p1", 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			writeJournal(t, s, "a", c.content)
			assertPrompts(t, s, c.expected)
			j, err := s.Acquire("a")
			requireNoError(t, err)
			frames, replayed := replaySession(t, s, "a")
			if next := sdk.Fold(frames).Generation + 1; next != c.next || len(replayed.Warnings) != 1 {
				t.Fatalf("the next number is %d, expected %d; warnings = %q", next, c.next, replayed.Warnings)
			}
			requireNoError(t, j.Append(newPromptFrame(c.next, "after")))
			requireNoError(t, j.Release())

			assertPrompts(t, s, c.expected+" after")
			frames, _ = replaySession(t, s, "a")
			for i := 1; i < len(frames); i++ {
				if frames[i].Seq <= frames[i-1].Seq {
					t.Errorf("frame %d follows frame %d", frames[i].Seq, frames[i-1].Seq)
				}
			}
			complete := strings.LastIndex(c.content, "\n") + 1
			if !strings.HasPrefix(readFile(t, s.journalPath("a")), c.content[:complete]) {
				t.Error("a damaged line was changed")
			}
			savedPaths, _ := filepath.Glob(filepath.Join(s.ArtifactDir("a"), partialLinePrefix+"*"))
			if complete < len(c.content) && (len(savedPaths) != 1 || readFile(t, savedPaths[0]) != c.content[complete:]) {
				t.Errorf("the end is not kept in %q", savedPaths)
			}
		})
	}
}
