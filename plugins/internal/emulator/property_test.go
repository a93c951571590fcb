package emulator

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"weft/kernel/sdk/view"
)

// A step is output, and then a resize.
type step struct {
	output        []byte
	columns, rows int
}

// A snapshot is the observable state of a terminal.
type snapshot struct {
	text, responses string
	screen, lines   view.Terminal
}

// runSteps feeds steps in the chunk sizes that nextChunk returns. If it also returns clone, runSteps
// continues with a clone and overwrites the original.
func runSteps(steps []step, nextChunk func(remaining int) (size int, clone bool)) snapshot {
	var text, responses []byte
	options := Options{Columns: 12, Rows: 4, Scrollback: 6, Scrolled: func(more []byte) { text = append(text, more...) }}
	t := New(options)
	for _, s := range steps {
		for rest := s.output; len(rest) > 0; {
			size, clone := nextChunk(len(rest))
			responses, rest = append(responses, t.Feed(rest[:size])...), rest[size:]
			if clone {
				original, textLength := t, len(text)
				t = t.Clone(options)
				original.Feed([]byte("\x18\x1b[35m\rspoiled\x1bc\x1b[35mspoiled\n\n\n\n\n\nspoiled"))
				text = text[:textLength]
			}
		}
		t.Resize(s.columns, s.rows)
	}
	return snapshot{string(append(text, t.Text()...)), string(responses), t.Screen(), t.Lines(99)}
}

func singleChunk(remaining int) (int, bool) { return remaining, false }

// checkInvariants checks the properties that must be true for any output.
func checkInvariants(fatalf func(string, ...any), steps []step, nextChunk func(remaining int) (int, bool)) {
	whole := runSteps(steps, singleChunk)
	if split := runSteps(steps, nextChunk); !reflect.DeepEqual(whole, split) {
		fatalf("whole: %+v\nsplit: %+v", whole, split)
	}
	shown := strings.NewReplacer("\n", "", "\t", "").Replace(whole.text) + toPlainText(whole.screen) + toPlainText(whole.lines)
	if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
		fatalf("%q is not plain text", shown)
	}
	last := steps[len(steps)-1]
	if c := whole.screen.Cursor; len(whole.screen.Rows) != last.rows || c != nil && (c.X >= last.columns || c.Y >= last.rows) {
		fatalf("%+v is not a screen of %d by %d", whole.screen, last.columns, last.rows)
	}
	for _, row := range whole.screen.Rows {
		width := 0
		for _, char := range toPlainText(view.Terminal{Rows: []view.Row{row}}) {
			width += runeWidth(char)
		}
		if width > last.columns {
			fatalf("%+v is wider than %d", row, last.columns)
		}
	}
}

func drawSteps(t *rapid.T, fragment *rapid.Generator[string]) []step {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		output := strings.Join(rapid.SliceOfN(fragment, 3, 40).Draw(t, "pieces"), "")
		return step{[]byte(output), rapid.IntRange(1, 20).Draw(t, "columns"), rapid.IntRange(1, 6).Draw(t, "rows")}
	}), 1, 6).Draw(t, "steps")
}

func TestResultIsIndependentOfChunkingAndCloning(t *testing.T) {
	fragment := rapid.OneOf(
		rapid.StringMatching(`[a-z ]{1,15}`),
		rapid.StringMatching(`\x1b\[[0-9]?(;[0-9])?[A-MPSTXZ@bcdghlmnrsu]`),
		rapid.StringMatching(`\x1b\[(\?(6|7|25|47|1049)[hl]|[34][0-9]m|38[;:]5[;:]9m)`),
		rapid.SampledFrom([]string{
			"\r", "\n", "\r\n", "\t", "\b", "é", "日", "👩‍👧", "\u0301", "\x1b", "\x1b7", "\x1b8", "\x1bM", "\x1bH", "\a",
			"\x1b(0", "\x1b]0;", "\x1b]11;?", "\x1bP+q", "\x1b\\", "\xf0\x9f\x91",
		}),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 4), func(b []byte) string { return string(b) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		checkInvariants(t.Fatalf, drawSteps(t, fragment), func(remaining int) (int, bool) {
			return rapid.IntRange(1, remaining).Draw(t, "size"), rapid.Bool().Draw(t, "clone")
		})
	})
}

func TestTrailingSpaceAtMarginIsIndependentOfChunking(t *testing.T) {
	// The cursor is about to wrap, over a row that is empty.
	output := []byte("\x1b[?7l0123456789ab\x1b[2Kc ")
	checkInvariants(t.Fatalf, []step{{output, 12, 4}}, func(int) (int, bool) { return 1, false })
}

func TestPlainLinesSurviveResizes(t *testing.T) {
	fragment := rapid.StringMatching("([a-c \t日é]\u0301?){0,20}(\r\n)?")
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t, fragment)
		var output []byte
		for _, s := range steps {
			output = append(output, s.output...)
		}
		expected := strings.TrimRight(strings.ReplaceAll(string(output), "\r", ""), "\n")
		if actual := strings.TrimRight(runSteps(steps, singleChunk).text, "\n"); actual != expected {
			t.Fatalf("got %q, expected %q", actual, expected)
		}
	})
}

func TestFastPathMatchesSlowPath(t *testing.T) {
	fragment := rapid.StringMatching("([a-c \t日]\u0301{0,20}|\x1b\\[[034][0-7]m|\x1b\\[K){0,9}(\r\n\x1b\\[K)?")
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t, fragment)
		// Erasing an empty cell shows nothing, but turns the row into cells.
		slow := slices.Clone(steps)
		for i, s := range slow {
			slow[i].output = bytes.ReplaceAll(s.output, []byte("\n\x1b[K"), []byte("\n\x1b[K\x1b[X"))
		}
		if fast, slow := runSteps(steps, singleChunk), runSteps(slow, singleChunk); !reflect.DeepEqual(fast, slow) {
			t.Fatalf("fast: %+v\nslow: %+v", fast, slow)
		}
	})
}

func TestResultIsIndependentOfScrollbackTrimming(t *testing.T) {
	for name, format := range map[string]string{
		"short lines":  "\x1b[3%dm%[2]d\r\n",
		"long lines":   "\x1b[3%dm%04000d日\r\n",
		"endless line": "\x1b[3%dm日%d",
		"many styles":  "\x1b[3%[1]dmx",
	} {
		var output []byte
		for i := 0; len(output) < 300_000; i++ {
			output = fmt.Appendf(output, format, i%8, i)
		}
		fatalf := func(format string, args ...any) { t.Errorf("%s: %.300s", name, fmt.Sprintf(format, args...)) }
		checkInvariants(
			fatalf,
			[]step{{output, 12, 4}},
			func(remaining int) (int, bool) { return min(remaining, 1001), remaining%7 == 0 },
		)
	}
}

func FuzzFeed(f *testing.F) {
	for _, seed := range []string{
		"plain\r\n\ttext 日本語 e\u0301\b\b\x1b[2@\x1b[P\x1b[3b\x1b[4h\x1b(0q",
		"\x1b[2;3r\x1b[?6h\x1b[9S\x1b[L\x1b7\x1b[?1049h\x1bM\x1b[?7l\x1b8\x1bc",
		"\x1b[44m\x1b[K\x1b[38:2::1:2:3;48;5;9m\x1b[2X\x1b[3g\x1bH\x1b[Z\x1b[3J",
		"\x1b]4;1;?\a\x1b[6n\x1bP$qm\x1b\\\xff\xe2\x82\x1b[99999999999999999999C",
	} {
		f.Add([]byte(seed), uint8(0), uint8(67))
	}
	f.Fuzz(func(t *testing.T, output []byte, first, second uint8) {
		size := func(output []byte, n uint8) step { return step{output, int(n%32) + 1, int(n/32) + 1} }
		half := len(output) / 2
		checkInvariants(t.Fatalf, []step{size(output[:half], first), size(output[half:], second)},
			func(remaining int) (int, bool) { return 1, remaining%5 == 0 })
	})
}
